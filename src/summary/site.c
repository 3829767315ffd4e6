/* What a site does to the registers, and what generated code must do around it. */
#include "summary/register_sets.h"
#include "summary/summary.h"

enum {
    REACHES_ANYTHING =
        REACHES_HOST | REACHES_SCALAR_MODE | REACHES_VECTOR_MODE | REACHES_MODE_SETTING
};

Summary *site_callee(const Summaries *summaries, const Node *node)
{
    uint32_t count = summaries->program->functions.count;
    switch ((SiteKind)node->site) {
    case SITE_DIRECT:
        return &summaries->items[node->target];
    case SITE_THROUGH_CTR:
    case SITE_COMPUTED_RETURN:
        return &summaries
                    ->items[count + (node->leaves_frame_open ? INDIRECT_ANY : INDIRECT_ORDINARY)];
    case SITE_THROUGH_LR:
        return &summaries->items[count + INDIRECT_ANY];
    default:
        return NULL;
    }
}

/* A fiber switch counts as one. It replaces every preserved register, but by the time that it
 * returns they are back, so its callers may keep theirs on their own host stack. */
static bool calls_import(const Summaries *summaries, const Node *node)
{
    const Function *functions = summaries->program->functions.items;
    return node->site == SITE_DIRECT && (functions[node->target].kind == FUNCTION_IMPORT ||
                                         functions[node->target].switches_fibers);
}

/* Host code gets the arguments, the stack and the caller's address, and may change `changes`. */
static Behaviour visit_host(const Summaries *summaries, Behaviour behaviour, RegisterSet changes)
{
    registers_add(&behaviour.uses, PPC_R(1));
    registers_grow(&behaviour.offered, ARGUMENT_REGISTERS);
    if (!registers_have(summaries->program->config->local_registers, PPC_LR)) {
        registers_add(&behaviour.offered, PPC_LR);
    }
    registers_grow(&behaviour.changes, changes);
    return behaviour;
}

RegisterSet hook_registers(const ConfigHook *hook)
{
    RegisterSet named = {0};
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        if (argument->kind != HOOK_CONTEXT) {
            registers_grow(&named, argument->registers);
        }
    }
    return named;
}

static Behaviour behaviour_of_call(const Summaries *summaries, const Node *node)
{
    const Summary *callee = site_callee(summaries, node);
    Behaviour behaviour = callee->behaviour;
    if (calls_import(summaries, node)) {
        behaviour = (Behaviour){.offered = LINK_REGISTER,
                                .passes = registers_without(ALL_REGISTERS, VOLATILE_REGISTERS)};
        const Function *function = &summaries->program->functions.items[node->target];
        if (function->kind == FUNCTION_IMPORT && function->switches_fibers) {
            behaviour.changes = STACK_POINTER;
        }
        return visit_host(summaries, behaviour, VOLATILE_REGISTERS);
    }
    if (node->site != SITE_DIRECT) {
        /* A result gets through by being offered. Were it to pass, it would count as an input. */
        behaviour.passes = node->site == SITE_COMPUTED_RETURN
                               ? ALL_REGISTERS
                               : registers_without(ALL_REGISTERS, RESULT_REGISTERS);
        return visit_host(summaries, behaviour, VOLATILE_REGISTERS);
    }
    return callee->overridable ? visit_host(summaries, behaviour, RESULT_REGISTERS) : behaviour;
}

Behaviour site_behaviour(const Summaries *summaries, const Node *node)
{
    Behaviour behaviour = {.uses = STACK_POINTER, .passes = ALL_REGISTERS};
    PpcEffects effects;
    switch ((SiteKind)node->site) {
    case SITE_NONE:
        return (Behaviour){.passes = ALL_REGISTERS};
    case SITE_TRAP:
        return visit_host(summaries, behaviour, ARGUMENT_REGISTERS);
    case SITE_RARE_TRAP:
        return behaviour;
    case SITE_SYSTEM:
        effects = ppc_effects(instruction_at(summaries->program, node->site_address));
        behaviour.uses = effects.reads;
        registers_add(&behaviour.offered, PPC_R(0)); /* The number of a system call */
        return visit_host(summaries, behaviour,
                          registers_union(effects.writes, ARGUMENT_REGISTERS));
    case SITE_HOOK:
        behaviour.changes = hook_registers(&summaries->program->config->hooks.items[node->target]);
        registers_grow(&behaviour.uses, behaviour.changes);
        registers_remove(&behaviour.changes, PPC_R(1));
        return behaviour;
    case SITE_RESUME:
        behaviour.changes = VOLATILE_REGISTERS;
        behaviour.passes = registers_without(ALL_REGISTERS, VOLATILE_REGISTERS);
        return behaviour;
    case SITE_SWITCH_FIBER:
        registers_add(&behaviour.uses, PPC_LR);
        return visit_host(summaries, behaviour, VOLATILE_REGISTERS);
    case SITE_SETJMP:
    case SITE_LONGJMP:
        registers_grow(&behaviour.uses,
                       registers_range(PPC_R(3), PPC_R(node->site == SITE_SETJMP ? 3 : 4)));
        registers_add(&behaviour.changes, PPC_R(3));
        registers_add(&behaviour.offered, PPC_LR);
        return behaviour;
    default:
        return behaviour_of_call(summaries, node);
    }
}

