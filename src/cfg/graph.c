/* The edges between a body's blocks, and what follows from them: order, loops and returns. */
#include "cfg/flow.h"

static void find_returns(Body *body, Arena *scratch)
{
    ARRAY_FOR_EACH(block, &body->blocks) {
        block->reaches_return = block->exit == EXIT_RETURN;
    }
    Flow flow = flow_start(scratch, body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        BasicBlock *block = &body->blocks.items[index];
        bool reaches = false;
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            reaches |= body->blocks.items[*successor].reaches_return;
        }
        if (reaches && !block->reaches_return) {
            block->reaches_return = true;
            flow_revisit_predecessors(&flow, index);
        }
    }
}

void body_set_flow(Body *body, EdgeArray *edges, Arena *arena, Arena *scratch)
{
    body->flow = graph_from_edges(arena, body->blocks.count, edges);
    body->postorder = graph_postorder(scratch, &body->flow, 1);
    body->postorder.items =
        arena_copy(arena, body->postorder.items, body->postorder.count * sizeof(uint32_t));
    bool *finished = ARENA_NEW(scratch, bool, body->blocks.count);
    body->has_loop = false;
    edges->count = 0;
    ARRAY_FOR_EACH(index, &body->postorder) {
        GRAPH_FOR_EACH(successor, &body->flow, *index) {
            body->blocks.items[*successor].heads_loop |= !finished[*successor];
            body->has_loop |= !finished[*successor];
            edges->items[edges->count++] = (Edge){*successor, *index};
        }
        finished[*index] = true;
    }
    body->predecessors = graph_from_edges(arena, body->blocks.count, edges);
    body->landing = finished[body->landing] ? body->landing : 0;
    find_returns(body, scratch);
}

EdgeArray body_edges(Arena *arena, const Body *body)
{
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < body->flow.node_count; index++) {
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            ARRAY_PUSH(arena, &edges, (Edge){index, *successor});
        }
    }
    return edges;
}

Body *body_copy(Arena *arena, const Body *body)
{
    Body *copy = arena_copy(arena, body, sizeof *body);
    copy->blocks.items =
        arena_copy(arena, body->blocks.items, body->blocks.count * sizeof(BasicBlock));
    copy->blocks.capacity = body->blocks.count;
    return copy;
}
