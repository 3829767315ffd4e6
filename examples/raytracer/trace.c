#include "trace.h"

#include "scene.h"

enum { MOST_BOUNCES = 8 };

typedef struct {
    Ray ray;
    Vector filter; /* The share of light from along the ray that reaches the camera */
    Vector light;  /* What has reached it so far */
} Path;

static float random_fraction(void)
{
    static unsigned state = 360;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return (float)(int)(state >> 8) / (1 << 24);
}

static Vector random_in_ball(void)
{
    Vector point;
    do {
        point.x = 2 * random_fraction() - 1;
        point.y = 2 * random_fraction() - 1;
        point.z = 2 * random_fraction() - 1;
    } while (dot(point, point) > 1);
    return point;
}

static void gather(Path *path, Vector light)
{
    path->light = add(path->light, multiply(path->filter, light));
}

/* Schlick's estimate of how much a clear surface mirrors. */
static float reflectance(float cosine)
{
    return 0.05f + 0.95f * square_repeatedly(1 - cosine, 2) * (1 - cosine);
}

static void mirror(Path *path, Vector normal, float roughness)
{
    Vector direction = advance(path->ray.direction, normal, -2 * dot(path->ray.direction, normal));
    path->ray.direction =
        normalise(roughness > 0 ? advance(direction, random_in_ball(), roughness) : direction);
}

static void refract(Path *path, Vector normal)
{
    float cosine = -dot(path->ray.direction, normal), ratio = 1 / 1.5f;
    if (cosine < 0) {
        normal = scale(normal, -1);
        cosine = -cosine;
        ratio = 1.5f;
    }
    float square = 1 - ratio * ratio * (1 - cosine * cosine);
    if (square < 0 || random_fraction() < reflectance(cosine)) {
        mirror(path, normal, 0);
    } else {
        path->ray.direction = normalise(advance(scale(path->ray.direction, ratio), normal,
                                                ratio * cosine - __builtin_sqrtf(square)));
    }
}

/* The light that a matte surface scatters: from the sun's disc and from one patch of sky. */
static Vector scattered_light(const Hit *hit)
{
    Hit blocker;
    Ray ray = {hit->point, normalise(advance(hit->normal, random_in_ball(), 0.99f))};
    Vector light = (Vector){0.26f, 0.32f, 0.52f};
    if (scene_intersect(&ray, &blocker)) {
        light = scale(blocker.material->colour, blocker.material->finish == LAMP ? 1 : 0.15f);
    }
    ray.direction = normalise(advance(sun_direction, random_in_ball(), 0.04f));
    float share = 0.4f * dot(hit->normal, ray.direction);
    if (share > 0 && scene_intersect(&ray, &blocker)) {
        share *= blocker.material->finish == GLASS ? 0.6f : 0;
    }
    return advance(light, sun_colour, clamp(share));
}

/* Returns whether the path goes on. */
static int bounce(Path *path, const Hit *hit)
{
    Vector colour = hit->material->pattern(hit->material->colour, hit->point);
    float facing = clamp(-dot(path->ray.direction, hit->normal));
    path->ray.origin = hit->point;
    switch (hit->material->finish) {
    case MATTE:
        gather(path, multiply(colour, scattered_light(hit)));
        return 0;
    case POLISHED:
        gather(path, scale(multiply(colour, scattered_light(hit)), 1 - reflectance(facing)));
        colour = scale((Vector){1, 1, 1}, reflectance(facing));
        mirror(path, hit->normal, 0.01f);
        break;
    case METAL:
        mirror(path, hit->normal, 0);
        break;
    case BRUSHED_METAL:
        mirror(path, hit->normal, 0.1f);
        break;
    case GLASS:
        refract(path, hit->normal);
        break;
    case LAMP:
        gather(path, scale(colour, 0.4f + 2 * facing * facing));
        return 0;
    }
    path->filter = multiply(path->filter, colour);
    return dot(path->filter, path->filter) > 0.001f;
}

Vector trace_sample(float x, float y, float pixel_size)
{
    const Vector eye = {0, 1.75f, -7}, right = {1, 0, 0};
    const Vector ahead = {0, -0.1f, 0.995f}, up = {0, 0.995f, 0.1f};
    const float focus = 6.2f, spread = 0.58f, aperture = 0.04f;
    x += pixel_size * random_fraction();
    y -= pixel_size * random_fraction();
    Vector target = advance(eye, advance(advance(ahead, right, x * spread), up, y * spread), focus);
    Vector lens = advance(eye, random_in_ball(), aperture);
    Path path = {{lens, normalise(subtract(target, lens))}, {1, 1, 1}, {0, 0, 0}};
    for (int i = 0; i < MOST_BOUNCES; i++) {
        Hit hit;
        if (!scene_intersect(&path.ray, &hit)) {
            gather(&path, scene_sky(path.ray.direction));
            break;
        }
        if (!bounce(&path, &hit)) {
            break;
        }
    }
    return path.light;
}
