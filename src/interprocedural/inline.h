/* Copies callees into their callers. A copy needs no convention: it gets singles as floats and
 * constants as constants, and computes only the results that this caller reads. */
#pragma once
#include "ir/function.h"

/* Takes a callee as it is lifted through the passes that need its own frame. */
typedef void CalleePasses(IrFunction *callee);

/* Runs once the function's saves are variables. The summaries stay true, since a copy does what the
 * call did. */
void inline_calls(IrFunction *function, CalleePasses *prepare);

/* In splice.c. `copies` has a function or null for each block, to take the place of its call. */
void inline_splice(IrFunction *function, IrFunction *const *copies);
