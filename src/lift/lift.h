/* A function's body to IR. */
#pragma once
#include "ir/function.h"

/* Appends to `untranslated` the address of each instruction that has no translation; the code
 * stops there. Everything is allocated in `arena`. */
IrFunction lift_function(Arena *arena, const Summaries *summaries, const Function *source,
                         const Summary *summary, Uint32Array *untranslated);
