/* The lifter loads a float as a word and casts it. Joining the two lets the host swap the bytes in
 * the register where the float is wanted, which spares its general registers. */
#include "opt/opt.h"
#include "opt/queries.h"

void opt_join_float_loads(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    const uint32_t *uses = opt_count_uses(function);
    /* For each cast that has gone, the load that stands for it. */
    IrValue *loads = ARENA_NEW(function->arena, IrValue, function->operations.count);
    for (IrValue value = 1; value < function->operations.count; value++) {
        IrOperation *operation = ir_operation(function, value);
        IrValue source = operation->operands[0];
        IrOperation *load = ir_operation(function, source);
        IR_FOR_EACH_OPERAND(operand, operation) {
            *operand = loads[*operand] ? loads[*operand] : *operand;
        }
        if (operation->opcode == IR_BITCAST && load->opcode == IR_LOAD && load->size >= 4 &&
            uses[source] == 1) {
            load->type = operation->type;
            loads[value] = source;
            *operation = (IrOperation){IR_NOP};
        }
    }
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        IrValue *result = &function->blocks[*index].exit_value;
        *result = loads[*result] ? loads[*result] : *result;
    }
}
