/* The rare cases of vector arithmetic, and what a baseline x86-64 host has no instruction for. */
#include "xenolith/vector.h"

XL_C_FUNCTION XlVector xl_permute_singly(XlVector a, XlVector b, XlVector c)
{
    const XlVector sources[] = {b, a}, control = ~c & 0x1F1F1F1F;
    const uint8_t *bytes = (const uint8_t *)sources, *indices = (const uint8_t *)&control;
    uint64_t halves[2] = {0, 0};
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++) {
        halves[i / 8] |= (uint64_t)bytes[indices[i]] << 8 * (i % 8);
    }
    XlDoublewords result = {halves[0], halves[1]};
    return (XlVector)result;
}

/* As two pieces that may overlap. */
XL_C_FUNCTION void xl_store_part(uint8_t *target, XlVector value, uint32_t first, uint32_t count)
{
    XlVector ordered = xl_reverse_bytes(value);
    const uint8_t *source = (const uint8_t *)&ordered + first;
#define XL_STORE_ENDS(Piece)                              \
    *(volatile Piece *)target = *(const Piece *)source;   \
    *(volatile Piece *)(target + count - sizeof(Piece)) = \
        *(const Piece *)(source + count - sizeof(Piece))
    if (count >= 8) {
        XL_STORE_ENDS(XlGuest64);
    } else if (count >= 4) {
        XL_STORE_ENDS(XlGuest32);
    } else if (count >= 2) {
        XL_STORE_ENDS(XlGuest16);
    } else if (count) {
        *(volatile uint8_t *)target = *source;
    }
#undef XL_STORE_ENDS
}

/* Rounded to odd: an inexact sum gets its last bit set, so that rounding it again to a narrower
 * type gives what rounding once would have. The product of two floats is exact. */
static XlDoubles xl_multiply_add_to_odd(XlDoubles a, XlDoubles c, XlDoubles b)
{
    XlDoubles product = a * c, sum = product + b;
    XlDoubles part = sum - product;
    XlDoubles error = (product - (sum - part)) + (b - part);
    XlDoublewords inexact = (XlDoublewords)((error < 0) | (error > 0)) & 1;
    XlDoublewords overshoots = ((XlDoublewords)error ^ (XlDoublewords)sum) >> 63;
    return (XlDoubles)(((XlDoublewords)sum - (overshoots & inexact)) | inexact);
}

#ifdef XL_WIDE_VECTORS
typedef double XlFourDoubles __attribute__((vector_size(32)));
#define XL_CONVERT_LANES(lanes, Type, Lane) __builtin_convertvector(lanes, Type)
#else
typedef double XlFourDoubles[4];
#define XL_CONVERT_LANES(lanes, Type, Lane) \
    {(Lane)(lanes)[0], (Lane)(lanes)[1], (Lane)(lanes)[2], (Lane)(lanes)[3]}
#endif

typedef union {
    XlFourDoubles whole;
    XlDoubles pairs[2];
} XlWideLanes;

XL_INLINE XlWideLanes xl_widen_lanes(XlVector value)
{
    XlWideLanes wide = {XL_CONVERT_LANES((XlFloats)value, XlFourDoubles, double)};
    return wide;
}

XL_INLINE XlWideLanes xl_wide_multiply_add(XlVector a, XlVector c, XlVector b)
{
    XlWideLanes left = xl_widen_lanes(a), right = xl_widen_lanes(c), sum = xl_widen_lanes(b);
    sum.pairs[0] = xl_multiply_add_to_odd(left.pairs[0], right.pairs[0], sum.pairs[0]);
    sum.pairs[1] = xl_multiply_add_to_odd(left.pairs[1], right.pairs[1], sum.pairs[1]);
    return sum;
}

XL_C_FUNCTION XlVector xl_emulate_multiply_add(XlVector a, XlVector c, XlVector b)
{
    XlWideLanes sum = xl_wide_multiply_add(a, c, b);
    XlFloats result = XL_CONVERT_LANES(sum.whole, XlFloats, float);
    return (XlVector)result;
}

XL_C_FUNCTION XlVector xl_repair_vector_nans(XlVector result, XlVector a, XlVector b)
{
    return xl_pass_nans(a, xl_pass_nans(b, xl_default_nans(result)));
}

