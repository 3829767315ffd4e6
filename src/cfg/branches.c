/* The blocks for branches and traps: jumps, calls, switches and returns. */
#include "cfg/draft.h"

static void add_direct_call(Draft *draft, uint32_t address, uint32_t target, bool ends_block)
{
    const Function *callee = program_function_at(draft->program, target);
    if (target == address + 4 && (!callee || callee->is_return_address)) {
        draft_add_step(draft, address, STEP_LINK);
        return;
    }
    if (!callee) {
        draft_stop_at(draft, target);
        return;
    }
    if (draft_passes(draft, callee) || callee->kind == FUNCTION_LADDER) {
        draft_add_step(draft, address, STEP_LINK);
    }
    callee = draft_pass_forwarders(draft, callee);
    SiteKind site = callee->kind == FUNCTION_SETJMP ? SITE_SETJMP : SITE_DIRECT;
    if (draft_add_callee(draft, site, address, callee)) {
        draft_block(draft)->links = true;
        if (callee->never_returns && ends_block) {
            draft_stop_at(draft, address);
        }
    }
}

/* Whether a blr is a return is for the analysis of the frame to say. */
static void add_computed_exit(Draft *draft, PpcInstruction instruction, uint32_t address)
{
    const BranchGuess *guess = ARRAY_FIND(&draft->program->guesses, address);
    bool is_return = guess && guess->kind == GUESS_RETURN;
    bool is_tail = instruction.opcode == PPC_BCCTR && !is_return;
    if (is_return) {
        draft_add_step(draft, address, STEP_RETURN);
    }
    draft_set_site(draft, is_tail ? SITE_THROUGH_CTR : SITE_NONE, address, 0);
    draft_block(draft)->is_tail = is_tail;
    draft_close_block(draft, EXIT_RETURN);
}

static void add_switch(Draft *draft, PpcInstruction instruction, const Switch *branch)
{
    if (branch->is_shared) {
        uint64_t key = (uintptr_t)branch->destinations.items;
        uint32_t block = map_get(&draft->shared_switches, key),
                 from = draft_close_block(draft, EXIT_JUMP);
        if (block != MAP_ABSENT) {
            draft_lead(draft, from, block);
            return;
        }
        draft_start_successor(draft, from, false);
        map_put(draft->arena, &draft->shared_switches, key, draft_block_index(draft));
    }
    draft_switch_to(draft, branch->address, &branch->destinations);
    draft_block(draft)->is_default = !branch->may_leave;
    add_computed_exit(draft, instruction, branch->address);
}

/* Adds the way that a branch through CTR most likely takes, and opens the block for all others.
 * Returns the block in which a call comes back, or 0. */
static uint32_t add_guess(Draft *draft, PpcInstruction instruction, const BranchGuess *guess)
{
    if (guess->kind == GUESS_LINK) {
        draft_add_step(draft, guess->address, STEP_RETURN);
    }
    uint32_t test =
        draft_close_at(draft, guess->target ? EXIT_SWITCH : EXIT_BRANCH, guess->address);
    draft_start_successor(draft, test, true);
    draft_block(draft)->label = guess->target;
    if (guess->kind == GUESS_LINK) {
        draft_close_at(draft, EXIT_RETURN, guess->address);
    } else if (instruction.link) {
        add_direct_call(draft, guess->address, guess->target, false);
    } else {
        draft_jump_to(draft, guess->target);
    }
    uint32_t back = draft->open ? draft_close_block(draft, EXIT_JUMP) : 0;
    draft_start_successor(draft, test, false);
    return back;
}

