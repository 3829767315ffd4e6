/* General registers and flags, for all families.
 * Titles run in 32-bit mode: results have 64 bits, but flags and addresses come from low words. */
#pragma once
#include "lift/lifter.h"

static inline IrValue lift_word_of(IrBuilder *ir, IrValue value)
{
    return ir_convert(ir, IR_I32, value);
}

/* General register `number` as an IR_I64, or its low word as an IR_I32. */
static inline IrValue lift_general(IrBuilder *ir, IrType type, unsigned number)
{
    return ir_convert(ir, type, ir_get(ir, PPC_R(number)));
}

/* Zero-extends a word. */
static inline void lift_set_general(IrBuilder *ir, unsigned number, IrValue value)
{
    ir_set(ir, PPC_R(number), ir_convert(ir, IR_I64, value));
}

static inline IrValue lift_not(IrBuilder *ir, IrValue condition)
{
    return ir_binary_constant(ir, IR_XOR, condition, true);
}

/* Sets the four bits of a condition field. `less` is IR_LESS or IR_LESS_SIGNED. */
void lift_compare(IrBuilder *ir, unsigned field, IrOpcode less, IrValue left, IrValue right,
                  IrValue summary_overflow);

/* The result of a shift or rotate, as an IR_I64 or a word to zero-extend; 0 for any other
 * instruction. Sets CA where the instruction does. */
IrValue lift_shift(IrBuilder *ir, PpcInstruction instruction);

/* The top bits of XER, in order. */
static const PpcRegister XER_FLAGS[] = {PPC_SO, PPC_OV, PPC_CA};

/* Between single-bit registers and the bits of an IR_I32, numbered from its top. */
IrValue lift_insert_flag(IrBuilder *ir, IrValue word, unsigned bit, PpcRegister source);
void lift_extract_flag(IrBuilder *ir, IrValue word, unsigned bit, PpcRegister target);
