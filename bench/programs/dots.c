/* Dot products: how far each point lies outside six planes, and how three lamps light it. */
#include "program.h"
#include "vector.h"

enum { POINTS = 2048, PLANES = 6, LAMPS = 3, FRAMES = 1600, REPORTED = 256 };

typedef struct {
    Vector position, normal, distance, colour;
} Point;

static Point points[POINTS];
static Vector planes[PLANES], directions[LAMPS], colours[LAMPS];

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)input;
    (void)size;
    for (Point *point = points; point < points + POINTS; point++) {
        point->position = random_vector(1.0F);
        point->normal = random_vector(0.0F);
    }
    for (int plane = 0; plane < PLANES; plane++) {
        planes[plane] = random_vector(-0.5F);
    }
    for (int lamp = 0; lamp < LAMPS; lamp++) {
        directions[lamp] = random_vector(0.0F);
        colours[lamp] = random_vector(1.0F);
    }
}

__attribute__((noinline)) static void survey(void)
{
    for (Point *point = points; point < points + POINTS; point++) {
        Vector distance = all(0.0F), colour = all(0.125F);
        for (int plane = 0; plane < PLANES; plane++) {
            distance = maximum(distance, dot4(planes[plane], point->position));
        }
        for (int lamp = 0; lamp < LAMPS; lamp++) {
            Vector facing = maximum(dot3(directions[lamp], point->normal), all(0.0F));
            colour = multiply_add(colours[lamp], facing, colour);
        }
        point->distance = distance;
        point->colour = colour;
    }
}

void bench_work(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        planes[frame % PLANES] += all(0x1p-10F);
        survey();
    }
}

uint32_t bench_report(double *results)
{
    double *end = results;
    for (const Point *point = points; point < points + REPORTED; point++) {
        end = report_vector(report_vector(end, &point->distance), &point->colour);
    }
    return (uint32_t)(end - results);
}
