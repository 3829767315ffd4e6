/* The four estimates. The console draws straight lines through a small table: the top bits of the
 * operand pick a segment and the next ones a step along it. An _ordinary helper is right where
 * operand and result are normal numbers; a _special one, out of line, for every operand. */
#pragma once
#include "vector_float.h"

/* A segment has its start in the upper half and its slope in the lower. */
XL_EXTERN_C const uint32_t xl_reciprocal_segments[32], xl_root_segments[32];
XL_EXTERN_C const uint32_t xl_power_segments[16], xl_logarithm_segments[16];

XL_EXTERN_C XL_RARE XlVector xl_vrefp_special(XlVector b);
XL_EXTERN_C XL_RARE XlVector xl_vrsqrtefp_special(XlVector b);
XL_EXTERN_C XL_RARE XlVector xl_vexptefp_special(XlVector b);
XL_EXTERN_C XL_RARE XlVector xl_vlogefp_special(XlVector b);

XL_INLINE XlVector xl_slope_times(XlVector segments, XlVector steps)
{
#ifdef __aarch64__
    return (segments & 0xFFFF) * steps;
#else
    XlVector product;
    XL_SIMD_BINARY(product, steps, segments, "pmaddwd", "", "");
    return product;
#endif
}

#define XL_TIMES(segment, step) (((segment) & 0xFFFF) * (step))
#define XL_ENTRY(table, size, index) (table)[index]

/* These serve for a vector and for one word. */
#define XL_DEFINE_RECIPROCAL(name, Type, look_up, slope_times)                       \
    XL_INLINE Type name(Type b)                                                      \
    {                                                                                \
        Type segment = look_up(xl_reciprocal_segments, 32, b >> 18 & 31);            \
        Type fraction = (segment >> 16 << 8) - slope_times(segment, b >> 9 & 0x1FF); \
        return (XL_POWER_OF_TWO(126) - (b & ~XL_FRACTION)) | fraction;               \
    }
XL_DEFINE_RECIPROCAL(xl_vrefp_ordinary, XlVector, xl_look_up, xl_slope_times)
XL_DEFINE_RECIPROCAL(xl_vrefp_of_word, uint32_t, XL_ENTRY, XL_TIMES)

/* The lowest bit of the exponent helps pick the segment. Slopes are in quarters, and the result is
 * rounded to even. */
#define XL_DEFINE_ROOT(name, Type, look_up, slope_times)                                  \
    XL_INLINE Type name(Type b)                                                           \
    {                                                                                     \
        Type segment = look_up(xl_root_segments, 32, b >> 19 & 31);                       \
        Type quarters = (segment >> 16 << 10) - slope_times(segment, b >> 9 & 0x3FF);     \
        return (380U - (b >> 23)) >> 1 << 23 | (quarters + 1 + (quarters >> 2 & 1)) >> 2; \
    }
XL_DEFINE_ROOT(xl_vrsqrtefp_ordinary, XlVector, xl_look_up, xl_slope_times)
XL_DEFINE_ROOT(xl_vrsqrtefp_of_word, uint32_t, XL_ENTRY, XL_TIMES)

/* Maps a fraction of 11 bits to another. Starts and slopes are in eighths. */
XL_INLINE XlVector xl_map_fraction(const uint32_t *table, XlVector fraction)
{
    XlVector segments = xl_look_up(table, 16, fraction >> 7 & 15);
    return ((segments >> 16) + xl_slope_times(segments, fraction & 127)) >> 3;
}

/* The operand is cut towards zero to 15 fraction bits, and then downwards to 11. */
XL_INLINE XlVector xl_vexptefp_ordinary(XlVector b)
{
    XlVector fixed = xl_host_truncate(xl_scale(b, 15));
    XlVector exponent = (fixed << 8 & ~XL_FRACTION) + XL_POWER_OF_TWO(0);
    return exponent | xl_map_fraction(xl_power_segments, fixed >> 4) << 12;
}

XL_INLINE XlVector xl_vlogefp_ordinary(XlVector b)
{
    XlVector exponent = ((b >> 23) - 127) << 11;
    return xl_vcfsx(exponent + xl_map_fraction(xl_logarithm_segments, b >> 12), 11);
}

/* An operand is ordinary when its `tested` bits lie from `first` up to, but without, `end`. */
#define XL_DEFINE_ESTIMATE(name, tested, first, end)                       \
    XL_INLINE XlVector name(XlVector b)                                    \
    {                                                                      \
        if (XL_UNLIKELY(xl_any_outside(b & (tested), first, (end) - 1))) { \
            return name##_special(b);                                      \
        }                                                                  \
        return name##_ordinary(b);                                         \
    }
/* Where all lanes are equal, as after a dot product, one is worked out in a general register. */
#define XL_DEFINE_ESTIMATES(name, tested, first, end)                      \
    XL_DEFINE_ESTIMATE(name, tested, first, end)                           \
    XL_INLINE XlVector name##_of_splat(XlVector b)                         \
    {                                                                      \
        if (XL_UNLIKELY((b[0] & (tested)) - (first) >= (end) - (first))) { \
            return name##_special(b);                                      \
        }                                                                  \
        return xl_splat(name##_of_word(b[0]));                             \
    }
XL_DEFINE_ESTIMATES(xl_vrefp, XL_MAGNITUDE, XL_SMALLEST_NORMAL, XL_POWER_OF_TWO(126))
XL_DEFINE_ESTIMATES(xl_vrsqrtefp, UINT32_MAX, XL_SMALLEST_NORMAL, XL_INFINITY)
XL_DEFINE_ESTIMATE(xl_vexptefp, XL_MAGNITUDE, 0, 0x42FC0000U /* 126 */)
XL_DEFINE_ESTIMATE(xl_vlogefp, UINT32_MAX, XL_SMALLEST_NORMAL, XL_INFINITY)

/* The hosts' own estimates are less precise than the architecture allows, so these divide. */
XL_INLINE XlVector xl_vrefp_fast(XlVector b)
{
    XlVector result;
    XL_SIMD_BINARY(result, xl_splat(XL_POWER_OF_TWO(0)), b, "divps", "fdiv", "4s");
    return result;
}

XL_INLINE XlVector xl_vrsqrtefp_fast(XlVector b)
{
    XlVector root;
    XL_SIMD_UNARY(root, b, "sqrtps ", "fsqrt");
    return xl_vrefp_fast(root);
}
