/* The slots in which a function saves registers. A save is a store of an incoming value, and its
 * restore a load of the same slot into the same register; any other use of the slot refutes both.
 * LR and the condition register go by way of a general register, their carrier. */
#pragma once
#include "summary/frame_state.h"

/* The holder that stands for cr2 to cr4. */
#define SAVED_CONDITION PPC_CR(2, 0)

enum { MOST_SAVE_SLOTS = 160 };

typedef struct {
    int32_t offset, size;
    PpcRegister holder; /* Whose incoming value is there */
    bool before_frame;  /* Stored below the stack pointer, where no local variable lives */
} SaveSlot;

typedef struct {
    bool is_32_bit;         /* So a word is all of a general register */
    RegisterSet candidates; /* May be saved and restored; shrinks until nothing speaks against it */
    RegisterSet refuted;
    /* Slots are found while the states still change, and refuted once they have settled. */
    bool settled;
    bool carrier_escapes; /* Something other than its save or restore can see one */
    int32_t lowest_offset;
    uint32_t count;
    SaveSlot slots[MOST_SAVE_SLOTS];
} Saves;

static inline bool holder_has_carrier(PpcRegister holder)
{
    return holder == PPC_LR || holder == SAVED_CONDITION;
}

RegisterSet holder_members(PpcRegister holder);

/* Forgets the slots, and rules out what has been refuted. */
void saves_restart(Saves *saves);
/* Null if there is none. */
const SaveSlot *saves_find(const Saves *saves, int32_t offset, int32_t size);
/* All that have a slot. */
RegisterSet saves_registers(const Saves *saves);

/* These two return the holder whose save or restore the instruction is part of, or
 * PPC_NO_REGISTER. `after` already has what the instruction writes as unknown. */
PpcRegister saves_follow_access(Saves *saves, const FrameState *before, FrameState *after,
                                PpcInstruction instruction, int32_t offset);
PpcRegister saves_follow_carrier(const FrameState *before, FrameState *after,
                                 PpcInstruction instruction, RegisterSet writes);

/* Other code is given this address in the frame. */
void saves_expose_address(Saves *saves, int32_t offset);
/* Other code sees these registers, so a carrier among them must really be computed. */
static inline void saves_expose_registers(Saves *saves, const FrameState *state, RegisterSet seen)
{
    for (uint32_t general = (uint32_t)seen.words[0]; general; general &= general - 1) {
        saves->carrier_escapes |= value_is_carrier(state->values[__builtin_ctz(general)]);
    }
}
