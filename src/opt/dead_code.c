/* A read counts only if what it feeds is needed, so whole dead chains and cycles go at once. That
 * is what makes condition bits, carries and saturation free where nothing reads them. */
#include "opt/opt.h"

VariableSet opt_live_out(const IrFunction *function, const VariableSet *live_in, uint32_t block)
{
    VariableSet live = {0};
    if (function->body->nodes.items[block].exit == EXIT_RETURN && !function->has_context_traffic) {
        live.registers = function->summary->convention.outputs;
    }
    GRAPH_FOR_EACH(successor, &function->body->flow, block) {
        variables_grow(&live, &live_in[*successor]);
    }
    return live;
}

static RegisterSet live_before_call(const Transfer *transfer, RegisterSet live)
{
    RegisterSet replaced = registers_without(transfer->changes, transfer->carried);
    return registers_union(registers_union(transfer->convention.parameters, transfer->stored),
                           registers_without(live, replaced));
}

static void mark_needed(const IrFunction *function, IrBlock block, VariableSet *live, bool *needed)
{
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

static void remove_operation(IrOperation *operation)
{
    operation->opcode = IR_NOP;
    operation->type = IR_VOID;
    operation->operand_count = 0;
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
            remove_operation(operation);
        }
        IR_FOR_EACH_OPERAND(operand, operation) {
            needed[*operand] = true;
        }
    }
}

const VariableSet *opt_remove_dead_code(IrFunction *function)
{
    if (function->live_in) {
        return function->live_in;
    }
    const Body *body = function->body;
    VariableSet *live_in = ARENA_NEW(function->arena, VariableSet, body->nodes.count);
    bool *needed = ARENA_NEW(function->arena, bool, function->operations.count);
    Flow flow = flow_start(function->arena, body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        VariableSet live = opt_live_out(function, live_in, index);
        mark_needed(function, function->blocks[index], &live, needed);
        if (variables_grow(&live_in[index], &live)) {
            flow_revisit_predecessors(&flow, index);
        }
    }
    for (IrValue value = 1; value < function->operations.count; value++) {
        if (!needed[value]) {
            remove_operation(ir_operation(function, value));
        }
    }
    return function->live_in = live_in;
}
