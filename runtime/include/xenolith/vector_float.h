/* Float arithmetic, comparisons and conversions, all for a host in vector mode.
 *
 * An _unchecked helper is the host's own operation. The helper without that suffix tests its result
 * for the rare cases where host and console differ, and has those repaired out of line. */
#pragma once
#include "float.h"
#include "vector_integer.h"

/* Gives each NaN lane of `result` the first NaN among the operands, or else the default one. */
XL_EXTERN_C XL_RARE XlVector xl_repair_vector_nans(XlVector result, XlVector a, XlVector b);
/* Also flushes what only rounding made normal. The sum was a * c + b, or a * c - b. */
XL_EXTERN_C XL_RARE XlVector xl_repair_vector_product(XlVector result, XlVector a, XlVector c,
                                                      XlVector b, bool subtracts);
/* a * c + b, rounded once, for a host that has no instruction for it. */
XL_EXTERN_C XL_PURE XlVector xl_emulate_multiply_add(XlVector a, XlVector c, XlVector b);

/* Scaling by 2 to this power makes any denormal normal; while VSCR[NJ] is set, the host makes it
 * zero instead. */
#define XL_DENORMAL_SCALE 24

XL_DEFINE_NATIVE(xl_vaddfp_unchecked, "addps", "fadd", "4s")
XL_DEFINE_NATIVE(xl_vsubfp_unchecked, "subps", "fsub", "4s")
XL_DEFINE_NATIVE(xl_vmulfp_unchecked, "mulps", "fmul", "4s")
XL_DEFINE_NATIVE(xl_vcmpeqfp, "cmpeqps", "fcmeq", "4s")

#ifdef __aarch64__
XL_DEFINE_NATIVE(xl_vcmpgefp, "", "fcmge", "4s")
XL_DEFINE_NATIVE(xl_vcmpgtfp, "", "fcmgt", "4s")
XL_DEFINE_NATIVE(xl_vmaxfp_unchecked, "", "fmax", "4s")
XL_DEFINE_NATIVE(xl_vminfp_unchecked, "", "fmin", "4s")

/* Has a NaN wherever `a` or `b` does, and rarely elsewhere. This may be folded. */
XL_VECTOR_BINARY(xl_gather_nans, XlFloats, a + b)

XL_INLINE bool xl_any_nan(XlVector value)
{
    float largest;
    __asm__("fmaxv %s0, %1.4s" : "=w"(largest) : "w"(value));
    return largest != largest;
}

XL_INLINE bool xl_any_unordered(XlVector a, XlVector b)
{
    return xl_any_nan(xl_gather_nans(a, b));
}
#else
XL_DEFINE_NATIVE(xl_host_at_most, "cmpleps", "", "")
XL_DEFINE_NATIVE(xl_host_below, "cmpltps", "", "")
XL_DEFINE_NATIVE(xl_host_unordered, "cmpunordps", "", "")
XL_DEFINE_NATIVE(xl_host_maximum, "maxps", "", "")
XL_DEFINE_NATIVE(xl_host_minimum, "minps", "", "")
XL_VECTOR_BINARY(xl_vcmpgefp, XlVector, xl_host_at_most(b, a))
XL_VECTOR_BINARY(xl_vcmpgtfp, XlVector, xl_host_below(b, a))
/* For two zeros or a NaN, x86 gives its second operand. */
XL_VECTOR_BINARY(xl_larger_number, XlVector, xl_host_maximum(b, a) & (b | XL_MAGNITUDE))
XL_VECTOR_BINARY(xl_vmaxfp_unchecked, XlVector, xl_larger_number(a, b) | xl_host_unordered(a, b))
XL_VECTOR_BINARY(xl_vminfp_unchecked, XlVector, xl_host_minimum(a, b) | xl_host_minimum(b, a))

#define xl_gather_nans xl_host_unordered

XL_INLINE bool xl_any_unordered(XlVector a, XlVector b)
{
    return xl_sign_bits(xl_host_unordered(a, b)) != 0;
}

XL_INLINE bool xl_any_nan(XlVector value)
{
    return xl_any_unordered(value, value);
}
#endif

/* `result`, but where `operand` is a NaN, that NaN made quiet. */
XL_INLINE XlVector xl_pass_nans(XlVector operand, XlVector result)
{
    return xl_choose(xl_vcmpeqfp(operand, operand), result, operand | XL_QUIET);
}

XL_INLINE XlVector xl_default_nans(XlVector value)
{
    return xl_choose(xl_vcmpeqfp(value, value), value, xl_splat(XL_DEFAULT_NAN));
}

/* Whether an unchecked product may not be the console's. The console and ARM64 flush a result that
 * is tiny before rounding, x86 only one that is still tiny afterwards. */
XL_INLINE bool xl_needs_repair(XlVector product)
{
#ifdef __aarch64__
    return xl_any_nan(product);
#else
    XlVector magnitude = product & XL_MAGNITUDE, suspect;
#ifdef __AVX__
    XL_SIMD_BINARY(suspect, magnitude, xl_splat(XL_SMALLEST_NORMAL), "cmpeq_uqps", "", "");
#else
    suspect = (XlVector)(magnitude == XL_SMALLEST_NORMAL) | xl_host_unordered(product, product);
#endif
    return xl_sign_bits(suspect) != 0;
#endif
}

