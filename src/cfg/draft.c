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
    draft_lead(draft, from, draft_block_index(draft));
}

uint32_t draft_close_block(Draft *draft, ExitKind exit)
{
    draft_block(draft)->exit = exit;
    draft->open = false;
    return draft_block_index(draft);
}

uint32_t draft_close_at(Draft *draft, ExitKind exit, uint32_t address)
{
    draft_block(draft)->site_address = address;
    return draft_close_block(draft, exit);
}

void draft_stop_at(Draft *draft, uint32_t address)
{
    const BasicBlock *block = draft_block(draft);
    draft_close_at(draft, EXIT_STOP, block->site == SITE_NONE ? address : block->site_address);
}

void draft_lead_to_address(Draft *draft, uint32_t from, uint32_t address)
{
    ARRAY_PUSH(draft->arena, &draft->pending, draft->edges.count);
    draft_lead(draft, from, address);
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

bool draft_add_callee(Draft *draft, SiteKind site, uint32_t address, const Function *callee)
{
    if (callee->kind != FUNCTION_LADDER) {
        draft_set_site(draft, site, address, (uint32_t)(callee - draft->program->functions.items));
        return true;
    }
    Block block = callee->blocks.items[0];
    for (uint32_t rung = block.start; rung < block.end - 4; rung += 4) {
        draft_add_step(draft, rung, STEP_PLAIN);
        ARRAY_LAST(&draft->body.steps).from_ladder = true;
    }
    return false;
}

void draft_run_on(Draft *draft)
{
    draft_start_successor(draft, draft_close_block(draft, EXIT_JUMP), false);
}

void draft_make_room(Draft *draft)
{
    if (draft_block(draft)->site != SITE_NONE) {
        draft_run_on(draft);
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

void draft_jump_to(Draft *draft, uint32_t address)
{
    draft_lead_to_address(draft, draft_close_block(draft, EXIT_JUMP), address);
}

void draft_switch_to(Draft *draft, uint32_t address, const Uint32Array *cases)
{
    uint32_t from = draft_close_at(draft, EXIT_SWITCH, address);
    ARRAY_FOR_EACH(target, cases) {
        draft_lead_to_address(draft, from, *target);
    }
    draft_start_successor(draft, from, true);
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
