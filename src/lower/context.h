/* Between calls a register is in its variable, in the context, or in both. */
#pragma once
#include "ir/function.h"

/* Makes explicit how registers get in and out: parameters, arguments, results, and reads and
 * writes of the context. A register is read only if used, and written only if changed and wanted.
 */
void lower_context_traffic(IrFunction *function);

/* Whether the function is to do without that, and keep its registers nowhere but in the context. */
bool lower_suits_work_in_place(const IrFunction *function);
/* In such a function, makes one call of each comparison, and of each copy of a routine that saves
 * or restores general registers. Nothing may rebuild the function afterwards. */
void lower_shorten_work_in_place(IrFunction *function);
