/* Integer shifts and rotates. A rotate whose mask allows it becomes a plain shift or mask. */
#include "lift/integer.h"

/* Bits `first` to `last` of a doubleword, wrapping round if `first` is the greater. */
static uint64_t mask_between(unsigned first, unsigned last)
{
    uint64_t from_first = UINT64_MAX >> first;
    uint64_t to_last = UINT64_MAX << (63 - last);
    return first <= last ? from_first & to_last : from_first | to_last;
}

static IrValue shift_by(IrBuilder *ir, IrOpcode opcode, IrValue value, unsigned count)
{
    return count ? ir_binary_constant(ir, opcode, value, count) : value;
}

static IrValue rotate_and_mask(IrBuilder *ir, IrValue value, unsigned count, uint64_t mask)
{
    unsigned width = ir_width(ir_type(ir, value));
    uint64_t possible = ir_mask(ir_type(ir, value));
    uint64_t wrapped = (UINT64_C(1) << count) - 1;
    mask &= possible;
    if (!(mask & wrapped)) {
        value = shift_by(ir, IR_SHIFT_LEFT, value, count);
        possible &= ~wrapped;
    } else if (!(mask & ~wrapped)) {
        value = shift_by(ir, IR_SHIFT_RIGHT, value, width - count);
        possible = wrapped;
    } else {
        value = shift_by(ir, IR_ROTATE_LEFT, value, count);
    }
    return mask == possible ? value : ir_binary_constant(ir, IR_AND, value, mask);
}

static IrValue count_bits(IrBuilder *ir, PpcInstruction instruction, unsigned mask)
{
    return ir_binary_constant(ir, IR_AND, lift_general(ir, IR_I32, instruction.b), mask);
}

static IrValue insert(IrBuilder *ir, PpcInstruction instruction, IrValue bits, uint64_t mask)
{
    IrValue kept = ir_binary_constant(ir, IR_AND, ir_get(ir, PPC_R(instruction.a)), ~mask);
    return ir_binary(ir, IR_OR, kept, ir_convert(ir, IR_I64, bits));
}

static IrValue rotate_word(IrBuilder *ir, PpcInstruction instruction)
{
    uint64_t mask = mask_between(32 + instruction.c, 32 + ppc_bits(instruction, 26, 30));
    IrValue source = lift_general(ir, IR_I32, instruction.d);
    unsigned count = instruction.b;
    if (instruction.opcode == PPC_RLWNM) {
        source = ir_binary(ir, IR_ROTATE_LEFT, source, count_bits(ir, instruction, 31));
        count = 0;
    }
    IrValue value = rotate_and_mask(ir, source, count, mask);
    /* The rotated word is in both halves, and a mask that wraps keeps all of the upper one. */
    if (mask >> 32) {
        IrValue upper = ir_convert(ir, IR_I64, shift_by(ir, IR_ROTATE_LEFT, source, count));
        upper = shift_by(ir, IR_SHIFT_LEFT, upper, 32);
        value = ir_binary(ir, IR_OR, upper, ir_convert(ir, IR_I64, value));
    }
    return instruction.opcode == PPC_RLWIMI ? insert(ir, instruction, value, mask) : value;
}

static IrValue rotate_doubleword(IrBuilder *ir, PpcInstruction instruction)
{
    PpcOpcode opcode = instruction.opcode;
    IrValue source = ir_get(ir, PPC_R(instruction.d));
    unsigned count = ppc_doubleword_shift(instruction);
    unsigned edge = ppc_doubleword_mask_edge(instruction);
    if (opcode == PPC_RLDCL || opcode == PPC_RLDCR) {
        source = ir_binary(ir, IR_ROTATE_LEFT, source, count_bits(ir, instruction, 63));
        count = 0;
    }
    uint64_t mask = opcode == PPC_RLDICL || opcode == PPC_RLDCL   ? mask_between(edge, 63)
                    : opcode == PPC_RLDICR || opcode == PPC_RLDCR ? mask_between(0, edge)
                                                                  : mask_between(edge, 63 - count);
    if (count == 0 && mask <= UINT32_MAX) {
        source = lift_word_of(ir, source);
    }
    IrValue value = rotate_and_mask(ir, source, count, mask);
    return opcode == PPC_RLDIMI ? insert(ir, instruction, value, mask) : value;
}

