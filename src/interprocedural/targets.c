/* An indirect call has the summary of all its possible targets together. In a large program that
 * would make every call pay for a few odd functions. So those are left out, and check for
 * themselves that no call which counts on the summary has reached them. */
#include "interprocedural/solver.h"
#include "ppc/convention.h"

static bool is_named(const Solver *solver, const Function *function)
{
    return function->address_taken || function->authority == AUTHORITY_CONFIG ||
           (solver->computes_targets && solver->summaries->is_small);
}

/* Such as an interrupt's entry, whose address is taken to install it. It stores every register. */
static bool is_trap_handler(const Summaries *summaries, const Summary *summary)
{
    return !summaries->is_small && !summary->body.blocks.items[0].reaches_return &&
           registers_include(summary->effects.live_in, registers_range(PPC_R(0), PPC_R(30)));
}

bool is_possible_target(const Solver *solver, uint32_t index, Targets kind)
{
    const Function *function = solver_function(solver, index);
    if (function->kind != FUNCTION_ORDINARY || acts_as_import(function) ||
        is_trap_handler(solver->summaries, &solver->summaries->items[index])) {
        return false;
    }
    bool is_whole = !registers_have(solver->summaries->items[index].effects.clobbered, PPC_R(1));
    return (is_named(solver, function) || (function->is_funclet && kind != TARGETS_OF_CALL)) &&
           (is_whole || kind == TARGETS_OF_JUMP);
}

/* A funclet takes r12 from whoever calls it. The jump with which the C library ends a catch block
 * does not set r12, so every function would have to leave it in the context for that. */
static bool refuses_context_switch(const Solver *solver, uint32_t index)
{
    const Function *function = solver_function(solver, index);
    return function->is_funclet && !is_named(solver, function) && !solver->summaries->is_small;
}

static Span clipped(Span span, int32_t end)
{
    return span.start < end ? (Span){span.start, MINIMUM(span.end, end)} : (Span){0};
}

/* What every caller leaves free at r1: for the console's compiler, room for eight arguments. */
static int32_t common_area(const Summaries *summaries)
{
    bool is_console = !summaries->is_32_bit && summaries->program->image->format == IMAGE_XEX;
    return summaries->is_small ? INT32_MAX : is_console ? 80 : 8;
}

/* Saved registers and conditions are forwarded only to setjmp, for a buffer that longjmp does not
 * read. So the user may give those up. */
static RegisterSet needed_forwards(const Solver *solver, const Summary *summary)
{
    RegisterSet spared = registers_union(SAVED_REGISTERS, CONDITION_REGISTERS);
    return registers_without(summary->effects.forwarded,
                             solver->fills_buffers ? NO_REGISTERS : spared);
}

static RegisterSet needed_inputs(const Solver *solver, const Summary *summary)
{
    return registers_union(summary->effects.live_in, needed_forwards(solver, summary));
}

Growth update_targets(Solver *solver, Targets kind)
{
    const Summaries *summaries = solver->summaries;
    Summary *targets = solver_targets(solver, kind);
    Effects all = {0};
    StackAccess access = {.touches_below = true, .calls_indirectly = kind == TARGETS_OF_CALL};
    RegisterSet read = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        const Summary *target = &summaries->items[index];
        if (is_possible_target(solver, index, kind)) {
            registers_grow(&read, target->effects.live_in);
            registers_grow(&all.forwarded, refuses_context_switch(solver, index)
                                               ? needed_forwards(solver, target)
                                               : needed_inputs(solver, target));
            registers_grow(&all.clobbered, target->effects.clobbered);
            all.clobbered_words |= target->effects.clobbered_words;
            stack_access_grow(&access, &target->stack);
        }
    }
    access.read_by_targets |= general_registers(registers_union(read, ARGUMENT_REGISTERS));
    /* The site checks these two, where a target may change them. */
    all.clobbered = registers_without(all.clobbered, STACK_AND_LINK);
    all.clobbered_words &= ~general_registers(STACK_POINTER);
    registers_add(&all.forwarded, PPC_LR);
    if (kind != TARGETS_OF_CALL) {
        all.live_in = read;
        access.calls_indirectly = false;
    } else {
        access.reads = clipped(access.reads, common_area(summaries));
        access.writes = clipped(access.writes, common_area(summaries));
    }
    Growth growth = effects_grow(&targets->effects, &all);
    growth.any |= stack_access_grow(&targets->stack, &access);
    return growth;
}

static bool holds(Span whole, Span part)
{
    return !span_grow(&whole, part);
}

