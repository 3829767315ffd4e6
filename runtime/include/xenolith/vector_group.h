/* A group is as many vectors as one register of the host holds: two with AVX2, and otherwise one.
 * These are the steps of a dot product. Each treats the vectors of a group apart. */
#pragma once
#include "vector_float.h"

#if defined(__AVX2__) && defined(XL_WIDE_VECTORS)
#define XL_GROUPS_OF_TWO 1
typedef uint32_t XlGroup __attribute__((vector_size(32)));
#define XL_GROUP_SHUFFLE(a, b, x, y, z, w)                                             \
    __builtin_shufflevector(a, b, (x) + ((x) & 4), (y) + ((y) & 4), (z) + ((z) & 4),   \
                            (w) + ((w) & 4), (x) + ((x) & 4) + 4, (y) + ((y) & 4) + 4, \
                            (z) + ((z) & 4) + 4, (w) + ((w) & 4) + 4)
#else
typedef XlVector XlGroup;
#define XL_GROUP_SHUFFLE __builtin_shufflevector
#endif
typedef int32_t XlSignedGroup __attribute__((vector_size(sizeof(XlGroup))));
typedef float XlFloatGroup __attribute__((vector_size(sizeof(XlGroup))));

#define XL_GROUP_NATIVE(name, x86, arm)               \
    XL_INLINE XlGroup name(XlGroup a, XlGroup b)      \
    {                                                 \
        XlGroup result;                               \
        XL_SIMD_BINARY(result, a, b, x86, arm, "4s"); \
        return result;                                \
    }
XL_GROUP_NATIVE(xl_group_multiply_floats, "mulps", "fmul")

#ifdef XL_GROUPS_OF_TWO
XL_INLINE XlGroup xl_group(XlVector first, XlVector second)
{
    return __builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7);
}

XL_INLINE XlVector xl_group_second(XlGroup group)
{
    return __builtin_shufflevector(group, group, 4, 5, 6, 7);
}

XL_GROUP_NATIVE(xl_group_maximum, "pmaxud", "")

/* Right, by a count of any size. */
XL_INLINE XlGroup xl_group_shift(XlGroup value, XlGroup counts)
{
    return (XlGroup)__builtin_ia32_psrlv8si((XlSignedGroup)value, (XlSignedGroup)counts);
}

/* `magnitude` is zero wherever `model` is. */
XL_INLINE XlGroup xl_group_with_sign(XlGroup magnitude, XlGroup model)
{
    return (XlGroup)__builtin_ia32_psignd256((XlSignedGroup)magnitude, (XlSignedGroup)model);
}

XL_INLINE uint32_t xl_group_sign_bits(XlGroup group)
{
    return (uint32_t)__builtin_ia32_movmskps256((XlFloatGroup)group);
}
#else
XL_INLINE XlGroup xl_group(XlVector first, XlVector second)
{
    (void)second;
    return first;
}

/* The second of two totals, which have merged. */
XL_INLINE XlVector xl_group_second(XlGroup totals)
{
    return __builtin_shufflevector(totals, totals, 2, 2, 2, 2);
}

#define xl_group_maximum xl_vmaxuw
#define xl_group_sign_bits xl_sign_bits
XL_VECTOR_BINARY(xl_group_shift, XlVector, a >> xl_vminuw(b, xl_splat(31)))
XL_VECTOR_BINARY(xl_group_with_sign, XlVector, (a ^ xl_negative_words(b)) - xl_negative_words(b))
#endif

XL_INLINE XlGroup xl_group_of_one(XlVector vector)
{
    return xl_group(vector, xl_splat(0));
}

XL_INLINE XlVector xl_group_first(XlGroup group)
{
    return __builtin_shufflevector(group, group, 0, 1, 2, 3);
}

XL_INLINE XlGroup xl_group_negative(XlGroup group)
{
    return (XlGroup)((XlSignedGroup)group >> 31);
}

XL_INLINE XlGroup xl_group_to_floats(XlGroup group)
{
    return (XlGroup) __builtin_convertvector((XlSignedGroup)group, XlFloatGroup);
}

XL_INLINE XlGroup xl_swap_neighbours(XlGroup group)
{
    return XL_GROUP_SHUFFLE(group, group, 1, 0, 3, 2);
}

