/* What the pairs found so far say about two functions. Functions are indices here. */
#pragma once
#include "match/match.h"

#define DISPUTED (NO_FUNCTION - 1)

/* Shorter code is often the same by chance, as accessors are after a structure has grown. */
enum { DISTINCTIVE_LENGTH = 12 };

typedef struct {
    uint32_t agreeing, conflicting; /* Related functions that have a partner */
    uint32_t neighbours;            /* Of the functions before and after, those that are a pair */
} Context;

Context evidence_context(const Match *match, uint32_t old, uint32_t new);

/* Where a pair has the same code, its calls correspond one by one, as do the slots of its tables.
 * These give each function's counterpart by that rule: an index, NO_FUNCTION or DISPUTED. */
typedef struct {
    uint32_t *of_old, *of_new;
} Votes;

Votes evidence_votes(Arena *arena, const Match *match, bool only_sure);

/* Fills in `data` of both versions afresh. */
void evidence_pair_data(Arena *arena, Match *match, bool only_sure);

/* Maps the key to `index`, or to DISPUTED if it has another. */
void evidence_claim(Arena *arena, Map *claims, uint64_t key, uint32_t index);

static inline bool is_paired(const Version *version, uint32_t function)
{
    return version->pairings[function].partner != NO_FUNCTION;
}

static inline void pair_up(Match *match, uint32_t old, uint32_t new, PairReason reason)
{
    match->old.pairings[old] = (Pairing){.partner = new, .reason = reason};
    match->new.pairings[new].partner = old;
}

/* similar.c: for each old function, a few new ones that share rare strings or code with it. */
const Uint32Array *similar_find_lookalikes(Arena *arena, const Match *match);
/* Pairs those that are clearly each other's best, with at least that score. Returns how many. */
uint32_t similar_pair(Match *match, Arena *scratch, const Uint32Array *lookalikes, int least_score);

/* judge.c: decides which pairs are sure. */
void judge_pairs(Match *match, Arena *scratch);
