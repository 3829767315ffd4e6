#include "scene.h"

enum { FLAKE_DEPTH = 3, FLAKE_BRANCHES = 9, MOST_SPHERES = 900 };

/* Spheres form a tree, stored depth first. A ray that misses a bound skips all that it holds. */
typedef struct {
    Vector centre;
    float radius, bound;
    int after;
    const Material *material;
} Sphere;

static Sphere spheres[MOST_SPHERES];
static int sphere_count;

const Vector sun_direction = {-0.38f, 0.13f, 0.9158f}, sun_colour = {13.0f, 7.0f, 3.0f};

static int round_down(float value)
{
    return (int)(value + 4096) - 4096;
}

static float lattice(int x, int y)
{
    unsigned hash = (unsigned)x * 0x8DA6B343u + (unsigned)y * 0xD8163841u;
    hash = (hash ^ hash >> 15) * 0x2C1B3C6Du;
    return (float)(int)(hash >> 16) / 65536;
}

/* Five octaves of smooth noise, from 0 to 1. */
static float noise(float x, float y)
{
    float sum = 0, weight = 0.52f;
    for (int octave = 0; octave < 5; octave++) {
        int column = round_down(x), row = round_down(y);
        float u = x - (float)column, v = y - (float)row;
        u *= u * (3 - 2 * u);
        v *= v * (3 - 2 * v);
        float near = lattice(column, row) * (1 - u) + lattice(column + 1, row) * u;
        float far = lattice(column, row + 1) * (1 - u) + lattice(column + 1, row + 1) * u;
        sum += weight * (near * (1 - v) + far * v);
        weight /= 2;
        float turned = 1.6f * x + 1.2f * y;
        y = 1.6f * y - 1.2f * x;
        x = turned;
    }
    return sum;
}

static Vector plain(Vector colour, Vector point)
{
    (void)point;
    return colour;
}

static Vector veined(Vector colour, Vector point)
{
    float level = noise(2 * point.x + 3 * point.y, 2 * point.z - 2 * point.y);
    float vein = square_repeatedly(clamp(1 - 5 * __builtin_fabsf(level - 0.5f)), 3);
    return blend(colour, (Vector){0.42f, 0.38f, 0.34f}, 0.45f * vein);
}

static Vector tiled(Vector colour, Vector point)
{
    int tile = round_down(0.55f * (point.x + point.z)) + round_down(0.55f * (point.x - point.z));
    return veined(tile & 1 ? colour : (Vector){0.015f, 0.03f, 0.045f}, point);
}

static const Material ground = {POLISHED, {0.62f, 0.6f, 0.56f}, tiled},
                      gold = {METAL, {1.0f, 0.72f, 0.3f}, plain},
                      silver = {METAL, {0.88f, 0.9f, 0.94f}, plain},
                      copper = {BRUSHED_METAL, {0.95f, 0.52f, 0.36f}, plain},
                      glass = {GLASS, {0.95f, 0.99f, 1.0f}, plain},
                      jade = {POLISHED, {0.02f, 0.45f, 0.3f}, veined},
                      lacquer = {POLISHED, {0.75f, 0.02f, 0.03f}, plain},
                      clay = {MATTE, {0.08f, 0.25f, 0.8f}, plain},
                      lantern = {LAMP, {3.0f, 1.6f, 0.5f}, plain};

/* Six children sit round the equator and three near the pole, each a third of the size. */
static void add_flake(Vector centre, Vector pole, float radius, int depth)
{
    static const Vector places[FLAKE_BRANCHES] = {
        {1, 0, 0},
        {0.5f, 0.866f, 0},
        {-0.5f, 0.866f, 0},
        {-1, 0, 0},
        {-0.5f, -0.866f, 0},
        {0.5f, -0.866f, 0},
        {0.5f, 0.289f, 0.816f},
        {-0.5f, 0.289f, 0.816f},
        {0, -0.577f, 0.816f},
    };
    Sphere *sphere = &spheres[sphere_count++];
    *sphere = (Sphere){centre, radius, depth ? 2 * radius : radius, 0,
                       depth == FLAKE_DEPTH ? &silver : &gold};
    Vector east = normalise(cross(pole, (Vector){0.3f, 0.1f, 0.9f})), north = cross(pole, east);
    for (int i = 0; depth > 0 && i < FLAKE_BRANCHES; i++) {
        Vector out =
            advance(advance(scale(east, places[i].x), north, places[i].y), pole, places[i].z);
        add_flake(advance(centre, out, radius * 4 / 3), out, radius / 3, depth - 1);
    }
    sphere->after = sphere_count;
}

