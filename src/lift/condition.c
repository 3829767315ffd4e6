/* Compares, trap conditions, and logic and moves on the condition register. */
#include "lift/integer.h"

void lift_compare(IrBuilder *ir, unsigned field, IrOpcode less, IrValue left, IrValue right,
                  IrValue summary_overflow)
{
    ir_set(ir, PPC_CR(field, PPC_LT), ir_binary(ir, less, left, right));
    ir_set(ir, PPC_CR(field, PPC_GT), ir_binary(ir, less, right, left));
    ir_set(ir, PPC_CR(field, PPC_EQ), ir_binary(ir, IR_EQUAL, left, right));
    ir_set(ir, PPC_CR(field, PPC_UN), summary_overflow);
}

IrValue lift_insert_flag(IrBuilder *ir, IrValue word, unsigned bit, PpcRegister source)
{
    IrValue flag = ir_convert(ir, IR_I32, ir_get(ir, source));
    return ir_binary(ir, IR_OR, word, ir_binary_constant(ir, IR_SHIFT_LEFT, flag, 31 - bit));
}

void lift_extract_flag(IrBuilder *ir, IrValue word, unsigned bit, PpcRegister target)
{
    IrValue shifted = ir_binary_constant(ir, IR_SHIFT_RIGHT, word, 31 - bit);
    ir_set(ir, target, ir_convert(ir, IR_BOOL, shifted));
}

typedef struct {
    IrValue left, right;
} Comparands;

static Comparands comparands(IrBuilder *ir, PpcInstruction instruction, bool has_immediate)
{
    IrType type = instruction.flags & PPC_READS_UPPER_WORD ? IR_I64 : IR_I32;
    IrValue left = lift_general(ir, type, instruction.a);
    return (Comparands){left, has_immediate ? ir_constant(ir, type, instruction.immediate)
                                            : lift_general(ir, type, instruction.b)};
}

/* `relations` has less, greater and equal in its bits 2, 1 and 0. */
static IrValue any_relation(IrBuilder *ir, unsigned relations, IrOpcode less, Comparands pair)
{
    bool by_opposite = __builtin_popcount(relations) >= 2;
    unsigned one = by_opposite ? relations ^ 7 : relations;
    IrValue holds = one == 4   ? ir_binary(ir, less, pair.left, pair.right)
                    : one == 2 ? ir_binary(ir, less, pair.right, pair.left)
                    : one == 1 ? ir_binary(ir, IR_EQUAL, pair.left, pair.right)
                               : ir_constant(ir, IR_BOOL, false);
    return by_opposite ? lift_not(ir, holds) : holds;
}

IrValue lift_trap_condition(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    Comparands pair =
        comparands(ir, instruction, instruction.opcode == PPC_TWI || instruction.opcode == PPC_TDI);
    /* TO is: less, greater, equal, logically less, logically greater. */
    unsigned as_signed = instruction.d >> 2;
    unsigned as_unsigned = (instruction.d & 3) << 1 | (as_signed & 1);
    if (as_signed == 7 || as_unsigned <= 1) {
        return any_relation(ir, as_signed, IR_LESS_SIGNED, pair);
    }
    IrValue holds = any_relation(ir, as_unsigned, IR_LESS, pair);
    return as_unsigned == 7 || as_signed <= 1
               ? holds
               : ir_binary(ir, IR_OR, holds, any_relation(ir, as_signed, IR_LESS_SIGNED, pair));
}

static void compare(IrBuilder *ir, PpcInstruction instruction, IrOpcode less)
{
    Comparands pair = comparands(ir, instruction,
                                 instruction.opcode == PPC_CMPI || instruction.opcode == PPC_CMPLI);
    lift_compare(ir, instruction.d / 4, less, pair.left, pair.right, ir_get(ir, PPC_SO));
}

static void combine(IrBuilder *ir, PpcInstruction instruction, IrOpcode operation)
{
    PpcOpcode opcode = instruction.opcode;
    IrValue value;
    if (operation == IR_XOR && instruction.a == instruction.b) {
        value = ir_constant(ir, IR_BOOL, false);
    } else {
        IrValue left = ir_get(ir, PPC_CR0 + instruction.a);
        IrValue right = ir_get(ir, PPC_CR0 + instruction.b);
        right = opcode == PPC_CRANDC || opcode == PPC_CRORC ? lift_not(ir, right) : right;
        value = ir_binary(ir, operation, left, right);
    }
    bool complements = opcode == PPC_CRNAND || opcode == PPC_CRNOR || opcode == PPC_CREQV;
    ir_set(ir, PPC_CR0 + instruction.d, complements ? lift_not(ir, value) : value);
}

static void move_field(IrBuilder *ir, PpcInstruction instruction)
{
    IrValue clear = ir_constant(ir, IR_BOOL, false);
    for (unsigned bit = 0; bit < 4; bit++) {
        IrValue value = clear;
        if (instruction.opcode == PPC_MCRF) {
            value = ir_get(ir, PPC_CR(instruction.a / 4, bit));
        } else if (bit < COUNT_OF(XER_FLAGS)) {
            value = ir_get(ir, XER_FLAGS[bit]);
            ir_set(ir, XER_FLAGS[bit], clear);
        }
        ir_set(ir, PPC_CR(instruction.d / 4, bit), value);
    }
}

static bool moves_bit(PpcInstruction instruction, unsigned bit)
{
    return ppc_condition_fields(instruction) & 0x80 >> bit / 4;
}

static void move_from_fields(IrBuilder *ir, PpcInstruction instruction)
{
    IrValue word = ir_constant(ir, IR_I32, 0);
    for (unsigned bit = 0; bit < 32; bit++) {
        if (moves_bit(instruction, bit)) {
            word = lift_insert_flag(ir, word, bit, PPC_CR0 + bit);
        }
    }
    lift_set_general(ir, instruction.d, word);
}

static void move_to_fields(IrBuilder *ir, PpcInstruction instruction)
{
    IrValue word = lift_general(ir, IR_I32, instruction.d);
    for (unsigned bit = 0; bit < 32; bit++) {
        if (moves_bit(instruction, bit)) {
            lift_extract_flag(ir, word, bit, PPC_CR0 + bit);
        }
    }
}

bool lift_condition(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    switch (instruction.opcode) {
    case PPC_CMP:
    case PPC_CMPI:
        compare(ir, instruction, IR_LESS_SIGNED);
        return true;
    case PPC_CMPL:
    case PPC_CMPLI:
        compare(ir, instruction, IR_LESS);
        return true;
    case PPC_CRAND:
    case PPC_CRANDC:
    case PPC_CRNAND:
        combine(ir, instruction, IR_AND);
        return true;
    case PPC_CROR:
    case PPC_CRORC:
    case PPC_CRNOR:
        combine(ir, instruction, IR_OR);
        return true;
    case PPC_CRXOR:
    case PPC_CREQV:
        combine(ir, instruction, IR_XOR);
        return true;
    case PPC_MCRF:
    case PPC_MCRXR:
        move_field(ir, instruction);
        return true;
    case PPC_MFCR:
    case PPC_MFOCRF:
        move_from_fields(ir, instruction);
        return true;
    case PPC_MTCRF:
    case PPC_MTOCRF:
        move_to_fields(ir, instruction);
        return true;
    default:
        return false;
    }
}
