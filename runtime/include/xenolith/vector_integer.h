/* Integer arithmetic, logic, comparisons and shifts within lanes. A helper whose name ends in
 * _saturates tells whether its instruction sets VSCR[SAT]. */
#pragma once
#include "vector_host.h"

XL_VECTOR_BINARY(xl_vand, XlVector, (a & b))
XL_VECTOR_BINARY(xl_vandc, XlVector, (a & ~b))
XL_VECTOR_BINARY(xl_vor, XlVector, a | b)
XL_VECTOR_BINARY(xl_vnor, XlVector, ~(a | b))
XL_VECTOR_BINARY(xl_vxor, XlVector, a ^ b)

XL_INLINE XlVector xl_vsel(XlVector a, XlVector b, XlVector c)
{
    return xl_choose(c, b, a);
}

/* Applies a macro to each width: its letter in mnemonics, its bits and its two types. */
#define XL_FOR_EACH_WIDTH(DEFINE)           \
    DEFINE(b, 8, XlBytes, XlSignedBytes)    \
    DEFINE(h, 16, XlHalves, XlSignedHalves) \
    DEFINE(w, 32, XlVector, XlSignedWords)

#define XL_DEFINE_MODULAR(width, bits, Unsigned, Signed)  \
    XL_VECTOR_BINARY(xl_vaddu##width##m, Unsigned, a + b) \
    XL_VECTOR_BINARY(xl_vsubu##width##m, Unsigned, a - b) \
    XL_VECTOR_BINARY(xl_vcmpequ##width, Unsigned, a == b) \
    XL_VECTOR_BINARY(xl_vcmpgtu##width, Unsigned, a > b)  \
    XL_VECTOR_BINARY(xl_vcmpgts##width, Signed, a > b)
XL_FOR_EACH_WIDTH(XL_DEFINE_MODULAR)

XL_VECTOR_BINARY(xl_vaddcuw, XlVector, (XlVector)(a > ~b) & 1)
XL_VECTOR_BINARY(xl_vsubcuw, XlVector, (XlVector)(b > a) + 1)

/* `sign` is u or s. */
#ifdef XL_HOST_BEYOND_BASELINE
#define XL_DEFINE_EXTREMES(sign, width, x86, lanes)                              \
    XL_DEFINE_NATIVE(xl_vmax##sign##width, "pmax" #sign x86, #sign "max", lanes) \
    XL_DEFINE_NATIVE(xl_vmin##sign##width, "pmin" #sign x86, #sign "min", lanes)
#else
#define XL_DEFINE_EXTREMES(sign, width, x86, lanes)                 \
    XL_VECTOR_BINARY(xl_vmax##sign##width, XlVector,                \
                     xl_choose(xl_vcmpgt##sign##width(a, b), a, b)) \
    XL_VECTOR_BINARY(xl_vmin##sign##width, XlVector, xl_choose(xl_vcmpgt##sign##width(a, b), b, a))
#endif
XL_DEFINE_EXTREMES(u, b, "b", "16b")
XL_DEFINE_EXTREMES(s, b, "b", "16b")
XL_DEFINE_EXTREMES(u, h, "w", "8h")
XL_DEFINE_EXTREMES(s, h, "w", "8h")
XL_DEFINE_EXTREMES(u, w, "d", "4s")
XL_DEFINE_EXTREMES(s, w, "d", "4s")

/* A saturating sum or difference saturates exactly when it differs from the modular one. */
XL_DEFINE_NATIVE(xl_vaddubs, "paddusb", "uqadd", "16b")
XL_DEFINE_NATIVE(xl_vaddsbs, "paddsb", "sqadd", "16b")
XL_DEFINE_NATIVE(xl_vadduhs, "paddusw", "uqadd", "8h")
XL_DEFINE_NATIVE(xl_vaddshs, "paddsw", "sqadd", "8h")
XL_DEFINE_NATIVE(xl_vsububs, "psubusb", "uqsub", "16b")
XL_DEFINE_NATIVE(xl_vsubsbs, "psubsb", "sqsub", "16b")
XL_DEFINE_NATIVE(xl_vsubuhs, "psubusw", "uqsub", "8h")
XL_DEFINE_NATIVE(xl_vsubshs, "psubsw", "sqsub", "8h")

/* The signed word furthest from zero on the side of `side`. */
XL_INLINE XlVector xl_word_limit(XlVector side)
{
    return xl_negative_words(side) ^ XL_MAGNITUDE;
}

#ifdef __aarch64__
XL_DEFINE_NATIVE(xl_vadduws, "", "uqadd", "4s")
XL_DEFINE_NATIVE(xl_vaddsws, "", "sqadd", "4s")
XL_DEFINE_NATIVE(xl_vsubuws, "", "uqsub", "4s")
XL_DEFINE_NATIVE(xl_vsubsws, "", "sqsub", "4s")
#else
XL_VECTOR_BINARY(xl_vadduws, XlVector, xl_vminuw(a, ~b) + b)
XL_VECTOR_BINARY(xl_vaddsws, XlVector,
                 xl_choose(xl_negative_words(~(a ^ b) & (a ^ (a + b))), xl_word_limit(a), a + b))
XL_VECTOR_BINARY(xl_vsubuws, XlVector, xl_vmaxuw(a, b) - b)
XL_VECTOR_BINARY(xl_vsubsws, XlVector,
                 xl_choose(xl_negative_words((a ^ b) & (a ^ (a - b))), xl_word_limit(a), a - b))
#endif

XL_DEFINE_NATIVE(xl_vavgub, "pavgb", "urhadd", "16b")
XL_DEFINE_NATIVE(xl_vavguh, "pavgw", "urhadd", "8h")
XL_VECTOR_BINARY(xl_vavguw, XlVector, (a | b) - ((a ^ b) >> 1))
XL_VECTOR_BINARY(xl_vavgsb, XlVector, xl_vavgub(a ^ 0x80808080, b ^ 0x80808080) ^ 0x80808080)
XL_VECTOR_BINARY(xl_vavgsh, XlVector, xl_vavguh(a ^ 0x80008000, b ^ 0x80008000) ^ 0x80008000)
XL_VECTOR_BINARY(xl_vavgsw, XlSignedWords, (a | b) - ((a ^ b) >> 1))

#if defined(__x86_64__) && !defined(__clang__)
/* x86 has no shift by a count per byte or halfword, and GCC would take the lanes one by one. */
#define XL_SHIFT_STEP(Lanes, bits, shift, step)                      \
    if ((step) < (bits)) {                                           \
        a = xl_choose((XlVector)(((Lanes)b & (step)) != 0),          \
                      (XlVector)((Lanes)a shift(step) % (bits)), a); \
    }
#define XL_DEFINE_SHIFT(name, Lanes, bits, shift)                       \
    XL_INLINE XlVector name(XlVector a, XlVector b)                     \
    {                                                                   \
        if ((bits) == 32) {                                             \
            return (XlVector)((Lanes)a shift((Lanes)b & ((bits) - 1))); \
        }                                                               \
        XL_SHIFT_STEP(Lanes, bits, shift, 1)                            \
        XL_SHIFT_STEP(Lanes, bits, shift, 2)                            \
        XL_SHIFT_STEP(Lanes, bits, shift, 4)                            \
        XL_SHIFT_STEP(Lanes, bits, shift, 8)                            \
        return a;                                                       \
    }
#else
#define XL_DEFINE_SHIFT(name, Lanes, bits, shift) \
    XL_VECTOR_BINARY(name, Lanes, a shift(b &((bits) - 1)))
#endif

#define XL_DEFINE_SHIFTS(width, bits, Unsigned, Signed) \
    XL_DEFINE_SHIFT(xl_vsl##width, Unsigned, bits, <<)  \
    XL_DEFINE_SHIFT(xl_vsr##width, Unsigned, bits, >>)  \
    XL_DEFINE_SHIFT(xl_vsra##width, Signed, bits, >>)   \
    XL_VECTOR_BINARY(xl_vrl##width, XlVector,           \
                     xl_vsl##width(a, b) | xl_vsr##width(a, (XlVector)(-(Unsigned)b)))
XL_FOR_EACH_WIDTH(XL_DEFINE_SHIFTS)

/* The guest's even element is the upper half of a lane twice as wide. */
#define XL_EVEN(Wide, bits, value) ((Wide)(value) >> (bits))
#define XL_ODD(Wide, Unsigned, bits, value) XL_EVEN(Wide, bits, (Unsigned)(value) << (bits))
#define XL_DEFINE_MULTIPLIES(suffix, Wide, Unsigned, bits)                                        \
    XL_VECTOR_BINARY(xl_vmule##suffix, XlVector, XL_EVEN(Wide, bits, a) * XL_EVEN(Wide, bits, b)) \
    XL_VECTOR_BINARY(xl_vmulo##suffix, XlVector,                                                  \
                     XL_ODD(Wide, Unsigned, bits, a) * XL_ODD(Wide, Unsigned, bits, b))
XL_DEFINE_MULTIPLIES(ub, XlHalves, XlHalves, 8)
XL_DEFINE_MULTIPLIES(sb, XlSignedHalves, XlHalves, 8)
XL_DEFINE_MULTIPLIES(uh, XlVector, XlVector, 16)
XL_DEFINE_MULTIPLIES(sh, XlSignedWords, XlVector, 16)

XL_INLINE XlVector xl_vmladduhm(XlVector a, XlVector b, XlVector c)
{
    return (XlVector)((XlHalves)a * (XlHalves)b + (XlHalves)c);
}

/* The two halfwords of each word, added. */
XL_INLINE XlVector xl_add_unsigned_pairs(XlVector value)
{
    return (value >> 16) + (value & 0xFFFF);
}

XL_INLINE XlVector xl_add_signed_pairs(XlVector value)
{
    return (XlVector)(XL_EVEN(XlSignedWords, 16, value) +
                      XL_ODD(XlSignedWords, XlVector, 16, value));
}

XL_INLINE XlVector xl_vmsumubm(XlVector a, XlVector b, XlVector c)
{
    return xl_add_unsigned_pairs(xl_vmuleub(a, b)) + xl_add_unsigned_pairs(xl_vmuloub(a, b)) + c;
}

XL_INLINE XlVector xl_vmsummbm(XlVector a, XlVector b, XlVector c)
{
    XlSignedHalves even = XL_EVEN(XlSignedHalves, 8, a) * (XlSignedHalves)((XlHalves)b >> 8);
    XlSignedHalves odd = XL_ODD(XlSignedHalves, XlHalves, 8, a) * ((XlSignedHalves)b & 0xFF);
    return xl_add_signed_pairs((XlVector)even) + xl_add_signed_pairs((XlVector)odd) + c;
}

XL_INLINE XlVector xl_vmsumuhm(XlVector a, XlVector b, XlVector c)
{
    return xl_vmuleuh(a, b) + xl_vmulouh(a, b) + c;
}

XL_INLINE XlVector xl_vmsumshm(XlVector a, XlVector b, XlVector c)
{
    return xl_vmulesh(a, b) + xl_vmulosh(a, b) + c;
}

/* A result before saturation: what it is if it fits, which lanes do not, and what those become. */
typedef struct {
    XlVector wrapped, overflows, limit;
} XlUnsaturated;

XL_INLINE XlUnsaturated xl_sum_unsigned(XlVector a, XlVector b, XlVector c)
{
    XlUnsaturated sum = {a + b + c, (XlVector)((a > ~b) | (a + b > ~c)), xl_splat(UINT32_MAX)};
    return sum;
}

XL_INLINE XlUnsaturated xl_sum_signed(const XlVector *terms, int count)
{
    XlVector low = xl_splat(0), high = low;
#pragma GCC unroll 5
    for (int i = 0; i < count; i++) {
        low += terms[i];
        high += xl_negative_words(terms[i]) - (XlVector)(low < terms[i]);
    }
    XlUnsaturated sum = {low, (XlVector)(high != xl_negative_words(low)), xl_word_limit(high)};
    return sum;
}

XL_INLINE XlUnsaturated xl_sum_three_signed(XlVector a, XlVector b, XlVector c)
{
    const XlVector terms[] = {a, b, c};
    return xl_sum_signed(terms, 3);
}

XL_INLINE XlUnsaturated xl_sum_across_pairs(XlVector a, XlVector b)
{
    const XlVector kept = xl_words(0, UINT32_MAX, 0, UINT32_MAX);
    return xl_sum_three_signed((XlVector)((XlDoublewords)a >> 32), a & kept, b & kept);
}

XL_INLINE XlUnsaturated xl_sum_across(XlVector a, XlVector b)
{
    const XlVector terms[] = {xl_words(0, 0, 0, a[0]), xl_words(0, 0, 0, a[1]),
                              xl_words(0, 0, 0, a[2]), xl_words(0, 0, 0, a[3]),
                              xl_words(0, 0, 0, b[0])};
    return xl_sum_signed(terms, 5);
}

/* The even halfwords from the low halves of `even`, and the odd ones from those of `odd`. */
XL_INLINE XlVector xl_join_halves(XlVector even, XlVector odd)
{
    return even << 16 | (odd & 0xFFFF);
}

XL_INLINE XlUnsaturated xl_multiply_high_add(XlVector a, XlVector b, XlVector c, int32_t rounding)
{
    XlVector even = (XlVector)((((XlSignedWords)xl_vmulesh(a, b) + rounding) >> 15) +
                               XL_EVEN(XlSignedWords, 16, c));
    XlVector odd = (XlVector)((((XlSignedWords)xl_vmulosh(a, b) + rounding) >> 15) +
                              XL_ODD(XlSignedWords, XlVector, 16, c));
    XlUnsaturated sum = {
        xl_join_halves(even, odd),
        xl_join_halves((XlVector)(even + 0x8000 > 0xFFFF), (XlVector)(odd + 0x8000 > 0xFFFF)),
        xl_join_halves(xl_negative_words(even), xl_negative_words(odd)) ^ 0x7FFF7FFF};
    return sum;
}

#define XL_DEFINE_SATURATING(name, parameters, unsaturated)      \
    XL_INLINE XlVector name parameters                           \
    {                                                            \
        XlUnsaturated sum = unsaturated;                         \
        return xl_choose(sum.overflows, sum.limit, sum.wrapped); \
    }                                                            \
    XL_INLINE bool name##_saturates parameters                   \
    {                                                            \
        return xl_any_true((unsaturated).overflows);             \
    }
#define XL_OF_TWO (XlVector a, XlVector b)
#define XL_OF_THREE (XlVector a, XlVector b, XlVector c)
XL_DEFINE_SATURATING(xl_vmhaddshs, XL_OF_THREE, xl_multiply_high_add(a, b, c, 0))
XL_DEFINE_SATURATING(xl_vmhraddshs, XL_OF_THREE, xl_multiply_high_add(a, b, c, 0x4000))
XL_DEFINE_SATURATING(xl_vmsumuhs, XL_OF_THREE,
                     xl_sum_unsigned(xl_vmuleuh(a, b), xl_vmulouh(a, b), c))
XL_DEFINE_SATURATING(xl_vmsumshs, XL_OF_THREE,
                     xl_sum_three_signed(xl_vmulesh(a, b), xl_vmulosh(a, b), c))
XL_DEFINE_SATURATING(xl_vsum4ubs, XL_OF_TWO,
                     xl_sum_unsigned(xl_vmsumubm(a, xl_splat(0x01010101), xl_splat(0)), b,
                                     xl_splat(0)))
XL_DEFINE_SATURATING(xl_vsum4sbs, XL_OF_TWO,
                     xl_sum_three_signed(xl_vmsummbm(a, xl_splat(0x01010101), xl_splat(0)), b,
                                         xl_splat(0)))
XL_DEFINE_SATURATING(xl_vsum4shs, XL_OF_TWO,
                     xl_sum_three_signed(xl_add_signed_pairs(a), b, xl_splat(0)))
XL_DEFINE_SATURATING(xl_vsum2sws, XL_OF_TWO, xl_sum_across_pairs(a, b))
XL_DEFINE_SATURATING(xl_vsumsws, XL_OF_TWO, xl_sum_across(a, b))
