/* From callees to callers: what a function clobbers, what it reaches, and who sees its frame. */
#include "interprocedural/solver.h"
#include "ppc/convention.h"

Growth effects_grow(Effects *effects, const Effects *more)
{
    Growth growth = {.clobbered = registers_without(more->clobbered, effects->clobbered)};
    growth.clobbered.words[0] |= more->clobbered_words & ~effects->clobbered_words;
    if (registers_have(more->clobbered, PPC_R(1)) && more->stack_change != effects->stack_change &&
        effects->stack_change != STACK_CHANGE_UNKNOWN) {
        bool is_first = !registers_have(effects->clobbered, PPC_R(1));
        effects->stack_change = is_first ? more->stack_change : STACK_CHANGE_UNKNOWN;
        registers_add(&growth.clobbered, PPC_R(1));
    }
    registers_grow(&effects->clobbered, more->clobbered);
    effects->clobbered_words |= more->clobbered_words;
    growth.any = !registers_empty(growth.clobbered);
    growth.any |= registers_grow(&effects->live_in, more->live_in);
    growth.any |= registers_grow(&effects->forwarded, more->forwarded);
    growth.any |= registers_grow(&effects->surviving, more->surviving);
    return growth;
}

static void note_return(Effects *effects, const BlockFrame *block, bool is_first)
{
    Place stack = block->stack_after;
    bool agrees = stack.kind == PLACE_STACK && (is_first || stack.number == effects->stack_change);
    effects->stack_change = agrees ? stack.number : STACK_CHANGE_UNKNOWN;
    if (!place_is_entry_of(block->link_after, PPC_LR)) {
        registers_add(&effects->clobbered, PPC_LR);
    }
}

static Effects find_clobbers(const Solver *solver, uint32_t index)
{
    const LocalFacts *facts = &solver->facts[index];
    /* Any other that gets its value back, as r3 does in a constructor, is a result like the rest.
     */
    RegisterSet restored =
        registers_common(SAVED_REGISTERS, registers_common(facts->frame.preserved, facts->written));
    Effects own = {.clobbered = facts->written,
                   .clobbered_words = general_registers(facts->written)};
    Effects leaving = {0};
    bool is_first = true;
    ARRAY_FOR_EACH(position, &facts->body->postorder) {
        const BasicBlock *block = &facts->body->blocks.items[*position];
        if (block->site != SITE_NONE && block->reaches_return) {
            Effects site = site_effects(solver->summaries, block);
            registers_grow(&own.clobbered, site.clobbered);
            own.clobbered_words |= site.clobbered_words;
            restored = block->is_tail ? registers_without(restored, site.clobbered) : restored;
        }
        if (block->exit == EXIT_RETURN && !block->hook_returns) {
            note_return(&leaving, &facts->frame.blocks[*position], is_first);
            is_first = false;
            /* If a blr has entered it, it comes back with the LR for its caller to go on at. */
            if (block->site == SITE_COMPUTED_RETURN &&
                solver_function(solver, index)->address_taken) {
                registers_add(&leaving.clobbered, PPC_LR);
            }
        }
    }
    /* Of these two, the frame analysis has the last word. */
    own.clobbered = registers_without(own.clobbered, registers_union(restored, STACK_AND_LINK));
    own.clobbered_words &= ~facts->frame.preserved_words & ~general_registers(STACK_POINTER);
    registers_grow(&own.clobbered, leaving.clobbered);
    own.stack_change = leaving.stack_change;
    if (own.stack_change) {
        registers_grow(&own.clobbered, STACK_POINTER);
        own.clobbered_words |= general_registers(STACK_POINTER);
    }
    return own;
}

