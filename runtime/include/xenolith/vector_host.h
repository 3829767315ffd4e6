/* What the vector helpers need of the host and cannot say with vector extensions alone.
 *
 * Single instructions are written as inline assembly. The built-in functions for them differ
 * between compilers and versions, and a compiler that sees a float operation folds and fuses it as
 * if denormals were kept. */
#pragma once
#include "compiler.h"
#include "vector_type.h"

typedef uint8_t XlBytes __attribute__((vector_size(16)));
typedef int8_t XlSignedBytes __attribute__((vector_size(16)));
typedef uint16_t XlHalves __attribute__((vector_size(16)));
typedef int16_t XlSignedHalves __attribute__((vector_size(16)));
typedef int32_t XlSignedWords __attribute__((vector_size(16)));
typedef uint64_t XlDoublewords __attribute__((vector_size(16)));
typedef float XlFloats __attribute__((vector_size(16)));
typedef double XlDoubles __attribute__((vector_size(16)));

/* The result depends on the arguments and the float mode alone, so an unused call is dropped. */
#define XL_PURE __attribute__((pure))

#if defined(__aarch64__)
#define XL_SIMD_BINARY(result, a, b, x86, arm, lanes) \
    __asm__(arm " %0." lanes ", %1." lanes ", %2." lanes : "=w"(result) : "w"(a), "w"(b))
#elif defined(__AVX__)
#define XL_SIMD_BINARY(result, a, b, x86, arm, lanes) \
    __asm__("v" x86 " %2, %1, %0" : "=x"(result) : "x"(a), "x"(b))
#else
#define XL_SIMD_BINARY(result, a, b, x86, arm, lanes) \
    __asm__(x86 " %2, %0" : "=x"(result) : "0"(a), "x"(b))
#endif

/* `x86` ends in the space or comma that goes before the registers. */
#if defined(__aarch64__)
#define XL_SIMD_UNARY(result, a, x86, arm) __asm__(arm " %0.4s, %1.4s" : "=w"(result) : "w"(a))
#elif defined(__AVX__)
#define XL_SIMD_UNARY(result, a, x86, arm) __asm__("v" x86 "%1, %0" : "=x"(result) : "x"(a))
#else
#define XL_SIMD_UNARY(result, a, x86, arm) __asm__(x86 "%1, %0" : "=x"(result) : "x"(a))
#endif

/* Each defines a function of the vectors `a` and `b`. */
#define XL_DEFINE_NATIVE(name, x86, arm, lanes)        \
    XL_INLINE XlVector name(XlVector a, XlVector b)    \
    {                                                  \
        XlVector result;                               \
        XL_SIMD_BINARY(result, a, b, x86, arm, lanes); \
        return result;                                 \
    }
#define XL_VECTOR_BINARY(name, Lanes, expression)          \
    XL_INLINE XlVector name(XlVector left, XlVector right) \
    {                                                      \
        Lanes a = (Lanes)left, b = (Lanes)right;           \
        return (XlVector)(expression);                     \
    }

/* ARM64 has all that SSE4.1 adds to x86-64's baseline. */
#if defined(__aarch64__) || defined(__SSE4_1__)
#define XL_HOST_BEYOND_BASELINE 1
#endif

#if defined(__aarch64__) || defined(__SSSE3__)
#define XL_SHUFFLES_BYTES 1
#endif

/* GCC for Windows cannot align the stack for a vector of 32 bytes, but takes it to be aligned. */
#if defined(__clang__) || !defined(_WIN32)
#define XL_WIDE_VECTORS 1
#endif

#define XL_SIGN 0x80000000U
#define XL_MAGNITUDE 0x7FFFFFFFU
#define XL_INFINITY 0x7F800000U /* Also the mask of the exponent */
#define XL_FRACTION 0x007FFFFFU
#define XL_SMALLEST_NORMAL 0x00800000U
#define XL_QUIET 0x00400000U
#define XL_DEFAULT_NAN 0x7FC00000U
#define XL_POWER_OF_TWO(exponent) ((uint32_t)(127 + (exponent)) << 23)

/* Takes the lanes in the guest's order. */
XL_INLINE XlVector xl_words(uint32_t x, uint32_t y, uint32_t z, uint32_t w)
{
    XlVector result = {w, z, y, x};
    return result;
}

XL_INLINE XlVector xl_splat(uint32_t word)
{
    return xl_words(word, word, word, word);
}

/* Bit by bit. */
XL_INLINE XlVector xl_choose(XlVector mask, XlVector if_set, XlVector if_clear)
{
    return (if_set & mask) | (if_clear & ~mask);
}

/* All ones in each word whose top bit is set. */
XL_INLINE XlVector xl_negative_words(XlVector value)
{
    return (XlVector)((XlSignedWords)value >> 31);
}

