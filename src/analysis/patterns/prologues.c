#include "analysis/patterns/prologues.h"

#include "analysis/patterns/shapes.h"

/* In instructions */
enum { LONGEST_FRAME_CODE = 64, LONGEST_WALK = 1024 };

static bool sets_link(PpcInstruction instruction)
{
    return instruction.opcode == PPC_MTSPR && ppc_special_register(instruction) == PPC_SPR_LR;
}

static bool writes_stack_pointer(PpcInstruction instruction)
{
    return registers_have(ppc_effects(instruction).writes, PPC_R(1)) &&
           !is_priority_hint(instruction);
}

/* `access` is PPC_LOADS or PPC_STORES. */
static bool moves_preserved_register(PpcInstruction instruction, uint32_t access)
{
    return instruction.flags & access && !(instruction.flags & PPC_INDEXED) &&
           instruction.d >= FIRST_PRESERVED;
}

/* Whether the word and the next are in one straight run of instructions. */
static bool runs_straight_on(const CodeGraph *graph, uint32_t address)
{
    PpcInstruction instruction = graph_decode(graph, address);
    return graph_has(graph, address + 4, MARK_FALLS_IN) &&
           (instruction.family != PPC_FAMILY_BRANCH ||
            branches_to_ladder(graph, instruction, address));
}

static bool saves_register(PpcInstruction instruction)
{
    return moves_preserved_register(instruction, PPC_STORES) && instruction.a == 1;
}

bool starts_prologue(const CodeGraph *graph, uint32_t address)
{
    PpcInstruction instruction = graph_decode(graph, address);
    return (reads_link(instruction) && !graph_has(graph, address, MARK_ANCHOR)) ||
           (!graph_has(graph, address, MARK_FRAME) &&
            (opens_frame(instruction) || saves_register(instruction)));
}

static bool follows_start_of_prologue(const CodeGraph *graph, uint32_t address)
{
    for (int i = 0; i < LONGEST_FRAME_CODE && runs_straight_on(graph, address - 4); i++) {
        address -= 4;
        if (starts_prologue(graph, address)) {
            return true;
        }
    }
    return false;
}

static bool splits_prologue(const CodeGraph *graph, uint32_t address)
{
    if (!follows_start_of_prologue(graph, address)) {
        return false;
    }
    for (int i = 0; i < LONGEST_FRAME_CODE; i++, address += 4) {
        PpcInstruction instruction = graph_decode(graph, address);
        PpcEffects effects = ppc_effects(instruction);
        bool saves_link = instruction.opcode == PPC_STW && instruction.a == 1 &&
                          (instruction.d == 0 || instruction.d == 12);
        bool sets_frame_pointer = instruction.family == PPC_FAMILY_INTEGER &&
                                  registers_have(effects.reads, PPC_R(1)) &&
                                  registers_have(effects.writes, PPC_R(31));
        if (starts_prologue(graph, address) || saves_register(instruction) || saves_link ||
            sets_frame_pointer || branches_to_ladder(graph, instruction, address)) {
            return true;
        }
        if (!runs_straight_on(graph, address)) {
            break;
        }
    }
    return false;
}

/* Goes back from the exit, gathering the instructions on which r1, LR and the preserved registers
 * depend. */
static bool splits_epilogue(const CodeGraph *graph, uint32_t address)
{
    uint32_t end = address;
    while (end - address < 4 * LONGEST_FRAME_CODE && runs_straight_on(graph, end)) {
        end += 4;
    }
    PpcInstruction last = graph_decode(graph, end);
    bool uses_ladder = branches_to_ladder(graph, last, end);
    if (last.family != PPC_FAMILY_BRANCH || last.link ||
        (is_direct_branch(last) && !uses_ladder && graph_has(graph, end, MARK_FRAME))) {
        return false;
    }
    RegisterSet needed = registers_union(registers_of(PPC_R(1)), registers_of(PPC_LR)), set = {0};
    if (uses_ladder && graph_has(graph, end, MARK_FRAME)) {
        registers_add(&needed, PPC_R(11));
    }
    for (int i = 0; i < 2 * LONGEST_FRAME_CODE && runs_straight_on(graph, end - 4); i++) {
        end -= 4;
        PpcInstruction instruction = graph_decode(graph, end);
        PpcEffects effects = ppc_effects(instruction);
        bool is_needed = registers_overlap(effects.writes, needed);
        bool restores = moves_preserved_register(instruction, PPC_LOADS) &&
                        (instruction.a == 1 || registers_have(needed, PPC_R(instruction.a))) &&
                        !registers_overlap(effects.writes, set);
        if (end < address && (is_needed || restores) && !opens_frame(instruction)) {
            return true;
        }
        if (is_needed) {
            needed = registers_union(registers_without(needed, effects.writes), effects.reads);
        }
        registers_grow(&set, effects.writes);
    }
    return false;
}

