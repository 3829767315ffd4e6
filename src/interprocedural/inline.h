/* Copies callees into their callers. A copy needs no convention: it gets singles as floats and
 * constants as constants, and computes only the results that this caller reads. */
#pragma once
#include "ir/function.h"

/* Takes a callee as it is lifted through the passes that need its own frame. */
typedef void CalleePasses(IrFunction *callee);

/* Runs once the function's saves are variables. The summaries stay true, since a copy does what the
 * call did. */
void inline_calls(IrFunction *function, CalleePasses *prepare);

/* Whether the function is so small that a copy replaces nearly every call of it. */
bool inline_is_certain(const Summaries *summaries, uint32_t index);

/* In splice.c. `copies` has a function or null for each block, to take the place of its call. */
void inline_splice(IrFunction *function, IrFunction *const *copies);
