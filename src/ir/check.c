/* The check that the IR is well formed. A failure is our own fault, like that of an assertion. */
#include <stdio.h>

#include "ir/function.h"

static bool has_right_types(const IrFunction *function, const IrOperation *operation)
{
    IrType first = ir_operation(function, operation->operands[0])->type;
    IrType second = ir_operation(function, operation->operands[1])->type;
    IrOpcode opcode = operation->opcode;
    if (opcode >= IR_ADD && opcode <= IR_LESS_SIGNED) {
        bool is_count = IR_TRAITS[opcode] & IR_TAKES_COUNT;
        return first <= IR_I64 && second == (is_count ? IR_I32 : first) &&
               operation->type == (opcode >= IR_EQUAL ? IR_BOOL : first);
    }
    switch (opcode) {
    case IR_CONVERT:
        return first <= IR_I64;
    case IR_EXTEND_WORD:
    case IR_LOAD:
        return first == IR_I32;
    case IR_STORE:
        return first == IR_I32 && second == (operation->size == 16  ? IR_VECTOR
                                             : operation->size == 8 ? IR_I64
                                                                    : IR_I32);
    case IR_WIDEN:
    case IR_NARROW:
        return first == (opcode == IR_WIDEN ? IR_F32 : IR_F64);
    case IR_SELECT:
        return first == IR_BOOL && second == ir_operation(function, operation->operands[2])->type;
    case IR_SET:
        return first == operation->type;
    case IR_WRITE_CONTEXT:
        return first == ir_register_type(operation->variable);
    default:
        return true;
    }
}

static IrValue first_fault(const IrFunction *function, IrBlock block)
{
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        IR_FOR_EACH_OPERAND(operand, operation) {
            if (*operand < block.first || *operand >= value ||
                ir_operation(function, *operand)->type == IR_VOID) {
                return value;
            }
        }
        if (!has_right_types(function, operation)) {
            return value;
        }
    }
    return 0;
}

void ir_check(const IrFunction *function, const char *after_pass)
{
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        IrValue fault = first_fault(function, function->blocks[*index]);
        if (fault) {
            Text text = {0};
            ir_print(&text, function);
            fprintf(stderr, "%sxenolith: internal error: %%%u of %s is malformed after '%s'\n",
                    text_string(&text), fault, function->source->name, after_pass);
            abort();
        }
    }
}
