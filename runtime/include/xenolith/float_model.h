/* A model of the console's scalar unit in integer arithmetic, for rare operands and for code that
 * reads FPSCR. Only support/ includes this. */
#pragma once
#include "float.h"

#define XL_FPSCR_FX 0x80000000U
enum {
    XL_FPSCR_FEX = 1 << 30,
    XL_FPSCR_VX = 1 << 29,
    XL_FPSCR_OX = 1 << 28,
    XL_FPSCR_UX = 1 << 27,
    XL_FPSCR_ZX = 1 << 26,
    XL_FPSCR_XX = 1 << 25,
    XL_FPSCR_VXSNAN = 1 << 24,
    XL_FPSCR_VXISI = 1 << 23,
    XL_FPSCR_VXIDI = 1 << 22,
    XL_FPSCR_VXZDZ = 1 << 21,
    XL_FPSCR_VXIMZ = 1 << 20,
    XL_FPSCR_VXVC = 1 << 19,
    XL_FPSCR_FR = 1 << 18,
    XL_FPSCR_FI = 1 << 17,
    XL_FPSCR_CLASS = 1 << 16,
    XL_FPSCR_LESS = 1 << 15,
    XL_FPSCR_GREATER = 1 << 14,
    XL_FPSCR_EQUAL = 1 << 13,
    XL_FPSCR_UNORDERED = 1 << 12,
    XL_FPSCR_RESERVED = 1 << 11,
    XL_FPSCR_VXSQRT = 1 << 9,
    XL_FPSCR_VXCVI = 1 << 8,
    XL_FPSCR_VE = 1 << 7,
    XL_FPSCR_OE = 1 << 6,
    XL_FPSCR_UE = 1 << 5,
    XL_FPSCR_NI = 1 << 2,
    XL_FPSCR_FPCC = 0xF000,
    XL_FPSCR_INVALID_CAUSES = 0x01F80700,
    XL_FPSCR_EXCEPTIONS = 0x1FF80700,
    XL_FPSCR_ENABLES = 0xF8
};

#define XL_DOUBLE_SIGN (UINT64_C(1) << 63)
#define XL_DOUBLE_INFINITY (UINT64_C(0x7FF) << 52)
#define XL_DOUBLE_QUIET (UINT64_C(1) << 51)

XL_INLINE uint64_t xl_magnitude(uint64_t bits)
{
    return bits & ~XL_DOUBLE_SIGN;
}

XL_INLINE bool xl_is_nan(uint64_t bits)
{
    return xl_magnitude(bits) > XL_DOUBLE_INFINITY;
}

XL_INLINE bool xl_is_signalling(uint64_t bits)
{
    return xl_is_nan(bits) && !(bits & XL_DOUBLE_QUIET);
}

XL_INLINE bool xl_is_denormal(uint64_t bits)
{
    return xl_magnitude(bits) - 1 < (UINT64_C(1) << 52) - 1;
}

/* The first NaN in the order frA, frB, frC, quietened; without one, the default NaN. */
XL_INLINE uint64_t xl_choose_nan(uint64_t x, uint64_t y, uint64_t z)
{
    uint64_t chosen = xl_is_nan(x) ? x : xl_is_nan(z) ? z : xl_is_nan(y) ? y : XL_DOUBLE_INFINITY;
    return chosen | XL_DOUBLE_QUIET;
}

typedef struct {
    uint64_t bits;
    uint32_t status; /* The exceptions raised, FR and FI */
    bool single;     /* The precision it was rounded to */
} XlOutcome;

/* Of `control`, which is laid out as FPSCR, RN, OE and UE count. */
XL_EXTERN_C XlOutcome xl_model(uint32_t operation, uint32_t control, double x, double y, double z);
