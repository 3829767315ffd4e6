/* Who calls whom, and the order in which data flow visits the summaries. */
#include "summary/solver.h"

bool is_indirect_target(const Solver *solver, uint32_t index, IndirectKind kind)
{
    const Function *function = &solver->summaries->program->functions.items[index];
    const LocalFacts *facts = &solver->facts[index];
    if (function->kind != FUNCTION_ORDINARY) {
        return false;
    }
    if (kind == INDIRECT_ANY) {
        return function->address_taken || function->is_funclet;
    }
    bool pops_frame = registers_have(facts->writes, PPC_R(1)) &&
                      !registers_have(facts->frame.preserved, PPC_R(1));
    return function->address_taken && !pops_frame;
}

void build_call_graph(Solver *solver)
{
    const Summaries *summaries = solver->summaries;
    uint32_t total = solver->count + INDIRECT_KIND_COUNT;
    /* For each callee, one more than its latest caller. */
    uint32_t *called_by = ARENA_NEW(&solver->arena, uint32_t, total);
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_FOR_EACH(node, &summaries->items[index].body.nodes) {
            const Summary *callee = site_callee(summaries, node);
            uint32_t target = callee ? (uint32_t)(callee - summaries->items) : 0;
            if (callee && called_by[target] != index + 1) {
                called_by[target] = index + 1;
                ARRAY_PUSH(&solver->arena, &edges, (Edge){index, target});
            }
        }
        for (IndirectKind kind = 0; kind < INDIRECT_KIND_COUNT; kind++) {
            if (is_indirect_target(solver, index, kind)) {
                ARRAY_PUSH(&solver->arena, &edges, (Edge){solver->count + kind, index});
            }
        }
    }
    solver->calls = graph_from_edges(&solver->arena, total, &edges);
    solver->callers = graph_reversed(&solver->arena, &solver->calls);
    solver->postorder = graph_postorder(&solver->arena, &solver->calls, total);
}

Agenda agenda_of_all(Solver *solver, AgendaOrder order)
{
    uint32_t count = solver->postorder.count;
    Agenda agenda = {solver, worklist_create(&solver->arena, count),
                     worklist_create(&solver->arena, count)};
    for (uint32_t i = 0; i < count; i++) {
        worklist_add(&agenda.queue,
                     solver->postorder.items[order == CALLEES_FIRST ? i : count - 1 - i]);
    }
    return agenda;
}

void agenda_add(Agenda *agenda, uint32_t index)
{
    enum { MOST_NODES_IF_CHEAP = 256 };
    const Solver *solver = agenda->solver;
    bool is_costly = index >= solver->count ||
                     solver->summaries->items[index].body.nodes.count > MOST_NODES_IF_CHEAP;
    if (!agenda->queue.queued[index]) {
        worklist_add(is_costly ? &agenda->costly : &agenda->queue, index);
    }
}

bool agenda_take(Agenda *agenda, uint32_t *index)
{
    return worklist_take(&agenda->queue, index) || worklist_take(&agenda->costly, index);
}
