/* Tries out an address that may be code, without changing the graph's control flow. */
#pragma once
#include "analysis/graph.h"

typedef enum {
    VERDICT_FUNCTION,
    VERDICT_FRAGMENT, /* Code, but it relies on a prologue that is not its own */
    VERDICT_NOT_CODE,
} Verdict;

typedef struct {
    Verdict verdict;
    /* Unless it is a function: the first later address that might be one */
    uint32_t next_candidate;
    bool needs_frame; /* Otherwise a fragment only restores what was saved below r1 */
    bool has_prologue;
    bool may_return; /* It does not just end in computed branches, traps and loops */
} Trial;

/* Code that something names is held to less: it need not keep the calling convention, and may run
 * on into a function. */
Trial try_code(CodeGraph *graph, uint32_t address, bool is_named);

/* Whether a jump could lead to that code while the frame is open, or while it is closed. */
static inline bool trial_fits(Trial trial, bool frame_is_open)
{
    return trial.needs_frame == frame_is_open || (frame_is_open && !trial.may_return);
}
