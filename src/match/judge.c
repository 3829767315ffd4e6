/* A pair is sure when independent kinds of evidence agree and none speaks against it. How it was
 * found does not count, and only sure pairs vouch for others, so guesses cannot prop each other up.
 */
#include "match/evidence.h"

enum { MOST_ROUNDS = 8, UNMISTAKABLE_LENGTH = 32, CLOSE_SIMILARITY = 70 };

typedef struct {
    Match *match;
    Map old_contents, new_contents;
    Votes votes;
    /* For each old function, on how many sides an unbroken run of pairs leads to a sure one. */
    uint8_t *anchors;
} Judge;

static Map claim_contents(Arena *arena, const Version *version)
{
    Map claims = {0};
    for (uint32_t i = 0; i < version->count; i++) {
        evidence_claim(arena, &claims, version->prints[i].content, i);
    }
    return claims;
}

static void count_anchors(Judge *judge, uint32_t first, uint32_t step)
{
    const Version *version = &judge->match->old;
    bool is_anchored = false;
    uint32_t expected = NO_FUNCTION;
    for (uint32_t old = first; old < version->count; old += step) {
        Pairing pairing = version->pairings[old];
        is_anchored &= pairing.partner != NO_FUNCTION && pairing.partner == expected;
        judge->anchors[old] += is_anchored;
        is_anchored |= pairing.is_sure;
        expected = pairing.partner + step;
    }
}

/* Compares what two functions with the same code name, instruction by instruction. */
static Context compare_links(const Match *match, const Fingerprint *from, const Fingerprint *to)
{
    Context context = {0};
    for (uint32_t i = 0; i < MINIMUM(from->links.count, to->links.count); i++) {
        Link old = from->links.items[i], new = to->links.items[i];
        if (old.function == NO_FUNCTION) {
            uint32_t address = map_get(&match->old.data, old.address);
            context.agreeing += address == new.address;
            context.conflicting += address < DISPUTED && address != new.address;
        } else if (match->old.pairings[old.function].is_sure) {
            bool agrees = match->old.pairings[old.function].partner == new.function;
            context.agreeing += agrees;
            context.conflicting += !agrees;
        }
    }
    return context;
}

static bool is_sure(const Judge *judge, uint32_t old, uint32_t new)
{
    const Match *match = judge->match;
    const Fingerprint *from = &match->old.prints[old], *to = &match->new.prints[new];
    uint32_t forward = judge->votes.of_old[old], backward = judge->votes.of_new[new];
    bool is_called_alike = forward == new && backward == old;
    bool is_called_otherwise =
        (forward < DISPUTED && forward != new) || (backward < DISPUTED && backward != old);
    uint32_t anchors = judge->anchors[old], length = from->words.count;
    if (is_called_otherwise) {
        return false;
    }
    if (from->content == to->content) {
        Context links = compare_links(match, from, to);
        bool is_unique = map_get(&judge->old_contents, from->content) == old &&
                         map_get(&judge->new_contents, to->content) == new;
        if (links.conflicting) {
            return is_called_alike && anchors == 2;
        }
        bool is_distinct = is_unique && (length >= DISTINCTIVE_LENGTH || from->literals.count);
        return is_called_alike || anchors == 2 || (is_unique && length >= UNMISTAKABLE_LENGTH) ||
               (is_distinct && (anchors || links.agreeing));
    }
    /* Code that the other version has unchanged elsewhere may be the true partner. */
    bool has_rival = map_get(&judge->new_contents, from->content) != MAP_ABSENT ||
                     map_get(&judge->old_contents, to->content) != MAP_ABSENT;
    Context context = evidence_context(match, old, new);
    bool is_close = match->old.pairings[old].similarity >= CLOSE_SIMILARITY;
    bool fits_calls = context.agreeing >= 2 && context.agreeing > 2 * context.conflicting;
    if (is_called_alike) {
        return anchors == 2 || (is_close && (anchors || (fits_calls && !has_rival)));
    }
    return is_close && !has_rival && length >= DISTINCTIVE_LENGTH && fits_calls &&
           (anchors == 2 || (anchors && context.agreeing >= 4));
}

void judge_pairs(Match *match, Arena *scratch)
{
    Judge judge = {.match = match,
                   .old_contents = claim_contents(match->arena, &match->old),
                   .new_contents = claim_contents(match->arena, &match->new)};
    for (uint32_t old = 0; old < match->old.count; old++) {
        Pairing *pairing = &match->old.pairings[old];
        if (pairing->partner != NO_FUNCTION) {
            pairing->similarity = fingerprint_similarity(match->arena, &match->old.prints[old],
                                                         &match->new.prints[pairing->partner]);
            pairing->is_sure = pairing->reason == PAIRED_BY_NAME;
        }
    }
    bool has_changed = true;
    for (int round = 0; has_changed && round < MOST_ROUNDS; round++) {
        arena_reset(scratch);
        evidence_pair_data(scratch, match, true);
        judge.votes = evidence_votes(scratch, match, true);
        judge.anchors = ARENA_NEW(scratch, uint8_t, match->old.count + 1);
        count_anchors(&judge, 0, 1);
        count_anchors(&judge, match->old.count - 1, UINT32_MAX);
        has_changed = false;
        for (uint32_t old = 0; old < match->old.count; old++) {
            Pairing *pairing = &match->old.pairings[old];
            if (pairing->partner != NO_FUNCTION && pairing->reason != PAIRED_BY_NAME) {
                bool verdict = is_sure(&judge, old, pairing->partner);
                has_changed |= verdict != pairing->is_sure;
                pairing->is_sure = verdict;
            }
        }
    }
}
