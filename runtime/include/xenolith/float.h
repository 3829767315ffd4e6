/* The scalar floating-point instructions. Operands are in the assembler's order.
 *
 * xl_fadds takes doubles, as the registers hold them; xl_fadds_singles takes floats. Each has an
 * _unchecked twin, which may give another NaN than the console does.
 *
 * Whatever rounds is inline assembly. A compiler that saw the arithmetic would fold constants, move
 * signs and fuse products, as if rounding were always to nearest and last bits did not matter. */
#pragma once
#include "../ppc_context.h"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "generated code needs NaNs and infinities: build it without -ffast-math"
#endif

/* A rare path should not make its caller spill. Before Clang 17, preserve_all lost the result. */
#if defined(__x86_64__) && defined(__clang__) && __clang_major__ >= 17 && defined(__ELF__)
/* Clang ends such a function with vzeroupper, which wipes half of each YMM register that it has
 * just restored. This tuning is one that never uses that instruction. */
#define XL_SPARING __attribute__((preserve_all, target("tune=knl")))
#define XL_SPARING_CALL XL_SPARING XL_HIDDEN
#else
#define XL_SPARING
#define XL_SPARING_CALL
#endif
#define XL_RARE XL_COLD XL_SPARING_CALL __attribute__((const))

/* The extended opcodes, which name an operation to the out-of-line functions. */
enum {
    XL_FRSP = 12,
    XL_FCTIW = 14,
    XL_FCTIWZ = 15,
    XL_FDIV = 18,
    XL_FSUB = 20,
    XL_FADD = 21,
    XL_FSQRT = 22,
    XL_FRES = 24,
    XL_FMUL = 25,
    XL_FRSQRTE = 26,
    XL_FMSUB = 28,
    XL_FMADD = 29,
    XL_FNMSUB = 30,
    XL_FNMADD = 31,
    XL_FCTID = 814,
    XL_FCTIDZ = 815,
    XL_FCFID = 846,
    XL_TO_SINGLE = 1024 /* Added for primary opcode 59 */
};

/* Any operation on any operands, in the host's rounding mode. Unused operands are zero. */
XL_EXTERN_C XL_RARE double xl_evaluate_slowly(uint32_t operation, double x, double y, double z);
XL_EXTERN_C XL_RARE float xl_evaluate_to_single(uint32_t operation, double x, double y, double z);
/* The result of an operation that is known to give a NaN. */
XL_EXTERN_C XL_RARE double xl_nan_double(double x, double y, double z);
XL_EXTERN_C XL_RARE float xl_nan_float(float x, float y, float z);
XL_EXTERN_C XL_RARE double xl_widen_nan(float nan, double x, double y, double z);
XL_EXTERN_C XL_RARE double xl_widen_slowly(uint32_t bits);
XL_EXTERN_C XL_RARE uint32_t xl_narrow_tiny(uint64_t bits);
XL_EXTERN_C const uint16_t xl_fres_fractions[128];
XL_EXTERN_C const uint8_t xl_frsqrte_fractions[16];

/* These keep or use FPSCR's status bits. */
XL_EXTERN_C double xl_evaluate_with_status(PPCContext *context, uint32_t operation, double x,
                                           double y, double z);
XL_EXTERN_C void xl_compare_with_status(PPCContext *context, bool ordered, double x, double y);
XL_EXTERN_C uint32_t xl_read_fpscr(PPCContext *context);
XL_EXTERN_C void xl_write_fpscr(PPCContext *context, uint32_t mask, uint32_t value);
XL_EXTERN_C void xl_set_fpscr_bit(PPCContext *context, uint32_t bit);

#define XL_BIT_CAST(name, From, To)                       \
    XL_INLINE To name(From value)                         \
    {                                                     \
        To result;                                        \
        __builtin_memcpy(&result, &value, sizeof result); \
        return result;                                    \
    }
XL_BIT_CAST(xl_float_from_bits, uint32_t, float)
XL_BIT_CAST(xl_float_bits, float, uint32_t)
XL_BIT_CAST(xl_double_from_bits, uint64_t, double)
XL_BIT_CAST(xl_double_bits, double, uint64_t)

/* As lfs does. The host would quieten a signalling NaN, and in vector mode flush a denormal. */
XL_INLINE double xl_widen(float value)
{
    uint32_t bits = xl_float_bits(value);
    if (XL_UNLIKELY((bits << 1) - 1 < 0x00FFFFFFU) || XL_UNLIKELY(bits << 1 > 0xFF000000U)) {
        return xl_widen_slowly(bits);
    }
    return value;
}

