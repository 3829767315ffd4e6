#pragma once
#include "emit/emit.h"

/* Tells the host compiler what the profile says of a function that has been through the passes, and
 * declares what its guesses refer to. */
void hints_add(Unit *unit, IrFunction *function);
