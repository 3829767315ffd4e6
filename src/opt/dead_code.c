/* A read counts only if what it feeds is needed, so whole dead chains and cycles go at once. That
 * is what makes condition bits, carries and saturation free where nothing reads them. */
#include "opt/opt.h"

static RegisterSet live_before_call(const Transfer *transfer, RegisterSet live)
{
    RegisterSet replaced = registers_without(transfer->clobbered, transfer->surviving);
    return registers_union(registers_union(transfer->signature.parameters, transfer->stored),
                           registers_without(live, replaced));
}

typedef struct {
    const IrFunction *function;
    bool *needed; /* For each value */
} Marker;

static void mark_needed(void *context, uint32_t index, VariableSet *live)
{
    const IrFunction *function = ((Marker *)context)->function;
    bool *needed = ((Marker *)context)->needed;
    IrBlock block = function->blocks[index];
    needed[block.exit_value] = true;
    for (IrValue value = block.end; value-- > block.first;) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_SET) {
            needed[value] = variables_have(live, operation->variable);
            variables_put(live, operation->variable, false);
        } else if (!needed[value]) {
            needed[value] = ir_has_effect(operation);
        }
        if (!needed[value]) {
            continue;
        }
        if (operation->opcode == IR_GET) {
            variables_put(live, operation->variable, true);
        } else if (operation->opcode == IR_CALL && !function->has_context_traffic) {
            live->registers = live_before_call(&operation->call->transfer, live->registers);
        }
        IR_FOR_EACH_OPERAND(operand, operation) {
            needed[*operand] = true;
        }
    }
}

void opt_remove_unused_values(IrFunction *function)
{
    bool *needed = ARENA_NEW(function->arena, bool, function->operations.count);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        needed[function->blocks[*index].exit_value] = true;
    }
    for (IrValue value = function->operations.count; --value > 0;) {
        IrOperation *operation = ir_operation(function, value);
        if (!needed[value] && operation->opcode != IR_SET && !ir_has_effect(operation)) {
            *operation = (IrOperation){IR_NOP};
        }
        IR_FOR_EACH_OPERAND(operand, operation) {
            needed[*operand] = true;
        }
    }
}

const Liveness *opt_remove_dead_code(IrFunction *function)
{
    if (function->liveness) {
        return function->liveness;
    }
    Marker marker = {function, ARENA_NEW(function->arena, bool, function->operations.count)};
    VariableSet outputs = {0};
    if (!function->has_context_traffic) {
        outputs.registers = function->summary->signature.outputs;
    }
    Liveness liveness =
        liveness_solve(function->arena, function->body, outputs, mark_needed, &marker);
    for (IrValue value = 1; value < function->operations.count; value++) {
        if (!marker.needed[value]) {
            *ir_operation(function, value) = (IrOperation){IR_NOP};
        }
    }
    return function->liveness = arena_copy(function->arena, &liveness, sizeof liveness);
}
