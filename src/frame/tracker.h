/* What the files of the frame analysis share. */
#pragma once
#include "frame/frame.h"

enum { GENERAL_COUNT = 32, LINK_INDEX = GENERAL_COUNT, FOLLOWED_COUNT };

/* What is known at one point of the function. */
typedef struct {
    Place registers[FOLLOWED_COUNT];
    Place top;          /* What the word at r1 holds after an allocation of unknown size */
    RegisterSet intact; /* As on entry; for those that `registers` lacks */
    /* The slots, by index, that hold their contents on every path here, and on some. */
    RegisterSet filled, maybe_filled;
    RegisterSet unloaded; /* Slots that some path has filled, and not loaded since */
    bool reached;
    bool has_called; /* On some path */
} FrameState;

typedef enum { USE_READ = 1, USE_WRITE = 2, USE_ESCAPE = USE_READ | USE_WRITE } Use;

/* A pointer into the frame whose end is not in sight. What it can reach depends on the others. */
typedef struct {
    int32_t offset;
    Use use;
    bool is_frame_base;
    bool is_unfinished;   /* It has an unknown index, and other code may add an offset */
    uint32_t address;     /* Of the instruction */
    BlockFrame *block;    /* If it is in a register at a site or a return, where it may be dead */
    uint32_t member_mask; /* That register */
} Pointer;

typedef struct {
    Place start;
    uint32_t size;
} JumpBuffer;

typedef struct {
    IrFunction *function;
    Frame *frame;
    FrameState state;
    bool is_settled;  /* Conclusions are drawn only from the final states */
    uint32_t address; /* Of the current instruction */
    ARRAY(Pointer) pointers;
    ARRAY(JumpBuffer) jump_buffers; /* Those that it gives to setjmp by a known address */
    RegisterSet written, loaded;    /* Registers that it writes, and slots that it loads back */
} Tracker;

/* In accesses.c. The first gives what is loaded. */
Place track_load(Tracker *tracker, IrValue load);
void track_store(Tracker *tracker, IrValue store);
void track_helper(Tracker *tracker, const IrOperation *helper);
/* The value goes where it cannot be followed. */
void track_escape(Tracker *tracker, Place place);
/* Setjmp is about to put r1 in the buffer at r3. */
void track_setjmp(Tracker *tracker, const BasicBlock *block);
/* Other code may be given the general registers. */
void track_registers_shown(Tracker *tracker, BlockFrame *block);
/* Once all accesses are known: which slots are saves, and what the pointers reach. */
void track_conclusions(Tracker *tracker, bool returns);
