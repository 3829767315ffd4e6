/* What the files of this folder share. */
#pragma once
#include "ir/function.h"

typedef struct {
    const Summaries *subject;   /* As configured */
    const Summaries *reference; /* Open, with every register in the context and no pass */
    /* The subject without inlining, so that its steps line up with the reference's. */
    const Summaries *aligned;
    const bool *selected, *included;
    /* Over all functions, so that a file is the same whatever else is included. */
    const uint32_t *first_blocks;
} Builds;

/* Makes the lifted reference of the function at `index` report to the runner. */
void instrument_reference(IrFunction *function, const Builds *builds, uint32_t index);
/* The instructions of a block, apart from those of ladders. */
uint32_t count_instructions(const Body *body, const BasicBlock *block);

void append_plan(Text *text, const Builds *builds);
