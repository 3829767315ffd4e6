/* Which values are constants or addresses in the function's own frame, and whether such an address
 * can get out of sight. summary/frame.h follows r1 too, but before there is any IR, and only far
 * enough to recognise saves and returns. */
#pragma once
#include "opt/opt.h"

typedef enum { PLACE_UNKNOWN, PLACE_NUMBER, PLACE_FRAME } PlaceKind;

/* The low word of a value: `offset`, or the stack pointer on entry plus `offset`. */
typedef struct Place {
    PlaceKind kind;
    int32_t offset;
} Place;

/* Whether the low four bits of the value are those of `offset`. */
static inline bool place_tells_alignment(const IrFunction *function, Place place)
{
    return place.kind == PLACE_NUMBER ||
           (place.kind == PLACE_FRAME && !function->summary->has_unaligned_stack);
}

/* For each value. */
const Place *find_places(IrFunction *function);

/* Whether no other code runs while the frame exists, and every address of it is a known place or
 * is stored in the frame. Then no other access can reach it. */
bool has_private_frame(IrFunction *function);
