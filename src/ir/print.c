/* The IR as text, for --dump-ir. */
#include "ir/function.h"

static const char *const OPCODE_NAMES[] = {
#define OPCODE(id, name, traits) name,
#include "ir/opcodes.def"
#undef OPCODE
};

static const char *const TYPE_NAMES[] = {"",     ".bool", ".i32",  ".i64",
                                         ".f32", ".f64",  ".pair", ".vector"};

static void print_detail(Text *text, const IrFunction *function, const IrOperation *operation)
{
    IrOpcode opcode = operation->opcode;
    if (opcode == IR_CONSTANT || opcode == IR_SET_MODE) {
        text_format(text, " 0x%llX", (unsigned long long)operation->constant);
    } else if (IR_TRAITS[opcode] & IR_NAMES_VARIABLE) {
        text_format(text, " %s", ir_variable_name(function, operation->variable));
    } else if (ir_is_access(operation)) {
        text_format(text, " size=%d displacement=%d", operation->size, operation->displacement);
    } else if (opcode == IR_HELPER || opcode == IR_REPAIR_NAN) {
        text_format(text, " %s", opcode == IR_HELPER ? operation->helper->name : operation->text);
    } else if (opcode == IR_MARK) {
        Step step = ir_marked_step(function, operation);
        text_format(text, " %08X ", step.address);
        ppc_disassemble(text, body_instruction(function->summaries->program, step), step.address);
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
