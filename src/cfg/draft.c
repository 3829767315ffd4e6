#include "cfg/draft.h"

void draft_start_block(Draft *draft, uint32_t label)
{
    ARRAY_PUSH(draft->arena, &draft->body.blocks,
               (BasicBlock){.label = label, .first_step = draft->body.steps.count});
    draft->open = true;
}

void draft_start_successor(Draft *draft, uint32_t from, bool nested)
{
    draft_start_block(draft, 0);
    draft_block(draft)->nested = nested;
    draft_lead_here(draft, from);
}

uint32_t draft_close_block(Draft *draft, ExitKind exit)
{
    draft_block(draft)->exit = exit;
    draft->open = false;
    return draft_block_index(draft);
}

void draft_stop_at(Draft *draft, uint32_t address)
{
    if (draft_block(draft)->site == SITE_NONE) {
        draft_block(draft)->site_address = address;
    }
    draft_close_block(draft, EXIT_STOP);
}

void draft_lead_to_address(Draft *draft, uint32_t from, uint32_t address)
{
    ARRAY_PUSH(draft->arena, &draft->pending, (PendingEdge){draft->edges.count, address});
    ARRAY_PUSH(draft->arena, &draft->edges, (Edge){from, 0});
}

void draft_add_step(Draft *draft, uint32_t address, StepRole role)
{
    ARRAY_PUSH(draft->arena, &draft->body.steps, (Step){.address = address, .role = role});
    draft_block(draft)->step_count++;
}

void draft_set_site(Draft *draft, SiteKind site, uint32_t address, uint32_t target)
{
    BasicBlock *block = draft_block(draft);
    block->site = site;
    block->site_address = address;
    block->target = target;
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
    if (draft_block(draft)->site != SITE_NONE) {
        draft_start_successor(draft, draft_close_block(draft, EXIT_JUMP), false);
    }
}

void draft_start_label(Draft *draft, uint32_t address)
{
    if (draft->open) {
        draft_jump_to(draft, address);
    }
    draft_start_block(draft, address);
    map_put(draft->arena, &draft->labels, address, draft_block_index(draft));
}

void draft_set_callee(Draft *draft, SiteKind site, uint32_t address, const Function *callee)
{
    draft_set_site(draft, site, address, (uint32_t)(callee - draft->program->functions.items));
}

void draft_jump_to(Draft *draft, uint32_t address)
{
    draft_lead_to_address(draft, draft_close_block(draft, EXIT_JUMP), address);
}

void draft_return_at(Draft *draft, uint32_t address)
{
    draft_block(draft)->site_address = address;
    draft_close_block(draft, EXIT_RETURN);
}

void draft_lead_here(Draft *draft, uint32_t from)
{
    ARRAY_PUSH(draft->arena, &draft->edges, (Edge){from, draft_block_index(draft)});
}

Body draft_finish(Draft *draft, Arena *arena)
{
    Body body = draft->body;
    body.steps.items = arena_copy(arena, body.steps.items, body.steps.count * sizeof(Step));
    body.blocks.items =
        arena_copy(arena, body.blocks.items, body.blocks.count * sizeof(BasicBlock));
    body_set_flow(&body, &draft->edges, arena, draft->arena);
    return body;
}