/* Adding up four lanes takes two steps. The first leaves two sums, as x, y, x, y, and the second
 * their total in every lane. Where a group holds one vector, two groups may merge in the first
 * step: each then has x, y in one half, and all later steps serve both. `merges` is a constant. */
#ifdef __aarch64__
XL_GROUP_NATIVE(xl_add_pairwise, "", "addp")
XL_GROUP_NATIVE(xl_maximum_pairwise, "", "umaxp")

#define XL_DEFINE_STEPS(half, rest, pairwise, lanewise)                                      \
    XL_INLINE XlGroup half(XlGroup first, XlGroup second, bool merges)                       \
    {                                                                                        \
        return pairwise(first, merges ? second : first);                                     \
    }                                                                                        \
    XL_INLINE XlGroup rest(XlGroup group, bool merges)                                       \
    {                                                                                        \
        return merges ? lanewise(group, xl_swap_neighbours(group)) : pairwise(group, group); \
    }

XL_INLINE XlGroup xl_group_multiply_high(XlGroup a, XlGroup b)
{
    XlVector first, second;
    __asm__("umull %0.2d, %1.2s, %2.2s" : "=w"(first) : "w"(a), "w"(b));
    __asm__("umull2 %0.2d, %1.4s, %2.4s" : "=w"(second) : "w"(a), "w"(b));
    return __builtin_shufflevector(first, second, 1, 3, 5, 7);
}

/* Whether both x and y are negative for one of `count` sums. */
XL_INLINE bool xl_group_any_negative_pair(XlGroup group, int count)
{
    uint64_t first = ((XlDoublewords)group)[0], second = ((XlDoublewords)group)[count - 1];
    return (int64_t)((first & first << 32) | (second & second << 32)) < 0;
}
#else
XL_GROUP_NATIVE(xl_multiply_even_words, "pmuludq", "")

#define XL_DEFINE_STEPS(half, rest, pairwise, lanewise)                              \
    XL_INLINE XlGroup half(XlGroup first, XlGroup second, bool merges)               \
    {                                                                                \
        return merges ? lanewise(XL_GROUP_SHUFFLE(first, second, 0, 1, 4, 5),        \
                                 XL_GROUP_SHUFFLE(first, second, 2, 3, 6, 7))        \
                      : lanewise(first, XL_GROUP_SHUFFLE(first, first, 2, 3, 0, 1)); \
    }                                                                                \
    XL_INLINE XlGroup rest(XlGroup group, bool merges)                               \
    {                                                                                \
        (void)merges;                                                                \
        return lanewise(group, xl_swap_neighbours(group));                           \
    }

XL_INLINE XlGroup xl_group_multiply_high(XlGroup a, XlGroup b)
{
    XlGroup even = xl_multiply_even_words(a, b);
    XlGroup odd = xl_multiply_even_words(xl_swap_neighbours(a), xl_swap_neighbours(b));
    return XL_GROUP_SHUFFLE(even, odd, 1, 5, 3, 7);
}

XL_INLINE bool xl_group_any_negative_pair(XlGroup group, int count)
{
    uint32_t bits = xl_group_sign_bits(group);
    return bits & bits >> 1 & (1U | (count == 2) << sizeof group / 8);
}
#endif

#define XL_PLUS(a, b) ((a) + (b))
XL_DEFINE_STEPS(xl_group_add_half, xl_group_add_rest, xl_add_pairwise, XL_PLUS)
XL_DEFINE_STEPS(xl_group_maximum_half, xl_group_maximum_rest, xl_maximum_pairwise, xl_group_maximum)

XL_INLINE XlGroup xl_group_sum(XlGroup first, XlGroup second, bool merges)
{
    return xl_group_add_rest(xl_group_add_half(first, second, merges), merges);
}

XL_INLINE XlGroup xl_group_largest(XlGroup first, XlGroup second, bool merges)
{
    return xl_group_maximum_rest(xl_group_maximum_half(first, second, merges), merges);
}

/* Lays two vectors of x, y, x, y out as the sums of two dot products are. */
XL_INLINE XlGroup xl_group_of_sums(XlVector first, XlVector second, bool merges)
{
    return xl_group(merges ? __builtin_shufflevector(first, second, 0, 1, 4, 5) : first, second);
}

/* The total of the first group, in every lane. */
XL_INLINE XlGroup xl_first_total(XlGroup totals, bool merges)
{
    return merges ? XL_GROUP_SHUFFLE(totals, totals, 0, 0, 0, 0) : totals;
}
