/* Which functions may be copied into their callers. A copy needs no convention: it gets singles as
 * floats, constants as constants, and computes only the results that this caller reads. */
#pragma once
#include "analysis/program.h"

/* Outside loops a copy must be about as small as the call; inside, it may be larger. */
enum { LONGEST_INLINED = 10, LONGEST_INLINED_IN_LOOP = 48 };

/* The number of instructions, or UINT32_MAX unless the function is a short leaf that leaves the
 * stack pointer, LR and the saved registers alone, and has no mid-function hook. A jump
 * stub, or a lone b to one, counts as 0. */
uint32_t inlined_length(const Program *program, const Function *function);

/* For each block, whether a later branch leads back to it or to before it. */
bool *find_looping_blocks(Arena *arena, const Program *program, const Function *function);
