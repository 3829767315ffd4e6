/* The console's estimate tables, and the operands that the inline code leaves alone. */
#include "xenolith/vector_estimate.h"

#define SEGMENT(start, slope) ((uint32_t)(start) << 16 | (slope))

/* Starts are the top 15 bits of the result's fraction, and slopes fall. */
const uint32_t xl_reciprocal_segments[32] = {
    SEGMENT(0x7FF8, 993), SEGMENT(0x7838, 935), SEGMENT(0x70EA, 881), SEGMENT(0x6A08, 832),
    SEGMENT(0x6388, 787), SEGMENT(0x5D62, 746), SEGMENT(0x5790, 708), SEGMENT(0x5208, 672),
    SEGMENT(0x4CC8, 639), SEGMENT(0x47CA, 609), SEGMENT(0x4308, 581), SEGMENT(0x3E80, 554),
    SEGMENT(0x3A2C, 530), SEGMENT(0x3608, 507), SEGMENT(0x3214, 485), SEGMENT(0x2E4A, 465),
    SEGMENT(0x2AA8, 446), SEGMENT(0x272C, 428), SEGMENT(0x23D6, 411), SEGMENT(0x209E, 395),
    SEGMENT(0x1D88, 380), SEGMENT(0x1A90, 366), SEGMENT(0x17AE, 347), SEGMENT(0x14F8, 347),
    SEGMENT(0x1244, 323), SEGMENT(0x0FBE, 323), SEGMENT(0x0D38, 301), SEGMENT(0x0ADE, 301),
    SEGMENT(0x0884, 282), SEGMENT(0x0650, 282), SEGMENT(0x041C, 264), SEGMENT(0x020C, 262),
};

/* Operands from 2 to 4, then from 1 to 2. */
const uint32_t xl_root_segments[32] = {
    SEGMENT(0x34FD, 1384), SEGMENT(0x2F97, 1267), SEGMENT(0x2AA5, 1165), SEGMENT(0x2618, 1077),
    SEGMENT(0x21E4, 999),  SEGMENT(0x1DFE, 930),  SEGMENT(0x1A5C, 869),  SEGMENT(0x16F8, 814),
    SEGMENT(0x13CA, 764),  SEGMENT(0x10CE, 720),  SEGMENT(0x0DFE, 680),  SEGMENT(0x0B57, 643),
    SEGMENT(0x08D4, 609),  SEGMENT(0x0673, 579),  SEGMENT(0x0431, 550),  SEGMENT(0x020B, 523),
    SEGMENT(0x7FF4, 1956), SEGMENT(0x7852, 1792), SEGMENT(0x7154, 1648), SEGMENT(0x6AE4, 1522),
    SEGMENT(0x64F2, 1412), SEGMENT(0x5F6E, 1316), SEGMENT(0x5A4C, 1228), SEGMENT(0x5580, 1150),
    SEGMENT(0x5102, 1082), SEGMENT(0x4CCA, 1018), SEGMENT(0x48D0, 962),  SEGMENT(0x450E, 910),
    SEGMENT(0x4182, 862),  SEGMENT(0x3E24, 818),  SEGMENT(0x3AF2, 778),  SEGMENT(0x37E8, 742),
};

const uint32_t xl_power_segments[16] = {
    SEGMENT(6, 6),     SEGMENT(774, 6),    SEGMENT(1542, 6),   SEGMENT(2310, 6),
    SEGMENT(3079, 7),  SEGMENT(3975, 7),   SEGMENT(4871, 7),   SEGMENT(5760, 8),
    SEGMENT(6784, 8),  SEGMENT(7808, 8),   SEGMENT(8840, 9),   SEGMENT(9992, 9),
    SEGMENT(11144, 9), SEGMENT(12296, 10), SEGMENT(13576, 10), SEGMENT(14856, 12),
};

const uint32_t xl_logarithm_segments[16] = {
    SEGMENT(0, 12),    SEGMENT(1536, 10), SEGMENT(2816, 10), SEGMENT(4096, 9),
    SEGMENT(5248, 9),  SEGMENT(6400, 9),  SEGMENT(7552, 8),  SEGMENT(8576, 8),
    SEGMENT(9600, 8),  SEGMENT(10623, 7), SEGMENT(11519, 7), SEGMENT(12415, 7),
    SEGMENT(13310, 6), SEGMENT(14078, 6), SEGMENT(14846, 6), SEGMENT(15614, 6),
};

