/* Which of a function's slots its callees can touch, and what they reach beyond its frame. */
#pragma once
#include "frame/frame.h"

typedef struct {
    StackAccess access;            /* Of the function together with its callees */
    RegisterSet stored, untrusted; /* As in a Summary */
    LiteralReason reason;
    uint32_t reason_address;
} Exposure;

/* What the function does by itself. */
Exposure exposure_of_frame(const Frame *frame);

/* Adds what the code at a block's site does, and what a return there hands to the callers. */
void exposure_add_block(Exposure *exposure, const Summaries *summaries, const Summary *summary,
                        const Frame *frame, const BasicBlock *block, const BlockFrame *block_frame);

/* The bytes from r1 up that a callee may use there without meeting a slot that is relied on. */
uint32_t exposure_argument_area(const Summary *summary, const Frame *frame,
                                const BlockFrame *block);

/* A funclet points at its parent's locals with r31, which it inherits or works out from r12. What
 * it does with those two is for interprocedural/funclets.c to find. */
bool site_calls_funclet(const Program *program, const BasicBlock *block);

/* Tells whether that changed `access`. */
bool stack_access_grow(StackAccess *access, const StackAccess *more);
