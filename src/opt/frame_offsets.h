#pragma once
#include "opt/opt.h"

typedef enum { PLACE_UNKNOWN, PLACE_NUMBER, PLACE_FRAME } PlaceKind;

/* The low word of a value: `offset`, or the stack pointer on entry plus `offset`. */
typedef struct {
    PlaceKind kind;
    int32_t offset;
} Place;

typedef struct {
    const Place *places; /* For each value */
    /* No other code runs while the frame exists, and every address of it is among `places` or is
     * stored in the frame. So no other access can reach it. */
    bool is_private;
} FrameOffsets;

/* Takes the stack pointer to be a multiple of 16, as the console requires. */
FrameOffsets find_frame_offsets(IrFunction *function);
