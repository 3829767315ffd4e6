/* A body while it is being built, and what the files that build it share. */
#pragma once
#include "base/map.h"
#include "cfg/body.h"

typedef struct {
    Arena *arena;
    const Program *program;
    const Function *function;
    Body body;
    EdgeArray edges;
    Uint32Array pending; /* The edges whose `to` is still a guest address */
    Map labels;          /* From the address to the block */
    Map hook_targets;    /* Only its keys count */
    Map shared_switches; /* From a list of destinations to its block */
    Uint32Array guards;  /* The edges to the landing */
    const bool *spliced;
    bool open; /* The newest block has no exit yet */
} Draft;

/* The newest block, which is the one that the functions below add to. */
static inline BasicBlock *draft_block(Draft *draft)
{
    return &ARRAY_LAST(&draft->body.blocks);
}

static inline uint32_t draft_block_index(const Draft *draft)
{
    return draft->body.blocks.count - 1;
}

static inline void draft_lead(Draft *draft, uint32_t from, uint32_t to)
{
    ARRAY_PUSH(draft->arena, &draft->edges, (Edge){from, to});
}

void draft_start_block(Draft *draft, uint32_t label);
/* Starts a block that `from` leads to. */
void draft_start_successor(Draft *draft, uint32_t from, bool nested);
/* Starts the block that branches to the address lead to. An open block runs on into it. */
void draft_start_label(Draft *draft, uint32_t address);
/* Closes the block, and starts one that it runs on into. */
void draft_run_on(Draft *draft);
/* A site ends its block, so whatever follows needs a new one. */
void draft_make_room(Draft *draft);

void draft_add_step(Draft *draft, uint32_t address, StepRole role);
void draft_set_site(Draft *draft, SiteKind site, uint32_t address, uint32_t target);
/* Splices in a ladder, all but its blr. Any other callee gets the site, and then it returns true.
 */
bool draft_add_callee(Draft *draft, SiteKind site, uint32_t address, const Function *callee);

/* Both return the index of the block. The second also gives it a `site_address`. */
uint32_t draft_close_block(Draft *draft, ExitKind exit);
uint32_t draft_close_at(Draft *draft, ExitKind exit, uint32_t address);
/* These close the block too. The last starts the block of the default. */
void draft_jump_to(Draft *draft, uint32_t address);
void draft_stop_at(Draft *draft, uint32_t address);
void draft_switch_to(Draft *draft, uint32_t address, const Uint32Array *cases);

void draft_lead_to_address(Draft *draft, uint32_t from, uint32_t address);

/* Copies the body to `arena`, and works out what follows from its flow. */
Body draft_finish(Draft *draft, Arena *arena);

/* In branches.c. */
void draft_add_branch(Draft *draft, PpcInstruction instruction, uint32_t address, bool ends_block);
void draft_add_trap(Draft *draft, PpcInstruction instruction, uint32_t address);
/* Closes the block with a tail call, or with a jump if stubs lead back into the function. */
void draft_leave_for(Draft *draft, uint32_t address, const Function *callee);
/* Gives each pending edge its block. One that leaves the function becomes a tail call. */
void draft_resolve_edges(Draft *draft);

/* In guesses.c. A bctrl, or without `links` a bctr that is no switch. */
void draft_add_indirect_call(Draft *draft, uint32_t address, bool links);

/* In stubs.c. Adds the steps of a function that forwards, and returns the next. */
const Function *draft_splice_forwarder(Draft *draft, const Function *forwarder);
/* Whether the callee forwards, and is to be spliced in rather than called. */
bool draft_passes(const Draft *draft, const Function *callee);
/* Splices in all such, and returns the function that is then to be called. */
const Function *draft_pass_forwarders(Draft *draft, const Function *callee);

/* In hooks.c. */
void draft_add_hook(Draft *draft, const ConfigHook *hook);
/* With a hook after it, a branch to another function is a call, the hook, and a return. Returns
 * false, having done nothing, if the hook follows any other instruction. */
bool draft_add_hooked_tail_call(Draft *draft, const ConfigHook *hook);
void draft_find_hook_targets(Draft *draft);
