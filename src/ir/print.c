/* The IR as text, for --dump-ir. */
#include "ir/function.h"

static const char *const OPCODE_NAMES[] = {
    "nop",         "add",          "subtract",      "multiply",    "and",
    "or",          "xor",          "shift_left",    "shift_right", "shift_right_signed",
    "rotate_left", "equal",        "less",          "less_signed", "not",
    "extend_byte", "extend_half",  "convert",       "extend_word", "bitcast",
    "widen",       "narrow",       "select",        "constant",    "get",
    "set",         "load",         "store",         "helper",      "mark",
    "parameter",   "read_context", "write_context", "call",        "argument",
    "set_mode",    "pin",          "keep",          "doubtful",    "repair_nan"};
_Static_assert(COUNT_OF(OPCODE_NAMES) == IR_OPCODE_COUNT, "a name for each opcode, in order");

static const char *const TYPE_NAMES[] = {"",     ".bool", ".i32",  ".i64",
                                         ".f32", ".f64",  ".pair", ".vector"};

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
        step = ir_marked_step(function, operation);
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
