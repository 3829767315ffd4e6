/* Pairs functions that have changed. Each is compared with a bounded number of candidates: those
 * in its place among the calls or in the file, and those that share something rare with it. */
#include "match/evidence.h"

enum {
    MOST_LOOKALIKES = 4,
    MOST_RELATIVES = 48, /* A longer list of callers says little about any one of them */
    MOST_CANDIDATES = 32,
    ORDER_REACH = 4,
    LEAST_SIMILARITY = 30,
    LEAST_LEAD = 8,
};

static Map claim_landmarks(Arena *scratch, const Version *version)
{
    Map claims = {0};
    Uint32Array landmarks = {0};
    for (uint32_t i = 0; i < version->count; i++) {
        landmarks.count = 0;
        if (!is_paired(version, i)) {
            fingerprint_landmarks(scratch, &version->prints[i], &landmarks);
        }
        ARRAY_FOR_EACH(landmark, &landmarks) {
            evidence_claim(scratch, &claims, *landmark, i);
        }
    }
    return claims;
}

static Uint32Array most_frequent(Arena *arena, const Uint32Array *owners, uint32_t *tally)
{
    Uint32Array result = {0};
    ARRAY_FOR_EACH(owner, owners) {
        tally[*owner]++;
    }
    while (owners->count && result.count < MOST_LOOKALIKES) {
        uint32_t best = owners->items[0];
        ARRAY_FOR_EACH(owner, owners) {
            best = tally[*owner] > tally[best] ? *owner : best;
        }
        if (!tally[best]) {
            break;
        }
        tally[best] = 0;
        ARRAY_PUSH(arena, &result, best);
    }
    ARRAY_FOR_EACH(owner, owners) {
        tally[*owner] = 0;
    }
    return result;
}

const Uint32Array *similar_find_lookalikes(Arena *arena, const Match *match)
{
    Arena scratch = {0};
    Uint32Array *lookalikes = ARENA_NEW(arena, Uint32Array, match->old.count + 1);
    uint32_t *tally = ARENA_NEW(&scratch, uint32_t, match->new.count + 1);
    Map claims = claim_landmarks(&scratch, &match->new);
    Uint32Array landmarks = {0}, owners = {0};
    for (uint32_t old = 0; old < match->old.count; old++) {
        landmarks.count = owners.count = 0;
        if (!is_paired(&match->old, old)) {
            fingerprint_landmarks(&scratch, &match->old.prints[old], &landmarks);
        }
        ARRAY_FOR_EACH(landmark, &landmarks) {
            uint32_t owner = map_get(&claims, *landmark);
            if (owner < DISPUTED) {
                ARRAY_PUSH(&scratch, &owners, owner);
            }
        }
        lookalikes[old] = most_frequent(arena, &owners, tally);
    }
    arena_free(&scratch);
    return lookalikes;
}

typedef struct {
    uint32_t function;
    int score, runner_up;
} Best;

typedef struct {
    Match *match;
    Best *of_old, *of_new;
    uint32_t *last_tried; /* For each new function, the old one plus 1 */
    uint32_t tries;       /* For the current old function */
} Contest;

static void offer(Best *best, uint32_t function, int score)
{
    if (score > best->score) {
        *best = (Best){function, score, best->score};
    } else {
        best->runner_up = MAXIMUM(best->runner_up, score);
    }
}

static void try_candidate(Contest *contest, uint32_t old, uint32_t new)
{
    Match *match = contest->match;
    if (new >= match->new.count || is_paired(&match->new, new) ||
        contest->last_tried[new] == old + 1 || contest->tries == MOST_CANDIDATES) {
        return;
    }
    contest->last_tried[new] = old + 1;
    Fingerprint *from = &match->old.prints[old], *to = &match->new.prints[new];
    uint32_t shorter = MINIMUM(from->words.count, to->words.count);
    if (shorter * 6 < MAXIMUM(from->words.count, to->words.count)) {
        return;
    }
    contest->tries++;
    int score = (int)fingerprint_similarity(match->arena, from, to);
    if (score < LEAST_SIMILARITY) {
        return;
    }
    Context context = evidence_context(match, old, new);
    int agreeing = 2 * (int)context.agreeing, conflicting = (int)context.conflicting;
    score += 50 * (agreeing - conflicting) / (agreeing + conflicting + 2);
    score += 20 * (int)context.neighbours - (shorter < DISTINCTIVE_LENGTH ? 20 : 0);
    offer(&contest->of_old[old], new, score);
    offer(&contest->of_new[new], old, score);
}

static void try_neighbourhood(Contest *contest, uint32_t old, uint32_t step)
{
    const Version *version = &contest->match->old;
    uint32_t anchor = old + step;
    for (int i = 0; i < ORDER_REACH && anchor < version->count && !is_paired(version, anchor);
         i++) {
        anchor += step;
    }
    if (anchor < version->count && is_paired(version, anchor)) {
        for (uint32_t distance = 1; distance <= ORDER_REACH + 2; distance++) {
            try_candidate(contest, old, version->pairings[anchor].partner - distance * step);
        }
    }
}

static void try_relatives(Contest *contest, uint32_t old, Relation relation)
{
    const Match *match = contest->match;
    ARRAY_FOR_EACH(relative, &match->old.prints[old].related[relation]) {
        if (!is_paired(&match->old, *relative)) {
            continue;
        }
        uint32_t partner = match->old.pairings[*relative].partner;
        const Uint32Array *candidates = &match->new.prints[partner].related[relation ^ 1];
        for (uint32_t i = 0; candidates->count <= MOST_RELATIVES && i < candidates->count; i++) {
            try_candidate(contest, old, candidates->items[i]);
        }
    }
}

static bool leads_clearly(Best best, int least_score)
{
    return best.score >= least_score && best.score - best.runner_up >= LEAST_LEAD;
}

uint32_t similar_pair(Match *match, Arena *scratch, const Uint32Array *lookalikes, int least_score)
{
    Contest contest = {match, ARENA_NEW(scratch, Best, match->old.count + 1),
                       ARENA_NEW(scratch, Best, match->new.count + 1),
                       ARENA_NEW(scratch, uint32_t, match->new.count + 1), 0};
    for (uint32_t old = 0; old < match->old.count; old++) {
        if (is_paired(&match->old, old)) {
            continue;
        }
        contest.tries = 0;
        ARRAY_FOR_EACH(new, &lookalikes[old]) {
            try_candidate(&contest, old, *new);
        }
        try_neighbourhood(&contest, old, 1);
        try_neighbourhood(&contest, old, UINT32_MAX);
        for (int relation = 0; relation < RELATION_COUNT; relation++) {
            try_relatives(&contest, old, relation);
        }
    }
    uint32_t count = 0;
    for (uint32_t old = 0; old < match->old.count; old++) {
        Best best = contest.of_old[old], back = contest.of_new[best.function];
        if (leads_clearly(best, least_score) && back.function == old &&
            leads_clearly(back, least_score)) {
            pair_up(match, old, best.function, PAIRED_BY_SIMILARITY);
            count++;
        }
    }
    return count;
}
