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

XL_C_FUNCTION XL_RARE double xl_widen_nan(float nan, double x, double y, double z)
{
    const uint64_t beyond_single = (UINT64_C(1) << 29) - 1;
    return xl_double_from_bits(xl_double_bits(xl_widen(nan)) |
                               (xl_double_bits(xl_nan_double(x, y, z)) & beyond_single));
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

#ifdef __x86_64__
/* Asked directly: __builtin_cpu_supports needs a library that not every toolchain links. */
static bool xl_processor_has_fma(void)
{
    const uint32_t fma_and_xsave = 1 << 12 | 1 << 27, vector_state = 6;
    uint32_t a = 1, b, c = 0, d;
    __asm__ volatile("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
    if ((c & fma_and_xsave) != fma_and_xsave) {
        return false;
    }
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & vector_state) == vector_state;
}

/* Code built for processors without the instruction mostly runs on ones that have it. */
XL_C_FUNCTION double xl_emulated_fma_d(double x, double y, double z)
{
    static int known; /* 1 with the instruction, -1 without */
    int answer = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (XL_UNLIKELY(!answer)) {
        answer = xl_processor_has_fma() ? 1 : -1;
        __atomic_store_n(&known, answer, __ATOMIC_RELAXED);
    }
    if (answer < 0) {
        return xl_evaluate_slowly(XL_FMADD, x, y, z);
    }
    __asm__ volatile("vfmadd231sd %2, %1, %0" : "+x"(z) : "x"(x), "x"(y));
    return z;
}
#endif
