/* Blends four bone matrices for each vertex, and moves its position and normal by the result. */
#include "program.h"
#include "vector.h"

enum { BONES = 64, VERTICES = 2048, FRAMES = 1500, REPORTED = 256 };

typedef struct {
    Vector rows[4];
} Matrix;

typedef struct {
    Vector position, normal;
} Point;

typedef struct {
    Point rest;
    Vector weights;
    uint8_t bones[4];
} Vertex;

static Matrix bones[BONES];
static Vertex vertices[VERTICES];
static Point skinned[VERTICES];

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)input;
    (void)size;
    for (Matrix *bone = bones; bone < bones + BONES; bone++) {
        for (int row = 0; row < 4; row++) {
            bone->rows[row] = random_vector(0.0F);
            bone->rows[row][row] += 3.0F;
        }
    }
    for (Vertex *vertex = vertices; vertex < vertices + VERTICES; vertex++) {
        vertex->rest.position = random_vector(1.0F);
        vertex->rest.normal = normalize(random_vector(0.0F));
        vertex->weights = multiply_add(random_vector(0.0F), all(0.125F), all(0.25F));
        for (int index = 0; index < 4; index++) {
            vertex->bones[index] = (uint8_t)random_below(BONES);
        }
    }
}

static inline Vector blend_row(const Vertex *vertex, int row)
{
    Vector weights = vertex->weights;
    Vector sum = multiply(bones[vertex->bones[0]].rows[row], splat(weights, 0));
    sum = multiply_add(bones[vertex->bones[1]].rows[row], splat(weights, 1), sum);
    sum = multiply_add(bones[vertex->bones[2]].rows[row], splat(weights, 2), sum);
    return multiply_add(bones[vertex->bones[3]].rows[row], splat(weights, 3), sum);
}

static inline Vector rotate(const Matrix *matrix, Vector vector)
{
    Vector sum = multiply(matrix->rows[0], splat(vector, 0));
    sum = multiply_add(matrix->rows[1], splat(vector, 1), sum);
    return multiply_add(matrix->rows[2], splat(vector, 2), sum);
}

__attribute__((noinline)) static void skin(void)
{
    for (int index = 0; index < VERTICES; index++) {
        const Vertex *vertex = &vertices[index];
        Matrix blend = {{blend_row(vertex, 0), blend_row(vertex, 1), blend_row(vertex, 2),
                         blend_row(vertex, 3)}};
        skinned[index].position = rotate(&blend, vertex->rest.position) + blend.rows[3];
        skinned[index].normal = normalize(rotate(&blend, vertex->rest.normal));
    }
}

void bench_work(void)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        bones[frame % BONES].rows[3] += all(0.0625F);
        skin();
    }
}

uint32_t bench_report(double *results)
{
    double *end = results;
    for (const Point *point = skinned; point < skinned + REPORTED; point++) {
        end = report_vector(report_vector(end, &point->position), &point->normal);
    }
    return (uint32_t)(end - results);
}
