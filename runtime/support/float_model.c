/* Computes a result exactly, or with a sticky last bit, and rounds it once. */
#include "xenolith/float_model.h"

__extension__ typedef unsigned __int128 XlWide;

/* significand * 2^exponent. Unless it is zero, the significand's top bit is bit XL_TOP. */
typedef struct {
    XlWide significand;
    int exponent;
    bool negative;
} XlReal;

enum { XL_TOP = 125, XL_BELOW_DOUBLE = XL_TOP - 52 };

/* Bits 1 to 12 of the result's fraction, as measured on the Cell, whose core the console shares. */
const uint16_t xl_fres_fractions[128] = {
    0xFE0, 0xFA1, 0xF63, 0xF26, 0xEEA, 0xEAE, 0xE74, 0xE3C, 0xE00, 0xDC8, 0xD94, 0xD5C, 0xD28,
    0xCF0, 0xCC0, 0xC8C, 0xC58, 0xC28, 0xBF8, 0xBC8, 0xB98, 0xB68, 0xB38, 0xB08, 0xAE0, 0xAB0,
    0xA80, 0xA58, 0xA30, 0xA00, 0x9D8, 0x9B0, 0x980, 0x960, 0x930, 0x910, 0x8E8, 0x8C0, 0x898,
    0x870, 0x850, 0x830, 0x800, 0x7E0, 0x7C0, 0x7A0, 0x778, 0x758, 0x730, 0x710, 0x6F0, 0x6D0,
    0x6B0, 0x690, 0x670, 0x650, 0x630, 0x610, 0x5F0, 0x5D8, 0x5C0, 0x5A0, 0x580, 0x560, 0x540,
    0x530, 0x510, 0x4F0, 0x4D8, 0x4C0, 0x4A0, 0x488, 0x470, 0x450, 0x440, 0x420, 0x400, 0x3F0,
    0x3D0, 0x3C0, 0x3A0, 0x390, 0x370, 0x360, 0x340, 0x330, 0x320, 0x300, 0x2F0, 0x2D0, 0x2C0,
    0x2B0, 0x290, 0x280, 0x270, 0x250, 0x240, 0x230, 0x210, 0x200, 0x1F0, 0x1E0, 0x1C0, 0x1B0,
    0x1A0, 0x190, 0x170, 0x160, 0x150, 0x140, 0x130, 0x120, 0x100, 0x0F0, 0x0E0, 0x0D0, 0x0C0,
    0x0B0, 0x0A0, 0x090, 0x080, 0x070, 0x060, 0x050, 0x040, 0x030, 0x020, 0x000};

/* Bits 1 to 8 of the result's fraction, for operands from 2 to 4 and then from 1 to 2. */
const uint8_t xl_frsqrte_fractions[16] = {0x60, 0x4C, 0x3C, 0x30, 0x20, 0x18, 0x10, 0x08,
                                          0xF1, 0xD8, 0xC0, 0xA8, 0x98, 0x88, 0x80, 0x70};

static XlReal xl_real(bool negative, XlWide significand, int exponent)
{
    XlReal real = {significand, exponent, negative};
    if (significand) {
        uint64_t upper = (uint64_t)(significand >> 64);
        int top =
            upper ? 127 - __builtin_clzll(upper) : 63 - __builtin_clzll((uint64_t)significand);
        /* Only a sum can be too long, and by one bit. */
        real.significand =
            top > XL_TOP ? significand >> 1 | (significand & 1) : significand << (XL_TOP - top);
        real.exponent += top - XL_TOP;
    }
    return real;
}

static XlReal xl_real_from_bits(uint64_t bits)
{
    int field = (int)(xl_magnitude(bits) >> 52);
    uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    return xl_real(bits >> 63, field ? fraction | UINT64_C(1) << 52 : fraction,
                   (field ? field : 1) - 1075);
}

static uint32_t xl_rounding(uint32_t control)
{
    return control & PPC_ROUND_MASK;
}

static XlWide xl_shift_sticky(XlWide value, int count)
{
    if ((unsigned)count > XL_TOP) {
        return value != 0;
    }
    return value >> count | (value >> count << count != value);
}

static XlReal xl_real_add(XlReal x, XlReal y, uint32_t control)
{
    if (!x.significand != !y.significand) {
        return x.significand ? x : y;
    }
    if (x.exponent < y.exponent || (x.exponent == y.exponent && x.significand < y.significand)) {
        XlReal larger = y;
        y = x;
        x = larger;
    }
    XlWide smaller = xl_shift_sticky(y.significand, x.exponent - y.exponent);
    if (x.negative == y.negative) {
        return xl_real(x.negative, x.significand + smaller, x.exponent);
    }
    XlWide difference = x.significand - smaller;
    return xl_real(difference ? x.negative : xl_rounding(control) == PPC_ROUND_DOWN, difference,
                   x.exponent);
}

