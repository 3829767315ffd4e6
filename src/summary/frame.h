/* Follows the stack pointer through one function, to find its saves and restores and to tell which
 * blr is a return. It relies on one fact about guest code: nothing but a function's own restore
 * reads or overwrites a slot in which it saved a register, unless it is given the slot's address.
 */
#pragma once
#include "summary/steps.h"
#include "summary/summary.h"

typedef struct {
    RegisterSet restored;  /* Their saves and restores are dropped */
    RegisterSet preserved; /* Written, yet as on entry at every return */
    RegisterSet relied_on; /* The result holds only while callees change none of these anew */
    bool walks_stack;      /* It looks at its callers' frames, or hands out its own */
    bool misaligns_stack;  /* It calls with an r1 that is no multiple of 16 away from its own */
} Frame;

/* Sets the roles of the body's steps and the sites of its returns. May be called again when
 * callees turn out to change more. */
Frame frame_analyze(const Summaries *summaries, const Function *function, Body *body,
                    StepDecoder *decoder, Arena *scratch);
