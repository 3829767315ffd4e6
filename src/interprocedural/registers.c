/* Register liveness over the whole program, in two directions. The first finds what each function
 * needs whoever calls it; the second, what its callers need of it. Keeping them apart means that
 * one caller's interest in a register never makes other callers supply it. */
#include "interprocedural/solver.h"
#include "ir/liveness.h"
#include "ppc/convention.h"

/* What makes a register live. */
typedef enum { BY_READS = 1, BY_FORWARDING = 2, BY_RETURN = 4 } Cause;

typedef struct {
    const LocalFacts *facts;
    Effects *sites;       /* For each block */
    unsigned causes;      /* Cause */
    RegisterSet on_entry; /* Live after a restore, and so on entry to the function */
    uint32_t link_holders, condition_holders; /* Those that are live */
} Sweep;

static void cross_block(void *context, uint32_t index, VariableSet *variables)
{
    Sweep *sweep = context;
    const BlockFacts *block = &sweep->facts->blocks[index];
    RegisterSet live = variables->registers;
    if (sweep->facts->body->blocks.items[index].site != SITE_NONE) {
        const Effects *site = &sweep->sites[index];
        /* Code that we cannot see gets its arguments in the context, and may leave them there. */
        RegisterSet left = sweep->causes & BY_RETURN ? site->forwarded : NO_REGISTERS;
        live = registers_common(live, registers_union(site->surviving, left));
        registers_grow(&live, sweep->causes & BY_READS ? site->live_in : NO_REGISTERS);
        registers_grow(&live, sweep->causes & BY_FORWARDING ? site->forwarded : NO_REGISTERS);
    }
    registers_grow(&sweep->on_entry, registers_common(live, block->restores));
    sweep->link_holders |= general_registers(live) & block->link_holders;
    sweep->condition_holders |= general_registers(live) & block->condition_holders;
    bool packs = !(sweep->causes & BY_RETURN) && general_registers(live) & block->condition_holders;
    live = registers_union(registers_without(live, block->writes),
                           packs ? CONDITION_REGISTERS : NO_REGISTERS);
    variables->registers = sweep->causes & BY_READS ? registers_union(live, block->reads) : live;
}

static Sweep start_sweep(const Solver *solver, uint32_t index, Arena *scratch)
{
    const LocalFacts *facts = &solver->facts[index];
    Sweep sweep = {facts, .sites = ARENA_NEW(scratch, Effects, facts->body->blocks.count)};
    ARRAY_FOR_EACH(position, &facts->body->postorder) {
        const BasicBlock *block = &facts->body->blocks.items[*position];
        if (block->site != SITE_NONE) {
            sweep.sites[*position] = site_effects(solver->summaries, block);
        }
    }
    return sweep;
}

static Liveness run_sweep(Sweep *sweep, unsigned causes, RegisterSet on_return, Arena *scratch)
{
    sweep->causes = causes;
    sweep->on_entry = NO_REGISTERS;
    sweep->link_holders = sweep->condition_holders = 0;
    return liveness_solve(scratch, sweep->facts->body, (VariableSet){.registers = on_return},
                          cross_block, sweep);
}

static RegisterSet live_on_entry(Sweep *sweep, Cause cause, RegisterSet on_return, Arena *scratch)
{
    Liveness liveness = run_sweep(sweep, cause, on_return, scratch);
    return registers_union(liveness.live_in[0].registers, sweep->on_entry);
}

/* What the last sweep found in holders among `wanted`. */
static RegisterSet held_registers(const Sweep *sweep, uint32_t wanted)
{
    return registers_union(sweep->link_holders & wanted ? LINK_REGISTER : NO_REGISTERS,
                           sweep->condition_holders & wanted ? sweep->facts->packed_conditions
                                                             : NO_REGISTERS);
}