/* Counts of 32 to 63 come out right when the word is shifted inside a doubleword. */
static IrValue shift_word(IrBuilder *ir, PpcInstruction instruction, IrOpcode opcode)
{
    IrValue source = ir_convert(ir, IR_I64, lift_general(ir, IR_I32, instruction.d));
    return lift_word_of(ir, ir_binary(ir, opcode, source, count_bits(ir, instruction, 63)));
}

static IrValue count_is_below_64(IrBuilder *ir, PpcInstruction instruction)
{
    return ir_binary_constant(ir, IR_EQUAL, count_bits(ir, instruction, 64), 0);
}

static IrValue shift_doubleword(IrBuilder *ir, PpcInstruction instruction, IrOpcode opcode)
{
    IrValue source = ir_get(ir, PPC_R(instruction.d));
    IrValue shifted = ir_binary(ir, opcode, source, count_bits(ir, instruction, 63));
    IrValue in_range = count_is_below_64(ir, instruction);
    return ir_select(ir, in_range, shifted, ir_constant(ir, IR_I64, 0));
}

/* CA tells that a negative number lost a one bit. */
static IrValue shift_signed(IrBuilder *ir, PpcInstruction instruction)
{
    IrValue source = ir_get(ir, PPC_R(instruction.d));
    IrValue count = count_bits(ir, instruction, 63);
    IrValue in_range = ir_constant(ir, IR_BOOL, true);
    if (instruction.opcode == PPC_SRAW) {
        source = ir_extend_word(ir, lift_word_of(ir, source));
    } else {
        in_range = count_is_below_64(ir, instruction);
        count = ir_select(ir, in_range, count, ir_constant(ir, IR_I32, 63));
    }
    IrValue value = ir_binary(ir, IR_SHIFT_RIGHT_SIGNED, source, count);
    IrValue undone = ir_binary(ir, IR_EQUAL, ir_binary(ir, IR_SHIFT_LEFT, value, count), source);
    IrValue loses = lift_not(ir, ir_binary(ir, IR_AND, undone, in_range));
    IrValue negative = ir_binary_constant(ir, IR_LESS_SIGNED, source, 0);
    ir_set(ir, PPC_CA, ir_binary(ir, IR_AND, negative, loses));
    return value;
}

static IrValue shift_signed_by(IrBuilder *ir, IrValue source, unsigned count)
{
    IrType type = ir_type(ir, source);
    uint64_t sign = UINT64_C(1) << (ir_width(type) - 1);
    IrValue sign_and_lost =
        ir_binary_constant(ir, IR_AND, source, sign | ((UINT64_C(1) << count) - 1));
    ir_set(ir, PPC_CA, ir_binary(ir, IR_LESS, ir_constant(ir, type, sign), sign_and_lost));
    return shift_by(ir, IR_SHIFT_RIGHT_SIGNED, source, count);
}

IrValue lift_shift(IrBuilder *ir, PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_RLWINM:
    case PPC_RLWNM:
    case PPC_RLWIMI:
        return rotate_word(ir, instruction);
    case PPC_RLDICL:
    case PPC_RLDICR:
    case PPC_RLDIC:
    case PPC_RLDIMI:
    case PPC_RLDCL:
    case PPC_RLDCR:
        return rotate_doubleword(ir, instruction);
    case PPC_SLW:
        return shift_word(ir, instruction, IR_SHIFT_LEFT);
    case PPC_SRW:
        return shift_word(ir, instruction, IR_SHIFT_RIGHT);
    case PPC_SLD:
        return shift_doubleword(ir, instruction, IR_SHIFT_LEFT);
    case PPC_SRD:
        return shift_doubleword(ir, instruction, IR_SHIFT_RIGHT);
    case PPC_SRAW:
    case PPC_SRAD:
        return shift_signed(ir, instruction);
    case PPC_SRAWI:
        return ir_extend_word(
            ir, shift_signed_by(ir, lift_general(ir, IR_I32, instruction.d), instruction.b));
    case PPC_SRADI:
        return shift_signed_by(ir, lift_general(ir, IR_I64, instruction.d),
                               ppc_doubleword_shift(instruction));
    default:
        return 0;
    }
}
