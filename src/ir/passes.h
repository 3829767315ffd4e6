/* Which optimisations run where. Switching one off changes speed, never results. */
#pragma once
#include "base/diagnostics.h"

#define FOR_EACH_PASS(PASS)                                                           \
    PASS(REGISTERS, "registers", "keep registers out of the context at calls")        \
    PASS(SAVES, "saves", "drop the saving and restoring of registers")                \
    PASS(BY_VALUE, "by-value", "pass arguments and results by value (sealed builds)") \
    PASS(INLINE, "inline", "copy small functions into their callers (sealed builds)") \
    PASS(FOLD, "fold", "fold constants and merge equal operations")                   \
    PASS(BRANCHES, "branches", "drop the side of a branch that is never taken")       \
    PASS(UNALIGNED, "unaligned", "join the pieces of unaligned vector accesses")      \
    PASS(CONSTANTS, "constants", "build in read-only data (with fold_constants)")     \
    PASS(SLOTS, "slots", "keep stack slots in variables")                             \
    PASS(ROUTINES, "routines", "leave copying, filling and scanning to the host")     \
    PASS(TYPES, "types", "keep singles as float and words as uint32_t")               \
    PASS(ADDRESSES, "addresses", "share one address among neighbouring accesses")     \
    PASS(LOOPS, "loops", "keep the host compiler from unrolling loops")               \
    PASS(VECTORS, "vectors", "pair dot products, and use what is known of lanes")     \
    PASS(SCHEDULE, "schedule", "reorder float and vector operations")                 \
    PASS(NAN, "nan", "test for NaN once for each chain of float operations")

typedef enum {
#define PASS(id, name, description) PASS_##id,
    FOR_EACH_PASS(PASS)
#undef PASS
        PASS_COUNT
} Pass;

typedef struct {
    unsigned disabled; /* A bit for each Pass */
    uint32_t first, last;
} PassRule;

/* Starts as {0}, which runs everything everywhere. */
typedef ARRAY(PassRule) PassSelection;

/* Adds a comma-separated list of "none" or "-NAME", each optionally followed by "@FIRST-LAST"
 * (hexadecimal function addresses). False if it is malformed. */
bool passes_parse(Arena *arena, PassSelection *selection, const char *list);

bool pass_runs(const PassSelection *selection, Pass pass, uint32_t function_address);
