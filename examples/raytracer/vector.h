/* Points, directions and colours. Multiply-adds are fused only where the source says so, which is
 * why every processor draws the same picture to the last bit. */
#pragma once

typedef struct {
    float x, y, z;
} Vector;

static inline Vector add(Vector a, Vector b)
{
    return (Vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vector subtract(Vector a, Vector b)
{
    return (Vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vector multiply(Vector a, Vector b)
{
    return (Vector){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline Vector scale(Vector a, float factor)
{
    return (Vector){a.x * factor, a.y * factor, a.z * factor};
}

/* a + b * factor */
static inline Vector advance(Vector a, Vector b, float factor)
{
    return (Vector){__builtin_fmaf(b.x, factor, a.x), __builtin_fmaf(b.y, factor, a.y),
                    __builtin_fmaf(b.z, factor, a.z)};
}

static inline Vector blend(Vector a, Vector b, float share)
{
    return advance(a, subtract(b, a), share);
}

static inline float dot(Vector a, Vector b)
{
    return __builtin_fmaf(a.x, b.x, __builtin_fmaf(a.y, b.y, a.z * b.z));
}

static inline Vector cross(Vector a, Vector b)
{
    return (Vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline Vector normalise(Vector a)
{
    return scale(a, 1 / __builtin_sqrtf(dot(a, a)));
}

static inline float clamp(float value)
{
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

/* The value to the power of 2, 4, 8 and so on. */
static inline float square_repeatedly(float value, int times)
{
    for (int i = 0; i < times && value > 1e-9f; i++) {
        value *= value;
    }
    return value;
}
