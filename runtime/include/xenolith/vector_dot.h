/* The dot products, which the console adds in fixed point. Each product is cut to 28 bits below the
 * largest sum of operand exponents. Products whose sign is in the minority are complemented, which
 * is one unit short of negating them, and so is a sum that comes out below zero. The result is cut,
 * not rounded, to 24 bits. `lanes`, a constant, is 3 or 4. */
#pragma once
#include "vector_float.h"

enum { XL_DOT_FRACTION_BITS = 28 };

/* For every operand; the inline code leaves it zero sums, extreme exponents, and everything while
 * VSCR[NJ] is clear. */
XL_EXTERN_C XL_RARE XlVector xl_dot_product_special(XlVector a, XlVector b, int lanes);

XL_INLINE XlVector xl_dot_lanes(int lanes, uint32_t bits)
{
    return xl_words(bits, bits, bits, lanes == 4 ? bits : 0);
}

XL_INLINE XlVector xl_swap_pairs(XlVector value)
{
    return __builtin_shufflevector(value, value, 2, 3, 0, 1);
}

XL_INLINE XlVector xl_swap_neighbours(XlVector value)
{
    return __builtin_shufflevector(value, value, 1, 0, 3, 2);
}

XL_INLINE XlVector xl_largest_word(XlVector value)
{
    value = xl_vmaxuw(value, xl_swap_pairs(value));
    return xl_vmaxuw(value, xl_swap_neighbours(value));
}

/* The upper words of the products, each shifted right by a count of any size. */
XL_INLINE XlVector xl_multiply_and_align(XlVector a, XlVector b, XlVector counts)
{
    XlVector first, second;
#ifdef __aarch64__
    __asm__("umull %0.2d, %1.2s, %2.2s" : "=w"(first) : "w"(a), "w"(b));
    __asm__("umull2 %0.2d, %1.4s, %2.4s" : "=w"(second) : "w"(a), "w"(b));
    return __builtin_shufflevector(first, second, 1, 3, 5, 7) >> xl_vminuw(counts, xl_splat(31));
#else
    XL_SIMD_BINARY(first, a, b, "pmuludq", "", "");
    XL_SIMD_BINARY(second, xl_swap_neighbours(a), xl_swap_neighbours(b), "pmuludq", "", "");
    XlVector products = __builtin_shufflevector(first, second, 1, 5, 3, 7);
#ifdef __AVX2__
    return (XlVector)__builtin_ia32_psrlv4si((XlSignedWords)products, (XlSignedWords)counts);
#else
    return products >> xl_vminuw(counts, xl_splat(31));
#endif
#endif
}

/* The sum in every lane, as a float that counts units of the last fixed-point place. `counts` says
 * how far below the largest each product's exponent is: over 30 for a zero or an unused lane. */
XL_INLINE XlVector xl_add_products(XlVector a, XlVector b, XlVector counts, int lanes)
{
    XlVector negative = xl_negative_words((a ^ b) & xl_dot_lanes(lanes, XL_SIGN));
    XlVector terms =
        negative ^ xl_multiply_and_align(a << 8 | XL_SIGN, (b << 8 | XL_SIGN) >> 2, counts);
    XlSignedWords pairs = (XlSignedWords)(terms + xl_swap_pairs(terms));
    /* That complemented the negative terms. Where they are the majority, complementing all terms
     * and then the sum comes to adding `lanes - 1`. A bit for each pattern of signs says where. */
    uint32_t mostly_negative = (lanes == 4 ? 0xE880U : 0x5440U) >> xl_sign_bits(negative) & 1;
    int64_t sum = (int64_t)pairs[0] + pairs[1] + (int64_t)mostly_negative * (lanes - 1);
    XlDoubles wide = {(double)(sum + (sum < 0)), 0};
    float cut = (float)((XlDoubles)((XlDoublewords)wide & (UINT64_MAX << 29)))[0];
    XlFloats result = {cut, cut, cut, cut};
    return (XlVector)result;
}

/* Whether the host is in vector mode with NJ clear, at the time when `operand` is known. */
XL_INLINE bool xl_keeps_denormals(XlVector operand)
{
    bool keeps;
#ifdef __aarch64__
    __asm__("fcmp %s1, #0.0\ncset %w0, gt" : "=r"(keeps) : "w"(0x1p-149F), "w"(operand) : "cc");
#else
    __asm__(XL_VEX "ucomiss %2, %1" : "=@cca"(keeps) : "x"(0x1p-149F), "x"(0.0F), "x"(operand));
#endif
    return keeps;
}

XL_INLINE XlVector xl_dot_product(XlVector a, XlVector b, int lanes)
{
    /* A zero operand makes its power zero, and an infinity or NaN puts it above every other. */
    const XlVector exponent = xl_dot_lanes(lanes, XL_INFINITY);
    XlVector powers = xl_vmulfp_unchecked(a & exponent, b & exponent);
    XlVector largest = xl_largest_word(powers);
    const uint32_t first = XL_POWER_OF_TWO(-94), last = XL_POWER_OF_TWO(123);
    if (XL_UNLIKELY(largest[0] - first > last - first) ||
        XL_UNLIKELY(xl_keeps_denormals(largest))) {
        return xl_dot_product_special(a, b, lanes);
    }
    XlVector sum = xl_add_products(a, b, (largest - powers) >> 23, lanes);
    return xl_vmulfp_unchecked(sum, largest - (XL_DOT_FRACTION_BITS << 23));
}

XL_INLINE XlVector xl_add_lanes(XlVector value)
{
    value = xl_vaddfp_unchecked(value, xl_swap_pairs(value));
    return xl_vaddfp_unchecked(value, xl_swap_neighbours(value));
}

XL_VECTOR_BINARY(xl_vmsum3fp, XlVector, xl_dot_product(a, b, 3))
XL_VECTOR_BINARY(xl_vmsum4fp, XlVector, xl_dot_product(a, b, 4))
XL_VECTOR_BINARY(xl_vmsum3fp_fast, XlVector,
                 xl_add_lanes(xl_vmulfp_unchecked(a, b) & xl_dot_lanes(3, UINT32_MAX)))
XL_VECTOR_BINARY(xl_vmsum4fp_fast, XlVector, xl_add_lanes(xl_vmulfp_unchecked(a, b)))
