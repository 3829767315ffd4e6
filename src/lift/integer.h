/* What the integer, condition, memory and system families share.
 * Titles run in 32-bit mode: results are 64 bits wide, but flags and addresses come from low words.
 */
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

static inline IrValue lift_immediate(IrBuilder *ir, IrType type, int64_t value)
{
    return ir_constant(ir, type, type == IR_I32 ? (uint32_t)value : (uint64_t)value);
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

/* Between single-bit registers and the bits of an IR_I32, numbered from its top. */
IrValue lift_insert_flag(IrBuilder *ir, IrValue word, unsigned bit, PpcRegister source);
void lift_extract_flag(IrBuilder *ir, IrValue word, unsigned bit, PpcRegister target);
