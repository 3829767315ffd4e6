/* Chooses how each function is called. */
#include "summary/register_sets.h"
#include "summary/solver.h"

/* The host would pass any more in memory too, so they may as well be in the context. */
enum { MOST_INTEGER_PARAMETERS = 6, MOST_FLOAT_PARAMETERS = 8 };

/* Only functions of one signature can be sure to hand over without growing the host's stack, so a
 * cycle of tail calls keeps the plain one. Any function may be the target of an indirect one. */
static void find_tail_cycles(Solver *solver)
{
    Summaries *summaries = solver->summaries;
    uint32_t anywhere = solver->count;
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_PUSH(&solver->arena, &edges, (Edge){anywhere, index});
        ARRAY_FOR_EACH(node, &summaries->items[index].body.nodes) {
            if (node->is_tail && node->site != SITE_NONE) {
                ARRAY_PUSH(&solver->arena, &edges,
                           (Edge){index, node->site == SITE_DIRECT ? node->target : anywhere});
            }
        }
    }
    Graph tails = graph_from_edges(&solver->arena, solver->count + 1, &edges);
    const bool *cyclic = graph_find_cycles(&solver->arena, &tails);
    for (uint32_t index = 0; index < solver->count; index++) {
        summaries->items[index].in_tail_cycle = cyclic[index];
    }
}

static RegisterSet choose_parameters(RegisterSet candidates)
{
    RegisterSet parameters = {0};
    int integers = 0, floats = 0;
    PPC_FOR_EACH_REGISTER(member, candidates) {
        if (member < PPC_F0 ? integers++ < MOST_INTEGER_PARAMETERS
                            : floats++ < MOST_FLOAT_PARAMETERS) {
            registers_add(&parameters, member);
        }
    }
    return parameters;
}

static PpcRegister choose_result(const Summary *summary, RegisterSet resident)
{
    /* One that the function may leave as it came must come by value too. */
    RegisterSet unknown =
        registers_without(summary->behaviour.passes, summary->convention.parameters);
    RegisterSet candidates = registers_without(
        registers_common(summary->demanded, RESULT_REGISTERS), registers_union(unknown, resident));
    PpcRegister result = PPC_NO_REGISTER;
    PPC_FOR_EACH_REGISTER(member, candidates) {
        result = member;
    }
    return result;
}

/* One that only its entry and stubs call may as well be that entry. */
static bool has_direct_caller(const Solver *solver, uint32_t index)
{
    GRAPH_FOR_EACH(caller, &solver->callers, index) {
        if (*caller < solver->count &&
            !solver->summaries->program->functions.items[*caller].is_stub) {
            return true;
        }
    }
    return false;
}

static void choose_convention(const Solver *solver, uint32_t index)
{
    const Summaries *summaries = solver->summaries;
    Summary *summary = &summaries->items[index];
    uint32_t address = summaries->program->functions.items[index].address;
    Convention *convention = &summary->convention;
    *convention = (Convention){.result = PPC_NO_REGISTER};
    summary->calls_entry = summaries->program->functions.items[index].is_stub &&
                           graph_successors(&solver->callers, index).count == 0;
    RegisterSet wanted = registers_union(summary->demanded, summaries->results);
    if (summary->overridable) {
        registers_grow(&wanted, ARGUMENT_REGISTERS);
    }
    convention->outputs =
        registers_union(registers_common(wanted, summary->behaviour.changes), summaries->resident);
    convention->by_value = !summary->overridable && !summary->in_tail_cycle &&
                           has_direct_caller(solver, index) &&
                           pass_runs(summaries->passes, PASS_BY_VALUE, address);
    if (graph_successors(&solver->calls, index).count > 0 || summary->reach & REACHES_HOST) {
        registers_grow(&convention->outputs, summaries->ambient);
    }
    if (!convention->by_value) {
        registers_add(&convention->outputs, PPC_R(1));
        return;
    }
    RegisterSet candidates = registers_union(ARGUMENT_REGISTERS, STACK_POINTER);
    convention->parameters =
        choose_parameters(registers_common(summary->behaviour.uses, candidates));
    convention->result = choose_result(summary, summaries->resident);
    convention->entry_mode = summary->first_mode;
}

static bool any_tail_call_through_link(const Solver *solver)
{
    GRAPH_FOR_EACH(caller, &solver->callers, solver->count + INDIRECT_ANY) {
        ARRAY_FOR_EACH(node, &solver->summaries->items[*caller].body.nodes) {
            if (node->site == SITE_THROUGH_LR && !node->links && node->reaches_return) {
                return true;
            }
        }
    }
    return false;
}

/* If one target of an indirect call changes a register that others preserve, the caller takes it
 * from the context afterwards, so all of them must leave it there. Funclets often do, and are no
 * reason to burden every virtual function: after those, the rare blrl puts the registers back. */
static void add_shared_outputs(Arena *arena, const Solver *solver)
{
    Summaries *summaries = solver->summaries;
    Summary *items = summaries->items;
    RegisterSet shared =
        registers_common(items[solver->count + INDIRECT_ORDINARY].demanded, SAVED_REGISTERS);
    RegisterSet linked =
        registers_common(items[solver->count + INDIRECT_ANY].demanded, SAVED_REGISTERS);
    if (any_tail_call_through_link(solver)) {
        registers_grow(&shared, linked);
    }
    summaries->guarded = registers_without(linked, registers_union(shared, summaries->resident));
    GRAPH_FOR_EACH(target, &solver->calls, solver->count + INDIRECT_ORDINARY) {
        registers_grow(&items[*target].convention.outputs, shared);
    }
    GRAPH_FOR_EACH(target, &solver->calls, solver->count + INDIRECT_ANY) {
        const Function *function = &summaries->program->functions.items[*target];
        if (registers_overlap(items[*target].behaviour.changes,
                              registers_union(linked, STACK_POINTER))) {
            registers_grow(&items[*target].convention.outputs, linked);
            ARRAY_PUSH(arena, &summaries->unguarded, function->address);
        }
    }
}

void choose_conventions(Arena *arena, Solver *solver)
{
    Summaries *summaries = solver->summaries;
    summaries->ambient = registers_common(
        summaries->items[solver->count + INDIRECT_ORDINARY].behaviour.uses, SAVED_REGISTERS);
    find_tail_cycles(solver);
    for (uint32_t index = 0; index < solver->count; index++) {
        choose_convention(solver, index);
    }
    add_shared_outputs(arena, solver);
}

Summary summary_of_entry(Arena *arena, const Summaries *summaries, uint32_t index)
{
    const Summary *callee = &summaries->items[index];
    uint32_t address = summaries->program->functions.items[index].address;
    return (Summary){
        .body = body_of_call(arena, index, address),
        .reach = callee->reach,
        .convention = {.result = PPC_NO_REGISTER,
                       .outputs = registers_union(callee->convention.outputs, STACK_POINTER)},
    };
}
