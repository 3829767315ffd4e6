#include "match/evidence.h"

Context evidence_context(const Match *match, uint32_t old, uint32_t new)
{
    Context context = {0};
    uint32_t paired = 0;
    for (int relation = 0; relation < RELATION_COUNT; relation++) {
        const Uint32Array *new_related = &match->new.prints[new].related[relation];
        ARRAY_FOR_EACH(other, &match->old.prints[old].related[relation]) {
            uint32_t partner = match->old.pairings[*other].partner;
            paired += partner != NO_FUNCTION;
            context.agreeing += partner != NO_FUNCTION && ARRAY_FIND(new_related, partner);
        }
        ARRAY_FOR_EACH(other, new_related) {
            paired += is_paired(&match->new, *other);
        }
    }
    context.conflicting = paired - 2 * context.agreeing;
    context.neighbours =
        (old && new && match->old.pairings[old - 1].partner == new - 1) +
        (old + 1 < match->old.count && match->old.pairings[old + 1].partner == new + 1);
    return context;
}

/* The partner, if the two have the same code and so corresponding links. */
static const Fingerprint *twin_of(const Match *match, uint32_t old, bool only_sure)
{
    Pairing pairing = match->old.pairings[old];
    if (pairing.partner == NO_FUNCTION || (only_sure && !pairing.is_sure)) {
        return NULL;
    }
    const Fingerprint *print = &match->old.prints[old], *twin = &match->new.prints[pairing.partner];
    return print->code == twin->code && print->links.count == twin->links.count ? twin : NULL;
}

static void vote(Votes *votes, uint32_t old, uint32_t new)
{
    if (old != NO_FUNCTION && new != NO_FUNCTION) {
        uint32_t *forward = &votes->of_old[old], *backward = &votes->of_new[new];
        *forward = *forward == NO_FUNCTION || *forward == new ? new : DISPUTED;
        *backward = *backward == NO_FUNCTION || *backward == old ? old : DISPUTED;
    }
}

static uint32_t function_in_slot(const Version *version, uint32_t slot)
{
    const References *references = version->references;
    const Function *function =
        program_function_at(references->program, image_word(references->image, slot));
    return function ? (uint32_t)(function - version->functions) : NO_FUNCTION;
}

static uint32_t *no_votes(Arena *arena, uint32_t count)
{
    return memset(ARENA_NEW(arena, uint32_t, count + 1), 0xFF, count * sizeof(uint32_t));
}

Votes evidence_votes(Arena *arena, const Match *match, bool only_sure)
{
    Votes votes = {no_votes(arena, match->old.count), no_votes(arena, match->new.count)};
    for (uint32_t old = 0; old < match->old.count; old++) {
        const Fingerprint *twin = twin_of(match, old, only_sure);
        for (uint32_t i = 0; twin && i < twin->links.count; i++) {
            vote(&votes, match->old.prints[old].links.items[i].function,
                 twin->links.items[i].function);
        }
    }
    ARRAY_FOR_EACH(table, &match->old.references->vtables) {
        const Vtable *other =
            ARRAY_FIND(&match->new.references->vtables, map_get(&match->old.data, table->address));
        for (uint32_t at = 0; other && other->size == table->size && at < table->size; at += 4) {
            vote(&votes, function_in_slot(&match->old, table->address + at),
                 function_in_slot(&match->new, other->address + at));
        }
    }
    return votes;
}

void evidence_claim(Arena *arena, Map *claims, uint64_t key, uint32_t index)
{
    uint32_t earlier = map_get(claims, key);
    if (earlier != index) {
        map_put(arena, claims, key, earlier == MAP_ABSENT ? index : DISPUTED);
    }
}

void evidence_pair_data(Arena *arena, Match *match, bool only_sure)
{
    match->old.data = match->new.data = (Map){0};
    for (uint32_t old = 0; old < match->old.count; old++) {
        const Fingerprint *twin = twin_of(match, old, only_sure);
        for (uint32_t i = 0; twin && i < twin->links.count; i++) {
            Link from = match->old.prints[old].links.items[i], to = twin->links.items[i];
            if (from.function == NO_FUNCTION && to.function == NO_FUNCTION) {
                evidence_claim(arena, &match->old.data, from.address, to.address);
                evidence_claim(arena, &match->new.data, to.address, from.address);
            }
        }
    }
}
