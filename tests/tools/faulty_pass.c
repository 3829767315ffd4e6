/* Linked into a copy of the tool with --wrap, so that tests can see verify catch a wrong pass: the
 * addresses pass now also turns the constant 0x1234 into 0x1235. */
#include "opt/opt.h"

void true_pass(IrFunction *function) __asm__("__real_opt_share_addresses");
void faulty_pass(IrFunction *function) __asm__("__wrap_opt_share_addresses");

void faulty_pass(IrFunction *function)
{
    true_pass(function);
    if (!pass_runs(function->summaries->passes, PASS_ADDRESSES, function->source->address)) {
        return;
    }
    ARRAY_FOR_EACH(operation, &function->operations) {
        if (operation->opcode == IR_CONSTANT && operation->constant == 0x1234) {
            operation->constant++;
        }
    }
}
