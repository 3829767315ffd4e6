/* A function's body to IR that does just what its instructions do. */
#pragma once
#include "ir/function.h"

/* Everything is allocated in `arena`. */
IrFunction lift_function(Arena *arena, const Summaries *summaries, const Function *source,
                         const Summary *summary);
