/* Chooses how each function is called. */
#include "interprocedural/inline.h"
#include "interprocedural/solver.h"
#include "interprocedural/summarize.h"
#include "ppc/convention.h"

/* The host would pass any more in memory too, so they may as well be in the context. */
enum { MOST_INTEGER_PARAMETERS = 5, MOST_FLOAT_PARAMETERS = 8 };

/* Only functions of one signature can be sure to hand over without growing the host's stack, so a
 * cycle of tail calls keeps the plain one. Any function may be the target of an indirect one. */
static void find_tail_cycles(Solver *solver)
{
    uint32_t anywhere = solver->count;
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_PUSH(&solver->arena, &edges, (Edge){anywhere, index});
        ARRAY_FOR_EACH(block, &solver->facts[index].body->blocks) {
            if (block->is_tail && block->site != SITE_NONE) {
                ARRAY_PUSH(&solver->arena, &edges,
                           (Edge){index, block->site == SITE_DIRECT ? block->target : anywhere});
            }
        }
    }
    Graph tails = graph_from_edges(&solver->arena, solver->count + 1, &edges);
    const bool *cyclic = graph_find_cycles(&solver->arena, &tails);
    for (uint32_t index = 0; index < solver->count; index++) {
        solver->summaries->items[index].in_tail_cycle = cyclic[index];
    }
}

static RegisterSet choose_parameters(RegisterSet candidates)
{
    /* LR gains most, since an address takes a long instruction to store. */
    RegisterSet parameters = registers_common(candidates, LINK_REGISTER);
    int integers = !registers_empty(parameters), floats = 0;
    PPC_FOR_EACH_REGISTER(member, registers_without(candidates, LINK_REGISTER)) {
        if (member < PPC_F0 ? integers++ < MOST_INTEGER_PARAMETERS
                            : floats++ < MOST_FLOAT_PARAMETERS) {
            registers_add(&parameters, member);
        }
    }
    return parameters;
}

/* One that callers read, or else one that only host code might. */
static PpcRegister choose_result(const Summary *summary, RegisterSet in_context, RegisterSet used)
{
    /* One that the function may leave as it came must come by value too. */
    RegisterSet unknown =
        registers_without(summary->effects.surviving, summary->signature.parameters);
    RegisterSet candidates =
        registers_without(registers_common(summary->signature.outputs, RESULT_REGISTERS),
                          registers_union(unknown, in_context));
    RegisterSet read = registers_common(candidates, used);
    PpcRegister result = registers_have(candidates, PPC_R(3)) ? PPC_R(3) : PPC_NO_REGISTER;
    PPC_FOR_EACH_REGISTER(member, read) {
        result = member;
    }
    return result;
}

/* One that only its entry and stubs call may as well be that entry. */
static bool has_direct_caller(const Solver *solver, uint32_t index)
{
    GRAPH_FOR_EACH(caller, &solver->callers, index) {
        if (!solver_function(solver, *caller)->is_stub) {
            return true;
        }
    }
    return false;
}

/* Saved registers whose place in the context may change while the function runs. */
static RegisterSet overwritten_saves(const Solver *solver, uint32_t index)
{
    const LocalFacts *facts = &solver->facts[index];
    /* Resuming after an exception puts the function's own values there. */
    RegisterSet stored = facts->body->landing ? ALL_REGISTERS : NO_REGISTERS, clobbered = {0};
    ARRAY_FOR_EACH(block, &facts->body->blocks) {
        if (block->site != SITE_NONE) {
            Effects site = site_effects(solver->summaries, block);
            bool shows_all =
                registers_include(site_shown_registers(solver->summaries, block), ALL_REGISTERS);
            registers_grow(&stored, shows_all || block->site == SITE_SETJMP
                                        ? ALL_REGISTERS
                                        : registers_union(site.live_in, site.forwarded));
            registers_grow(&clobbered, site.clobbered);
        }
    }
    return registers_common(SAVED_REGISTERS,
                            registers_union(registers_common(stored, facts->written), clobbered));
}