unsigned site_reach(const Summaries *summaries, const Node *node)
{
    const Summary *callee = site_callee(summaries, node);
    if (node->site == SITE_NONE) {
        return 0;
    }
    unsigned reach = callee ? callee->reach : 0;
    return node->site == SITE_DIRECT && !callee->overridable ? reach : reach | REACHES_ANYTHING;
}

static bool takes_context(const ConfigHook *hook)
{
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        if (argument->kind == HOOK_CONTEXT) {
            return true;
        }
    }
    return false;
}

/* Registers that the site gets and gives back only as far as this function has them at hand. They
 * stay out of the summaries, so that a check before a division does not burden every caller. */
static RegisterSet shown_registers(const Summaries *summaries, const Node *node)
{
    if (node->site == SITE_SWITCH_FIBER ||
        (node->site == SITE_HOOK &&
         takes_context(&summaries->program->config->hooks.items[node->target]))) {
        return ALL_REGISTERS;
    }
    bool shows = node->site == SITE_HOOK || node->site == SITE_RARE_TRAP;
    return shows ? registers_union(ARGUMENT_REGISTERS, LINK_REGISTER) : NO_REGISTERS;
}

static bool can_guarantee_tail(const Summaries *summaries, const Summary *caller, const Node *node,
                               const Transfer *transfer)
{
    if (!node->is_tail || caller->convention.by_value || transfer->convention.by_value) {
        return false;
    }
    RegisterSet left_to_callee = registers_union(summaries->resident, STACK_POINTER);
    return caller->in_tail_cycle || node->site != SITE_DIRECT ||
           !registers_overlap(registers_without(caller->convention.outputs, left_to_callee),
                              transfer->disturbed);
}

static RegisterSet disturbed_registers(const Summaries *summaries, const Transfer *transfer)
{
    /* Nothing saves a sticky bit, so what a callback does to one shows on the console too. */
    RegisterSet overwritten = transfer->reach & REACHES_HOST
                                  ? registers_without(ALL_REGISTERS, STICKY_BITS)
                                  : registers_union(SAVED_REGISTERS, STACK_AND_LINK);
    RegisterSet looked_after = registers_union(summaries->resident, summaries->ambient);
    return registers_without(overwritten, registers_union(transfer->changes, looked_after));
}

/* Those of `changes` that can be had afterwards. */
static RegisterSet site_outputs(const Summaries *summaries, const Node *node, RegisterSet changes)
{
    if (node->site != SITE_DIRECT || calls_import(summaries, node)) {
        return changes;
    }
    const Summary *callee = &summaries->items[node->target];
    RegisterSet outputs = registers_union(callee->convention.outputs, summaries->resident);
    if (callee->overridable) {
        registers_grow(&outputs, RESULT_REGISTERS);
    }
    return registers_common(outputs, changes);
}

Transfer site_transfer(const Summaries *summaries, const Summary *caller, const Node *node)
{
    if (node->site == SITE_RESUME) {
        /* No variable survives. The runtime has put what was captured in the context. */
        return (Transfer){.convention = {.result = PPC_NO_REGISTER, .outputs = ALL_REGISTERS},
                          .changes = ALL_REGISTERS,
                          .reach = REACHES_ANYTHING};
    }
    Behaviour behaviour = site_behaviour(summaries, node);
    Transfer transfer = {.convention = {.result = PPC_NO_REGISTER},
                         .used = behaviour.uses,
                         .changes = node->site == SITE_SETJMP ? ALL_REGISTERS : behaviour.changes,
                         .reach = site_reach(summaries, node)};
    Convention *convention = &transfer.convention;
    if (node->site == SITE_DIRECT) {
        const Convention *callee = &summaries->items[node->target].convention;
        *convention = caller->calls_entry ? *convention : *callee;
    }
    RegisterSet visible = registers_union(summaries->resident, shown_registers(summaries, node));
    RegisterSet inputs = registers_union(behaviour.uses, behaviour.offered);
    transfer.stored = registers_without(registers_union(inputs, visible), convention->parameters);
    if (transfer.reach & REACHES_HOST) {
        registers_grow(&transfer.changes, visible);
    }
    transfer.disturbed = disturbed_registers(summaries, &transfer);
    convention->outputs = site_outputs(summaries, node, transfer.changes);
    transfer.carried = registers_common(
        convention->outputs, registers_without(behaviour.passes, convention->parameters));
    transfer.is_guaranteed_tail = can_guarantee_tail(summaries, caller, node, &transfer);
    if (transfer.is_guaranteed_tail) {
        RegisterSet untouched = registers_without(caller->convention.outputs, transfer.changes);
        registers_grow(&transfer.stored, untouched);
        transfer.disturbed = NO_REGISTERS;
    }
    return transfer;
}
