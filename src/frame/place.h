/* What is known of a value without running the code: mainly, where on the stack it points. */
#pragma once
#include "ir/function.h"

typedef enum {
    PLACE_UNKNOWN,
    PLACE_NUMBER,         /* Its low word is `number` */
    PLACE_GLOBAL,         /* It was loaded from the address `number` */
    PLACE_RETURN_ADDRESS, /* Of a call that this function has made */
    PLACE_ENTRY,          /* What register `number` held on entry */
    PLACE_ENTRY_WORD,     /* The low word of that */
    PLACE_CONDITIONS,     /* The condition register, with cr2 to cr4 as on entry */
    /* The rest may point into the stack, each less exactly than the one before. */
    PLACE_STACK,    /* r1 on entry, plus `number` */
    PLACE_GUESSED,  /* The same on some paths, or unless other code has changed it */
    PLACE_INDEXED,  /* The same, plus an index that is not known */
    PLACE_DYNAMIC,  /* r1 after an allocation of unknown size, plus `number` */
    PLACE_CHAIN,    /* An address from the back chain, plus `number` */
    PLACE_ANYWHERE, /* In any frame */
} PlaceKind;

enum { RESIDUE_KNOWN = 16 };

typedef struct Place {
    uint8_t kind;    /* PlaceKind */
    uint8_t residue; /* RESIDUE_KNOWN and the value's low four bits, or 0 */
    int32_t number;
} Place;

static inline bool place_is(Place place, PlaceKind kind, int32_t number)
{
    return place.kind == kind && place.number == number;
}

static inline bool place_is_on_stack(Place place)
{
    return place.kind >= PLACE_STACK;
}

static inline bool place_is_entry_of(Place place, PpcRegister member)
{
    return (place.kind == PLACE_ENTRY || place.kind == PLACE_ENTRY_WORD) &&
           place.number == (int32_t)member;
}

static inline Place place_of_number(int32_t number)
{
    return (Place){PLACE_NUMBER, RESIDUE_KNOWN | (number & 15), number};
}

/* r1 on entry, plus the offset. */
static inline Place place_in_frame(const IrFunction *function, int32_t offset)
{
    bool is_aligned = !function->summary->has_unaligned_stack;
    return (Place){PLACE_STACK, is_aligned ? RESIDUE_KNOWN | (offset & 15) : 0, offset};
}

Place place_plus(Place place, Place addend);

/* Of an operation that neither reads nor writes anything but its operands. */
Place place_of_result(const IrFunction *function, const IrOperation *operation, Place left,
                      Place right);

/* What holds of a variable where paths meet. `is_loop` if `other` comes round a loop. */
Place place_merge(Place known, Place other, bool is_loop);
