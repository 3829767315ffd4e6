#include "opt/queries.h"

#include "cfg/flow.h"

uint32_t *opt_count_uses(const IrFunction *function)
{
    uint32_t *uses = ARENA_NEW(function->arena, uint32_t, function->operations.count);
    ARRAY_FOR_EACH(operation, &function->operations) {
        IR_FOR_EACH_OPERAND(operand, operation) {
            uses[*operand]++;
        }
    }
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        uses[function->blocks[*index].exit_value]++;
    }
    return uses;
}

const bool *opt_trace_property(const IrFunction *function, PropertyRule *rule)
{
    const Body *body = function->body;
    bool *may_have = ARENA_NEW(function->arena, bool, function->operations.count);
    VariableSet *on_entry = ARENA_NEW(function->arena, VariableSet, body->blocks.count);
    Flow flow = flow_start(function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        VariableSet variables = on_entry[index];
        IrBlock block = function->blocks[index];
        for (IrValue value = block.first; value < block.end; value++) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->opcode == IR_SET) {
                variables_put(&variables, operation->variable, may_have[operation->operands[0]]);
            } else if (operation->opcode == IR_GET) {
                may_have[value] = variables_have(&variables, operation->variable);
            } else if (operation->type != IR_VOID) {
                may_have[value] = rule(operation, may_have);
            }
        }
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            if (variables_grow(&on_entry[*successor], &variables)) {
                flow_revisit(&flow, *successor);
            }
        }
    }
    return may_have;
}
