/* Which variables are live: the one backward analysis, for a function's IR and for summaries. */
#pragma once
#include "ir/function.h"

/* Turns what is live after the block into what is live before it. */
typedef void LivenessTransfer(void *context, uint32_t block, VariableSet *live);

typedef struct Liveness {
    const Body *body;
    VariableSet on_return;
    VariableSet *live_in; /* For each block */
} Liveness;

Liveness liveness_solve(Arena *arena, const Body *body, VariableSet on_return,
                        LivenessTransfer *transfer, void *context);

VariableSet liveness_after(const Liveness *liveness, uint32_t block);
