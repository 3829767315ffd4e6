/* The rare paths of xenolith/float.h. */
#include "xenolith/float_model.h"

XL_C_FUNCTION XL_RARE double xl_evaluate_slowly(uint32_t operation, double x, double y, double z)
{
    uint32_t control;
    XL_READ_HOST_CONTROL(control);
    return xl_double_from_bits(xl_model(operation, xl_guest_rounding(control), x, y, z).bits);
}

XL_C_FUNCTION XL_RARE float xl_evaluate_to_single(uint32_t operation, double x, double y, double z)
{
    return xl_narrow(xl_evaluate_slowly(operation, x, y, z));
}

XL_C_FUNCTION XL_RARE double xl_nan_double(double x, double y, double z)
{
    return xl_double_from_bits(
        xl_choose_nan(xl_double_bits(x), xl_double_bits(y), xl_double_bits(z)));
}

XL_C_FUNCTION XL_RARE float xl_nan_float(float x, float y, float z)
{
    return xl_narrow(xl_nan_double(xl_widen(x), xl_widen(y), xl_widen(z)));
}

/* For a denormal or a NaN. */
XL_C_FUNCTION XL_RARE double xl_widen_slowly(uint32_t bits)
{
    uint64_t sign = (uint64_t)(bits >> 31) << 63;
    uint32_t fraction = bits & 0x7FFFFF;
    if (bits & 0x7F800000) {
        return xl_double_from_bits(sign | XL_DOUBLE_INFINITY | (uint64_t)fraction << 29);
    }
    return xl_double_from_bits(sign | (xl_double_bits(fraction) - (UINT64_C(149) << 52)));
}

XL_C_FUNCTION XL_RARE uint32_t xl_narrow_tiny(uint64_t bits)
{
    uint32_t sign = (uint32_t)(bits >> 63) << 31;
    uint32_t significand = ((uint32_t)(bits >> 29) & 0x7FFFFF) | 0x800000;
    uint64_t shift = 897 - (xl_magnitude(bits) >> 52);
    return sign | (shift < 24 ? significand >> shift : 0);
}

XL_C_FUNCTION double xl_library_fma(double x, double y, double z)
{
    /* Keeps link-time optimisation from computing it in the wrong rounding mode. */
    volatile double unknown = z;
    return __builtin_fma(x, y, unknown);
}
