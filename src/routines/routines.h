/* Hands the work of the guest's library routines to the host's. The guest's own code stays, for
 * whatever the host declines, and every register that anything can see keeps its value. */
#pragma once
#include "ir/function.h"

/* Needs: slots promoted and device accesses marked, but no context traffic. */
void routines_hand_to_host(IrFunction *function);

/* Whether it is one of the console's routines that are known by their instructions. A copy of it in
 * a caller would not be. */
bool routines_include(const Program *program, const Function *function);