static XlReal xl_real_multiply(XlReal x, XlReal y)
{
    return xl_real(x.negative != y.negative,
                   (x.significand >> XL_BELOW_DOUBLE) * (y.significand >> XL_BELOW_DOUBLE),
                   x.exponent + y.exponent + 2 * XL_BELOW_DOUBLE);
}

/* In steps, since not every host's library divides 128-bit numbers. */
static XlReal xl_real_divide(XlReal x, XlReal y)
{
    enum { STEP = 10, BITS = 60 };
    uint64_t rest = (uint64_t)(x.significand >> XL_BELOW_DOUBLE);
    uint64_t divisor = (uint64_t)(y.significand >> XL_BELOW_DOUBLE) | UINT64_C(1) << 52;
    uint64_t quotient = 0;
    for (int done = 0; done < BITS; done += STEP) {
        quotient = (quotient << STEP) + (rest << STEP) / divisor;
        rest = (rest << STEP) % divisor;
    }
    return xl_real(x.negative != y.negative, quotient | (rest != 0),
                   x.exponent - y.exponent - BITS);
}

static XlReal xl_real_root(XlReal x)
{
    int odd = x.exponent & 1;
    XlWide square = x.significand >> odd;
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << XL_TOP / 2; bit; bit >>= 1) {
        root |= (XlWide)(root | bit) * (root | bit) <= square ? bit : 0;
    }
    return xl_real(x.negative, root | ((XlWide)root * root != square), (x.exponent + odd) / 2);
}

static bool xl_rounds_outwards(bool negative, uint32_t control)
{
    return xl_rounding(control) == (uint32_t)(negative ? PPC_ROUND_DOWN : PPC_ROUND_UP);
}

/* The significand without its last `count` bits, which are at least 62. */
static uint64_t xl_round_off(XlReal x, int count, uint32_t control, uint32_t *status)
{
    XlWide guarded = xl_shift_sticky(x.significand, count - 2);
    uint64_t kept = (uint64_t)(guarded >> 2);
    uint64_t rest = (uint64_t)guarded & 3;
    if (!rest) {
        return kept;
    }
    bool up = xl_rounding(control) == PPC_ROUND_NEAREST ? rest + (kept & 1) > 2
                                                        : xl_rounds_outwards(x.negative, control);
    *status |= XL_FPSCR_XX | XL_FPSCR_FI | (up ? XL_FPSCR_FR : 0);
    return kept + up;
}

static XlOutcome xl_outcome(uint64_t bits, uint32_t status)
{
    XlOutcome outcome = {bits, status, false};
    return outcome;
}

/* An enabled overflow or underflow gives a normal number, with its exponent moved into range. */
static XlOutcome xl_round_enabled(XlReal x, bool single, uint32_t control, uint32_t exception)
{
    int fraction_bits = single ? 23 : 52, distance = single ? 192 : 1536;
    int power = x.exponent + XL_TOP + (exception == XL_FPSCR_UX ? distance : -distance);
    XlOutcome outcome = xl_outcome(x.negative ? XL_DOUBLE_SIGN : 0, exception);
    uint64_t significand = xl_round_off(x, XL_TOP - fraction_bits, control, &outcome.status);
    outcome.bits += ((uint64_t)(power + 1022) << 52) + (significand << (52 - fraction_bits));
    return outcome;
}

static XlOutcome xl_round_real(XlReal x, bool single, uint32_t control)
{
    XlOutcome outcome = {0, 0, single};
    if (x.significand) {
        int fraction_bits = single ? 23 : 52;
        uint64_t infinity = single ? 0x7F800000 : XL_DOUBLE_INFINITY;
        int above_denormals = x.exponent + XL_TOP + (single ? 126 : 1022);
        bool tiny = above_denormals < 0;
        if (tiny && control & XL_FPSCR_UE) {
            return xl_round_enabled(x, single, control, XL_FPSCR_UX);
        }
        int dropped = XL_TOP - fraction_bits - (tiny ? above_denormals : 0);
        /* The leading bit, and a carry out of the fraction, add themselves to the exponent. */
        uint64_t bits = xl_round_off(x, dropped, control, &outcome.status) +
                        (tiny ? 0 : (uint64_t)above_denormals << fraction_bits);
        if (tiny && outcome.status) {
            outcome.status |= XL_FPSCR_UX;
        }
        if (bits >= infinity) {
            if (control & XL_FPSCR_OE) {
                return xl_round_enabled(x, single, control, XL_FPSCR_OX);
            }
            bool infinite = xl_rounding(control) == PPC_ROUND_NEAREST ||
                            xl_rounds_outwards(x.negative, control);
            bits = infinity - !infinite;
            outcome.status |= XL_FPSCR_OX | XL_FPSCR_XX | XL_FPSCR_FR | XL_FPSCR_FI;
        }
        outcome.bits = single ? xl_double_bits(xl_widen(xl_float_from_bits((uint32_t)bits))) : bits;
    }
    outcome.bits |= x.negative ? XL_DOUBLE_SIGN : 0;
    return outcome;
}

