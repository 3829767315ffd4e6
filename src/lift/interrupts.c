/* Instructions that the console interrupts. Only an exception handler could tell that from running
 * them, since the title would end otherwise, so they are run if none takes the exception. */
#include "ir/builder.h"
#include "lift/integer.h"

#define STATUS_ILLEGAL_INSTRUCTION 0xC000001DU

/* The frame analysis takes a first operand for an address that is written, so r1 comes last. */
static const IrHelper refuse = {.name = "xl_refuse_instruction",
                                .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE};
static const IrHelper check_alignment = {.name = "xl_check_alignment",
                                         .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE};

void lift_interrupt(Lifter *lifter, PpcInstruction instruction, uint32_t address)
{
    IrBuilder *ir = lifter->ir;
    const Program *program = ir->function->summaries->program;
    if (program->has_handlers && instruction.flags & PPC_NOT_ON_CONSOLE) {
        IrValue status = ir_constant(ir, IR_I32, STATUS_ILLEGAL_INSTRUCTION);
        IR_HELP(ir, &refuse, status, lift_general(ir, IR_I32, 1));
    } else if (ARRAY_FIND(&program->probed_accesses, address)) {
        IrValue alignment = ir_constant(ir, IR_I32, ppc_required_alignment(instruction));
        IrValue accessed = lift_address(lifter, instruction);
        IrValue stores = ir_constant(ir, IR_BOOL, !!(instruction.flags & PPC_STORES));
        IR_HELP(ir, &check_alignment, alignment, accessed, stores, lift_general(ir, IR_I32, 1));
    }
}
