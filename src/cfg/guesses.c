/* An indirect call that a profile has seen first tests for its usual targets, and calls those
 * directly. */
#include "cfg/draft.h"
#include "profile/advice.h"

void draft_add_indirect_call(Draft *draft, uint32_t address, bool links)
{
    Guesses guesses = advise_guesses(draft->program, address);
    guesses.count *= !draft_block(draft)->nested;
    uint32_t calls[MOST_GUESSES];
    for (uint32_t i = 0; i < guesses.count; i++) {
        uint32_t callee = (uint32_t)(guesses.items[i] - draft->program->functions.items);
        draft_set_site(draft, SITE_NONE, address, callee);
        draft_block(draft)->is_guess = true;
        uint32_t test = draft_close_block(draft, EXIT_BRANCH);
        draft_start_successor(draft, test, true);
        draft_set_site(draft, SITE_DIRECT, address, callee);
        draft_block(draft)->links = links;
        draft_block(draft)->is_tail = !links;
        calls[i] = draft_close_block(draft, links ? EXIT_JUMP : EXIT_RETURN);
        draft_start_successor(draft, test, false);
    }
    draft_set_site(draft, SITE_THROUGH_CTR, address, 0);
    draft_block(draft)->links = links;
    draft_block(draft)->is_tail = !links;
    if (!links) {
        draft_close_block(draft, EXIT_RETURN);
    } else if (guesses.count) {
        draft_make_room(draft);
        for (uint32_t i = 0; i < guesses.count; i++) {
            draft_lead(draft, calls[i], draft_block_index(draft));
        }
    }
}
