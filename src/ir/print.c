/* The IR as text, and the check that it is well formed. */
#include <stdio.h>

#include "ir/function.h"

static const char *const OPCODE_NAMES[IR_OPCODE_COUNT] = {
    "nop",         "add",          "subtract",      "multiply",    "and",
    "or",          "xor",          "shift_left",    "shift_right", "shift_right_signed",
    "rotate_left", "equal",        "less",          "less_signed", "not",
    "extend_byte", "extend_half",  "convert",       "extend_word", "bitcast",
    "widen",       "narrow",       "select",        "constant",    "get",
    "set",         "load",         "store",         "helper",      "mark",
    "parameter",   "read_context", "write_context", "call",        "argument",
    "set_mode",    "pin",          "keep",          "repair_nan"};

static const char *const TYPE_NAMES[] = {"", ".bool", ".i32", ".i64", ".f32", ".f64", ".vector"};

static void print_detail(Text *text, const IrFunction *function, const IrOperation *operation)
{
    Step step;
    switch ((IrOpcode)operation->opcode) {
    case IR_CONSTANT:
    case IR_SET_MODE:
        text_format(text, " 0x%llX", (unsigned long long)operation->constant);
        break;
    case IR_GET:
    case IR_SET:
    case IR_PARAMETER:
    case IR_READ_CONTEXT:
    case IR_WRITE_CONTEXT:
        text_format(text, " %s", ir_variable_name(function, operation->variable));
        break;
    case IR_LOAD:
    case IR_STORE:
        text_format(text, " size=%d displacement=%d", operation->size, operation->displacement);
        break;
    case IR_HELPER:
    case IR_REPAIR_NAN:
        text_format(text, " %s",
                    operation->opcode == IR_HELPER ? operation->helper->name : operation->text);
        break;
    case IR_MARK:
        step = function->body->steps.items[operation->constant];
        text_format(text, " %08X ", step.address);
        ppc_disassemble(text, body_instruction(function->summaries->program, step), step.address);
        break;
    default:
        break;
    }
}

void ir_print(Text *text, const IrFunction *function)
{
    for (uint32_t position = function->body->postorder.count; position-- > 0;) {
        uint32_t index = function->body->postorder.items[position];
        IrBlock block = function->blocks[index];
        text_format(text, "block %u:\n", index);
        for (IrValue value = block.first; value < block.end; value++) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->opcode == IR_NOP) {
                continue;
            }
            text_format(text, "  %%%u = %s%s", value, OPCODE_NAMES[operation->opcode],
                        TYPE_NAMES[operation->type]);
            print_detail(text, function, operation);
            IR_FOR_EACH_OPERAND(operand, operation) {
                text_format(text, " %%%u", *operand);
            }
            text_append_char(text, '\n');
        }
        text_format(text, "  exit %%%u", block.exit_value);
        GRAPH_FOR_EACH(successor, &function->body->flow, index) {
            text_format(text, " -> %u", *successor);
        }
        text_append_char(text, '\n');
    }
}

static bool has_right_types(const IrFunction *function, const IrOperation *operation)
{
    IrType first = ir_operation(function, operation->operands[0])->type;
    IrType second = ir_operation(function, operation->operands[1])->type;
    IrOpcode opcode = operation->opcode;
    if (opcode >= IR_ADD && opcode <= IR_LESS_SIGNED) {
        bool is_count = opcode >= IR_SHIFT_LEFT && opcode <= IR_ROTATE_LEFT;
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

void ir_verify(const IrFunction *function, const char *after_pass)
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
