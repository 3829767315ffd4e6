/* Vector loads and stores, and the permute controls made from an address. */
#include "lift/vector.h"

static const IrHelper *const shift_left_control = PURE_VECTOR("xl_lvsl");
static const IrHelper *const shift_right_control = PURE_VECTOR("xl_lvsr");
static const IrHelper *const load_left = PURE_VECTOR("xl_lvlx");
static const IrHelper *const load_right = HELPER(
    "xl_lvrx", IR_VECTOR, .flags = HELPER_TAKES_BASE | HELPER_READS_STATE | HELPER_ENDS_AT_ADDRESS);
static const IrHelper *const store_left =
    HELPER("xl_stvlx", IR_VOID, .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE);
static const IrHelper *const store_right = HELPER(
    "xl_stvrx", IR_VOID, .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE | HELPER_ENDS_AT_ADDRESS);
static const IrHelper *const element_of_size[] = {
    [1] = HELPER("xl_byte_at", IR_I32, .flags = 0),
    [2] = HELPER("xl_half_at", IR_I32, .flags = 0),
    [4] = HELPER("xl_word_at", IR_I32, .on_splat = HELPER("xl_word_of_splat", IR_I32, .flags = 0)),
};

static IrValue load(IrBuilder *ir, PpcInstruction instruction, IrValue address)
{
    switch (ppc_basic_opcode(instruction)) {
    case PPC_LVSL:
        return IR_HELP(ir, shift_left_control, address);
    case PPC_LVSR:
        return IR_HELP(ir, shift_right_control, address);
    case PPC_LVLX:
        return IR_HELP(ir, load_left, ir_load(ir, 16, lift_align(ir, address, 16)), address);
    case PPC_LVRX:
        return IR_HELP(ir, load_right, address);
    default: /* An element load leaves the other lanes undefined, so it may fill them. */
        return ir_load(ir, 16, lift_align(ir, address, 16));
    }
}

static void store(IrBuilder *ir, PpcInstruction instruction, IrValue address)
{
    IrValue value = ir_get(ir, PPC_V(instruction.d));
    uint32_t size = instruction.access_size;
    PpcOpcode opcode = ppc_basic_opcode(instruction);
    if (opcode == PPC_STVLX || opcode == PPC_STVRX) {
        IR_HELP(ir, opcode == PPC_STVLX ? store_left : store_right, address, value);
    } else {
        value = size < 16 ? IR_HELP(ir, element_of_size[size], value, address) : value;
        ir_store(ir, size, lift_align(ir, address, size), value);
    }
}

void lift_vector_memory(Lifter *lifter, PpcInstruction instruction)
{
    IrValue address = lift_address(lifter, instruction);
    if (instruction.flags & PPC_STORES) {
        store(lifter->ir, instruction, address);
    } else {
        ir_set(lifter->ir, PPC_V(instruction.d), load(lifter->ir, instruction, address));
    }
}