static XlOutcome xl_invalid_outcome(uint32_t cause)
{
    return xl_outcome(XL_DOUBLE_INFINITY | XL_DOUBLE_QUIET, cause);
}

static bool xl_is_infinite(uint64_t bits)
{
    return xl_magnitude(bits) == XL_DOUBLE_INFINITY;
}

/* For a finite number: not zero, and below 2^-149 or at least 2^128. */
static bool xl_is_beyond_singles(uint64_t bits)
{
    uint64_t field = xl_magnitude(bits) >> 52;
    return xl_magnitude(bits) && (field < 1023 - 149 || field >= 1023 + 128);
}

static bool xl_is_zero_times_infinity(uint64_t x, uint64_t y)
{
    return (xl_is_infinite(x) && !xl_magnitude(y)) || (xl_is_infinite(y) && !xl_magnitude(x));
}

static XlOutcome xl_model_fused(uint64_t x, uint64_t y, uint64_t z, bool single, uint32_t control)
{
    if (xl_is_zero_times_infinity(x, y)) {
        return xl_invalid_outcome(XL_FPSCR_VXIMZ);
    }
    if (xl_is_infinite(x) || xl_is_infinite(y)) {
        uint64_t product = ((x ^ y) & XL_DOUBLE_SIGN) | XL_DOUBLE_INFINITY;
        return z == (product ^ XL_DOUBLE_SIGN) ? xl_invalid_outcome(XL_FPSCR_VXISI)
                                               : xl_outcome(product, 0);
    }
    if (xl_is_infinite(z)) {
        return xl_outcome(z, 0);
    }
    if (single && (xl_is_beyond_singles(x) || xl_is_beyond_singles(y) || xl_is_beyond_singles(z))) {
        return xl_invalid_outcome(0); /* As recorded; the architecture leaves it open */
    }
    XlReal product = xl_real_multiply(xl_real_from_bits(x), xl_real_from_bits(y));
    return xl_round_real(xl_real_add(product, xl_real_from_bits(z), control), single, control);
}

static XlOutcome xl_model_divide(uint64_t x, uint64_t y, bool single, uint32_t control)
{
    uint64_t sign = (x ^ y) & XL_DOUBLE_SIGN;
    if (xl_is_infinite(y)) {
        return xl_is_infinite(x) ? xl_invalid_outcome(XL_FPSCR_VXIDI) : xl_outcome(sign, 0);
    }
    if (xl_is_infinite(x)) {
        return xl_outcome(sign | XL_DOUBLE_INFINITY, 0);
    }
    if (!xl_magnitude(y)) {
        return xl_magnitude(x) ? xl_outcome(sign | XL_DOUBLE_INFINITY, XL_FPSCR_ZX)
                               : xl_invalid_outcome(XL_FPSCR_VXZDZ);
    }
    /* As recorded, here and for the root: an operand out of range selects double precision. */
    return xl_round_real(xl_real_divide(xl_real_from_bits(x), xl_real_from_bits(y)),
                         single && !xl_is_beyond_singles(x) && !xl_is_beyond_singles(y), control);
}

static XlOutcome xl_model_root(uint64_t x, bool single, uint32_t control)
{
    if (x > XL_DOUBLE_SIGN) {
        return xl_invalid_outcome(XL_FPSCR_VXSQRT);
    }
    if (xl_is_infinite(x)) {
        return xl_outcome(x, 0);
    }
    return xl_round_real(xl_real_root(xl_real_from_bits(x)), single && !xl_is_beyond_singles(x),
                         control);
}

static XlOutcome xl_model_estimate(uint64_t x, bool root, uint32_t control)
{
    if (!xl_magnitude(x)) {
        return xl_outcome(x | XL_DOUBLE_INFINITY, XL_FPSCR_ZX);
    }
    if (root && x > XL_DOUBLE_SIGN) {
        return xl_invalid_outcome(XL_FPSCR_VXSQRT);
    }
    if (xl_is_infinite(x)) {
        return xl_outcome(x & XL_DOUBLE_SIGN, 0);
    }
    XlReal real = xl_real_from_bits(x);
    int power = real.exponent + XL_TOP;
    unsigned fraction = (unsigned)(real.significand >> (XL_TOP - 7)) & 127;
    if (root) {
        int odd = power & 1;
        unsigned estimate = 0x100U | xl_frsqrte_fractions[(odd ? 0 : 8) + (fraction >> 4)];
        return xl_round_real(xl_real(false, estimate, -(power - odd) / 2 - 9), false, control);
    }
    if (power > 127) {
        return xl_outcome(x & XL_DOUBLE_SIGN, 0);
    }
    XlOutcome outcome =
        xl_round_real(xl_real(real.negative, 0x1000U | xl_fres_fractions[fraction], -power - 13),
                      true, control & ~(uint32_t)XL_FPSCR_UE);
    outcome.status &= XL_FPSCR_OX;
    return outcome;
}

