#include "lift/integer.h"

static IrValue sum_address(IrBuilder *ir, PpcInstruction instruction, IrType type)
{
    IrValue offset = instruction.flags & PPC_INDEXED
                         ? lift_general(ir, type, instruction.b)
                         : lift_immediate(ir, type, instruction.immediate);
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
