/* The dot products, which the console adds in fixed point. Each product is cut to 28 bits below the
 * largest sum of operand exponents. Products whose sign is in the minority are complemented, which
 * is one unit short of negating them, and so is a sum that comes out below zero. The result is cut,
 * not rounded, to 24 bits. `lanes`, a constant, is 3 or 4. */
#pragma once
#include "vector_group.h"

enum { XL_DOT_FRACTION_BITS = 28 };

/* For every operand. The inline code leaves it extreme exponents, sums of more than 31 bits, and
 * everything while VSCR[NJ] is clear. */
XL_EXTERN_C XL_RARE XlVector xl_dot_product_special(XlVector a, XlVector b, uint32_t lanes);

XL_INLINE XlVector xl_dot_lanes(uint32_t lanes, uint32_t bits)
{
    return xl_words(bits, bits, bits, lanes == 4 ? bits : 0);
}

/* The magnitudes of the products in fixed point. `counts` says how far below the largest each
 * one's exponent is: over 30 for a zero or an unused lane. */
XL_INLINE XlGroup xl_aligned_products(XlGroup a, XlGroup b, XlGroup counts)
{
    return xl_group_shift(xl_group_multiply_high(a << 8 | XL_SIGN, (b << 8 | XL_SIGN) >> 2),
                          counts);
}

/* The operands of the dot products of one group. */
typedef struct {
    XlGroup a, b, used;
    XlGroup a_power, b_power, powers;
    XlGroup negative; /* All ones for each negative product */
} XlFactors;

XL_INLINE XlFactors xl_factors(XlGroup a, XlGroup b, uint32_t first_lanes, uint32_t second_lanes)
{
    XlGroup used =
        xl_group(xl_dot_lanes(first_lanes, UINT32_MAX), xl_dot_lanes(second_lanes, UINT32_MAX));
    /* A zero operand makes its power zero, and an infinity or NaN puts it above every other. */
    XlGroup a_power = a & (used & XL_INFINITY), b_power = b & (used & XL_INFINITY);
    XlFactors factors = {a,
                         b,
                         used,
                         a_power,
                         b_power,
                         xl_group_multiply_floats(a_power, b_power),
                         xl_group_negative(a ^ b) & used};
    return factors;
}

XL_INLINE XlGroup xl_terms(XlFactors factors, XlGroup largest)
{
    return xl_aligned_products(factors.a, factors.b, (largest - factors.powers) >> 23) ^
           factors.negative;
}

XL_INLINE XlGroup xl_nonzero_products(XlFactors factors)
{
    return factors.powers | (XlGroup)((factors.a_power != 0) & (factors.b_power != 0));
}

/* The terms are complemented where they are negative. Where those are the majority, complementing
 * the others and then the sum comes to adding `lanes - 1`. `count` is minus their number. */
XL_INLINE XlGroup xl_majority_step(XlGroup count, uint32_t first_lanes, uint32_t second_lanes,
                                   bool merges)
{
    XlGroup majority =
        xl_group_of_sums(xl_splat(0 - first_lanes / 2), xl_splat(0 - second_lanes / 2), merges);
    XlGroup step = xl_group_of_sums(xl_words(0, first_lanes - 1, 0, first_lanes - 1),
                                    xl_words(0, second_lanes - 1, 0, second_lanes - 1), merges);
    return step & (XlGroup)((XlSignedGroup)count < (XlSignedGroup)majority);
}

/* Clears the bit below the highest 24, so that converting to a float rounds down. */
XL_INLINE XlGroup xl_cut_to_single(XlGroup magnitude)
{
    return magnitude & ~(magnitude >> 24);
}

/* `count` dot products, 1 or 2. Unless the groups merge, `one` has them all. False if one is too
 * special. */
XL_INLINE bool xl_try_dot_products(XlGroup *result, XlFactors one, XlFactors other, int count,
                                   uint32_t first_lanes, uint32_t second_lanes)
{
    const bool merges = count * sizeof(XlVector) > sizeof(XlGroup);
    const uint32_t first = XL_POWER_OF_TWO(-94), last = XL_POWER_OF_TWO(123);
    XlGroup largest = xl_group_largest(one.powers, other.powers, merges);
    XlGroup second_terms =
        merges ? xl_terms(other, xl_group_of_one(xl_group_second(largest))) : largest;
    /* Two words that add up to the sum, or for a negative sum to one less. That takes 33 bits. */
    XlGroup parts =
        xl_group_add_half(xl_terms(one, xl_first_total(largest, merges)), second_terms, merges) +
        xl_majority_step(xl_group_sum(one.negative, other.negative, merges), first_lanes,
                         second_lanes, merges);
    XlGroup sum = xl_group_add_rest(parts, merges);
    XlGroup cut = xl_group_with_sign(xl_cut_to_single(sum ^ xl_group_negative(sum)), sum);
    *result =
        xl_group_multiply_floats(xl_group_to_floats(cut), largest - (XL_DOT_FRACTION_BITS << 23));
    /* The sum has overflowed if both parts have another sign than it. */
    XlGroup failed = (parts ^ sum) | (XlGroup)((XlSignedGroup)(largest + (XL_SIGN - first)) >
                                               (int32_t)(XL_SIGN + (last - first)));
    if (!XL_UNLIKELY(xl_group_any_negative_pair(failed, count))) {
        return true;
    }
    XlGroup of_zeros = (XlGroup)(xl_group_largest(xl_nonzero_products(one),
                                                  xl_nonzero_products(other), merges) == 0);
    XlGroup zero =
        ~xl_group_largest(~one.negative & one.used, ~other.negative & other.used, merges) & XL_SIGN;
    *result = (*result & ~of_zeros) | (zero & of_zeros);
    return !xl_group_any_negative_pair(failed & ~of_zeros, count);
}

