/* What the analysis of a frame knows of the registers at one point of a function. */
#pragma once
#include "ppc/instruction.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,
    VALUE_STACK,   /* The stack pointer on entry, plus `number` */
    VALUE_DYNAMIC, /* The stack pointer after an allocation of unknown size: at the back chain */
    VALUE_LOST,    /* Only in r1: computed from something unknown while the frame was open */
    /* Carriers: what mflr and mfcr read on entry, on its way to the stack and back. */
    VALUE_LINK,
    VALUE_CONDITION,
    VALUE_MAYBE_CARRIER,
} ValueKind;

typedef struct {
    unsigned kind : 3;
    signed number : 29;
} Value;

typedef struct {
    Value values[32];   /* Of the general registers */
    RegisterSet intact; /* As on entry */
    RegisterSet saved;  /* The holders that every path here has put in their slots */
    bool link_is_moved; /* On some path an mtlr has set LR, and no branch has used that up */
    bool reached;
} FrameState;

/* Unknown if the number is too large. */
static inline Value value_of(ValueKind kind, int64_t number)
{
    enum { LARGEST_NUMBER = 1 << 27 };
    bool fits = number > -LARGEST_NUMBER && number < LARGEST_NUMBER;
    return fits ? (Value){kind, (int32_t)number} : (Value){0};
}

static inline bool value_is(Value value, ValueKind kind, int32_t number)
{
    return value.kind == kind && value.number == number;
}

static inline bool value_is_carrier(Value value)
{
    return value.kind >= VALUE_LINK;
}

static inline bool state_is_stack_pointer(const FrameState *state, Value value)
{
    return value_is(value, state->values[1].kind, state->values[1].number);
}

static inline bool state_has_frame(const FrameState *state)
{
    Value stack = state->values[1];
    return stack.kind == VALUE_STACK ? stack.number < 0
                                     : stack.kind == VALUE_DYNAMIC || stack.kind == VALUE_LOST;
}

static inline void state_forget(FrameState *state, RegisterSet set)
{
    state->intact = registers_without(state->intact, set);
    for (uint32_t general = (uint32_t)set.words[0]; general; general &= general - 1) {
        state->values[__builtin_ctz(general)] = (Value){0};
    }
}

/* Of a load or store. */
Value state_address(const FrameState *state, PpcInstruction instruction);

/* Sets in `after` what is known of the result. The instructions up to `end` are those after it. */
void state_follow_arithmetic(const FrameState *before, FrameState *after,
                             const PpcInstruction *instruction, const PpcInstruction *end);

/* Leaves in `target` what holds on both paths, and returns whether that changed it. */
bool state_merge(FrameState *target, const FrameState *source);
