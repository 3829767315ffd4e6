#include "summary/spills.h"

static const uint32_t SPILL_OF_R10 = 0xF9410048; /* std r10,72(r1) */

void mark_general_spills(Body *body, const PpcInstruction *instructions)
{
    if (body->postorder.count < 2) {
        return;
    }
    const Node *first = &body->nodes.items[body->flow.targets[0]];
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
            instruction.d != expected--) {
            break;
        }
        body->steps.items[i].role = STEP_SPILL;
    }
}

void mark_float_spills(Body *body, const PpcInstruction *instructions, const Node *node,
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
