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

static void run_workload(Guest &guest)
{
    constexpr int COUNT = 5;
    enum : uint32_t { GET_BUFFER_POINTER = 3, GET_BUFFER_SIZE = 4 };
    uint32_t source = guest.text(SOURCE), entry = guest.text("main");
    uint32_t profile = guest.text("vs_3_0"), result = Guest::allocate(4), status = 0;
    measure([&] {
        for (int index = 0; index < COUNT; index++) {
            status |= guest.call(GUEST_COMPILE, source, (uint32_t)strlen(SOURCE), 0U, 0U, entry,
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