void scene_build(void)
{
    static const struct {
        float x, z, radius;
        const Material *material;
    } marbles[] = {
        {-2.35f, -0.9f, 0.7f, &glass},   {2.5f, -0.5f, 0.55f, &lacquer},
        {1.35f, -2.1f, 0.3f, &jade},     {5.0f, 3.4f, 0.8f, &copper},
        {-0.9f, -2.3f, 0.2f, &clay},     {-7.6f, 7.5f, 0.5f, &jade},
        {0.25f, -1.7f, 0.13f, &lantern}, {2.3f, -2.0f, 0.18f, &glass},
    };
    add_flake((Vector){0, 1, 0}, (Vector){0, 1, 0}, 1, FLAKE_DEPTH);
    for (unsigned i = 0; i < sizeof marbles / sizeof *marbles; i++) {
        float radius = marbles[i].radius;
        spheres[sphere_count] = (Sphere){{marbles[i].x, radius, marbles[i].z},
                                         radius,
                                         radius,
                                         sphere_count + 1,
                                         marbles[i].material};
        sphere_count++;
    }
}

int scene_intersect(const Ray *ray, Hit *hit)
{
    const float horizon = 100, gap = 0.001f;
    Vector origin = ray->origin, direction = ray->direction;
    float nearest = direction.y < -1e-6f ? -origin.y / direction.y : horizon;
    nearest = nearest < horizon ? nearest : horizon;
    const Sphere *found = 0;
    for (int i = 0; i < sphere_count;) {
        const Sphere *sphere = &spheres[i];
        Vector offset = subtract(sphere->centre, origin);
        float along = dot(offset, direction), aside = dot(offset, offset) - along * along;
        if (aside > sphere->bound * sphere->bound || along < -sphere->bound ||
            along - sphere->bound > nearest) {
            i = sphere->after;
            continue;
        }
        float depth = sphere->radius * sphere->radius - aside;
        if (depth > 0) {
            depth = __builtin_sqrtf(depth);
            float distance = along - depth > gap ? along - depth : along + depth;
            if (distance > gap && distance < nearest) {
                nearest = distance;
                found = sphere;
            }
        }
        i++;
    }
    hit->point = advance(origin, direction, nearest);
    hit->normal = found ? normalise(subtract(hit->point, found->centre)) : (Vector){0, 1, 0};
    hit->material = found ? found->material : &ground;
    return nearest < horizon;
}

Vector scene_sky(Vector direction)
{
    float height = clamp(direction.y), sunward = clamp(0.5f + 0.5f * dot(direction, sun_direction));
    Vector low = blend((Vector){0.55f, 0.36f, 0.5f}, (Vector){1.7f, 0.7f, 0.2f},
                       square_repeatedly(sunward, 2));
    Vector sky = blend((Vector){0.06f, 0.17f, 0.5f}, low, square_repeatedly(1 - height, 3));
    float reach = 1.1f / (height + 0.12f);
    float cloud = clamp(4 * noise(direction.x * reach * 0.6f + 7, direction.z * reach) - 1.9f);
    Vector lit = blend((Vector){0.7f, 0.45f, 0.5f}, (Vector){1.9f, 0.85f, 0.45f},
                       square_repeatedly(sunward, 3));
    sky = blend(sky, lit, cloud * clamp(8 * height));
    return advance(sky, sun_colour,
                   0.04f * square_repeatedly(sunward, 8) + square_repeatedly(sunward, 13));
}