static Exposure find_exposure(const Solver *solver, uint32_t index)
{
    const LocalFacts *facts = &solver->facts[index];
    const Summary *summary = &solver->summaries->items[index];
    Exposure exposure = exposure_of_frame(&facts->frame);
    stack_access_grow(&exposure.access, &solver->by_funclets[index]);
    if (solver->by_funclets[index].writes_all) {
        exposure = (Exposure){.access = exposure.access,
                              .stored = ALL_REGISTERS,
                              .untrusted = ALL_REGISTERS,
                              .reason = LITERAL_OBSERVED_BY_CALLEE,
                              .reason_address = solver_function(solver, index)->address};
    }
    ARRAY_FOR_EACH(position, &facts->body->postorder) {
        const BasicBlock *block = &facts->body->blocks.items[*position];
        const BlockFrame *block_frame = &facts->frame.blocks[*position];
        if (block->site != SITE_NONE || block->exit == EXIT_RETURN) {
            exposure_add_block(&exposure, solver->summaries, summary, &facts->frame, block,
                               block_frame);
        }
        /* Whatever has brought r1 back may have reached the slots on the way. */
        if (block->exit == EXIT_RETURN && !block->hook_returns &&
            block_frame->stack.kind > PLACE_STACK && facts->frame.slots.count) {
            exposure.stored = exposure.untrusted = ALL_REGISTERS;
            exposure.reason = exposure.reason ? exposure.reason : LITERAL_LOSES_STACK_POINTER;
            exposure.reason_address =
                exposure.reason_address ? exposure.reason_address : block->site_address;
        }
    }
    return exposure;
}

/* Saves that have to stay in memory whatever the callees do. */
static RegisterSet visible_saves(const Solver *solver, uint32_t index, Exposure *exposure)
{
    const Summaries *summaries = solver->summaries;
    const Function *function = solver_function(solver, index);
    bool is_requested = !pass_runs(summaries->passes, PASS_SAVES, function->address);
    if (is_requested || (solver->has_collector && solver->facts[index].frame.slots.count)) {
        if (!exposure->reason) {
            exposure->reason = is_requested ? LITERAL_BY_REQUEST : LITERAL_COLLECTOR;
        }
        return ALL_REGISTERS;
    }
    RegisterSet visible = registers_in_context(summaries, function);
    /* A port's code may walk the stack, unless the user has given up the link register. */
    const Config *config = summaries->program->config;
    bool host_walks = config->has_host_code && !registers_have(config->local_registers, PPC_LR);
    if (solver->stores_links || (summaries->items[index].reach & REACHES_HOST && host_walks)) {
        registers_add(&visible, PPC_LR);
    }
    return visible;
}

/* Returns whether the frame must be analysed again. */
static bool update_frame(Solver *solver, uint32_t index, Growth *growth)
{
    Summary *summary = &solver->summaries->items[index];
    Exposure exposure = find_exposure(solver, index);
    registers_grow(&exposure.stored, visible_saves(solver, index, &exposure));
    registers_grow(&summary->stored_saves, exposure.stored);
    growth->any |= stack_access_grow(&summary->stack, &exposure.access);
    if (!summary->literal_reason) {
        summary->literal_reason = exposure.reason;
        summary->literal_address = exposure.reason_address;
    }
    return registers_grow(&summary->untrusted_saves, exposure.untrusted);
}

Growth update_function(Solver *solver, Worker *worker, uint32_t index)
{
    Summary *summary = &solver->summaries->items[index];
    LocalFacts *facts = &solver->facts[index];
    Growth growth = {0};
    do {
        if (facts->is_stale) {
            facts_gather(solver, worker, index);
            arena_reset(&worker->scratch);
        }
        unsigned reach = summary->reach;
        ARRAY_FOR_EACH(block, &facts->body->blocks) {
            summary->reach |= site_reach(solver->summaries, block);
        }
        growth.any |= summary->reach != reach;
        facts->is_stale = update_frame(solver, index, &growth);
    } while (facts->is_stale);
    Effects effects = find_clobbers(solver, index);
    find_inputs(solver, index, &effects, &worker->scratch);
    arena_reset(&worker->scratch);
    Growth more = effects_grow(&summary->effects, &effects);
    return (Growth){growth.any || more.any, more.clobbered};
}
