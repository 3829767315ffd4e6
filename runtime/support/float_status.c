/* FPSCR's status bits, and the instructions that read and write them. */
#include "xenolith/float_model.h"
#include "xenolith/program.h"

/* The enable bits of those exceptions that `status` enables. */
static uint32_t xl_enabled_among(uint32_t exceptions, uint32_t status)
{
    return exceptions >> 22 & status & XL_FPSCR_ENABLES;
}

/* VX and FEX follow from the other bits. The console has no NI. */
static uint32_t xl_with_summaries(uint32_t status)
{
    status &= ~(uint32_t)(XL_FPSCR_VX | XL_FPSCR_FEX | XL_FPSCR_RESERVED | XL_FPSCR_NI);
    status |= status & XL_FPSCR_INVALID_CAUSES ? XL_FPSCR_VX : 0;
    return status | (xl_enabled_among(status, status) ? XL_FPSCR_FEX : 0);
}

static uint32_t xl_with_raised(uint32_t status, uint32_t raised)
{
    bool is_new = raised & ~status & XL_FPSCR_EXCEPTIONS;
    return xl_with_summaries(status | raised | (is_new ? XL_FPSCR_FX : 0));
}

/* The host's invalid flag is left out: it does not tell the cause, and comparisons may raise it. */
static uint32_t xl_exceptions_from_host(uint32_t flags)
{
#ifdef __x86_64__
    flags >>= 1;
#endif
    return (flags & 2 ? XL_FPSCR_ZX : 0) | (flags & 4 ? XL_FPSCR_OX : 0) |
           (flags & 8 ? XL_FPSCR_UX : 0) | (flags & 16 ? XL_FPSCR_XX : 0);
}

XL_C_FUNCTION uint32_t xl_read_fpscr(PPCContext *context)
{
    XlFloatState *fpscr = XL_FLOAT_STATE(*context);
    xl_stop_collecting(fpscr);
    uint32_t raised = xl_exceptions_from_host(fpscr->host_flags);
    /* Operations that work out their status leave the host's flags alone. */
    if (xl_enabled_among(raised, fpscr->guest) & (XL_FPSCR_OE | XL_FPSCR_UE)) {
        xenolith_stop("a float operation has overflowed or underflowed with that exception enabled "
                      "in FPSCR, and did not scale its result as the console does\n"
                      "  set `exact_float_status = true`");
    }
    fpscr->guest = xl_with_raised(fpscr->guest, raised);
    fpscr->host_flags = 0;
    xl_start_collecting(fpscr);
    return fpscr->guest;
}

static void xl_replace_fpscr(PPCContext *context, uint32_t value)
{
    XlFloatState *fpscr = XL_FLOAT_STATE(*context);
    fpscr->guest = xl_with_summaries(value);
    fpscr->collecting = false; /* The caller has just read the host's flags */
    xl_set_rounding(fpscr, value);
    XL_PUBLISH_ROUNDING(*context);
    xl_start_collecting(fpscr);
}

XL_C_FUNCTION void xl_write_fpscr(PPCContext *context, uint32_t mask, uint32_t value)
{
    xl_replace_fpscr(context, (xl_read_fpscr(context) & ~mask) | (value & mask));
}

XL_C_FUNCTION void xl_set_fpscr_bit(PPCContext *context, uint32_t bit)
{
    xl_replace_fpscr(context, xl_with_raised(xl_read_fpscr(context), bit));
}

/* FPRF. */
static uint32_t xl_result_class(XlOutcome outcome)
{
    uint64_t bits = outcome.bits;
    if (xl_is_nan(bits)) {
        return XL_FPSCR_CLASS | XL_FPSCR_UNORDERED;
    }
    if (!xl_magnitude(bits)) {
        return XL_FPSCR_EQUAL | (bits ? XL_FPSCR_CLASS : 0);
    }
    bool denormal = outcome.single ? xl_is_tiny(bits) : xl_is_denormal(bits);
    return (bits & XL_DOUBLE_SIGN ? XL_FPSCR_LESS : XL_FPSCR_GREATER) |
           (xl_magnitude(bits) == XL_DOUBLE_INFINITY ? XL_FPSCR_UNORDERED : 0) |
           (denormal ? XL_FPSCR_CLASS : 0);
}

XL_C_FUNCTION double xl_evaluate_with_status(PPCContext *context, uint32_t operation, double x,
                                             double y, double z)
{
    XlFloatState *fpscr = XL_FLOAT_STATE(*context);
    uint32_t status = fpscr->guest & ~(uint32_t)(XL_FPSCR_FR | XL_FPSCR_FI);
    XlOutcome outcome = xl_model(operation, status, x, y, z);
    bool gives_integer = operation == XL_FCTIW || operation == XL_FCTIWZ || operation == XL_FCTID ||
                         operation == XL_FCTIDZ;
    if (!gives_integer) {
        status = (status & ~(uint32_t)(XL_FPSCR_CLASS | XL_FPSCR_FPCC)) | xl_result_class(outcome);
    }
    fpscr->guest = xl_with_raised(status, outcome.status);
    return xl_double_from_bits(outcome.bits);
}

XL_C_FUNCTION void xl_compare_with_status(PPCContext *context, bool ordered, double x, double y)
{
    XlFloatState *fpscr = XL_FLOAT_STATE(*context);
    uint32_t status = fpscr->guest & ~(uint32_t)XL_FPSCR_FPCC;
    uint32_t raised = x < y    ? XL_FPSCR_LESS
                      : x > y  ? XL_FPSCR_GREATER
                      : x == y ? XL_FPSCR_EQUAL
                               : XL_FPSCR_UNORDERED;
    if (raised == XL_FPSCR_UNORDERED) {
        bool signals = xl_is_signalling(xl_double_bits(x)) || xl_is_signalling(xl_double_bits(y));
        raised |= signals ? XL_FPSCR_VXSNAN : 0;
        raised |= ordered && !(signals && status & XL_FPSCR_VE) ? XL_FPSCR_VXVC : 0;
    }
    fpscr->guest = xl_with_raised(status, raised);
}
