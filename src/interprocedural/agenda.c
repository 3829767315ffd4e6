/* Who calls whom, and the order in which data flow visits the summaries. */
#include "interprocedural/solver.h"

void build_call_graph(Solver *solver)
{
    uint32_t total = solver->count + TARGETS_COUNT;
    /* For each callee, one more than its latest caller. */
    uint32_t *called_by = ARENA_NEW(&solver->arena, uint32_t, total);
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_FOR_EACH(block, &solver->summaries->items[index].body.blocks) {
            bool is_direct = block->site == SITE_DIRECT || block->site == SITE_SETJMP;
            if (is_direct && called_by[block->target] != index + 1) {
                called_by[block->target] = index + 1;
                ARRAY_PUSH(&solver->arena, &edges, (Edge){index, block->target});
            }
        }
    }
    solver->calls = graph_from_edges(&solver->arena, total, &edges);
    solver->callers = graph_reversed(&solver->arena, &solver->calls);
    solver->postorder = graph_postorder(&solver->arena, &solver->calls, solver->count);
    Agenda *agendas[] = {&solver->upward, &solver->downward};
    for (size_t i = 0; i < COUNT_OF(agendas); i++) {
        *agendas[i] = (Agenda){worklist_create(&solver->arena, total),
                               worklist_create(&solver->arena, total)};
    }
}

void agenda_add(const Solver *solver, Agenda *agenda, uint32_t index)
{
    enum { MOST_BLOCKS_IF_CHEAP = 256 };
    bool is_costly = index >= solver->count ||
                     solver->summaries->items[index].body.blocks.count > MOST_BLOCKS_IF_CHEAP;
    if (!agenda->queue.queued[index]) {
        worklist_add(is_costly ? &agenda->costly : &agenda->queue, index);
    }
}

bool agenda_take(Agenda *agenda, uint32_t *index)
{
    return worklist_take(&agenda->queue, index) || worklist_take(&agenda->costly, index);
}
