/* Finding too many accesses costs only a test of the address, so a value that may be a device
 * address on any path counts as one. */
#include "opt/opt.h"

/* From the first GPU register to the last of the audio decoder. */
enum { DEVICES_START = 0x7FC80000, DEVICES_SIZE = 0x280000 };
enum { DEVICE_ACCESS = HELPER_TAKES_BASE | HELPER_WRITES_STATE };

static const IrHelper loads[] = {
    [1] = {.name = "xl_device_load_8", .result = IR_I32, .flags = DEVICE_ACCESS},
    [2] = {.name = "xl_device_load_16", .result = IR_I32, .flags = DEVICE_ACCESS},
    [4] = {.name = "xl_device_load_32", .result = IR_I32, .flags = DEVICE_ACCESS},
    [8] = {.name = "xl_device_load_64", .result = IR_I64, .flags = DEVICE_ACCESS},
};
static const IrHelper stores[] = {
    [1] = {.name = "xl_device_store_8", .flags = DEVICE_ACCESS},
    [2] = {.name = "xl_device_store_16", .flags = DEVICE_ACCESS},
    [4] = {.name = "xl_device_store_32", .flags = DEVICE_ACCESS},
    [8] = {.name = "xl_device_store_64", .flags = DEVICE_ACCESS},
};

static bool is_device_constant(const IrOperation *operation)
{
    return operation->opcode == IR_CONSTANT &&
           (uint32_t)operation->constant - DEVICES_START < DEVICES_SIZE;
}

static bool is_derived(const IrOperation *operation, const bool *suspects)
{
    switch ((IrOpcode)operation->opcode) {
    case IR_ADD:
    case IR_OR:
        return suspects[operation->operands[0]] || suspects[operation->operands[1]];
    case IR_SUBTRACT:
    case IR_AND:
    case IR_CONVERT:
    case IR_EXTEND_WORD:
        return suspects[operation->operands[0]];
    default:
        return is_device_constant(operation);
    }
}

/* Takes the suspect variables on entry, and returns those on leaving. */
static VariableSet trace_block(const IrFunction *function, IrBlock block, VariableSet variables,
                               bool *suspects)
{
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_SET) {
            variables_put(&variables, operation->variable, suspects[operation->operands[0]]);
        } else if (operation->opcode == IR_GET) {
            suspects[value] = variables_have(&variables, operation->variable);
        } else {
            suspects[value] = is_derived(operation, suspects);
        }
    }
    return variables;
}

/* For each value, whether it may be a device address. Null if none may. */
static const bool *find_suspects(const IrFunction *function)
{
    bool changed = false;
    ARRAY_FOR_EACH(operation, &function->operations) {
        changed |= is_device_constant(operation);
    }
    if (!changed) {
        return NULL;
    }
    const Body *body = function->body;
    bool *suspects = ARENA_NEW(function->arena, bool, function->operations.count);
    VariableSet *entering = ARENA_NEW(function->arena, VariableSet, body->nodes.count);
    while (changed) {
        changed = false;
        for (uint32_t position = body->postorder.count; position-- > 0;) {
            uint32_t index = body->postorder.items[position];
            VariableSet leaving =
                trace_block(function, function->blocks[index], entering[index], suspects);
            Uint32Array successors = graph_successors(&body->flow, index);
            ARRAY_FOR_EACH(successor, &successors) {
                changed |= variables_grow(&entering[*successor], &leaving);
            }
        }
    }
    return suspects;
}

static bool is_marked_by_place(const Program *program, uint32_t address)
{
    enum { EIEIO = 0x7C0006AC };
    return image_word(program->image, address + 4) == EIEIO ||
           ARRAY_FIND(&program->config->device_accesses, address);
}

void opt_find_device_accesses(IrFunction *function)
{
    const bool *suspects = find_suspects(function);
    uint32_t address = 0;
    ARRAY_FOR_EACH(operation, &function->operations) {
        bool is_load = operation->opcode == IR_LOAD;
        if (operation->opcode == IR_MARK) {
            address = function->body->steps.items[operation->constant].address;
        } else if ((is_load || operation->opcode == IR_STORE) && operation->size <= 8 &&
                   ((suspects && suspects[operation->operands[0]]) ||
                    is_marked_by_place(function->summaries->program, address))) {
            operation->opcode = IR_HELPER;
            operation->helper = &(is_load ? loads : stores)[operation->size];
        }
    }
}