XL_INLINE double xl_widen_in_scalar_mode(float value)
{
    return XL_UNLIKELY(value != value) ? xl_widen_slowly(xl_float_bits(value)) : (double)value;
}

XL_INLINE double xl_widen_quietly(float value)
{
    return value;
}

/* What a single-precision operation on x, y and z leaves in its register. A NaN operand passes
 * through with all its bits, for which `result` has no room. */
XL_INLINE double xl_widen_result(float result, double x, double y, double z)
{
    return XL_UNLIKELY(result != result) ? xl_widen_nan(result, x, y, z) : (double)result;
}

/* Not zero, and below the smallest normal single. */
XL_INLINE bool xl_is_tiny(uint64_t bits)
{
    return (bits << 1) - 1 < (UINT64_C(897) << 53) - 1;
}

/* As stfs does: it picks bits, and never rounds. */
XL_INLINE float xl_narrow(double value)
{
    uint64_t bits = xl_double_bits(value);
    return xl_float_from_bits(XL_UNLIKELY(xl_is_tiny(bits))
                                  ? xl_narrow_tiny(bits)
                                  : ((uint32_t)(bits >> 32) & 0xC0000000U) |
                                        ((uint32_t)(bits >> 29) & 0x3FFFFFFFU));
}

/* The host's instructions. `kind` is s or d; the operands are x, y and z, and `r` the result. */
#if defined(__aarch64__)
#define XL_HOST_BINARY(name, kind) \
    __asm__("f" #name " %" #kind "0, %" #kind "1, %" #kind "2" : "=w"(r) : "w"(x), "w"(y))
#define XL_HOST_ROOT(kind) __asm__("fsqrt %" #kind "0, %" #kind "1" : "=w"(r) : "w"(x))
#define XL_HOST_FUSED(name, kind)                                       \
    __asm__(#name " %" #kind "0, %" #kind "1, %" #kind "2, %" #kind "3" \
            : "=w"(r)                                                   \
            : "w"(x), "w"(y), "w"(z))
#define XL_HOST_MULTIPLY_ADD(kind) XL_HOST_FUSED(fmadd, kind)
#define XL_HOST_MULTIPLY_SUBTRACT(kind) XL_HOST_FUSED(fnmsub, kind)
#define XL_HOST_MULTIPLY_ADD_NEGATED(kind) XL_HOST_FUSED(fmsub, kind)
#define XL_HOST_MULTIPLY_SUBTRACT_NEGATED(kind) XL_HOST_FUSED(fnmadd, kind)
#define XL_HOST_TO_SINGLE() __asm__("fcvt %s0, %d1" : "=w"(r) : "w"(x))
#define XL_HOST_FROM_INTEGER() __asm__("scvtf %d0, %1" : "=w"(r) : "r"(x))
#define XL_HOST_TRUNCATE(kind, size) __asm__("fcvtzs %" #size "0, %" #kind "1" : "=r"(r) : "w"(x))
#define XL_HOST_ROUND(kind, size)                         \
    __asm__("frintx %" #kind "0, %" #kind "0" : "+w"(x)); \
    XL_HOST_TRUNCATE(kind, size)
/* The host saturates, but turns a NaN into zero. */
#define XL_SATURATED(lowest) (x != x ? (lowest) : r)
#else
#ifdef __AVX__
#define XL_VEX "v"
#define XL_HOST_BINARY(name, kind) \
    __asm__("v" #name "s" #kind " %2, %1, %0" : "=x"(r) : "x"(x), "x"(y))
#define XL_HOST_UNARY(name) __asm__("v" name " %1, %1, %0" : "=x"(r) : "x"(x))
#define XL_HOST_FROM_INTEGER() __asm__("vcvtsi2sd %1, %2, %0" : "=x"(r) : "r"(x), "x"(0.0))
#else
#define XL_VEX ""
#define XL_HOST_BINARY(name, kind) __asm__(#name "s" #kind " %2, %0" : "=x"(r) : "0"(x), "x"(y))
/* The copy ends the dependence on what the target register held. */
#define XL_HOST_UNARY(name) __asm__("movaps %1, %0\n" name " %0, %0" : "=x"(r) : "x"(x))
#define XL_HOST_FROM_INTEGER() __asm__("cvtsi2sd %1, %0" : "=x"(r) : "r"(x), "0"(0.0))
#endif
#define XL_HOST_ROOT(kind) XL_HOST_UNARY("sqrts" #kind)
#define XL_HOST_TO_SINGLE() XL_HOST_UNARY("cvtsd2ss")
#define XL_HOST_TRUNCATE(kind, size) __asm__(XL_VEX "cvtts" #kind "2si %1, %0" : "=r"(r) : "x"(x))
#define XL_HOST_ROUND(kind, size) __asm__(XL_VEX "cvts" #kind "2si %1, %0" : "=r"(r) : "x"(x))
/* The host gives the lowest integer for whatever does not fit. */
#define XL_SATURATED(lowest) (XL_UNLIKELY(r == (lowest)) && x > 0 ? ~(lowest) : r)
#ifdef __FMA__
#define XL_HOST_FUSED(name, kind) \
    __asm__(#name "231s" #kind " %2, %1, %0" : "=x"(r) : "x"(x), "x"(y), "0"(z))
#define XL_HOST_MULTIPLY_ADD(kind) XL_HOST_FUSED(vfmadd, kind)
#define XL_HOST_MULTIPLY_SUBTRACT(kind) XL_HOST_FUSED(vfmsub, kind)
#define XL_HOST_MULTIPLY_ADD_NEGATED(kind) XL_HOST_FUSED(vfnmadd, kind)
#define XL_HOST_MULTIPLY_SUBTRACT_NEGATED(kind) XL_HOST_FUSED(vfnmsub, kind)
#else
#define XL_EMULATES_FMA
#define XL_HOST_MULTIPLY_ADD(kind) r = xl_emulated_fma_##kind(x, y, z)
#define XL_HOST_MULTIPLY_SUBTRACT(kind) r = xl_emulated_fma_##kind(x, y, -z)
#define XL_HOST_MULTIPLY_ADD_NEGATED(kind) r = xl_emulated_fma_##kind(-x, y, z)
#define XL_HOST_MULTIPLY_SUBTRACT_NEGATED(kind) r = xl_emulated_fma_##kind(-x, y, -z)
XL_EXTERN_C __attribute__((const)) double xl_emulated_fma_d(double x, double y, double z);
XL_INLINE float xl_emulated_fma_s(float x, float y, float z);
#endif
#endif

/* The first 1, 2 or 3 of x, y and z. */
#define XL_EACH_1(prefix) prefix x
#define XL_EACH_2(prefix) prefix x, prefix y
#define XL_EACH_3(prefix) prefix x, prefix y, prefix z
#define XL_PADDED_1 x, 0, 0
#define XL_PADDED_2 x, y, 0
#define XL_PADDED_3 x, y, z
/* A NaN counts as one: see xl_widen_result for the rest of its bits. */
#define XL_IS_SINGLE(value) !__builtin_islessgreater(value, (double)(float)(value))
#define XL_ALL_SINGLE_1 XL_IS_SINGLE(x)
#define XL_ALL_SINGLE_2 XL_ALL_SINGLE_1 &&XL_IS_SINGLE(y)
#define XL_ALL_SINGLE_3 XL_ALL_SINGLE_2 &&XL_IS_SINGLE(z)

#define XL_DEFINE_NAN_CHECK(name, count, Operand, Result)                             \
    XL_INLINE Result name(XL_EACH_##count(Operand))                                   \
    {                                                                                 \
        Result r = name##_unchecked(XL_EACH_##count());                               \
        return XL_UNLIKELY(r != r) ? (Result)xl_nan_##Operand(XL_PADDED_##count) : r; \
    }

#define XL_DEFINE_ON_HOST(name, count, Type, instruction) \
    XL_INLINE Type name(XL_EACH_##count(Type))            \
    {                                                     \
        Type r;                                           \
        instruction;                                      \
        return r;                                         \
    }
#define XL_DEFINE_IN_PRECISION(name, count, Type, instruction)    \
    XL_DEFINE_ON_HOST(name##_unchecked, count, Type, instruction) \
    XL_DEFINE_NAN_CHECK(name, count, Type, Type)

/* Compilers give single-precision instructions single-precision operands, so doubles are tried as
 * those first. Anything else would be rounded twice by the host. */
#define XL_DEFINE_ON_DOUBLES(name, twin, count, Result, slow, operation) \
    XL_INLINE Result name(XL_EACH_##count(double))                       \
    {                                                                    \
        if (XL_UNLIKELY(!(XL_ALL_SINGLE_##count))) {                     \
            return slow(operation + XL_TO_SINGLE, XL_PADDED_##count);    \
        }                                                                \
        return twin(XL_EACH_##count((float)));                           \
    }

/* Defines the forms of an instruction and its single-precision sibling. */
#define XL_DEFINE_ARITHMETIC(name, operation, count, on_floats, on_doubles, Result, slow)   \
    XL_DEFINE_IN_PRECISION(name, count, double, on_doubles)                                 \
    XL_DEFINE_IN_PRECISION(name##s_singles, count, float, on_floats)                        \
    XL_DEFINE_ON_DOUBLES(name##s_unchecked, name##s_singles_unchecked, count, Result, slow, \
                         operation)                                                         \
    XL_DEFINE_NAN_CHECK(name##s, count, double, Result)

#define XL_DEFINE_BINARY(name, operation, host)                                                \
    XL_DEFINE_ARITHMETIC(name, operation, 2, XL_HOST_BINARY(host, s), XL_HOST_BINARY(host, d), \
                         float, xl_evaluate_to_single)
/* The console negates after rounding, unlike the host's negating forms. A _negated helper is
 * the _unchecked one with -x for x. */
#define XL_DEFINE_FUSED(name, operation, host, sign)                            \
    XL_DEFINE_ARITHMETIC(name, operation, 3, host(s); r = sign r, host(d);      \
                         r = sign r, float, xl_evaluate_to_single)              \
    XL_DEFINE_ON_HOST(name##_negated, 3, double, host##_NEGATED(d); r = sign r) \
    XL_DEFINE_ON_HOST(name##s_singles_negated, 3, float, host##_NEGATED(s); r = sign r)

XL_DEFINE_BINARY(xl_fadd, XL_FADD, add)
XL_DEFINE_BINARY(xl_fsub, XL_FSUB, sub)
XL_DEFINE_BINARY(xl_fmul, XL_FMUL, mul)
XL_DEFINE_FUSED(xl_fmadd, XL_FMADD, XL_HOST_MULTIPLY_ADD, +)
XL_DEFINE_FUSED(xl_fmsub, XL_FMSUB, XL_HOST_MULTIPLY_SUBTRACT, +)
XL_DEFINE_FUSED(xl_fnmadd, XL_FNMADD, XL_HOST_MULTIPLY_ADD, -)
XL_DEFINE_FUSED(xl_fnmsub, XL_FNMSUB, XL_HOST_MULTIPLY_SUBTRACT, -)
/* fdivs and fsqrts give a double, because the console does when an operand is out of range. */
XL_DEFINE_ARITHMETIC(xl_fdiv, XL_FDIV, 2, XL_HOST_BINARY(div, s), XL_HOST_BINARY(div, d), double,
                     xl_evaluate_slowly)
XL_DEFINE_ARITHMETIC(xl_fsqrt, XL_FSQRT, 1, XL_HOST_ROOT(s), XL_HOST_ROOT(d), double,
                     xl_evaluate_slowly)

/* The host treats NaNs as the console does here. */
XL_INLINE float xl_frsp(double x)
{
    float r;
    XL_HOST_TO_SINGLE();
    return r;
}
XL_DEFINE_IN_PRECISION(xl_frsp_singles, 1, float, r = x)

#ifdef XL_EMULATES_FMA
/* The product is exact as a double. Rounding the sum twice goes wrong only if the first rounding
 * lands halfway between two singles. */
XL_INLINE float xl_emulated_fma_s(float x, float y, float z)
{
    /* Widening flushes in vector mode, so none of it may be moved ahead of a switch. */
    __asm__("" : "+x"(x), "+x"(y), "+x"(z));
    double sum = xl_fadd_unchecked(xl_fmul_unchecked(x, y), z);
    uint64_t bits = xl_double_bits(sum);
    if (XL_UNLIKELY((uint32_t)bits << 3 == 0x80000000U) || XL_UNLIKELY(xl_is_tiny(bits))) {
        return xl_evaluate_to_single(XL_FMADD + XL_TO_SINGLE, x, y, z);
    }
    return xl_frsp(sum);
}
#endif

XL_INLINE double xl_fcfid(uint64_t x)
{
    double r;
    XL_HOST_FROM_INTEGER();
    return r;
}

#define XL_DEFINE_CONVERSION(name, Type, width, instruction)    \
    XL_INLINE uint##width##_t name(Type x)                      \
    {                                                           \
        uint##width##_t r;                                      \
        instruction;                                            \
        return XL_SATURATED((uint##width##_t)1 << (width - 1)); \
    }
#define XL_DEFINE_TO_INTEGER(name, width, host, size)        \
    XL_DEFINE_CONVERSION(name, double, width, host(d, size)) \
    XL_DEFINE_CONVERSION(name##_singles, float, width, host(s, size))
XL_DEFINE_TO_INTEGER(xl_fctiw, 32, XL_HOST_ROUND, w)
XL_DEFINE_TO_INTEGER(xl_fctiwz, 32, XL_HOST_TRUNCATE, w)
XL_DEFINE_TO_INTEGER(xl_fctid, 64, XL_HOST_ROUND, x)
XL_DEFINE_TO_INTEGER(xl_fctidz, 64, XL_HOST_TRUNCATE, x)

/* The guest rounds to a whole number by converting to an integer and back, which gives no -0. */
#ifdef __AVX__
#define XL_DEFINE_ROUND_TRIP(name, control)               \
    XL_INLINE double name##_and_back(double x)            \
    {                                                     \
        if (XL_UNLIKELY(!(__builtin_fabs(x) < 0x1p63))) { \
            return x > 0 ? 0x1p63 : -0x1p63;              \
        }                                                 \
        double r, is_nonzero;                             \
        __asm__("vroundsd $" #control ", %2, %2, %0\n"    \
                "vcmpneqsd %3, %0, %1\n"                  \
                "vandpd %1, %0, %0"                       \
                : "=&x"(r), "=x"(is_nonzero)              \
                : "x"(x), "x"(0.0));                      \
        return r;                                         \
    }
#else
#define XL_DEFINE_ROUND_TRIP(name, control)    \
    XL_INLINE double name##_and_back(double x) \
    {                                          \
        return xl_fcfid(name(x));              \
    }
#endif
XL_DEFINE_ROUND_TRIP(xl_fctid, 4)
XL_DEFINE_ROUND_TRIP(xl_fctidz, 3)

/* fres looks up the top seven bits of the fraction. */
XL_INLINE float xl_fres_singles(float x)
{
    uint32_t bits = xl_float_bits(x);
    if (XL_UNLIKELY((bits >> 23 & 0xFF) - 1 >= 252)) {
        return xl_evaluate_to_single(XL_FRES + XL_TO_SINGLE, x, 0, 0);
    }
    return xl_float_from_bits((253U << 23) - (bits & 0xFF800000U) +
                              ((uint32_t)xl_fres_fractions[bits >> 16 & 127] << 11));
}
XL_DEFINE_ON_DOUBLES(xl_fres, xl_fres_singles, 1, float, xl_evaluate_to_single, XL_FRES)

/* frsqrte looks up the last bit of the exponent and the top three of the fraction. */
XL_INLINE double xl_frsqrte(double x)
{
    uint64_t bits = xl_double_bits(x);
    if (XL_UNLIKELY((bits >> 52) - 1 >= 0x7FE)) {
        return xl_evaluate_slowly(XL_FRSQRTE, x, 0, 0);
    }
    return xl_double_from_bits((0xBFC - (bits >> 52)) >> 1 << 52 |
                               (uint64_t)xl_frsqrte_fractions[bits >> 49 & 15] << 44);
}

XL_INLINE float xl_frsqrte_singles(float x)
{
    return (float)xl_frsqrte(x);
}

/* For [vector_math]. frsqrte has no such form: a root and a division are slower than its table. */
XL_INLINE float xl_fres_fast(double x)
{
    return xl_frsp(xl_fdiv_unchecked(1, x));
}

XL_INLINE float xl_fres_fast_singles(float x)
{
    return xl_fdivs_singles_unchecked(1, x);
}

#define XL_DEFINE_EXACT(name, count, Result, SingleResult, expression) \
    XL_INLINE Result name(XL_EACH_##count(double))                     \
    {                                                                  \
        return expression;                                             \
    }                                                                  \
    XL_INLINE SingleResult name##_singles(XL_EACH_##count(float))      \
    {                                                                  \
        return expression;                                             \
    }
XL_DEFINE_EXACT(xl_fneg, 1, double, float, -x)
XL_DEFINE_EXACT(xl_fsel, 3, double, float, x >= 0 ? y : z)
XL_DEFINE_EXACT(xl_less, 2, bool, bool, x < y)
XL_DEFINE_EXACT(xl_greater, 2, bool, bool, x > y)
XL_DEFINE_EXACT(xl_equal, 2, bool, bool, x == y)
XL_DEFINE_EXACT(xl_unordered, 2, bool, bool, __builtin_isunordered(x, y))
#define xl_fabs __builtin_fabs
#define xl_fabs_singles __builtin_fabsf