#undef SEGMENT

static XlVector xl_magnitude_below(XlVector value, uint32_t limit)
{
    return xl_vcmpgtsw(xl_splat(limit), value & XL_MAGNITUDE);
}

static XlVector xl_magnitude_is(XlVector value, uint32_t magnitude)
{
    return (XlVector)((value & XL_MAGNITUDE) == magnitude);
}

static XlVector xl_scale_where(XlVector mask, XlVector value, int32_t exponent)
{
    return xl_choose(mask, xl_scale(value, exponent), value);
}

/* What the root and the logarithm share: the results of infinity, zero, negative numbers and NaN.
 */
static XlVector xl_finish_positive_estimate(XlVector b, XlVector result, uint32_t of_infinity,
                                            XlVector of_zero)
{
    result = xl_choose((XlVector)(b == XL_INFINITY), xl_splat(of_infinity), result);
    result = xl_choose(xl_negative_words(b), xl_splat(XL_DEFAULT_NAN), result);
    return xl_pass_nans(b, xl_choose(xl_vcmpeqfp(b, xl_splat(0)), of_zero, result));
}

XL_C_FUNCTION XlVector xl_vrefp_special(XlVector b)
{
    XlVector sign = b & XL_SIGN;
    XlVector small = xl_magnitude_below(b, XL_SMALLEST_NORMAL);
    XlVector large = ~xl_magnitude_below(b, XL_POWER_OF_TWO(126));
    XlVector factor = xl_choose(small, xl_splat(XL_POWER_OF_TWO(XL_DENORMAL_SCALE)),
                                xl_choose(large, xl_splat(XL_POWER_OF_TWO(-XL_DENORMAL_SCALE)),
                                          xl_splat(XL_POWER_OF_TWO(0))));
    XlVector result =
        xl_vmulfp_unchecked(xl_vrefp_ordinary(xl_vmulfp_unchecked(b, factor)), factor);
    /* The table would put this one just below the normal range; the console does not. */
    result = xl_choose(xl_magnitude_is(b, XL_POWER_OF_TWO(126)), sign | XL_SMALLEST_NORMAL, result);
    result = xl_choose(xl_magnitude_is(b, XL_INFINITY), sign, result);
    return xl_pass_nans(b, xl_choose(xl_vcmpeqfp(b, xl_splat(0)), sign | XL_INFINITY, result));
}

XL_C_FUNCTION XlVector xl_vrsqrtefp_special(XlVector b)
{
    XlVector small = xl_magnitude_below(b, XL_SMALLEST_NORMAL);
    XlVector result = xl_vrsqrtefp_ordinary(xl_scale_where(small, b, XL_DENORMAL_SCALE));
    result += small & (XL_DENORMAL_SCALE / 2) << 23;
    return xl_finish_positive_estimate(b, result, 0, (b & XL_SIGN) | XL_INFINITY);
}

XL_C_FUNCTION XlVector xl_vlogefp_special(XlVector b)
{
    XlVector small = xl_magnitude_below(b, XL_SMALLEST_NORMAL);
    XlVector result = xl_vlogefp_ordinary(xl_scale_where(small, b, XL_DENORMAL_SCALE));
    result = xl_vsubfp_unchecked(result, xl_vcfsx(small & XL_DENORMAL_SCALE, 0));
    return xl_finish_positive_estimate(b, result, XL_INFINITY, xl_splat(XL_SIGN | XL_INFINITY));
}

/* There are no denormal results, whatever VSCR[NJ] says. */
XL_C_FUNCTION XlVector xl_vexptefp_special(XlVector b)
{
    XlVector result =
        xl_choose(xl_at_least_power(b, 7), xl_splat(XL_INFINITY), xl_vexptefp_ordinary(b));
    return xl_pass_nans(b, result & xl_vcmpgefp(b, xl_vcfsx(xl_splat((uint32_t)-126), 0)));
}
