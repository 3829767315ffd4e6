/* Special registers, barriers and caches. */
#include "lift/integer.h"

enum {
    READS_CONTEXT = HELPER_TAKES_CONTEXT | HELPER_READS_STATE,
    WRITES_CONTEXT = HELPER_TAKES_CONTEXT | HELPER_WRITES_STATE,
};

static const IrHelper time_base = {
    .name = "xenolith_time_base", .result = IR_I64, .flags = HELPER_READS_STATE};
static const IrHelper read_vrsave = {
    .name = "xl_mfvrsave", .result = IR_I32, .flags = READS_CONTEXT};
static const IrHelper write_vrsave = {.name = "xl_mtvrsave", .flags = WRITES_CONTEXT};
static const IrHelper read_msr = {
    .name = "xl_mfmsr", .result = IR_I32, .flags = HELPER_READS_STATE};
static const IrHelper enter_lock = {.name = "xl_disable_interrupts", .flags = WRITES_CONTEXT};
static const IrHelper leave_lock = {.name = "xl_restore_interrupts", .flags = WRITES_CONTEXT};
static const IrHelper full_fence = {.name = "xl_sync", .flags = HELPER_WRITES_STATE};
static const IrHelper light_fence = {.name = "xl_lwsync", .flags = HELPER_WRITES_STATE};
static const IrHelper acquire_fence = {.name = "xl_isync", .flags = HELPER_WRITES_STATE};
static const IrHelper check_code = {.name = "xl_icbi", .flags = HELPER_WRITES_STATE};
static const IrHelper clear_block = {.name = "xl_dcbz",
                                     .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE};

enum { MSR_INTERRUPTS_ENABLED = 0x8000, LIGHT_SYNC = 1, BYTE_COUNT_MASK = 0x7F };

static IrValue read_special(IrBuilder *ir, uint32_t number)
{
    switch (number) {
    case PPC_SPR_XER: {
        IrValue word = ir_get(ir, PPC_BYTE_COUNT);
        for (unsigned bit = 0; bit < COUNT_OF(XER_FLAGS); bit++) {
            word = lift_insert_flag(ir, word, bit, XER_FLAGS[bit]);
        }
        return word;
    }
    case PPC_SPR_LR:
        return ir_get(ir, PPC_LR);
    case PPC_SPR_CTR:
        return ir_get(ir, PPC_CTR);
    case PPC_SPR_VRSAVE:
        return IR_HELP(ir, &read_vrsave, 0);
    case PPC_SPR_TIME_BASE:
        return IR_HELP(ir, &time_base, 0);
    default:
        return ir_binary_constant(ir, IR_SHIFT_RIGHT, IR_HELP(ir, &time_base, 0), 32);
    }
}

static void write_special(IrBuilder *ir, uint32_t number, IrValue value)
{
    if (number == PPC_SPR_XER) {
        IrValue word = lift_word_of(ir, value);
        ir_set(ir, PPC_BYTE_COUNT, ir_binary_constant(ir, IR_AND, word, BYTE_COUNT_MASK));
        for (unsigned bit = 0; bit < COUNT_OF(XER_FLAGS); bit++) {
            lift_extract_flag(ir, word, bit, XER_FLAGS[bit]);
        }
    } else if (number == PPC_SPR_VRSAVE) {
        IR_HELP(ir, &write_vrsave, lift_word_of(ir, value));
    } else {
        ir_set(ir, number == PPC_SPR_LR ? PPC_LR : PPC_CTR, value);
    }
}

static void clear_cache_block(Lifter *lifter, PpcInstruction instruction, uint32_t size)
{
    IrBuilder *ir = lifter->ir;
    IrValue start = lift_align(ir, lift_address(lifter, instruction), size);
    IR_HELP(ir, &clear_block, start, ir_constant(ir, IR_I32, size));
}

bool lift_system(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    switch (instruction.opcode) {
    case PPC_MFSPR:
    case PPC_MFTB:
        lift_set_general(ir, instruction.d, read_special(ir, ppc_special_register(instruction)));
        return true;
    case PPC_MTSPR:
        write_special(ir, ppc_special_register(instruction), ir_get(ir, PPC_R(instruction.d)));
        return true;
    case PPC_MFMSR:
        lift_set_general(ir, instruction.d,
                         lifter->config->skip_msr ? ir_constant(ir, IR_I32, MSR_INTERRUPTS_ENABLED)
                                                  : IR_HELP(ir, &read_msr, 0));
        return true;
    case PPC_MTMSR:
    case PPC_MTMSRD:
        /* Titles turn interrupts off from r13, and restore them from another register. */
        if (!lifter->config->skip_msr) {
            IR_HELP(ir, instruction.d == 13 ? &enter_lock : &leave_lock, 0);
        }
        return true;
    case PPC_SYNC:
        IR_HELP(ir, instruction.d == LIGHT_SYNC ? &light_fence : &full_fence, 0);
        return true;
    case PPC_EIEIO:
        IR_HELP(ir, &light_fence, 0);
        return true;
    case PPC_ISYNC:
        IR_HELP(ir, &acquire_fence, 0);
        return true;
    case PPC_DCBZ:
        clear_cache_block(lifter, instruction, lifter->config->dcbz_size);
        return true;
    case PPC_DCBZ128:
        clear_cache_block(lifter, instruction, instruction.access_size);
        return true;
    case PPC_ICBI:
        IR_HELP(ir, &check_code, lift_address(lifter, instruction));
        return true;
    case PPC_DCBT:
    case PPC_DCBTST:
    case PPC_DCBF:
    case PPC_DCBST:
    case PPC_DST:
    case PPC_DSTT:
    case PPC_DSTST:
    case PPC_DSTSTT:
    case PPC_DSS:
    case PPC_DSSALL:
        return true;
    default:
        return false;
    }
}
