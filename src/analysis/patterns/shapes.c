#include "analysis/patterns/shapes.h"

#include "analysis/patterns/stubs.h"

enum { LONGEST_PROLOGUE = 24, LONGEST_PADDING = 16, LONGEST_DETOUR = 8, TRAP_ALWAYS = 31 };
enum { LONGEST_INLINE_DATA = 4096 }; /* In bytes */

bool may_not_come_back(PpcInstruction instruction)
{
    switch (instruction.family) {
    case PPC_FAMILY_BRANCH:
        return instruction.link && !ppc_branch_is_conditional(instruction);
    case PPC_FAMILY_TRAP:
        return instruction.d == TRAP_ALWAYS;
    default:
        return instruction.opcode == PPC_SC || instruction.opcode == PPC_RFID ||
               instruction.opcode == PPC_HRFID;
    }
}

/* Whether the code there takes LR, but not as a prologue does. */
static bool uses_link_as_pointer(const Image *image, uint32_t address)
{
    PpcInstruction first = ppc_decode(image_word(image, address));
    for (uint32_t i = 1; reads_link(first) && i < LONGEST_DETOUR; i++) {
        PpcInstruction step = ppc_decode(image_word(image, address + 4 * i));
        if (step.family == PPC_FAMILY_BRANCH) {
            return !step.link || first.d != 12; /* Else it goes on to a ladder. */
        }
        if (step.flags & PPC_STORES && step.a == 1 && (step.d == first.d || step.d == 1)) {
            return false;
        }
    }
    return reads_link(first);
}

/* A call over data, made to learn its address. A return could only crash in that data. */
static bool skips_data(const Image *image, uint32_t address, uint32_t target)
{
    if (target - address > LONGEST_INLINE_DATA || !uses_link_as_pointer(image, target)) {
        return false;
    }
    for (address += 4; address < target; address += 4) {
        PpcInstruction word = ppc_decode(image_word(image, address));
        if (word.opcode == PPC_INVALID ||
            (is_direct_branch(word) && !image_is_code(image, ppc_branch_target(word, address)))) {
            return true;
        }
        if (!runs_on(word) || word.link) {
            break;
        }
    }
    return false;
}

/* Whether an mtspr is among the first words, which is cheaper to tell than what they do. */
static bool may_divert_return(const Image *image, uint32_t address)
{
    const uint32_t opcodes = 0xFC0007FE, mtspr = 0x7C0003A6;
    bool found = false;
    for (uint32_t i = 0; i < LONGEST_DETOUR; i++) {
        found |= (image_word(image, address + 4 * i) & opcodes) == mtspr;
    }
    return found;
}

bool call_is_jump(const Image *image, PpcInstruction instruction, uint32_t address)
{
    if (is_direct_branch(instruction) && may_not_come_back(instruction) &&
        skips_data(image, address, ppc_branch_target(instruction, address))) {
        return true;
    }
    if (instruction.opcode != PPC_B || !instruction.link) {
        return false;
    }
    uint32_t target = stub_destination(image, ppc_branch_target(instruction, address));
    if (!may_divert_return(image, target)) {
        return false;
    }
    RegisterSet may_be_link = {0}, past_link = {0};
    PpcInstruction before = {0};
    uint32_t diverted = 0; /* The branch that would not come back */
    for (uint32_t i = 0; i < LONGEST_DETOUR && target != address + 4; i++) {
        PpcInstruction step = ppc_decode(image_word(image, target + 4 * i));
        if (step.family == PPC_FAMILY_BRANCH || step.opcode == PPC_INVALID) {
            return diverted && step.word == diverted;
        }
        RegisterSet writes = ppc_effects(step).writes;
        if (registers_have(writes, PPC_R(1))) {
            return false; /* A switch to another context */
        }
        if (step.opcode == PPC_MTSPR && ppc_special_register(step) == PPC_SPR_LR) {
            diverted = registers_have(may_be_link, PPC_R(step.d)) ? 0 : WORD_BLR;
        } else if (step.opcode == PPC_MTSPR && ppc_special_register(step) == PPC_SPR_CTR) {
            diverted = registers_have(past_link, PPC_R(step.d)) ? WORD_BCTR : diverted;
        } else if (step.opcode == PPC_ADDI && step.immediate) {
            registers_remove(&may_be_link, PPC_R(step.d));
        } else {
            registers_grow(&may_be_link, writes);
        }
        bool moves_link =
            step.opcode == PPC_ADDI && step.immediate && reads_link(before) && step.a == before.d;
        past_link = moves_link ? writes : registers_without(past_link, writes);
        before = reads_link(step) || registers_have(writes, PPC_R(before.d)) ? step : before;
    }
    return false;
}

bool branches_to_ladder(const CodeGraph *graph, PpcInstruction instruction, uint32_t address)
{
    uint32_t target = stub_destination(graph->image, ppc_branch_target(instruction, address));
    return instruction.opcode == PPC_B && graph_has(graph, target, MARK_HELPER) &&
           !graph_has(graph, target, MARK_THUNK);
}

bool starts_with_prologue(const CodeGraph *graph, uint32_t address)
{
    bool has_frame = false, has_link = false;
    for (int i = 0; i < LONGEST_PROLOGUE && !(has_frame && has_link); i++, address += 4) {
        PpcInstruction instruction = graph_decode(graph, address);
        uint32_t target = ppc_branch_target(instruction, address);
        bool calls_helper = instruction.opcode == PPC_B && instruction.link &&
                            graph_has(graph, stub_destination(graph->image, target), MARK_HELPER);
        if (instruction.opcode == PPC_INVALID ||
            (instruction.family == PPC_FAMILY_BRANCH && !calls_helper)) {
            return false;
        }
        has_frame |= opens_frame(instruction);
        has_link |= reads_link(instruction);
    }
    return has_frame && has_link;
}

uint32_t skip_padding(const CodeGraph *graph, uint32_t address)
{
    for (int i = 0; i < LONGEST_PADDING && image_word(graph->image, address) == WORD_NOP &&
                    !graph_has(graph, address, MARK_ENTRY);
         i++) {
        address += 4;
    }
    return address;
}

bool nothing_follows(const CodeGraph *graph, uint32_t address, bool frame_is_open)
{
    uint32_t next = address + 4;
    if (!graph_is_code(graph, next) || graph_has(graph, next, MARK_DATA) ||
        image_word(graph->image, next) == 0) {
        return true;
    }
    const Extent *extent = graph_extent_at(graph, address);
    if (extent && next < extent->end) {
        return false;
    }
    /* Code that has no frame may run on into its neighbour on purpose. */
    if (extent) {
        return frame_is_open || !graph_is_instruction(graph, next);
    }
    if (!frame_is_open) {
        return false;
    }
    next = skip_padding(graph, next);
    extent = graph_extent_at(graph, next);
    return (extent && extent->address == next) ||
           opens_fixed_frame(image_word(graph->image, next)) || starts_with_prologue(graph, next);
}

bool is_past_function(const CodeGraph *graph, uint32_t source, uint32_t target)
{
    const Extent *extent = graph_extent_at(graph, source);
    if (!extent || extent->end != target) {
        return graph_has(graph, target, MARK_FALSE_CASE) && graph_has(graph, source, MARK_FRAME);
    }
    bool is_boundary =
        graph_extent_at(graph, target) || image_word(graph->image, target) == WORD_NOP;
    return !graph_is_instruction(graph, target) ||
           (is_boundary && graph_has(graph, source, MARK_FRAME));
}
