/* The order in which data flow visits a body: every reachable block once, each after those that
 * feed it where no loop forbids that, and then only the blocks whose input has changed.
 *
 *     Flow flow = flow_start(arena, body, FLOW_BACKWARD);
 *     for (uint32_t index; flow_next(&flow, &index);) {
 *         if (grows(index)) flow_revisit_predecessors(&flow, index);
 *     }
 */
#pragma once
#include "cfg/body.h"

typedef enum { FLOW_FORWARD, FLOW_BACKWARD } FlowDirection;

typedef struct {
    const Body *body;
    FlowDirection direction;
    uint32_t visited; /* In the first round */
    Worklist again;   /* Only for a body with a loop */
} Flow;

Flow flow_start(Arena *arena, const Body *body, FlowDirection direction);

/* False when nothing is left to do. */
static inline bool flow_next(Flow *flow, uint32_t *index)
{
    const Uint32Array *order = &flow->body->postorder;
    if (flow->visited == order->count) {
        return flow->again.count && worklist_take(&flow->again, index);
    }
    uint32_t position = flow->visited++;
    *index =
        order->items[flow->direction == FLOW_BACKWARD ? position : order->count - 1 - position];
    if (flow->body->has_loop) {
        flow->again.queued[*index] = false;
    }
    return true;
}

static inline void flow_revisit(Flow *flow, uint32_t index)
{
    if (flow->body->has_loop && !flow->again.queued[index]) {
        worklist_add(&flow->again, index);
    }
}

static inline void flow_revisit_predecessors(Flow *flow, uint32_t index)
{
    if (flow->body->has_loop) {
        GRAPH_FOR_EACH(predecessor, &flow->body->predecessors, index) {
            flow_revisit(flow, *predecessor);
        }
    }
}