/* The same test for a chain of operations. `doubts` starts as zeros and gathers the lanes in which
 * a product was the smallest normal number; all ones are a NaN, and so they stay. */
XL_INLINE XlVector xl_watch_product(XlVector product, XlVector doubts)
{
#if defined(__AVX__)
    XL_SIMD_BINARY(doubts, product ^ XL_SMALLEST_NORMAL, doubts, "cmpeq_uqps", "", "");
#elif defined(__x86_64__)
    doubts |= (XlVector)((product & XL_MAGNITUDE) == XL_SMALLEST_NORMAL);
#else
    (void)product;
#endif
    return doubts;
}

#ifdef __aarch64__
#define xl_no_doubts() xl_splat(XL_SIGN) /* Adding -0 takes no instruction */
#else
#define xl_no_doubts() xl_splat(0)
#endif

#define XL_DEFINE_CHECKED(name)                                                                \
    XL_INLINE XlVector name(XlVector a, XlVector b)                                            \
    {                                                                                          \
        XlVector result = name##_unchecked(a, b);                                              \
        return XL_UNLIKELY(xl_any_nan(result)) ? xl_repair_vector_nans(result, a, b) : result; \
    }
XL_DEFINE_CHECKED(xl_vaddfp)
XL_DEFINE_CHECKED(xl_vsubfp)
XL_DEFINE_CHECKED(xl_vminfp)

#ifdef __aarch64__
XL_DEFINE_CHECKED(xl_vmaxfp)
#else
XL_INLINE XlVector xl_vmaxfp(XlVector a, XlVector b)
{
    XlVector result = xl_larger_number(a, b);
    return XL_UNLIKELY(xl_any_unordered(a, b)) ? xl_repair_vector_nans(result, a, b) : result;
}
#endif

#if defined(__aarch64__) || defined(__FMA__)
#define XL_HOST_FUSES 1
#endif

XL_INLINE XlVector xl_vmaddfp_unchecked(XlVector a, XlVector c, XlVector b)
{
#if defined(__aarch64__)
    __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(b) : "w"(a), "w"(c));
#elif defined(__FMA__)
    __asm__("vfmadd231ps %2, %1, %0" : "+x"(b) : "x"(a), "x"(c));
#else
    b = xl_emulate_multiply_add(a, c, b);
#endif
    return b;
}

/* The hosts' own negated forms give +0 where the product cancels, and the console gives -0. */
XL_INLINE XlVector xl_vnmsubfp_unchecked(XlVector a, XlVector c, XlVector b)
{
#if defined(__x86_64__) && defined(__FMA__)
    __asm__("vfmsub231ps %2, %1, %0" : "+x"(b) : "x"(a), "x"(c));
    return b ^ XL_SIGN;
#else
    return xl_vmaddfp_unchecked(a, c, b ^ XL_SIGN) ^ XL_SIGN;
#endif
}

XL_INLINE XlVector xl_check_product(XlVector result, XlVector a, XlVector c, XlVector b,
                                    bool subtracts)
{
    if (XL_UNLIKELY(xl_needs_repair(result))) {
        return xl_repair_vector_product(result, a, c, b, subtracts);
    }
    return result;
}

XL_VECTOR_BINARY(xl_vmulfp, XlVector,
                 xl_check_product(xl_vmulfp_unchecked(a, b), a, b, xl_splat(0), false))

XL_INLINE XlVector xl_vmaddfp(XlVector a, XlVector c, XlVector b)
{
    return xl_check_product(xl_vmaddfp_unchecked(a, c, b), a, c, b, false);
}

XL_INLINE XlVector xl_vnmsubfp(XlVector a, XlVector c, XlVector b)
{
    return xl_check_product(xl_vnmsubfp_unchecked(a, c, b), a, c, b, true);
}

#define xl_vaddfp_fast xl_vaddfp_unchecked
#define xl_vsubfp_fast xl_vsubfp_unchecked
XL_DEFINE_NATIVE(xl_vmaxfp_fast, "maxps", "fmax", "4s")
XL_DEFINE_NATIVE(xl_vminfp_fast, "minps", "fmin", "4s")

XL_INLINE XlVector xl_vmaddfp_fast(XlVector a, XlVector c, XlVector b)
{
#ifdef XL_HOST_FUSES
    return xl_vmaddfp_unchecked(a, c, b);
#else
    return xl_vaddfp_unchecked(xl_vmulfp_unchecked(a, c), b);
#endif
}

XL_INLINE XlVector xl_vnmsubfp_fast(XlVector a, XlVector c, XlVector b)
{
#ifdef XL_HOST_FUSES
    return xl_vnmsubfp_unchecked(a, c, b);
#else
    return xl_vsubfp_unchecked(xl_vmulfp_unchecked(a, c), b) ^ XL_SIGN;
#endif
}

XL_VECTOR_BINARY(xl_vcmpbfp, XlVector,
                 (~xl_vcmpgefp(b, a) & XL_SIGN) | (~xl_vcmpgefp(a, b ^ XL_SIGN) & XL_SIGN >> 1))

