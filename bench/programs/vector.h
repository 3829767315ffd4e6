/* Four floats: VMX128 instructions on the console, and their nearest equivalents natively. */
#pragma once
#include "numbers.h"

typedef float Vector __attribute__((vector_size(16)));

#ifdef __ALTIVEC__
/* The assembler does not know VMX128. The compiler names only v0 to v31, by their numbers. */
#define VMX128(name, opcode)                                         \
    static inline Vector name(Vector left, Vector right)             \
    {                                                                \
        Vector result;                                               \
        __asm__(".long " #opcode " | %0 << 21 | %1 << 16 | %2 << 11" \
                : "=v"(result)                                       \
                : "v"(left), "v"(right));                            \
        return result;                                               \
    }
VMX128(multiply, 0x14000090)
VMX128(dot3, 0x14000190)
VMX128(dot4, 0x140001D0)
#define multiply_add __builtin_altivec_vmaddfp
#define maximum __builtin_altivec_vmaxfp
#define estimate_inverse_root __builtin_altivec_vrsqrtefp
/* GCC would take the lane from memory through an integer register and the stack. */
#define splat(vector, lane)                                         \
    __extension__({                                                 \
        Vector lanes;                                               \
        __asm__("vspltw %0,%1," #lane : "=v"(lanes) : "v"(vector)); \
        lanes;                                                      \
    })
#else
#define multiply(left, right) ((left) * (right))
#define multiply_add(left, right, addend) ((left) * (right) + (addend))
#define maximum __builtin_elementwise_max
#define splat(vector, lane) __builtin_shufflevector(vector, vector, lane, lane, lane, lane)

static inline Vector dot3(Vector left, Vector right)
{
    Vector products = left * right;
    return splat(products, 0) + splat(products, 1) + splat(products, 2);
}

static inline Vector dot4(Vector left, Vector right)
{
    Vector products = left * right;
    Vector pairs = products + __builtin_shufflevector(products, products, 1, 0, 3, 2);
    return pairs + __builtin_shufflevector(pairs, pairs, 2, 3, 0, 1);
}

static inline Vector estimate_inverse_root(Vector vector)
{
#ifdef __SSE__
    return __builtin_ia32_rsqrtps(vector);
#else
    return 1.0F / __builtin_elementwise_sqrt(vector);
#endif
}
#endif

static inline Vector all(float number)
{
    return (Vector){number, number, number, number};
}

/* An estimate and one step of Newton's method, as the console's math library does it. */
static inline Vector normalize(Vector vector)
{
    Vector square = dot3(vector, vector), estimate = estimate_inverse_root(square);
    Vector step =
        multiply_add(multiply(square, all(-0.5F)), multiply(estimate, estimate), all(1.5F));
    return multiply(vector, multiply(estimate, step));
}

static inline Vector random_vector(float last)
{
    float x = random_float(), y = random_float(), z = random_float();
    return (Vector){x, y, z, last};
}

/* Appends to a report, and returns its new end. */
static inline double *report_vector(double *results, const Vector *vector)
{
    for (int lane = 0; lane < 4; lane++) {
        *results++ = (*vector)[lane];
    }
    return results;
}
