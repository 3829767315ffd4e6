/* Widening a single needs a test only because the host would quieten a signalling NaN. Arithmetic
 * gives none, and quietens those that it takes, so next to arithmetic the test is not needed. */
#include "opt/opt.h"
#include "opt/queries.h"

/* A change of sign has no mode. */
static bool is_arithmetic(const IrOperation *operation)
{
    const IrHelper *helper = helper_of(operation);
    return (helper->unchecked && helper->mode) || calls_helper(operation, "xl_frsp");
}

static bool gives_signal(const IrOperation *operation, const bool *may_signal)
{
    bool changes_sign = helper_of(operation)->unchecked;
    return operation->type == IR_F32 && !is_arithmetic(operation) &&
           (!changes_sign || may_signal[operation->operands[0]]);
}

static bool is_widening(const IrOperation *operation)
{
    return operation->opcode == IR_WIDEN;
}

void opt_find_quiet_widenings(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY || !any_operation(function, is_widening)) {
        return;
    }
    const bool *may_signal = opt_trace_property(function, gives_signal);
    uint32_t *telling_uses = opt_count_uses(function);
    for (IrValue value = function->operations.count; --value > 0;) {
        IrOperation *operation = ir_operation(function, value);
        if (is_widening(operation)) {
            operation->may_quieten = !telling_uses[value] || !may_signal[operation->operands[0]];
        } else if (is_arithmetic(operation) ||
                   helper_of(operation)->flags & HELPER_IGNORES_NAN_BITS) {
            IR_FOR_EACH_OPERAND(operand, operation) {
                telling_uses[*operand]--;
            }
        }
    }
}
