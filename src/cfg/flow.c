#include "cfg/flow.h"

Flow flow_start(Arena *arena, const Body *body, FlowDirection direction)
{
    Flow flow = {.body = body, .direction = direction};
    if (body->has_loop) {
        /* A block counts as queued until the first round gets to it: for ever, if it is
         * unreachable. */
        flow.again = worklist_create(arena, body->blocks.count);
        memset(flow.again.queued, true, body->blocks.count * sizeof(bool));
    }
    return flow;
}
