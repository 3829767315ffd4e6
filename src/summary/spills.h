/* A variadic function stores every argument register, passed or not. These give such stores the
 * role STEP_SPILL, so that they do not count as uses. `instructions` has one for each step. */
#pragma once
#include "summary/body.h"

/* The console's compiler begins by storing the registers up to r10 in the caller's frame. */
void mark_general_spills(Body *body, const PpcInstruction *instructions);

/* GCC stores f1 to f8 in the function's own frame, in a block of their own. `intact` is what is
 * still as on entry when the node starts. */
void mark_float_spills(Body *body, const PpcInstruction *instructions, const Node *node,
                       RegisterSet intact);
