/* The lifter loads a float as a word and casts it. Joining the two lets the host swap the bytes in
 * the register where the float is wanted, which spares its general registers. */
#include "opt/opt.h"

/* The load, if the value is a cast of one that has become a float already. */
static IrValue without_cast(const IrFunction *function, IrValue value)
{
    const IrOperation *cast = ir_operation(function, value);
    bool is_idle =
        cast->opcode == IR_BITCAST && ir_operation(function, cast->operands[0])->type == cast->type;
    return is_idle ? cast->operands[0] : value;
}

void opt_join_float_loads(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    /* For each value: 0 if it is unused, its only use if that is a cast, or else itself. */
    IrValue *casts = ARENA_NEW(function->arena, IrValue, function->operations.count);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        casts[function->blocks[*index].exit_value] = function->blocks[*index].exit_value;
    }
    for (IrValue value = 1; value < function->operations.count; value++) {
        const IrOperation *operation = ir_operation(function, value);
        IR_FOR_EACH_OPERAND(operand, operation) {
            casts[*operand] =
                operation->opcode == IR_BITCAST && !casts[*operand] ? value : *operand;
        }
    }
    for (IrValue value = 1; value < function->operations.count; value++) {
        IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_LOAD && operation->size >= 4 && casts[value] > value) {
            operation->type = ir_operation(function, casts[value])->type;
        }
        IR_FOR_EACH_OPERAND(operand, operation) {
            *operand = without_cast(function, *operand);
        }
    }
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        function->blocks[*index].exit_value =
            without_cast(function, function->blocks[*index].exit_value);
    }
    opt_remove_unused_values(function);
}
