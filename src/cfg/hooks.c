/* The blocks for mid-function hooks. An address has one hook at most. */
#include "cfg/draft.h"

static void add_hook_outcome(Draft *draft, HookOutcome outcome)
{
    if (outcome.action == HOOK_RETURN) {
        draft_block(draft)->hook_returns = true;
        draft_close_block(draft, EXIT_RETURN);
    } else if (outcome.action == HOOK_JUMP) {
        draft_jump_to(draft, outcome.jump_address);
    }
}

void draft_add_hook(Draft *draft, const ConfigHook *hook)
{
    uint32_t index = (uint32_t)(hook - draft->program->config->hooks.items);
    draft_make_room(draft);
    draft_set_site(draft, SITE_HOOK, hook->address, index);
    if (!hook->returns_bool) {
        add_hook_outcome(draft, hook->on_true);
        return;
    }
    uint32_t test = draft_close_block(draft, EXIT_BRANCH);
    draft_start_successor(draft, test, true);
    add_hook_outcome(draft, hook->on_true);
    bool goes_on = draft->open;
    uint32_t taken = goes_on ? draft_close_block(draft, EXIT_JUMP) : 0;
    draft_start_successor(draft, test, false);
    add_hook_outcome(draft, hook->on_false);
    if (goes_on) {
        if (!draft->open) {
            draft_start_block(draft, 0);
        }
        draft_lead(draft, taken, draft_block_index(draft));
    }
}

bool draft_add_hooked_tail_call(Draft *draft, const ConfigHook *hook)
{
    uint32_t address = hook->address;
    const Function *callee = body_tail_callee(draft->program, draft->function, address);
    if (!callee) {
        return false;
    }
    draft_make_room(draft);
    draft_add_step(draft, address, STEP_NOTHING);
    draft_add_callee(draft, SITE_DIRECT, address, draft_pass_forwarders(draft, callee));
    draft_add_hook(draft, hook);
    if (draft->open) {
        draft_make_room(draft);
        draft_close_at(draft, EXIT_RETURN, address);
    }
    return true;
}

void draft_find_hook_targets(Draft *draft)
{
    const Function *function = draft->function;
    const Config *config = draft->program->config;
    uint32_t end = ARRAY_LAST(&function->blocks).end;
    for (uint32_t index = ARRAY_LOWER_BOUND(&config->hooks, function->blocks.items[0].start);
         index < config->hooks.count && config->hooks.items[index].address < end; index++) {
        const ConfigHook *hook = &config->hooks.items[index];
        map_put(draft->arena, &draft->hook_targets, hook->on_true.jump_address, 0);
        map_put(draft->arena, &draft->hook_targets, hook->on_false.jump_address, 0);
    }
}
