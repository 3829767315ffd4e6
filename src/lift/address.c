/* Where loads, stores and cache instructions go. */
#include "lift/integer.h"

static IrValue sum_address(IrBuilder *ir, PpcInstruction instruction, IrType type)
{
    IrValue offset = instruction.flags & PPC_INDEXED ? lift_general(ir, type, instruction.b)
                                                     : ir_constant(ir, type, instruction.immediate);
    return instruction.a ? ir_binary(ir, IR_ADD, lift_general(ir, type, instruction.a), offset)
                         : offset;
}

IrValue lift_address(Lifter *lifter, PpcInstruction instruction)
{
    return sum_address(lifter->ir, instruction, IR_I32);
}

IrValue lift_updated_base(Lifter *lifter, PpcInstruction instruction)
{
    return sum_address(lifter->ir, instruction, IR_I64);
}

IrValue lift_align(IrBuilder *ir, IrValue address, uint32_t size)
{
    return ir_binary_constant(ir, IR_AND, address, ~(size - 1));
}
