/* Pairs functions from the strongest evidence to the weakest. Each new pair is evidence about its
 * callers, callees and neighbours, so the exact rules run again after every weaker one. */
#include "match/evidence.h"

enum { MOST_ROUNDS = 12, SIMILAR_ROUNDS = 3, LEAST_CALLEE_SIMILARITY = 40 };

/* 0 leaves the function out. */
typedef uint64_t KeyFunction(const Match *match, const Version *version, const Fingerprint *print);

static uint64_t name_key(const Match *match, const Version *version, const Fingerprint *print)
{
    (void)match, (void)version;
    return print->identity;
}

static uint64_t content_key(const Match *match, const Version *version, const Fingerprint *print)
{
    (void)match, (void)version;
    return print->words.count >= DISTINCTIVE_LENGTH || print->literals.count ? print->content : 0;
}

/* The content, with what it names as addresses of the new version. */
static uint64_t links_key(const Match *match, const Version *version, const Fingerprint *print)
{
    bool is_old = version == &match->old, knows_any = false;
    uint64_t key = print->content;
    ARRAY_FOR_EACH(link, &print->links) {
        bool is_data = link->function == NO_FUNCTION;
        uint32_t own = is_data ? link->address : link->function;
        uint32_t other = is_data ? map_get(&version->data, own) : version->pairings[own].partner;
        knows_any |= other < DISPUTED;
        key = hash_mix(key, other >= DISPUTED ? NO_FUNCTION : is_old ? other : own);
    }
    return knows_any ? key : 0;
}

static Map claim_keys(const Match *match, Arena *scratch, const Version *version,
                      KeyFunction *key_of, uint64_t *keys)
{
    Map claims = {0};
    for (uint32_t i = 0; i < version->count; i++) {
        keys[i] = is_paired(version, i) ? 0 : key_of(match, version, &version->prints[i]);
        if (keys[i]) {
            evidence_claim(scratch, &claims, keys[i], i);
        }
    }
    return claims;
}

/* Pairs those that are alone with their key in both versions. Each rule returns how many. */
static uint32_t pair_by_key(Match *match, Arena *scratch, KeyFunction *key_of, PairReason reason)
{
    uint64_t *keys = ARENA_NEW(scratch, uint64_t, MAXIMUM(match->old.count, match->new.count) + 1);
    Map new_claims = claim_keys(match, scratch, &match->new, key_of, keys);
    Map old_claims = claim_keys(match, scratch, &match->old, key_of, keys);
    uint32_t count = 0;
    for (uint32_t old = 0; old < match->old.count; old++) {
        uint32_t new = keys[old] ? map_get(&new_claims, keys[old]) : MAP_ABSENT;
        if (new < DISPUTED && map_get(&old_claims, keys[old]) == old) {
            pair_up(match, old, new, reason);
            count++;
        }
    }
    return count;
}

static uint32_t pair_by_votes(Match *match, Arena *scratch)
{
    Votes votes = evidence_votes(scratch, match, false);
    uint32_t count = 0;
    for (uint32_t old = 0; old < match->old.count; old++) {
        uint32_t new = votes.of_old[old];
        if (new < DISPUTED && votes.of_new[new] == old && !is_paired(&match->old, old) &&
            !is_paired(&match->new, new) &&
            fingerprint_similarity(match->arena, &match->old.prints[old],
                                   &match->new.prints[new]) >= LEAST_CALLEE_SIMILARITY) {
            pair_up(match, old, new, PAIRED_BY_CALLS);
            count++;
        }
    }
    return count;
}

static bool are_free(const Match *match, uint32_t old, uint32_t new)
{
    return old < match->old.count && new < match->new.count && !is_paired(&match->old, old) &&
           !is_paired(&match->new, new);
}

/* From a pair, goes on in one direction while the functions are the same. With `needs_end`, only
 * if both versions then arrive at a pair, and it steps over those that differ. */
static uint32_t pair_run(Match *match, uint32_t old, uint32_t step, bool needs_end)
{
    uint32_t new = match->old.pairings[old].partner, count = 0;
    if (needs_end) {
        uint32_t old_end = old + step, new_end = new + step;
        for (; are_free(match, old_end, new_end); old_end += step) {
            new_end += step;
        }
        if (old_end >= match->old.count || match->old.pairings[old_end].partner != new_end) {
            return 0;
        }
    }
    for (old += step, new += step; are_free(match, old, new); old += step, new += step) {
        if (match->old.prints[old].content == match->new.prints[new].content) {
            pair_up(match, old, new, PAIRED_BY_ORDER);
            count++;
        } else if (!needs_end) {
            break;
        }
    }
    return count;
}

static uint32_t pair_by_order(Match *match, bool needs_end)
{
    uint32_t count = 0;
    for (uint32_t old = 0; old < match->old.count; old++) {
        if (is_paired(&match->old, old)) {
            count += pair_run(match, old, 1, needs_end);
            count += needs_end ? 0 : pair_run(match, old, UINT32_MAX, false);
        }
    }
    return count;
}

static void pair_exactly(Match *match, Arena *scratch)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        arena_reset(scratch);
        evidence_pair_data(scratch, match, false);
        uint32_t count = pair_by_votes(match, scratch);
        count += pair_by_key(match, scratch, links_key, PAIRED_BY_CALLS);
        count += count ? 0 : pair_by_order(match, true);
        if (!count) {
            break;
        }
    }
}

static void pair_entry_points(Match *match)
{
    const Program *old = match->old.references->program, *new = match->new.references->program;
    const Function *from = program_function_at(old, old->image->entry_point);
    const Function *to = program_function_at(new, new->image->entry_point);
    if (from && to && are_free(match, from - old->functions.items, to - new->functions.items)) {
        pair_up(match, from - old->functions.items, to - new->functions.items, PAIRED_BY_NAME);
    }
}

static Version read_version(Arena *arena, const Program *program)
{
    const References *references = references_find(arena, survey_program(arena, program));
    Version version = {.references = references,
                       .functions = program->functions.items,
                       .count = program->functions.count,
                       .prints = fingerprints_take(arena, references),
                       .pairings = ARENA_NEW(arena, Pairing, program->functions.count + 1)};
    for (uint32_t i = 0; i < version.count; i++) {
        version.pairings[i].partner = NO_FUNCTION;
    }
    return version;
}

const Match *match_programs(Arena *arena, const Program *old, const Program *new)
{
    static const int least_scores[] = {125, 100, 75};
    Match *match = ARENA_NEW(arena, Match, 1);
    *match = (Match){arena, read_version(arena, old), read_version(arena, new)};
    Arena scratch = {0};
    pair_by_key(match, &scratch, name_key, PAIRED_BY_NAME);
    pair_entry_points(match);
    pair_by_key(match, &scratch, content_key, PAIRED_BY_CODE);
    pair_exactly(match, &scratch);
    const Uint32Array *lookalikes = similar_find_lookalikes(arena, match);
    for (size_t i = 0; i < COUNT_OF(least_scores); i++) {
        for (int round = 0;
             round < SIMILAR_ROUNDS && similar_pair(match, &scratch, lookalikes, least_scores[i]);
             round++) {
            pair_exactly(match, &scratch);
        }
        if (pair_by_order(match, false)) {
            pair_exactly(match, &scratch);
        }
    }
    judge_pairs(match, &scratch);
    evidence_pair_data(arena, match, true);
    arena_free(&scratch);
    return match;
}
