/* Finding too many accesses costs only a test of the address, so a value that may be a device
 * address on any path counts as one. */
#include "frame/frame.h"
#include "opt/opt.h"
#include "opt/queries.h"

/* From the first GPU register to the last of the audio decoder. */
enum { DEVICES_START = 0x7FC80000, DEVICES_SIZE = 0x280000 };
enum { GPU_SIZE = 0x80000, APU_START = 0x7FEA0000, APU_SIZE = 0x60000 };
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

static const char *block_at(uint32_t address)
{
    return address - DEVICES_START < GPU_SIZE ? "gpu"
           : address - APU_START < APU_SIZE   ? "apu"
                                              : NULL;
}

/* Fills in what is known of the access, and returns whether it may reach a device. */
static bool classify(IrFunction *function, IrValue pointer, bool is_suspect, DeviceAccess *access)
{
    enum { EIEIO = 0x7C0006AC };
    const Program *program = function->summaries->program;
    const ConfigDeviceAccess *declared =
        ARRAY_FIND(&program->config->device_accesses, access->address);
    if (!is_suspect && !declared && image_word(program->image, access->address + 4) != EIEIO) {
        return false;
    }
    Place place = frame_analyze(function)->places[pointer];
    access->block = place.kind == PLACE_NUMBER ? block_at((uint32_t)place.number) : NULL;
    if (access->block) {
        access->reason = DEVICE_PROVEN;
        access->target = (uint32_t)place.number;
    } else if (declared) {
        access->reason = DEVICE_DECLARED;
        access->block = declared->device;
    } else {
        access->reason = is_suspect ? DEVICE_DERIVED : DEVICE_FENCED;
        return place.kind != PLACE_STACK;
    }
    return true;
}

void opt_find_device_accesses(IrFunction *function)
{
    const bool *suspects = any_operation(function, is_device_constant)
                               ? opt_trace_property(function, is_derived)
                               : NULL;
    uint32_t address = 0;
    ARRAY_FOR_EACH(operation, &function->operations) {
        bool is_write = operation->opcode == IR_STORE;
        if (operation->opcode == IR_MARK) {
            address = ir_marked_step(function, operation).address;
        }
        if (!ir_is_access(operation) || operation->size > 8) {
            continue;
        }
        IrValue pointer = operation->operands[0];
        DeviceAccess access = {address, .function = function->source, .size = operation->size,
                               .is_write = is_write};
        if (classify(function, pointer, suspects && suspects[pointer], &access)) {
            ARRAY_PUSH(function->arena, &function->device_accesses, access);
            operation->opcode = IR_HELPER;
            operation->helper = &(is_write ? stores : loads)[operation->size];
        }
    }
}