/* What host code may read after any function. */
static RegisterSet host_results(const Summaries *summaries)
{
    bool has_pairs = summaries->is_32_bit || summaries->program->image->format == IMAGE_ELF;
    return registers_union(RESULT_REGISTERS, registers_of(has_pairs ? PPC_R(4) : PPC_NO_REGISTER));
}

/* The general registers whose upper word no callee needs to be given. That of r1 is 0 until an
 * allocation of unknown size carries into it. */
static uint32_t find_word_registers(const Solver *solver)
{
    if (solver->summaries->is_32_bit) {
        return UINT32_MAX;
    }
    for (uint32_t index = 0; index < solver->count; index++) {
        const LocalFacts *facts = &solver->facts[index];
        ARRAY_FOR_EACH(position, &facts->body->postorder) {
            if (facts->body->blocks.items[*position].links &&
                facts->frame.blocks[*position].stack.kind != PLACE_STACK) {
                return 0;
            }
        }
    }
    return general_registers(STACK_POINTER);
}

static void choose_signature(Solver *solver, uint32_t index, uint32_t words, const Arity *arity)
{
    const Summaries *summaries = solver->summaries;
    Summary *summary = &summaries->items[index];
    const Function *function = solver_function(solver, index);
    RegisterSet in_context = registers_in_context(summaries, function);
    Signature *signature = &summary->signature;
    *signature = (Signature){.result = PPC_NO_REGISTER};
    summary->calls_entry = function->is_stub && !solver_has_caller(solver, index);
    RegisterSet wanted = registers_union(summary->live_out, host_results(summaries));
    registers_grow(&wanted, summary->overridable ? ARGUMENT_REGISTERS : NO_REGISTERS);
    registers_grow(&wanted, function->kind == FUNCTION_SETJMP ? VOLATILE_REGISTERS : NO_REGISTERS);
    registers_grow(&wanted, STACK_AND_LINK);
    signature->outputs =
        registers_union(registers_common(wanted, summary->effects.clobbered), in_context);
    summary->borrowed = registers_without(overwritten_saves(solver, index),
                                          registers_union(summary->effects.clobbered, in_context));
    signature->by_value =
        !summary->overridable && !summary->in_tail_cycle && function->kind != FUNCTION_SETJMP &&
        !registers_have(summary->effects.clobbered, PPC_LR) && has_direct_caller(solver, index) &&
        !inline_is_certain(summaries, index) &&
        pass_runs(summaries->passes, PASS_BY_VALUE, function->address) &&
        pass_runs(summaries->passes, PASS_REGISTERS, function->address);
    if (!signature->by_value) {
        registers_add(&signature->outputs, PPC_R(1));
        return;
    }
    RegisterSet used = registers_without(find_used_inputs(solver, index, &solver->workers->scratch),
                                         registers_without(arity->not_given, arity->own_inputs));
    RegisterSet candidates =
        registers_union(registers_common(ARGUMENT_REGISTERS, used), STACK_POINTER);
    registers_grow(&candidates, summaries->has_wide_link ? NO_REGISTERS : LINK_REGISTER);
    signature->parameters =
        choose_parameters(registers_common(summary->effects.live_in, candidates));
    signature->result =
        choose_result(summary, in_context, registers_common(arity->results, arity->used_results));
    signature->words = words;
    signature->entry_mode = summary->body.first_mode;
}

void choose_signatures(Solver *solver)
{
    find_tail_cycles(solver);
    uint32_t words = find_word_registers(solver);
    const Arity *arities = guess_arities(solver);
    ARRAY_FOR_EACH(index, &solver->postorder) {
        choose_signature(solver, *index, words, &arities[*index]);
        arena_reset(&solver->workers->scratch);
    }
}

Summary summary_of_entry(Arena *arena, const Summaries *summaries, uint32_t index)
{
    const Summary *callee = &summaries->items[index];
    uint32_t address = summaries->program->functions.items[index].address;
    return (Summary){
        .body = body_of_call(arena, index, address),
        .reach = callee->reach,
        .required_area = callee->required_area,
        .signature = {.result = PPC_NO_REGISTER,
                      .outputs = registers_union(callee->signature.outputs, STACK_POINTER)},
    };
}