XL_C_FUNCTION XlVector xl_repair_vector_product(XlVector result, XlVector a, XlVector c, XlVector b,
                                                bool subtracts)
{
    XlVector at_edge = (XlVector)((result & XL_MAGNITUDE) == XL_SMALLEST_NORMAL);
    bool flushes = xl_all_true(xl_vcmpeqfp(xl_splat(1), xl_splat(0)));
    if (flushes && xl_any_true(at_edge)) {
        XlWideLanes exact = xl_wide_multiply_add(a, c, subtracts ? b ^ XL_SIGN : b);
        for (int i = 0; i < 4; i++) {
            if (__builtin_fabs(exact.whole[i]) < 0x1p-126) {
                result[i] &= XL_SIGN;
            }
        }
    }
    return xl_pass_nans(a, xl_repair_vector_nans(result, b, c));
}

static XlVector xl_without_exponent(XlVector value)
{
    return (XlVector)((value & XL_INFINITY) == 0);
}

/* Infinite or NaN. Finite products are left out, so that they cannot overflow. */
static XlVector xl_infinite_dot_product(XlVector a, XlVector b, XlVector infinite)
{
    return xl_default_nans(xl_add_lanes(xl_vmulfp_unchecked(a & infinite, b & infinite)));
}

/* Scales each denormal into the normal range, or while VSCR[NJ] is set, to zero. Returns the
 * exponent fields that the true values would need, plus XL_DENORMAL_SCALE. */
static XlVector xl_normalise(XlVector *value)
{
    XlVector small = xl_without_exponent(*value);
    *value = xl_choose(small, xl_scale(*value, XL_DENORMAL_SCALE), *value);
    return (*value >> 23 & 0xFF) + (~small & XL_DENORMAL_SCALE);
}

/* The bits of a float that counts units of the last fixed-point place. */
static uint32_t xl_add_products(XlVector a, XlVector b, XlVector counts, uint32_t lanes)
{
    XlGroup negative = xl_group_of_one(xl_negative_words((a ^ b) & xl_dot_lanes(lanes, XL_SIGN)));
    XlGroup products =
        xl_aligned_products(xl_group_of_one(a), xl_group_of_one(b), xl_group_of_one(counts));
    XlGroup terms = products ^ negative, count = xl_group_sum(negative, negative, false);
    XlSignedGroup parts = (XlSignedGroup)(xl_group_add_half(terms, terms, false) +
                                          xl_majority_step(count, lanes, lanes, false));
    int64_t sum = (int64_t)parts[0] + parts[1];
    uint64_t cut = xl_double_bits((double)(sum + (sum < 0))) & UINT64_MAX << 29;
    return xl_float_bits((float)xl_double_from_bits(cut));
}

XL_C_FUNCTION XlVector xl_dot_product_special(XlVector a, XlVector b, uint32_t lanes)
{
    const XlVector used = xl_dot_lanes(lanes, UINT32_MAX);
    XlVector infinite = used & (xl_without_exponent(~a) | xl_without_exponent(~b));
    if (xl_any_true(infinite)) {
        return xl_infinite_dot_product(a, b, infinite);
    }
    XlVector exponents = xl_normalise(&a) + xl_normalise(&b);
    XlVector nonzero = used & ~xl_without_exponent(a) & ~xl_without_exponent(b);
    if (!xl_any_true(nonzero)) {
        return xl_splat(xl_sign_bits((a ^ b) | ~used) == 15 ? XL_SIGN : 0);
    }
    exponents &= nonzero;
    XlGroup group = xl_group_of_one(exponents);
    XlVector largest = xl_group_first(xl_group_largest(group, group, false));
    uint32_t sum = xl_add_products(a, b, (largest - exponents) | ~nonzero, lanes);
    int32_t exponent = (int32_t)((sum >> 23 & 0xFF) + largest[0]) - 2 * (127 + XL_DENORMAL_SCALE) -
                       XL_DOT_FRACTION_BITS;
    /* In the first octave below the normal range the fraction stays, without its leading bit. */
    if (sum == 0 || exponent < 0) {
        return xl_splat(sum & XL_SIGN);
    }
    return xl_splat(exponent >= 0xFF ? (sum & XL_SIGN) | XL_DEFAULT_NAN
                                     : (sum & ~XL_INFINITY) | (uint32_t)exponent << 23);
}