void find_inputs(const Solver *solver, uint32_t index, Effects *effects, Arena *scratch)
{
    const Summary *summary = &solver->summaries->items[index];
    const LocalFacts *facts = &solver->facts[index];
    Sweep sweep = start_sweep(solver, index, scratch);
    RegisterSet reads = facts->entry_reads;
    ARRAY_FOR_EACH(slot, &facts->frame.slots) {
        if (slot->is_save && registers_have(summary->stored_saves, slot_holder(slot))) {
            registers_add(&reads, slot_holder(slot));
            registers_add(&reads, PPC_R(1));
        }
    }
    registers_grow(&reads,
                   registers_have(reads, SAVED_CONDITIONS) ? CONDITION_REGISTERS : NO_REGISTERS);
    registers_grow(&reads, live_on_entry(&sweep, BY_READS, NO_REGISTERS, scratch));
    registers_grow(&reads, held_registers(&sweep, UINT32_MAX));
    effects->forwarded = live_on_entry(&sweep, BY_FORWARDING, NO_REGISTERS, scratch);
    registers_grow(&reads, held_registers(&sweep, UINT32_MAX));
    effects->surviving = live_on_entry(&sweep, BY_RETURN, ALL_REGISTERS, scratch);
    registers_grow(&reads, held_registers(&sweep, general_registers(summary->live_out)));
    registers_grow(&effects->surviving, registers_without(ALL_REGISTERS, effects->clobbered));
    /* Where it returns to is then for its caller to check, and may be where it was told. */
    registers_grow(&reads, registers_common(effects->clobbered,
                                            registers_common(effects->surviving, STACK_AND_LINK)));
    bool is_literal = !pass_runs(solver->summaries->passes, PASS_REGISTERS,
                                 solver_function(solver, index)->address);
    effects->live_in = is_literal ? ALL_REGISTERS : reads;
}

void add_live_out(Solver *solver, uint32_t index, RegisterSet live)
{
    Summary *summary = &solver->summaries->items[index];
    RegisterSet added =
        registers_without(registers_common(live, summary->effects.clobbered), summary->live_out);
    if (registers_grow(&summary->live_out, added)) {
        agenda_add(solver, &solver->downward, index);
    }
    /* A general register may hand LR or a stack pointer to the caller. */
    uint32_t scratch = general_registers(added);
    for (uint32_t i = 0;
         scratch && index < solver->count && i < solver->facts[index].body->blocks.count; i++) {
        const BlockFacts *block = &solver->facts[index].blocks[i];
        const BlockFrame *frame = &solver->facts[index].frame.blocks[i];
        if (scratch & (block->link_holders | block->condition_holders | frame->leak_stack |
                       frame->leak_saves)) {
            agenda_add(solver, &solver->upward, index);
        }
    }
}

void find_outputs(Solver *solver, uint32_t index, Arena *scratch)
{
    const Summaries *summaries = solver->summaries;
    const Body *body = solver->facts[index].body;
    RegisterSet in_context = registers_in_context(summaries, solver_function(solver, index));
    Sweep sweep = start_sweep(solver, index, scratch);
    Liveness liveness =
        run_sweep(&sweep, BY_READS | BY_FORWARDING, summaries->items[index].live_out, scratch);
    ARRAY_FOR_EACH(position, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*position];
        const Summary *callee = site_callee(summaries, block);
        RegisterSet live = liveness_after(&liveness, *position).registers;
        if (callee) {
            add_live_out(solver, (uint32_t)(callee - summaries->items),
                         registers_union(live, in_context));
            /* A pointer into the frame may outlast the call: see exposure_add_block. */
            const BlockFrame *frame = &solver->facts[index].frame.blocks[*position];
            if (general_registers(registers_common(live, callee->live_out)) &
                (frame->leak_stack | frame->leak_saves)) {
                agenda_add(solver, &solver->upward, index);
            }
        }
    }
}

RegisterSet find_used_inputs(const Solver *solver, uint32_t index, Arena *scratch)
{
    const Body *body = solver->facts[index].body;
    Sweep sweep = start_sweep(solver, index, scratch);
    ARRAY_FOR_EACH(position, &body->postorder) {
        const Summary *callee = site_callee(solver->summaries, &body->blocks.items[*position]);
        sweep.sites[*position].live_in = callee ? callee->signature.parameters : NO_REGISTERS;
    }
    return live_on_entry(&sweep, BY_READS, NO_REGISTERS, scratch);
}

void find_used_results(const Solver *solver, uint32_t index, Arity *arities, Arena *scratch)
{
    const Body *body = solver->facts[index].body;
    Sweep sweep = start_sweep(solver, index, scratch);
    Liveness liveness = run_sweep(&sweep, BY_READS, arities[index].used_results, scratch);
    ARRAY_FOR_EACH(position, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*position];
        if (block->site == SITE_DIRECT) {
            registers_grow(&arities[block->target].used_results,
                           liveness_after(&liveness, *position).registers);
        }
    }
}