bool splits_frame_code(const CodeGraph *graph, uint32_t address)
{
    return splits_prologue(graph, address) || splits_epilogue(graph, address);
}

static bool needs_earlier_prologue(const CodeGraph *graph, PpcInstruction instruction,
                                   uint32_t address)
{
    bool comes_back = instruction.link && graph_has(graph, address + 4, MARK_FALLS_IN);
    const Dispatch *dispatch =
        instruction.opcode == PPC_BCCTR ? graph_dispatch_at(graph, address) : NULL;
    bool may_reach_epilogue = dispatch && dispatch->range != LEADS_TO_TARGETS &&
                              (dispatch->has_saves || graph_has(graph, address, MARK_FRAME));
    return comes_back || may_reach_epilogue || sets_link(instruction) ||
           writes_stack_pointer(instruction) ||
           (moves_preserved_register(instruction, PPC_LOADS) && instruction.a == 1) ||
           branches_to_ladder(graph, instruction, address);
}

static void add_successors(CodeGraph *graph, uint32_t address, Uint32Array *pending)
{
    PpcInstruction instruction = graph_decode(graph, address);
    const Dispatch *dispatch = graph_dispatch_at(graph, address);
    if (is_direct_branch(instruction) && !instruction.link) {
        ARRAY_PUSH(&graph->reading, pending, ppc_branch_target(instruction, address));
    }
    for (uint32_t i = 0;
         dispatch && i < MINIMUM(dispatch->table.targets.count, (uint32_t)LONGEST_WALK); i++) {
        ARRAY_PUSH(&graph->reading, pending, dispatch->table.targets.items[i]);
    }
    if (graph_has(graph, address + 4, MARK_FALLS_IN)) {
        ARRAY_PUSH(&graph->reading, pending, address + 4);
    }
}

bool is_self_contained(CodeGraph *graph, uint32_t address)
{
    Uint32Array pending = {0};
    ARRAY_PUSH(&graph->reading, &pending, address);
    graph->visit++;
    bool is_contained = !splits_prologue(graph, address);
    for (uint32_t steps = 0; is_contained && pending.count; steps++) {
        uint32_t word = ARRAY_POP(&pending);
        if (steps == LONGEST_WALK) {
            is_contained = !graph_has(graph, address, MARK_FRAME);
            break;
        }
        if (!graph_has(graph, word, MARK_CODE) || graph_has(graph, word, MARK_THUNK) ||
            !graph_visit(graph, word)) {
            continue;
        }
        PpcInstruction instruction = graph_decode(graph, word);
        if (!starts_prologue(graph, word) && !opens_fixed_frame(instruction.word)) {
            is_contained = !needs_earlier_prologue(graph, instruction, word);
            add_successors(graph, word, &pending);
        }
    }
    arena_reset(&graph->reading);
    return is_contained;
}

uint32_t popped_frame_size(const CodeGraph *graph, uint32_t address)
{
    for (int i = 0; i < LONGEST_WALK && graph_has(graph, address, MARK_CODE); i++) {
        PpcInstruction instruction = graph_decode(graph, address);
        bool adds_to_stack_pointer = adds_immediate(instruction) && instruction.a == 1;
        if (adds_to_stack_pointer && instruction.immediate > 0 &&
            (instruction.d == 1 || (instruction.d == 11 && splits_epilogue(graph, address + 4)))) {
            return (uint32_t)instruction.immediate;
        }
        if (instruction.opcode == PPC_B && !instruction.link) {
            address = ppc_branch_target(instruction, address);
        } else if (graph_has(graph, address + 4, MARK_FALLS_IN) &&
                   !writes_stack_pointer(instruction)) {
            address += 4;
        } else {
            break;
        }
    }
    return 0;
}