/* For one that no indirect call is known to lead to. */
static bool fits_targets(const Solver *solver, const Summary *summary)
{
    const Summary *targets = solver_targets(solver, TARGETS_OF_CALL);
    RegisterSet given = registers_union(targets->effects.forwarded, solver->summaries->in_context);
    registers_grow(&given, registers_union(ARGUMENT_REGISTERS, STACK_POINTER));
    RegisterSet counted_on = registers_without(registers_union(SAVED_REGISTERS, STACK_POINTER),
                                               targets->effects.clobbered);
    RegisterSet saves_read = registers_without(
        registers_common(summary->effects.live_in, SAVED_REGISTERS), solver->summaries->in_context);
    return registers_include(given, needed_inputs(solver, summary)) &&
           !registers_overlap(summary->effects.clobbered, counted_on) &&
           !(general_registers(saves_read) & ~targets->stack.read_by_targets) &&
           summary->stack.reads_all <= targets->stack.reads_all &&
           summary->stack.writes_all <= targets->stack.writes_all &&
           holds(targets->stack.chain_reads, summary->stack.chain_reads);
}

/* What the function asks of an indirect caller beyond what all of them give. */
static uint16_t required_area(const Solver *solver, uint32_t index)
{
    const Summary *summary = &solver->summaries->items[index];
    const StackAccess *known = &solver_targets(solver, TARGETS_OF_CALL)->stack;
    if (!is_possible_target(solver, index, TARGETS_OF_CALL) && !fits_targets(solver, summary)) {
        return NO_CALLER_FITS;
    }
    int32_t end = MAXIMUM(summary->stack.reads.end, summary->stack.writes.end);
    bool is_known =
        holds(known->reads, summary->stack.reads) && holds(known->writes, summary->stack.writes);
    return is_known || end <= 8 ? 0 : (uint16_t)MINIMUM(end, NO_CALLER_FITS - 1);
}

static void list_indirect_callers(Arena *arena, Solver *solver, uint32_t index)
{
    Summaries *summaries = solver->summaries;
    const LocalFacts *facts = &solver->facts[index];
    ARRAY_FOR_EACH(position, &facts->body->postorder) {
        const BasicBlock *block = &facts->body->blocks.items[*position];
        const Summary *callee = site_callee(summaries, block);
        if (block->links && callee && callee->stack.calls_indirectly) {
            uint32_t area = exposure_argument_area(&summaries->items[index], &facts->frame,
                                                   &facts->frame.blocks[*position]);
            ARRAY_PUSH(arena, &summaries->indirect_callers,
                       (IndirectCaller){block->site_address + 4, area});
        }
    }
}

static int compare_callers(const void *left_item, const void *right_item)
{
    const IndirectCaller *left = left_item, *right = right_item;
    int order = array_compare_keys(left, right);
    return order ? order : array_compare_keys(&left->argument_area, &right->argument_area);
}

/* Host code calls with whatever LR it has found, and so do the direct callers of a function that
 * may be overridden. */
static bool can_check_caller(const Solver *solver, uint32_t index)
{
    const Function *function = solver_function(solver, index);
    return function->kind == FUNCTION_ORDINARY &&
           !is_known_to_host(solver->summaries->program, function) &&
           !(solver->summaries->items[index].overridable && solver_has_caller(solver, index));
}

void plan_entry_checks(Arena *arena, Solver *solver)
{
    Summaries *summaries = solver->summaries;
    for (uint32_t index = 0; index < solver->count; index++) {
        list_indirect_callers(arena, solver, index);
    }
    uint32_t smallest = NO_CALLER_FITS;
    ARRAY_FOR_EACH(caller, &summaries->indirect_callers) {
        smallest = MINIMUM(smallest, caller->argument_area);
    }
    bool has_check = false;
    for (uint32_t index = 0; index < solver->count; index++) {
        const Function *function = solver_function(solver, index);
        Summary *summary = &summaries->items[index];
        uint16_t area = can_check_caller(solver, index) ? required_area(solver, index) : 0;
        bool refuses = area == NO_CALLER_FITS && refuses_context_switch(solver, index);
        summary->required_area = area > smallest || refuses ? area : 0;
        has_check |= summary->required_area != 0;
        if (refuses) {
            /* A context switch leaves its target's own address in LR. A call may return there too,
             * so this must refuse nothing that such a call allows. */
            ARRAY_PUSH(arena, &summaries->indirect_callers,
                       (IndirectCaller){function->address, NO_CALLER_FITS - 1});
        }
    }
    ARRAY_SORT(&summaries->indirect_callers, compare_callers);
    summaries->indirect_callers.count *= has_check;
}