/* Both hosts treat NaNs here as the console does. */
#ifdef XL_HOST_BEYOND_BASELINE
#define XL_DEFINE_ROUNDING(name, x86, arm, otherwise) \
    XL_INLINE XlVector name(XlVector b)               \
    {                                                 \
        XlVector result;                              \
        XL_SIMD_UNARY(result, b, x86, arm);           \
        return result;                                \
    }
#else
#define XL_DEFINE_ROUNDING(name, x86, arm, otherwise) \
    XL_INLINE XlVector name(XlVector b)               \
    {                                                 \
        return (otherwise) | (b & XL_SIGN);           \
    }

/* Adding 2^23 leaves no room for a fraction; what is that large already has none. */
XL_INLINE XlVector xl_round_magnitude(XlVector magnitude)
{
    const XlVector limit = xl_splat(XL_POWER_OF_TWO(23));
    XlVector shift = limit & xl_vcmpgtfp(limit, magnitude);
    return xl_vsubfp_unchecked(xl_vaddfp_unchecked(magnitude, shift), shift);
}

XL_INLINE XlVector xl_one_where(XlVector mask)
{
    return mask & XL_POWER_OF_TWO(0);
}
#endif
XL_DEFINE_ROUNDING(xl_vrfin, "roundps $8, ", "frintn", xl_round_magnitude(b &XL_MAGNITUDE))
XL_DEFINE_ROUNDING(xl_vrfim, "roundps $9, ", "frintm",
                   xl_vsubfp_unchecked(xl_vrfin(b), xl_one_where(xl_vcmpgtfp(xl_vrfin(b), b))))
XL_DEFINE_ROUNDING(xl_vrfip, "roundps $10, ", "frintp",
                   xl_vaddfp_unchecked(xl_vrfin(b), xl_one_where(xl_vcmpgtfp(b, xl_vrfin(b)))))
XL_DEFINE_ROUNDING(xl_vrfiz, "roundps $11, ", "frintz", xl_vrfim(b &XL_MAGNITUDE))

/* These two meet no denormal or NaN, so the compiler may fold them: that is how games make their
 * constants. */
XL_INLINE XlVector xl_vcfsx(XlVector b, uint32_t scale)
{
    XlFloats factor = (XlFloats)xl_splat(XL_POWER_OF_TWO(0 - scale));
    return (XlVector)(__builtin_convertvector((XlSignedWords)b, XlFloats) * factor);
}

XL_INLINE XlVector xl_vcfux(XlVector b, uint32_t scale)
{
    XlFloats factor = (XlFloats)xl_splat(XL_POWER_OF_TWO(0 - scale));
    return (XlVector)(__builtin_convertvector(b, XlFloats) * factor);
}

XL_INLINE XlVector xl_scale(XlVector value, int32_t exponent)
{
    return exponent ? xl_vmulfp_unchecked(value, xl_splat(XL_POWER_OF_TWO(exponent))) : value;
}

/* What does not fit gives 0x80000000 on x86; on ARM64 it saturates, and a NaN gives 0. */
XL_INLINE XlVector xl_host_truncate(XlVector value)
{
    XlVector result;
    XL_SIMD_UNARY(result, value, "cvttps2dq ", "fcvtzs");
    return result;
}

XL_INLINE XlVector xl_at_least_power(XlVector value, int32_t exponent)
{
    return xl_vcmpgefp(value, xl_splat(XL_POWER_OF_TWO(exponent)));
}

XL_INLINE XlVector xl_vctsxs(XlVector b, uint32_t scale)
{
    b = xl_scale(b, (int32_t)scale);
#ifdef __aarch64__
    return xl_host_truncate(b);
#else
    return (xl_host_truncate(b) ^ xl_at_least_power(b, 31)) & xl_vcmpeqfp(b, b);
#endif
}

XL_INLINE XlVector xl_vctuxs(XlVector b, uint32_t scale)
{
    b = xl_scale(b, (int32_t)scale);
#ifdef __aarch64__
    XL_SIMD_UNARY(b, b, "", "fcvtzu");
    return b;
#else
    b = xl_host_maximum(b, xl_splat(0));
    XlVector lower = xl_host_truncate(b);
    XlVector upper = xl_host_truncate(xl_vsubfp_unchecked(b, xl_splat(XL_POWER_OF_TWO(31))));
    return lower | (upper & xl_negative_words(lower)) | xl_at_least_power(b, 32);
#endif
}

XL_INLINE bool xl_vctsxs_saturates(XlVector b, uint32_t scale)
{
    b = xl_scale(b, (int32_t)scale);
    return xl_any_true(xl_at_least_power(b, 31) |
                       xl_vcmpgtfp(xl_splat(XL_SIGN | XL_POWER_OF_TWO(31)), b));
}

XL_INLINE bool xl_vctuxs_saturates(XlVector b, uint32_t scale)
{
    b = xl_scale(b, (int32_t)scale);
    return xl_any_true(xl_at_least_power(b, 32) | xl_at_least_power(b ^ XL_SIGN, 0));
}
