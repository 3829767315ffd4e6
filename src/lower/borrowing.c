#include "lower/borrowing.h"

#include "cfg/flow.h"

/* Of the start of a block. */
typedef struct {
    bool follows_write; /* On some path */
    bool precedes_use;  /* On some path */
    bool is_clean;      /* Nothing is borrowed */
} Standing;

static void find_uses_ahead(const IrFunction *function, const Borrowing *blocks,
                            Standing *standings)
{
    Flow flow = flow_start(function->arena, function->body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        bool precedes = blocks[index].overwrites || blocks[index].consults;
        GRAPH_FOR_EACH(successor, &function->body->flow, index) {
            precedes |= standings[*successor].precedes_use;
        }
        if (precedes && !standings[index].precedes_use) {
            standings[index].precedes_use = true;
            flow_revisit_predecessors(&flow, index);
        }
    }
}

static bool ends_clean(const Borrowing *block, const Standing *standing)
{
    return standing->is_clean && !block->overwrites;
}

static void find_writes_behind(const IrFunction *function, const Borrowing *blocks,
                               Standing *standings)
{
    Flow flow = flow_start(function->arena, function->body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        GRAPH_FOR_EACH(successor, &function->body->flow, index) {
            if ((standings[index].follows_write || blocks[index].overwrites) &&
                !standings[*successor].follows_write) {
                standings[*successor].follows_write = true;
                flow_revisit(&flow, *successor);
            }
        }
    }
}

/* A clean path stays clean until it meets one that has borrowed and is not done yet. */
static void find_clean_blocks(const IrFunction *function, const Borrowing *blocks,
                              Standing *standings)
{
    standings[0].is_clean = true;
    Flow flow = flow_start(function->arena, function->body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        GRAPH_FOR_EACH(successor, &function->body->flow, index) {
            Standing *next = &standings[*successor];
            if (ends_clean(&blocks[index], &standings[index]) && !next->is_clean &&
                !(next->follows_write && next->precedes_use)) {
                next->is_clean = true;
                flow_revisit(&flow, *successor);
            }
        }
    }
}

void lower_plan_borrowing(IrFunction *function, Borrowing *blocks)
{
    Body *body = function->body;
    Standing *standings = ARENA_NEW(function->arena, Standing, body->blocks.count);
    find_uses_ahead(function, blocks, standings);
    find_writes_behind(function, blocks, standings);
    find_clean_blocks(function, blocks, standings);
    uint32_t *detours = ARENA_NEW(function->arena, uint32_t, body->blocks.count);
    function->edges = body_edges(function->arena, body);
    ARRAY_FOR_EACH(index, &body->postorder) {
        Borrowing *block = &blocks[*index];
        bool is_clean = ends_clean(block, &standings[*index]);
        block->sets_aside_first = standings[*index].is_clean && !is_clean;
        block->puts_back = !is_clean && body->blocks.items[*index].exit == EXIT_RETURN;
        for (uint32_t edge = body->flow.starts[*index]; edge < body->flow.starts[*index + 1];
             edge++) {
            uint32_t next = function->edges.items[edge].to;
            if (!body->blocks.items[next].reaches_return || is_clean == standings[next].is_clean) {
                continue;
            }
            block->sets_aside_last |= is_clean;
            if (!is_clean && !detours[next]) {
                /* A switch knows its cases by their labels. */
                BasicBlock detour = {body->blocks.items[next].label, .is_copy = true};
                detours[next] = body->blocks.count;
                blocks[detours[next]].puts_back = true;
                ARRAY_PUSH(function->arena, &body->blocks, detour);
                ARRAY_PUSH(function->arena, &function->edges, (Edge){detours[next], next});
            }
            function->edges.items[edge].to = is_clean ? next : detours[next];
        }
    }
    ir_update_flow(function);
}
