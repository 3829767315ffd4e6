/* From an address of the old version to the same place in the new one. */
#include "match/evidence.h"

/* In instructions on each side of the one that is looked for. */
enum { LEAST_CONTEXT = 2, MOST_CONTEXT = 32 };

static Move failure(const char *remark)
{
    return (Move){MOVE_FAILED, 0, remark};
}

static Move through_pair(Pairing pairing, uint32_t address)
{
    return pairing.is_sure ? (Move){MOVE_SURE, address, NULL}
                           : (Move){MOVE_LIKELY, address, "its function's partner is not sure"};
}

/* Past either end is 0, which is no instruction. */
static uint32_t word_at(const Uint32Array *words, uint32_t index)
{
    return index < words->count ? words->items[index] : 0;
}

/* The only place in `words` that looks like `index` in `model`, as far as `reach`; or else
 * MAP_ABSENT or DISPUTED. */
static uint32_t find_only(const Uint32Array *words, const Uint32Array *model, uint32_t index,
                          uint32_t reach)
{
    uint32_t found = MAP_ABSENT;
    for (uint32_t at = 0; at < words->count; at++) {
        uint32_t i = 0;
        while (i <= 2 * reach &&
               word_at(words, at - reach + i) == word_at(model, index - reach + i)) {
            i++;
        }
        if (i > 2 * reach) {
            found = found == MAP_ABSENT ? at : DISPUTED;
        }
    }
    return found;
}

/* Widens the context until only one place in each function has it. */
static uint32_t find_instruction(const Uint32Array *old, const Uint32Array *new, uint32_t index)
{
    for (uint32_t reach = LEAST_CONTEXT; reach <= MOST_CONTEXT; reach++) {
        uint32_t found = find_only(new, old, index, reach);
        if (found == MAP_ABSENT ||
            (found != DISPUTED && find_only(old, old, index, reach) == index)) {
            return found;
        }
    }
    return MAP_ABSENT;
}

static Move move_instruction(const Match *match, uint32_t old, uint32_t index)
{
    Pairing pairing = match->old.pairings[old];
    if (pairing.partner == NO_FUNCTION) {
        return failure("its function has no partner");
    }
    const Fingerprint *from = &match->old.prints[old], *to = &match->new.prints[pairing.partner];
    if (from->code == to->code) {
        return through_pair(pairing, word_at(&to->places, index));
    }
    uint32_t found = find_instruction(&from->words, &to->words, index);
    if (found == MAP_ABSENT) {
        return failure(arena_format(match->arena, "the code around it has changed; see %s",
                                    match->new.functions[pairing.partner].name));
    }
    uint32_t address = to->places.items[found];
    return pairing.is_sure ? (Move){MOVE_CHANGED, address, "its function has changed elsewhere"}
                           : through_pair(pairing, address);
}

/* Null unless just one string of `references` is the same as that of `model`. */
static const GuestString *find_twin(const References *references, const References *model,
                                    const GuestString *string)
{
    const GuestString *twin = NULL;
    const uint8_t *text = image_bytes(model->image, string->address, string->size);
    ARRAY_FOR_EACH(other, &references->strings) {
        if (other->size == string->size &&
            memcmp(image_bytes(references->image, other->address, other->size), text,
                   string->size) == 0) {
            if (twin) {
                return NULL;
            }
            twin = other;
        }
    }
    return twin;
}

static Move move_data(const Match *match, uint32_t address)
{
    uint32_t moved = map_get(&match->old.data, address);
    if (moved < DISPUTED && map_get(&match->new.data, moved) == address) {
        return (Move){MOVE_SURE, moved, NULL};
    }
    const References *old = match->old.references;
    const GuestString *string = references_string_around(old, address);
    const GuestString *twin = string && find_twin(old, old, string)
                                  ? find_twin(match->new.references, old, string)
                                  : NULL;
    return twin ? (Move){MOVE_SURE, twin->address + (address - string->address), NULL}
                : failure("it is no code, and no unchanged code shows where it went");
}

Move match_move_place(const Match *match, uint32_t address)
{
    const Function *function = references_function_around(match->old.references, address);
    if (!function) {
        return move_data(match, address);
    }
    /* A label's fingerprint may end before the address, which its function then has. */
    for (uint32_t old = (uint32_t)(function - match->old.functions); old != NO_FUNCTION; old--) {
        const Uint32Array *places = &match->old.prints[old].places;
        const uint32_t *place = ARRAY_FIND(places, address);
        if (place) {
            return move_instruction(match, old, (uint32_t)(place - places->items));
        }
        if (!match->old.functions[old].is_label) {
            break;
        }
    }
    return failure("no instruction starts there");
}

Move match_move_function(const Match *match, uint32_t address)
{
    const Function *function = program_function_at(match->old.references->program, address);
    if (!function) {
        return match_move_place(match, address);
    }
    Pairing pairing = match->old.pairings[function - match->old.functions];
    return pairing.partner == NO_FUNCTION
               ? failure("the function has no partner")
               : through_pair(pairing, match->new.functions[pairing.partner].address);
}

const Function *match_changed_function(const Match *match, uint32_t address)
{
    const Function *function = program_function_at(match->old.references->program, address);
    if (!function) {
        return NULL;
    }
    size_t old = (size_t)(function - match->old.functions);
    uint32_t new = match->old.pairings[old].partner;
    return new != NO_FUNCTION && match->old.prints[old].code != match->new.prints[new].code
               ? &match->new.functions[new]
               : NULL;
}
