/* What generated code must do around each call. */
#include "interprocedural/summarize.h"
#include "ppc/convention.h"

static bool can_guarantee_tail(const Summary *caller, const BasicBlock *block,
                               const Transfer *transfer, RegisterSet in_context)
{
    if (!block->is_tail || caller->signature.by_value || transfer->signature.by_value ||
        (block->checks_return && block->site != SITE_COMPUTED_RETURN)) {
        return false;
    }
    RegisterSet left_to_callee = registers_union(in_context, STACK_POINTER);
    return caller->in_tail_cycle || block->site != SITE_DIRECT ||
           !registers_overlap(registers_without(caller->signature.outputs, left_to_callee),
                              transfer->disturbed);
}

/* A callee puts its own r1 and LR in the context, and only a plain one puts r1 back. */
static RegisterSet disturbed_registers(const Transfer *transfer, RegisterSet in_context)
{
    return registers_without(transfer->signature.by_value ? STACK_AND_LINK : LINK_REGISTER,
                             registers_union(transfer->clobbered, in_context));
}

/* Those of `clobbered` that can be had afterwards. */
static RegisterSet site_outputs(const Summaries *summaries, const BasicBlock *block,
                                RegisterSet clobbered, RegisterSet in_context)
{
    if (block->site != SITE_DIRECT ||
        acts_as_import(&summaries->program->functions.items[block->target])) {
        return clobbered;
    }
    const Summary *callee = &summaries->items[block->target];
    RegisterSet outputs = registers_union(callee->signature.outputs, in_context);
    registers_grow(&outputs, callee->overridable ? ARGUMENT_REGISTERS : NO_REGISTERS);
    return registers_common(outputs, clobbered);
}

Transfer site_transfer(const Summaries *summaries, const Function *function, const Summary *caller,
                       const BasicBlock *block)
{
    if (block->site == SITE_RESUME) {
        /* No variable survives. The runtime has put what was captured in the context. */
        return (Transfer){.signature = {.result = PPC_NO_REGISTER, .outputs = ALL_REGISTERS},
                          .clobbered = ALL_REGISTERS,
                          .reach = REACHES_ANYTHING};
    }
    Effects effects = site_effects(summaries, block);
    Transfer transfer = {.signature = {.result = PPC_NO_REGISTER},
                         .live_in = effects.live_in,
                         .clobbered =
                             block->site == SITE_SETJMP ? ALL_REGISTERS : effects.clobbered,
                         .reach = site_reach(summaries, block)};
    Signature *signature = &transfer.signature;
    if (block->site == SITE_DIRECT && !caller->calls_entry) {
        *signature = summaries->items[block->target].signature;
    }
    RegisterSet in_context = registers_in_context(summaries, function);
    RegisterSet visible =
        registers_union(summaries->in_context, site_shown_registers(summaries, block));
    RegisterSet inputs = registers_union(effects.live_in, effects.forwarded);
    registers_grow(&inputs, registers_union(visible, in_context));
    transfer.stored = registers_without(inputs, signature->parameters);
    if (transfer.reach & REACHES_HOST) {
        registers_grow(&transfer.clobbered, visible);
    }
    transfer.disturbed = disturbed_registers(&transfer, summaries->in_context);
    signature->outputs = site_outputs(summaries, block, transfer.clobbered, summaries->in_context);
    transfer.surviving = registers_common(
        signature->outputs, registers_without(effects.surviving, signature->parameters));
    transfer.is_guaranteed_tail =
        can_guarantee_tail(caller, block, &transfer, summaries->in_context);
    if (transfer.is_guaranteed_tail) {
        registers_grow(&transfer.stored,
                       registers_without(caller->signature.outputs, transfer.clobbered));
        transfer.disturbed = NO_REGISTERS;
    }
    return transfer;
}

void plan_transfers(IrFunction *function)
{
    ARRAY_FOR_EACH(operation, &function->operations) {
        if (operation->opcode == IR_CALL) {
            IrCall *call = operation->call;
            call->transfer = site_transfer(function->summaries, function->source, function->summary,
                                           &call->block);
            bool tests = call->block.exit == EXIT_BRANCH;
            operation->type =
                tests ? IR_BOOL
                      : signature_type(&call->transfer.signature, call->transfer.signature.result);
        }
    }
    function->liveness = NULL;
}
