/* D3DXCompileShader: a large body of integer code, full of pointers and virtual calls. */
#include "measure.h"
#include "started.h"

static const char SOURCE[] = R"(
float4x4 bones[8];
float4x4 projection;
float3 light_positions[4];
float3 light_colours[4];

struct Vertex {
    float4 position : POSITION;
    float3 normal : NORMAL;
    float4 weights : BLENDWEIGHT;
    float4 indices : BLENDINDICES;
};

float4 main(Vertex vertex, out float3 colour : COLOR) : POSITION
{
    float4 position = 0;
    float3 normal = 0;
    for (int bone = 0; bone < 4; bone++) {
        float4x4 transform = bones[vertex.indices[bone]];
        position += vertex.weights[bone] * mul(vertex.position, transform);
        normal += vertex.weights[bone] * mul(vertex.normal, (float3x3)transform);
    }
    colour = 0.1;
    for (int light = 0; light < 4; light++) {
        float3 direction = light_positions[light] - position.xyz;
        float facing = saturate(dot(normalize(normal), normalize(direction)));
        colour += light_colours[light] * (facing + pow(facing, 16)) / dot(direction, direction);
    }
    return mul(position, projection);
}
)";

static const char TRAINING_SOURCE[] = R"(
float4x4 world, view;
float4 waves[5];
float3 eye, sun;
float time, fog_depth;

float4 main(float4 place : POSITION, float2 coordinates : TEXCOORD0, out float4 tint : COLOR,
            out float2 shifted : TEXCOORD0, out float fog : FOG) : POSITION
{
    float3 up = float3(0, 1, 0);
    for (int wave = 0; wave < 5; wave++) {
        float phase = dot(waves[wave].xy, place.xz) + time * waves[wave].w;
        place.y += waves[wave].z * sin(phase);
        up.xz -= waves[wave].xy * waves[wave].z * cos(phase);
    }
    float4 placed = mul(place, world);
    float3 ray = normalize(placed.xyz - eye);
    float gleam = max(dot(reflect(ray, normalize(up)), sun), 0);
    tint = lerp(float4(0, 0.2, 0.4, 1), 1, gleam * gleam);
    shifted = coordinates + frac(time * 0.1);
    fog = exp(-distance(placed.xyz, eye) / fog_depth);
    return mul(placed, view);
}
)";

static void run_workload(Guest &guest)
{
    constexpr int COUNT = 5;
    enum : uint32_t { GET_BUFFER_POINTER = 3, GET_BUFFER_SIZE = 4 };
    const char *text = IS_TRAINING ? TRAINING_SOURCE : SOURCE;
    uint32_t source = guest.text(text), entry = guest.text("main");
    uint32_t profile = guest.text("vs_3_0"), result = Guest::allocate(4), status = 0;
    measure([&] {
        for (int index = 0; index < COUNT; index++) {
            status |= guest.call(GUEST_COMPILE, source, (uint32_t)strlen(text), 0U, 0U, entry,
                                 profile, 0U, result, 0U, 0U);
        }
    });
    if (status) {
        fprintf(stderr, "D3DXCompileShader returned 0x%08X\n", status);
        exit(1);
    }
    uint32_t buffer = guest.load(result);
    auto call_method = [&](uint32_t index) {
        return guest.call(guest.load(guest.load(buffer) + 4 * index), buffer);
    };
    uint32_t code = call_method(GET_BUFFER_POINTER), size = call_method(GET_BUFFER_SIZE);
    print_number(size);
    print_number(digest(guest.bytes(code), size));
}
