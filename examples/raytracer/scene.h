/* What there is to see: a golden sphereflake among marbles, at sunset. */
#pragma once
#include "vector.h"

typedef enum { MATTE, POLISHED, METAL, BRUSHED_METAL, GLASS, LAMP } Finish;

typedef struct Material {
    Finish finish;
    Vector colour;
    Vector (*pattern)(Vector colour, Vector point);
} Material;

typedef struct {
    Vector origin, direction;
} Ray;

typedef struct {
    Vector point, normal;
    const Material *material;
} Hit;

extern const Vector sun_direction, sun_colour;

void scene_build(void);
/* Returns 0 if the ray meets only the sky. */
int scene_intersect(const Ray *ray, Hit *hit);
Vector scene_sky(Vector direction);