XL_INLINE XlVector xl_dot_product(const PPCContext *context, XlVector a, XlVector b, uint32_t lanes)
{
    XlGroup result;
    XlFactors factors = xl_factors(xl_group_of_one(a), xl_group_of_one(b), lanes, lanes);
    bool done = xl_try_dot_products(&result, factors, factors, 1, lanes, lanes);
    if (XL_UNLIKELY(!done) || XL_UNLIKELY(!xl_non_java(&context->fpscr))) {
        return xl_dot_product_special(a, b, lanes);
    }
    return xl_group_first(result);
}

typedef struct {
    XlVector first, second;
} XlVectorPair;

/* a . b and c . d, which share many steps, or all where a group holds two vectors. */
XL_INLINE XlVectorPair xl_dot_products(const PPCContext *context, XlVector a, XlVector b,
                                       uint32_t first_lanes, XlVector c, XlVector d,
                                       uint32_t second_lanes)
{
    XlFactors one = xl_factors(xl_group(a, c), xl_group(b, d), first_lanes, second_lanes);
    XlFactors other =
        xl_factors(xl_group_of_one(c), xl_group_of_one(d), second_lanes, second_lanes);
    XlGroup result;
    bool done = xl_try_dot_products(&result, one, other, 2, first_lanes, second_lanes);
    XlVectorPair pair = {xl_group_first(xl_first_total(result, sizeof result == sizeof a)),
                         xl_group_second(result)};
    if (XL_UNLIKELY(!done) || XL_UNLIKELY(!xl_non_java(&context->fpscr))) {
        pair.first = xl_dot_product_special(a, b, first_lanes);
        pair.second = xl_dot_product_special(c, d, second_lanes);
    }
    return pair;
}

#define XL_FIRST(pair) (pair).first
#define XL_SECOND(pair) (pair).second

/* a . a has no signs to settle, and its sum has at least 29 bits, so it can spare the lowest. */
XL_INLINE XlVector xl_squared_length(const PPCContext *context, XlVector a, uint32_t lanes)
{
    const uint32_t first = XL_POWER_OF_TWO(-47), last = XL_POWER_OF_TWO(61);
    XlGroup group = xl_group_of_one(a);
    XlGroup powers = xl_group_of_one(a & xl_dot_lanes(lanes, XL_INFINITY));
    XlGroup largest = xl_group_largest(powers, powers, false);
    if (XL_UNLIKELY(largest[0] - first > last - first) ||
        XL_UNLIKELY(!xl_non_java(&context->fpscr))) {
        return largest[0] == 0 && xl_non_java(&context->fpscr)
                   ? xl_splat(0)
                   : xl_dot_product_special(a, a, lanes);
    }
    XlGroup squares = xl_aligned_products(group, group, (largest - powers) >> 22);
    XlGroup half = xl_cut_to_single(xl_group_sum(squares, squares, false) >> 1);
    XlVector scale = xl_group_first(largest) - XL_POWER_OF_TWO(0);
    return xl_group_first(xl_group_to_floats(half)) +
           (2 * scale - ((XL_DOT_FRACTION_BITS - 1) << 23));
}

XL_INLINE XlVector xl_add_lanes(XlVector value)
{
    value = xl_vaddfp_unchecked(value, __builtin_shufflevector(value, value, 2, 3, 0, 1));
    return xl_vaddfp_unchecked(value, __builtin_shufflevector(value, value, 1, 0, 3, 2));
}

#define xl_vmsum3fp(context, a, b) xl_dot_product(context, a, b, 3)
#define xl_vmsum4fp(context, a, b) xl_dot_product(context, a, b, 4)
XL_VECTOR_BINARY(xl_vmsum3fp_fast, XlVector,
                 xl_add_lanes(xl_vmulfp_unchecked(a, b) & xl_dot_lanes(3, UINT32_MAX)))
XL_VECTOR_BINARY(xl_vmsum4fp_fast, XlVector, xl_add_lanes(xl_vmulfp_unchecked(a, b)))
