/* A function leaves the context's place of a register that it preserves as it found it, so that a
 * caller can keep one there. To hand its own value to a callee it borrows the place: it sets the
 * contents aside, and puts them back later. A path that needs no such place stays clean. */
#include "lower/plan.h"
#include "ppc/convention.h"

/* The summary has all that the function's own code may overwrite. Any other store of a preserved
 * register follows an inlined callee, and writes what was there. */
static RegisterSet overwritten_places(const Plan *plan, uint32_t index)
{
    const IrFunction *function = plan->function;
    const BasicBlock *block = &function->body->blocks.items[index];
    RegisterSet written =
        registers_union(plan->blocks[index].call_stores, plan->blocks[index].exit_stores);
    registers_grow(&written, site_effects(function->summaries, block).clobbered);
    /* Resuming after an exception puts the function's own values there. */
    if (function->body->landing && (index == 0 || block->site == SITE_RESUME)) {
        written = ALL_REGISTERS;
    }
    return block->reaches_return ? registers_common(written, function->summary->borrowed)
                                 : NO_REGISTERS;
}

/* Extends the marks to all that they lead to, short of the barred blocks. */
static void spread(Arena *arena, const Graph *graph, bool *marks, const bool *barred)
{
    Uint32Array pending = {0};
    for (uint32_t index = 0; index < graph->node_count; index++) {
        if (marks[index]) {
            ARRAY_PUSH(arena, &pending, index);
        }
    }
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        GRAPH_FOR_EACH(next, graph, index) {
            if (!marks[*next] && !(barred && barred[*next])) {
                marks[*next] = true;
                ARRAY_PUSH(arena, &pending, *next);
            }
        }
    }
}

/* Those that the entry leads to without passing between a write and a use of a place. */
static const bool *find_clean_blocks(const Plan *plan)
{
    Arena *arena = plan->function->arena;
    const Body *body = plan->function->body;
    bool *holds = ARENA_NEW(arena, bool, body->blocks.count);
    bool *precedes_use = ARENA_NEW(arena, bool, body->blocks.count);
    bool *is_clean = ARENA_NEW(arena, bool, body->blocks.count);
    ARRAY_FOR_EACH(index, &body->postorder) {
        const Transfer *call = plan->blocks[*index].call;
        RegisterSet used = call ? registers_union(call->stored, call->clobbered) : NO_REGISTERS;
        holds[*index] = !registers_empty(overwritten_places(plan, *index));
        precedes_use[*index] =
            holds[*index] || registers_overlap(used, plan->function->summary->borrowed);
    }
    spread(arena, &body->flow, holds, NULL);
    spread(arena, &body->predecessors, precedes_use, NULL);
    ARRAY_FOR_EACH(index, &body->postorder) {
        holds[*index] &= precedes_use[*index];
    }
    is_clean[0] = !holds[0];
    spread(arena, &body->flow, is_clean, holds);
    return is_clean;
}

/* A new block that puts back and leads to `next`, for the paths that have borrowed. */
static uint32_t add_detour(Plan *plan, uint32_t next)
{
    IrFunction *function = plan->function;
    Body *body = function->body;
    /* A switch knows its cases by their labels. */
    BasicBlock detour = {body->blocks.items[next].label, .is_copy = true};
    plan->blocks[body->blocks.count].puts_back = true;
    ARRAY_PUSH(function->arena, &function->edges, (Edge){body->blocks.count, next});
    ARRAY_PUSH(function->arena, &body->blocks, detour);
    return body->blocks.count - 1;
}

void plan_borrowing(Plan *plan)
{
    IrFunction *function = plan->function;
    const Body *body = function->body;
    const bool *is_clean = find_clean_blocks(plan);
    uint32_t *detours = ARENA_NEW(function->arena, uint32_t, body->blocks.count);
    function->edges = body_edges(function->arena, body);
    ARRAY_FOR_EACH(index, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*index];
        if (is_clean[*index] || !block->reaches_return) {
            continue;
        }
        registers_grow(&plan->borrowed, overwritten_places(plan, *index));
        bool starts_clean = true;
        GRAPH_FOR_EACH(source, &body->predecessors, *index) {
            starts_clean &= is_clean[*source];
        }
        GRAPH_FOR_EACH(source, &body->predecessors, *index) {
            plan->blocks[*source].sets_aside_last |= is_clean[*source] && !starts_clean;
        }
        plan->blocks[*index].sets_aside_first = starts_clean;
        plan->blocks[*index].puts_back = block->exit == EXIT_RETURN;
        for (uint32_t edge = body->flow.starts[*index]; edge < body->flow.starts[*index + 1];
             edge++) {
            uint32_t next = function->edges.items[edge].to;
            if (is_clean[next] && body->blocks.items[next].reaches_return) {
                detours[next] = detours[next] ? detours[next] : add_detour(plan, next);
                function->edges.items[edge].to = detours[next];
            }
        }
    }
    ir_update_flow(function);
}
