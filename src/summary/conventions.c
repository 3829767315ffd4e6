/* Chooses how each function is called. */
#include "summary/convention.h"
#include "summary/solver.h"

/* Past these counts the host would pass them in memory too, so they may as well be in the context.
 */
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
    PpcRegister result = NO_RESULT;
    PPC_FOR_EACH_REGISTER(member, candidates) {
        result = member;
    }
    return result;
}

static void choose_convention(const Summaries *summaries, Summary *summary, uint32_t address)
{
    Convention *convention = &summary->convention;
    *convention = (Convention){.result = NO_RESULT};
    RegisterSet wanted = registers_union(summary->demanded, summaries->results);
    if (summary->overridable) {
        registers_grow(&wanted, ARGUMENT_REGISTERS);
    }
    convention->outputs =
        registers_union(registers_common(wanted, summary->behaviour.changes), summaries->resident);
    convention->by_value = !summary->overridable && !summary->in_tail_cycle &&
                           pass_runs(summaries->passes, PASS_BY_VALUE, address);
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

/* If one target of an indirect call changes a register that others preserve, the caller takes it
 * from the context afterwards, so all of them must leave it there. */
static void add_shared_outputs(const Solver *solver)
{
    Summary *summaries = solver->summaries->items;
    for (uint32_t index = solver->count; index < solver->postorder.count; index++) {
        RegisterSet shared = registers_common(summaries[index].demanded, SAVED_REGISTERS);
        GRAPH_FOR_EACH(target, &solver->calls, index) {
            registers_grow(&summaries[*target].convention.outputs, shared);
        }
    }
}

void choose_conventions(Solver *solver)
{
    find_tail_cycles(solver);
    Summaries *summaries = solver->summaries;
    for (uint32_t index = 0; index < solver->count; index++) {
        choose_convention(summaries, &summaries->items[index],
                          summaries->program->functions.items[index].address);
    }
    add_shared_outputs(solver);
}

Summary summary_of_entry(Arena *arena, const Summaries *summaries, uint32_t index)
{
    const Summary *callee = &summaries->items[index];
    uint32_t address = summaries->program->functions.items[index].address;
    return (Summary){
        .body = body_of_call(arena, index, address),
        .reach = callee->reach,
        .convention = {.result = NO_RESULT,
                       .outputs = registers_union(callee->convention.outputs, STACK_POINTER)},
    };
}
