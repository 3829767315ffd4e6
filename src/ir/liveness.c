#include "ir/liveness.h"

#include "cfg/flow.h"

VariableSet liveness_after(const Liveness *liveness, uint32_t block)
{
    if (liveness->body->blocks.items[block].exit == EXIT_RETURN) {
        return liveness->on_return;
    }
    VariableSet live = {0};
    GRAPH_FOR_EACH(successor, &liveness->body->flow, block) {
        variables_grow(&live, &liveness->live_in[*successor]);
    }
    return live;
}

Liveness liveness_solve(Arena *arena, const Body *body, VariableSet on_return,
                        LivenessTransfer *transfer, void *context)
{
    Liveness liveness = {body, on_return, ARENA_NEW(arena, VariableSet, body->blocks.count)};
    Flow flow = flow_start(arena, body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        VariableSet live = liveness_after(&liveness, index);
        transfer(context, index, &live);
        if (variables_grow(&liveness.live_in[index], &live)) {
            flow_revisit_predecessors(&flow, index);
        }
    }
    return liveness;
}
