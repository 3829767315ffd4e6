/* Particles whose update alternates between scalar and vector arithmetic, partly through calls.
 * The console flushes denormals in one and keeps them in the other. */
#include "program.h"
#include "vector.h"

enum { PARTICLES = 512, FRAMES = 4000 };

static const float TIME_STEP = 1.0F / 64;

typedef struct {
    Vector position, velocity, colour;
    float age, lifetime, drag, size;
} Particle;

static Particle particles[PARTICLES];

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)input;
    (void)size;
    for (Particle *particle = particles; particle < particles + PARTICLES; particle++) {
        particle->position = random_vector(1.0F);
        particle->velocity = random_vector(0.0F);
        particle->lifetime = 2.0F + random_float();
        particle->drag = 0.5F + 0.25F * random_float();
    }
}

__attribute__((noinline)) static float fade(float progress)
{
    return 1.0F - progress * progress * (3.0F - 2.0F * progress);
}

__attribute__((noinline)) static void move(Particle *particle, float damping)
{
    const Vector gravity = {0.0F, -9.8F, 0.0F, 0.0F};
    Vector slowed = multiply(particle->velocity, all(damping));
    particle->velocity = multiply_add(gravity, all(TIME_STEP), slowed);
    particle->position = multiply_add(particle->velocity, all(TIME_STEP), particle->position);
}

static void update(Particle *particle)
{
    const Vector flame = {1.0F, 0.5F, 0.125F, 1.0F};
    particle->age += TIME_STEP;
    if (particle->age > particle->lifetime) {
        particle->age = 0.0F;
        particle->position = random_vector(1.0F);
        particle->velocity = random_vector(0.0F);
    }
    move(particle, 1.0F - particle->drag * TIME_STEP);
    float strength = fade(particle->age / particle->lifetime);
    particle->colour = multiply(flame, all(strength));
    particle->size = strength + 0.0625F * particle->position[1];
}

void bench_work(void)
{
    for (int index = 0; index < FRAMES * PARTICLES; index++) {
        update(&particles[index % PARTICLES]);
    }
}

uint32_t bench_report(double *results)
{
    double *end = results;
    for (const Particle *particle = particles; particle < particles + PARTICLES; particle += 2) {
        end = report_vector(report_vector(end, &particle->position), &particle->colour);
        *end++ = particle->size;
    }
    return (uint32_t)(end - results);
}
