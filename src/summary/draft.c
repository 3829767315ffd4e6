#include "summary/draft.h"

void draft_start_node(Draft *draft, uint32_t label)
{
    ARRAY_PUSH(draft->arena, &draft->body.nodes,
               (Node){.label = label, .first_step = draft->body.steps.count});
    draft->open = true;
}

void draft_start_successor(Draft *draft, uint32_t from, bool nested)
{
    draft_start_node(draft, 0);
    draft_node(draft)->nested = nested;
    draft_lead_here(draft, from);
}

uint32_t draft_close_node(Draft *draft, ExitKind exit)
{
    draft_node(draft)->exit = exit;
    draft->open = false;
    return draft_node_index(draft);
}

void draft_stop_at(Draft *draft, uint32_t address)
{
    if (draft_node(draft)->site == SITE_NONE) {
        draft_node(draft)->site_address = address;
    }
    draft_close_node(draft, EXIT_STOP);
}

void draft_lead_to_address(Draft *draft, uint32_t from, uint32_t address)
{
    ARRAY_PUSH(draft->arena, &draft->pending,
               (PendingEdge){draft->edges.count, address, draft->copy});
    ARRAY_PUSH(draft->arena, &draft->edges, (Edge){from, 0});
}

void draft_add_step(Draft *draft, uint32_t address, StepRole role)
{
    ARRAY_PUSH(draft->arena, &draft->body.steps, (Step){.address = address, .role = role});
    draft_node(draft)->step_count++;
}

void draft_set_site(Draft *draft, SiteKind site, uint32_t address, uint32_t target)
{
    Node *node = draft_node(draft);
    node->site = site;
    node->site_address = address;
    node->target = target;
}

void draft_splice_ladder(Draft *draft, const Function *ladder)
{
    Block block = ladder->blocks.items[0];
    for (uint32_t address = block.start; address < block.end - 4; address += 4) {
        draft_add_step(draft, address, STEP_PLAIN);
        ARRAY_LAST(&draft->body.steps).from_ladder = true;
    }
}

void draft_make_room(Draft *draft)
{
    if (draft_node(draft)->site != SITE_NONE) {
        draft_start_successor(draft, draft_close_node(draft, EXIT_JUMP), false);
    }
}

void draft_start_label(Draft *draft, uint32_t address)
{
    if (draft->open) {
        draft_jump_to(draft, address);
    }
    draft_start_node(draft, draft->copy ? 0 : address);
    map_put(draft->arena, &draft->labels, draft_label_key(draft->copy, address),
            draft_node_index(draft));
}

void draft_set_callee(Draft *draft, SiteKind site, uint32_t address, const Function *callee)
{
    draft_set_site(draft, site, address, (uint32_t)(callee - draft->program->functions.items));
}

void draft_jump_to(Draft *draft, uint32_t address)
{
    draft_lead_to_address(draft, draft_close_node(draft, EXIT_JUMP), address);
}

void draft_return_at(Draft *draft, uint32_t address)
{
    draft_node(draft)->site_address = address;
    draft_close_node(draft, EXIT_RETURN);
}

void draft_lead_here(Draft *draft, uint32_t from)
{
    ARRAY_PUSH(draft->arena, &draft->edges, (Edge){from, draft_node_index(draft)});
}

Body draft_finish(Draft *draft, Arena *arena)
{
    Body body = draft->body;
    body.steps.items = arena_copy(arena, body.steps.items, body.steps.count * sizeof(Step));
    body.nodes.items = arena_copy(arena, body.nodes.items, body.nodes.count * sizeof(Node));
    body.flow = graph_from_edges(arena, body.nodes.count, &draft->edges);
    ARRAY_FOR_EACH(edge, &draft->edges) {
        *edge = (Edge){edge->to, edge->from};
    }
    body.predecessors = graph_from_edges(arena, body.nodes.count, &draft->edges);
    body.postorder = graph_postorder(draft->arena, &body.flow, 1);
    body.postorder.items =
        arena_copy(arena, body.postorder.items, body.postorder.count * sizeof(uint32_t));
    bool *finished = ARENA_NEW(draft->arena, bool, body.nodes.count);
    ARRAY_FOR_EACH(index, &body.postorder) {
        GRAPH_FOR_EACH(successor, &body.flow, *index) {
            body.has_loop |= !finished[*successor];
        }
        finished[*index] = true;
    }
    body.landing = finished[body.landing] ? body.landing : 0;
    body_find_returns(&body, draft->arena);
    return body;
}
