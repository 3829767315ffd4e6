/* Follows addresses and the stack pointer along the path by which discovery first reaches each
 * instruction. One path is enough: a compiler builds an address, and a frame, alike on all. */
#pragma once
#include "analysis/graph.h"

typedef enum {
    TRACKED_UNKNOWN,
    TRACKED_CONSTANT, /* Built from lis or from the program counter */
    TRACKED_LOW_HALF, /* From li: Clang may add the high half of an address afterwards */
    TRACKED_LOADED,   /* A constant from a global offset table */
    TRACKED_STACK,    /* The stack pointer on entry, plus the value */
    TRACKED_DEEP,     /* Somewhere below that */
    TRACKED_COMPUTED, /* From a table at a constant address */
    TRACKED_LINK,     /* What LR held on entry or was last given, if that is nothing above */
    TRACKED_INDEXED,  /* Something unknown plus the high half of an address, which is the value */
} TrackedKind;

enum { TRACKED_LR = 32, TRACKED_CTR, TRACKED_REGISTERS, TRACKED_SLOTS = 12 };

typedef struct {
    int32_t offset;
    uint32_t value; /* 0 if the slot is free */
} SpilledConstant;

typedef struct Tracker {
    uint32_t function; /* Where the path began */
    uint32_t values[TRACKED_REGISTERS];
    uint8_t kinds[TRACKED_REGISTERS]; /* TrackedKind */
    uint8_t next_slot;
    bool link_is_moved;   /* LR was last set by mtlr */
    bool has_saves;       /* LR or a preserved register is yet to be restored, frame or no frame */
    bool has_copied_link; /* By mflr, and LR has not been set since */
    SpilledConstant slots[TRACKED_SLOTS];
} Tracker;

Tracker tracker_at_entry(uint32_t address, bool frame_is_open);

/* Open, and of a known size. */
static inline bool tracker_frame_is_fixed(const Tracker *tracker)
{
    return tracker->kinds[1] == TRACKED_STACK && (int32_t)tracker->values[1] < 0;
}

static inline bool tracker_frame_is_open(const Tracker *tracker)
{
    return tracker->kinds[1] == TRACKED_DEEP || tracker_frame_is_fixed(tracker);
}

/* Applies an instruction that is not a branch. Adds what it shows to the graph: pointers, data
 * that it reads and operands for tracker_known_operand. */
void tracker_step(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction, uint32_t address);
void tracker_after_call(Tracker *tracker);
/* For a branch that only puts the next address into LR. */
void tracker_set_link(Tracker *tracker, uint32_t address);

/* The address in a register when an addition or a load from a table used it, or 0. This is how a
 * jump table's base is known however long ago it was built. */
uint32_t tracker_known_operand(const CodeGraph *graph, uint32_t address, uint32_t number);
