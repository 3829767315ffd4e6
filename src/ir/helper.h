/* Operations that the IR does not look into: calls of inline functions or macros in runtime/. */
#pragma once
#include "ir/types.h"
#include "ppc/float_mode.h"

#include <stdbool.h>

typedef enum {
    /* A helper with neither of these two is pure: it may be dropped, moved or merged. */
    HELPER_READS_STATE = 1 << 0,   /* Reads memory, the context or a clock; dropped if unused */
    HELPER_WRITES_STATE = 1 << 1,  /* Always runs, in order */
    HELPER_TAKES_CONTEXT = 1 << 2, /* First argument: PPCContext *. Never for tracked registers. */
    HELPER_TAKES_BASE = 1 << 3,    /* Next argument: uint8_t *base */
    HELPER_SETS_FLOAT_MODE = 1 << 4,  /* Changes rounding or VSCR[NJ], but not which mode is on */
    HELPER_IGNORES_NAN_BITS = 1 << 5, /* Any NaN operand gives the same result as any other */
    HELPER_TAKES_SINGLES = 1 << 6,    /* Any IR_F64 operand may be passed as an equal IR_F32 */
    HELPER_NEGATES = 1 << 7,          /* Changes the sign of its operand */
    HELPER_FROM_INTEGER = 1 << 8,     /* Converts a doubleword to a double */
    /* Widens its first operand, but takes the last 29 bits of a NaN from an IR_F64 among the others
     */
    HELPER_WIDENS = 1 << 9,
    HELPER_ENDS_AT_ADDRESS = 1 << 10, /* Reaches the bytes of a vector below its first operand */
    /* Its `unchecked` twin may also give the smallest normal number in place of zero */
    HELPER_MAY_ROUND_UP = 1 << 11,
    HELPER_RESTORES_REGISTERS =
        1 << 15,                    /* May change r14 to r31 of a function that works in place */
    HELPER_FREES_OPERAND = 1 << 12, /* Is best computed where it stands, and not where it is used */
} HelperFlag;

/* Constant operands are printed as literals, so a macro may require them. A macro must evaluate
 * each argument once. */
typedef struct IrHelper {
    const char *name;
    IrType result;
    unsigned flags; /* HelperFlag */
    FloatMode mode;
    /* Gives the same value when every IR_F64 operand is a widened single and is passed as that
     * IR_F32. Where this helper gives IR_F64 and that one IR_F32, its result is widened. */
    const struct IrHelper *on_singles;
    /* Gives the same value except for which NaN. Set only where any NaN in a float operand, or in
     * a lane of a vector operand, makes the result, or the same lane of it, a NaN. */
    const struct IrHelper *unchecked;
    /* The same as `unchecked` with the sign of the last operand changed. */
    const struct IrHelper *opposite;
    /* The same with the sign of one of the first two changed. */
    const struct IrHelper *of_negated_product;
    /* For a conversion to an integer: the same, followed by the HELPER_FROM_INTEGER one back. */
    const struct IrHelper *round_trip;
    /* Gives the same value when all lanes of the first operand are equal. */
    const struct IrHelper *on_splat;
    unsigned dot_lanes; /* Of an exact dot product */
} IrHelper;

/* Whether the last 29 bits of a NaN operand, for which a single has no room, make no difference. */
static inline bool ir_ignores_long_nans(const IrHelper *helper)
{
    return helper->result == IR_F32 || helper->flags & HELPER_IGNORES_NAN_BITS;
}
