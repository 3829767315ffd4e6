/* Widening a single needs a test only because the host would quieten a signalling NaN. Arithmetic
 * gives none, and quietens those that it takes, so next to arithmetic the test is not needed. */
#include "opt/opt.h"

typedef struct {
    IrFunction *function;
    bool *may_signal;      /* For each single */
    VariableSet *on_entry; /* For each block: the variables that may hold such a single */
} Signals;

/* A change of sign has no mode. */
static bool is_arithmetic(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER &&
           ((operation->helper->unchecked && operation->helper->mode) ||
            ir_calls_helper(operation, "xl_frsp"));
}

static bool gives_signal(const Signals *signals, const IrOperation *operation,
                         const VariableSet *variables)
{
    if (operation->opcode == IR_GET) {
        return variables_have(variables, operation->variable);
    }
    bool changes_sign = operation->opcode == IR_HELPER && operation->helper->unchecked;
    return !is_arithmetic(operation) &&
           (!changes_sign || signals->may_signal[operation->operands[0]]);
}

static void follow_block(Signals *signals, Flow *flow, uint32_t index)
{
    const IrFunction *function = signals->function;
    VariableSet variables = signals->on_entry[index];
    IrBlock block = function->blocks[index];
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_SET) {
            variables_put(&variables, operation->variable,
                          signals->may_signal[operation->operands[0]]);
        } else if (operation->type == IR_F32) {
            signals->may_signal[value] = gives_signal(signals, operation, &variables);
        }
    }
    GRAPH_FOR_EACH(successor, &function->body->flow, index) {
        if (variables_grow(&signals->on_entry[*successor], &variables)) {
            flow_revisit(flow, *successor);
        }
    }
}

void opt_find_quiet_widenings(IrFunction *function)
{
    const Body *body = function->body;
    if (body->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    Signals signals = {function, ARENA_NEW(function->arena, bool, function->operations.count),
                       ARENA_NEW(function->arena, VariableSet, body->blocks.count)};
    Flow flow = flow_start(function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        follow_block(&signals, &flow, index);
    }
    bool *is_seen = ARENA_NEW(function->arena, bool, function->operations.count);
    ARRAY_FOR_EACH(index, &body->postorder) {
        is_seen[function->blocks[*index].exit_value] = true;
    }
    for (IrValue value = function->operations.count; --value > 0;) {
        IrOperation *operation = ir_operation(function, value);
        bool ignores =
            operation->opcode == IR_HELPER && operation->helper->flags & HELPER_IGNORES_NAN_BITS;
        IR_FOR_EACH_OPERAND(operand, operation) {
            is_seen[*operand] |= !ignores && !is_arithmetic(operation);
        }
        if (operation->opcode == IR_WIDEN) {
            operation->may_quieten = !is_seen[value] || !signals.may_signal[operation->operands[0]];
        }
    }
}