static XlOutcome xl_model_to_integer(uint64_t x, int width, uint32_t control)
{
    XlReal real = xl_real_from_bits(x);
    bool negative = real.negative || xl_is_nan(x);
    uint64_t limit = (UINT64_C(1) << (width - 1)) - !negative;
    uint32_t status = 0;
    uint64_t magnitude = real.exponent + XL_TOP >= 64
                             ? UINT64_MAX
                             : xl_round_off(real, -real.exponent, control, &status);
    if (magnitude > limit) {
        magnitude = limit;
        status = XL_FPSCR_VXCVI | (xl_is_signalling(x) ? XL_FPSCR_VXSNAN : 0);
    }
    return xl_outcome(negative ? 0 - magnitude : magnitude, status);
}

static XlOutcome xl_model_nan(uint32_t operation, uint64_t x, uint64_t y, uint64_t z)
{
    uint64_t bits = xl_choose_nan(x, y, z);
    if (operation == XL_FRSP) {
        bits = bits >> 29 << 29;
    }
    bool signals = xl_is_signalling(x) || xl_is_signalling(y) || xl_is_signalling(z);
    return xl_outcome(bits, (signals ? XL_FPSCR_VXSNAN : 0) |
                                (xl_is_zero_times_infinity(x, y) ? XL_FPSCR_VXIMZ : 0));
}

/* No operand is a NaN. */
static XlOutcome xl_model_numbers(uint32_t code, bool single, uint32_t control, uint64_t x,
                                  uint64_t y, uint64_t z)
{
    const uint64_t one = UINT64_C(0x3FF) << 52;
    switch (code) {
    case XL_FRSP:
        return xl_is_infinite(x) ? xl_outcome(x, 0)
                                 : xl_round_real(xl_real_from_bits(x), true, control);
    case XL_FDIV:
        return xl_model_divide(x, y, single, control);
    case XL_FSQRT:
        return xl_model_root(x, single, control);
    case XL_FRES:
    case XL_FRSQRTE:
        return xl_model_estimate(x, code == XL_FRSQRTE, control);
    case XL_FADD:
        return xl_model_fused(x, one, y, single, control);
    case XL_FSUB:
        return xl_model_fused(x, one, y ^ XL_DOUBLE_SIGN, single, control);
    case XL_FMUL:
        /* Adding a zero of the product's sign changes nothing, in any rounding mode. */
        return xl_model_fused(x, y, (x ^ y) & XL_DOUBLE_SIGN, single, control);
    default:
        break;
    }
    bool subtracts = code == XL_FMSUB || code == XL_FNMSUB;
    XlOutcome outcome = xl_model_fused(x, y, subtracts ? z ^ XL_DOUBLE_SIGN : z, single, control);
    if ((code == XL_FNMADD || code == XL_FNMSUB) && !xl_is_nan(outcome.bits)) {
        outcome.bits ^= XL_DOUBLE_SIGN;
    }
    return outcome;
}

XL_C_FUNCTION XlOutcome xl_model(uint32_t operation, uint32_t control, double x, double y, double z)
{
    uint64_t first = xl_double_bits(x), second = xl_double_bits(y), third = xl_double_bits(z);
    switch (operation) {
    case XL_FCTIW:
        return xl_model_to_integer(first, 32, control);
    case XL_FCTIWZ:
        return xl_model_to_integer(first, 32, PPC_ROUND_TOWARD_ZERO);
    case XL_FCTID:
        return xl_model_to_integer(first, 64, control);
    case XL_FCTIDZ:
        return xl_model_to_integer(first, 64, PPC_ROUND_TOWARD_ZERO);
    case XL_FCFID:
        return xl_round_real(xl_real(first >> 63, first >> 63 ? 0 - first : first, 0), false,
                             control);
    default:
        break;
    }
    if (xl_is_nan(first) || xl_is_nan(second) || xl_is_nan(third)) {
        return xl_model_nan(operation, first, second, third);
    }
    return xl_model_numbers(operation % XL_TO_SINGLE, operation & XL_TO_SINGLE, control, first,
                            second, third);
}
