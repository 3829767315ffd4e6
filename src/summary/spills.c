#include "summary/spills.h"

static const uint32_t SPILL_OF_R10 = 0xF9410048; /* std r10,72(r1) */

/* The console's compiler begins by storing the registers up to r10 in the caller's frame. */
static void mark_general_spills(Body *body, const PpcInstruction *instructions, const Node *first,
                                RegisterSet intact)
{
    uint32_t last = first->first_step, end = first->first_step + first->step_count;
    while (last < end && instructions[last].word != SPILL_OF_R10) {
        last++;
    }
    if (last == end) {
        return;
    }
    int expected = 10;
    for (uint32_t i = last + 1; i-- > first->first_step;) {
        PpcInstruction instruction = instructions[i];
        if (instruction.opcode != PPC_STD || instruction.a != 1 || instruction.d < 3 ||
            instruction.d != expected-- || !registers_have(intact, PPC_R(instruction.d))) {
            break;
        }
        body->steps.items[i].role = STEP_SPILL;
    }
}

/* GCC stores f1 to f8 in the function's own frame, in a block of their own. */
static void mark_float_spills(Body *body, const PpcInstruction *instructions, const Node *node,
                              RegisterSet intact)
{
    enum { FLOAT_ARGUMENTS = 8 };
    bool is_spill = node->step_count == FLOAT_ARGUMENTS;
    for (uint32_t i = 0; is_spill && i < FLOAT_ARGUMENTS; i++) {
        PpcInstruction instruction = instructions[node->first_step + i];
        is_spill = instruction.opcode == PPC_STFD && instruction.a == 1 && instruction.d == i + 1 &&
                   registers_have(intact, PPC_F(i + 1));
    }
    for (uint32_t i = 0; is_spill && i < FLOAT_ARGUMENTS; i++) {
        body->steps.items[node->first_step + i].role = STEP_SPILL;
    }
}

void mark_spills(Body *body, const PpcInstruction *instructions, const FrameState *states)
{
    if (body->postorder.count > 1) {
        uint32_t first = body->flow.targets[0];
        mark_general_spills(body, instructions, &body->nodes.items[first], states[first].intact);
    }
    for (uint32_t index = 0; index < body->nodes.count; index++) {
        mark_float_spills(body, instructions, &body->nodes.items[index], states[index].intact);
    }
}
