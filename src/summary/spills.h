/* A variadic function stores every argument register, passed or not. This gives such stores the
 * role STEP_SPILL, so that they do not count as uses. `instructions` has one for each step. */
#pragma once
#include "summary/body.h"
#include "summary/frame_state.h"

/* `states` has what holds at the start of each node. */
void mark_spills(Body *body, const PpcInstruction *instructions, const FrameState *states);
