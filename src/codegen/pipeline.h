/* The passes in their order. */
#pragma once
#include "ir/function.h"

/* Takes a function as it is lifted. If `dump` is not null, appends the IR after each pass. */
void run_passes(IrFunction *function, Text *dump);