/* The top bit of host word N, as bit N. */
XL_INLINE uint32_t xl_sign_bits(XlVector value)
{
#ifdef __aarch64__
    XlVector bits = xl_negative_words(value) & xl_words(8, 4, 2, 1);
    __asm__("addv %s0, %0.4s" : "+w"(bits));
    return bits[0];
#else
    return (uint32_t)__builtin_ia32_movmskps((XlFloats)value);
#endif
}

#ifdef __aarch64__
XL_INLINE bool xl_any_set(XlVector value)
{
    __asm__("umaxp %0.4s, %0.4s, %0.4s" : "+w"(value));
    return ((XlDoublewords)value)[0] != 0;
}

XL_INLINE bool xl_all_true(XlVector mask)
{
    __asm__("uminp %0.4s, %0.4s, %0.4s" : "+w"(mask));
    return ((XlDoublewords)mask)[0] == UINT64_MAX;
}

XL_INLINE bool xl_any_true(XlVector mask)
{
    return xl_any_set(mask);
}
#else
typedef char XlChars __attribute__((vector_size(16)));

/* Each byte of a mask is all ones or all zeros. */
XL_INLINE bool xl_all_true(XlVector mask)
{
    return __builtin_ia32_pmovmskb128((XlChars)mask) == 0xFFFF;
}

XL_INLINE bool xl_any_true(XlVector mask)
{
    return __builtin_ia32_pmovmskb128((XlChars)mask) != 0;
}

XL_INLINE bool xl_any_set(XlVector value)
{
    return !xl_all_true((XlVector)(value == 0));
}
#endif

XL_INLINE bool xl_vectors_differ(XlVector a, XlVector b)
{
    return !xl_all_true((XlVector)(a == b));
}

/* Whether any word, taken as unsigned, is below `first` or above `last`. */
XL_INLINE bool xl_any_outside(XlVector value, uint32_t first, uint32_t last)
{
    XlSignedWords distance = (XlSignedWords)(value + (XL_SIGN - first));
    return xl_any_true((XlVector)(distance > (int32_t)(XL_SIGN + (last - first))));
}

/* Host byte N becomes host byte `indices[N]` of `value`. An index is below 16, or negative for 0.
 */
#if defined(__aarch64__)
XL_INLINE XlVector xl_pick_bytes(XlVector value, XlBytes indices)
{
    XlVector result;
    __asm__("tbl %0.16b, {%1.16b}, %2.16b" : "=w"(result) : "w"(value), "w"(indices));
    return result;
}
#elif defined(__SSSE3__)
XL_INLINE XlVector xl_pick_bytes(XlVector value, XlBytes indices)
{
    return (XlVector)__builtin_ia32_pshufb128((XlChars)value, (XlChars)indices);
}
#endif

/* The words of `table` at four indices. `size`, a constant, is 16 or 32. */
XL_INLINE XlVector xl_look_up(const uint32_t *table, int size, XlVector indices)
{
#if defined(__aarch64__)
    typedef struct {
        uint32_t words[16];
    } Block;
    XlVector result = xl_splat(0), bytes = indices * 0x04040404 + 0x03020100;
#pragma GCC unroll 2
    for (int first = 0; first < size; first += 16, bytes ^= 0x40404040) {
        /* No constraint asks for consecutive registers. */
        __asm__("ld1 {v28.16b-v31.16b}, %2\n\ttbx %0.16b, {v28.16b-v31.16b}, %1.16b"
                : "+w"(result)
                : "w"(bytes), "Q"(*(const Block *)(table + first))
                : "v28", "v29", "v30", "v31");
    }
    return result;
#elif defined(__AVX2__) && defined(XL_WIDE_VECTORS)
    typedef int Row __attribute__((vector_size(32), aligned(4), may_alias));
    Row wide = (Row)__builtin_shufflevector(indices, indices, 0, 1, 2, 3, -1, -1, -1, -1);
    XlFloats found[4];
#pragma GCC unroll 4
    for (int i = 0; i < size / 8; i++) {
        Row row = __builtin_ia32_permvarsi256(((const Row *)table)[i], wide);
        found[i] = (XlFloats)__builtin_shufflevector(row, row, 0, 1, 2, 3);
    }
    XlFloats result = __builtin_ia32_blendvps(found[0], found[1], (XlFloats)(indices << 28));
    if (size == 32) {
        XlFloats upper = __builtin_ia32_blendvps(found[2], found[3], (XlFloats)(indices << 28));
        result = __builtin_ia32_blendvps(result, upper, (XlFloats)(indices << 27));
    }
    return (XlVector)result;
#else
    (void)size;
    return xl_words(table[indices[3]], table[indices[2]], table[indices[1]], table[indices[0]]);
#endif
}