/* What a branch does when it is taken. Leaves the block open if control comes back. */
static void add_taken_branch(Draft *draft, PpcInstruction instruction, uint32_t address,
                             bool ends_block)
{
    const BranchGuess *guess = ARRAY_FIND(&draft->program->guesses, address);
    bool is_return = guess && guess->kind == GUESS_RETURN;
    const Switch *branch = ARRAY_FIND(&draft->program->switches, address);
    uint32_t back = guess && !is_return ? add_guess(draft, instruction, guess) : 0;
    if (instruction.opcode == PPC_B || instruction.opcode == PPC_BC) {
        uint32_t target = ppc_branch_target(instruction, address);
        if (call_is_jump(draft->program->image, instruction, address)) {
            draft_add_step(draft, address, STEP_LINK);
            draft_jump_to(draft, target);
        } else if (instruction.link) {
            add_direct_call(draft, address, target, ends_block);
        } else {
            draft_jump_to(draft, target);
        }
    } else if (instruction.opcode == PPC_BCCTR && !is_return && (instruction.link || !branch)) {
        draft_add_indirect_call(draft, address, instruction.link);
    } else if (instruction.link) {
        draft_set_site(draft, SITE_THROUGH_LR, address, 0);
        draft_block(draft)->links = true;
    } else if (branch) {
        add_switch(draft, instruction, branch);
    } else {
        add_computed_exit(draft, instruction, address);
    }
    if (back) {
        draft_make_room(draft);
        draft_lead(draft, back, draft_block_index(draft));
    }
}

/* After the taken side of the condition that ends `test`: goes on where both sides meet. */
static void join_sides(Draft *draft, uint32_t test, uint32_t link_address)
{
    bool comes_back = draft->open;
    uint32_t taken = comes_back ? draft_close_block(draft, EXIT_JUMP) : 0;
    draft_start_successor(draft, test, false);
    if (link_address) {
        draft_add_step(draft, link_address, STEP_LINK);
        draft_run_on(draft);
    }
    if (comes_back) {
        draft_lead(draft, taken, draft_block_index(draft));
    }
}

void draft_add_branch(Draft *draft, PpcInstruction instruction, uint32_t address, bool ends_block)
{
    if (!ppc_branch_is_conditional(instruction)) {
        draft_add_step(draft, address, STEP_NOTHING);
        add_taken_branch(draft, instruction, address, ends_block);
        return;
    }
    draft_add_step(draft, address, STEP_TEST);
    uint32_t test = draft_close_at(draft, EXIT_BRANCH, address);
    if (instruction.opcode == PPC_BC && !instruction.link) {
        draft_lead_to_address(draft, test, ppc_branch_target(instruction, address));
    } else {
        draft_start_successor(draft, test, true);
        add_taken_branch(draft, instruction, address, ends_block);
    }
    join_sides(draft, test, instruction.link ? address : 0);
}

void draft_add_trap(Draft *draft, PpcInstruction instruction, uint32_t address)
{
    enum { ALWAYS = 31 };
    if (instruction.d == ALWAYS) {
        draft_add_step(draft, address, STEP_NOTHING);
        draft_set_site(draft, SITE_TRAP, address, 0);
        return;
    }
    draft_add_step(draft, address, STEP_TEST);
    uint32_t test = draft_close_block(draft, EXIT_BRANCH);
    draft_start_successor(draft, test, true);
    draft_set_site(draft, SITE_RARE_TRAP, address, 0);
    join_sides(draft, test, 0);
}

void draft_leave_for(Draft *draft, uint32_t address, const Function *callee)
{
    const Function *destination = program_destination(draft->program, callee);
    bool is_own = destination != draft->function &&
                  map_get(&draft->labels, destination->address) != MAP_ABSENT;
    while (is_own && callee != destination) {
        callee = draft_splice_forwarder(draft, callee);
    }
    callee = draft_pass_forwarders(draft, callee);
    uint32_t label = map_get(&draft->labels, callee->address);
    if (label != MAP_ABSENT) {
        draft_lead(draft, draft_close_block(draft, EXIT_JUMP), label);
    } else if (draft_add_callee(draft, SITE_DIRECT, address, callee)) {
        draft_block(draft)->is_tail = true;
        draft_close_block(draft, EXIT_RETURN);
    } else {
        draft_close_at(draft, EXIT_RETURN, callee->blocks.items[0].end - 4);
    }
}

void draft_resolve_edges(Draft *draft)
{
    ARRAY_FOR_EACH(edge, &draft->pending) {
        uint32_t *to = &draft->edges.items[*edge].to, address = *to;
        *to = map_get(&draft->labels, address);
        if (*to == MAP_ABSENT) {
            draft_start_block(draft, address);
            draft_block(draft)->nested = true;
            *to = draft_block_index(draft);
            const Function *callee = program_function_at(draft->program, address);
            if (callee) {
                draft_leave_for(draft, address, callee);
            } else {
                draft_stop_at(draft, address);
            }
        }
    }
}
