/* A branch to a jump stub, or to a lone b, becomes the stub's own steps and a branch to its target.
 * So the registers that it sets have their values, and cost nothing where no one reads them. */
#include "cfg/draft.h"

/* A switch with one case, which is left open. The default stops the program. */
static void expect_target(Draft *draft, const BranchGuess *guess)
{
    uint32_t from = draft_close_at(draft, EXIT_SWITCH, guess->address);
    draft_lead(draft, from, from + 2);
    draft_start_successor(draft, from, true);
    draft_block(draft)->is_default = true;
    draft_stop_at(draft, guess->address);
    draft_start_block(draft, guess->target);
    draft_block(draft)->nested = true;
}

const Function *draft_splice_forwarder(Draft *draft, const Function *forwarder)
{
    const ConfigHook *hook = ARRAY_FIND(&draft->program->config->hooks, forwarder->address);
    if (hook) {
        draft_add_hook(draft, hook);
        draft_make_room(draft);
    }
    StepRole role = STEP_PLAIN;
    for (uint32_t address = forwarder->address; role != STEP_NOTHING; address += 4) {
        PpcInstruction instruction = instruction_at(draft->program, address);
        role = instruction.family != PPC_FAMILY_BRANCH ? STEP_PLAIN
               : instruction.link                      ? STEP_LINK
                                                       : STEP_NOTHING;
        draft_add_step(draft, address, role);
        ARRAY_LAST(&draft->body.steps).from_stub = forwarder != draft->function;
    }
    const BranchGuess *guess =
        ARRAY_FIND(&draft->program->guesses, ARRAY_LAST(&draft->body.steps).address);
    if (guess) {
        expect_target(draft, guess);
    }
    return program_function_at(draft->program, forwarder->forwards_to);
}

bool draft_passes(const Draft *draft, const Function *callee)
{
    if (!callee->forwards_to) {
        return false;
    }
    return program_bypasses(draft->program, callee) ||
           (draft->spliced && draft->spliced[callee - draft->program->functions.items]);
}

const Function *draft_pass_forwarders(Draft *draft, const Function *callee)
{
    while (draft_passes(draft, callee)) {
        callee = draft_splice_forwarder(draft, callee);
    }
    return callee;
}
