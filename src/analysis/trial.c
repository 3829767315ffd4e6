#include "analysis/trial.h"

#include "analysis/patterns/shapes.h"
#include "analysis/patterns/stubs.h"

/* r2 and r13 to r31, which a function must not change before it has saved them. */
#define PRESERVED_REGISTERS 0xFFFFE004U

typedef struct {
    uint32_t address;
    bool has_frame, has_saved, has_link;
    uint32_t stack_copies; /* The general registers that r1 has been moved to */
} Path;

typedef struct {
    CodeGraph *graph;
    bool is_named;
    uint32_t start;
    ARRAY(Path) paths;
    Arena arena;
    bool needs_frame, needs_saves, has_prologue, may_return;
    bool has_failed;
    bool is_doomed;        /* It would fail even if something named it */
    uint32_t last_clobber; /* The last such change in the first run of instructions */
} Trier;

/* Ends a path at a word that is no instruction. What a pointer names and opens a frame is a
 * function even so, and validation must get to report the word. */
static bool meet_obstacle(Trier *trier, const Path *path)
{
    trier->has_failed |= !trier->is_named || !path->has_frame;
    trier->is_doomed |= !path->has_frame;
    return false;
}

static void watch_frame(Trier *trier, Path *path, PpcInstruction instruction, bool is_first_run)
{
    PpcEffects effects = ppc_effects(instruction);
    uint32_t reads = (uint32_t)effects.reads.words[0], writes = (uint32_t)effects.writes.words[0];
    bool uses_stack = instruction.flags & (PPC_LOADS | PPC_STORES) && instruction.a == 1;
    /* GCC probes a large frame by opening it a page at a time, with a copy of r1 as the chain. */
    bool probes =
        instruction.opcode == PPC_STWU && uses_stack && path->stack_copies >> instruction.d & 1;
    path->stack_copies &= ~writes;
    path->stack_copies |= instruction.opcode == PPC_OR && reads == 1U << 1 ? writes : 0;
    if (opens_frame(instruction) || probes || lowers_stack(instruction)) {
        path->has_frame = true;
    } else if (!path->has_frame && writes & 1U << 1) {
        /* Code that moves to another stack has no return address to lose. */
        bool switches_stack = instruction.flags & PPC_LOADS && !uses_stack;
        path->has_link |= switches_stack;
        trier->needs_frame |= !switches_stack;
    }
    /* Nothing is passed in r0 or r11. */
    bool is_unset = path->address == trier->start && reads & (1U << 0 | 1U << 11) &&
                    instruction.word != WORD_NOP;
    path->has_link |= reads_link(instruction);
    /* A funclet makes its parent's frame pointer from r12. */
    bool saves = instruction.flags & PPC_STORES && reads & PRESERVED_REGISTERS && uses_stack;
    path->has_saved |= path->has_frame || path->has_link || reads & 1U << 12 || saves;
    trier->has_prologue |= path->has_frame || (saves && instruction.immediate < 0);
    if (is_unset) {
        trier->last_clobber = path->address;
    } else if (!path->has_saved && writes & PRESERVED_REGISTERS) {
        *(instruction.immediate < 0 ? &trier->needs_saves : &trier->needs_frame) |= uses_stack;
        trier->last_clobber = is_first_run ? path->address : trier->last_clobber;
    }
}

/* Tells whether the branch leaves the path to go on. */
static bool try_branch(Trier *trier, Path *path, PpcInstruction instruction)
{
    CodeGraph *graph = trier->graph;
    uint32_t target = ppc_branch_target(instruction, path->address);
    if (instruction.link && !path->has_link && !path->has_frame) {
        trier->needs_frame = true;
    }
    trier->may_return |= instruction.opcode == PPC_BCLR && !instruction.link;
    if (is_direct_branch(instruction) && !is_past_function(graph, path->address, target)) {
        if (!graph_is_instruction(graph, target)) {
            return meet_obstacle(trier, path);
        }
        if (!instruction.link) {
            Path other = *path;
            uint32_t destination = stub_destination(graph->image, target);
            other.address = graph_is_instruction(graph, destination) ? destination : target;
            ARRAY_PUSH(&trier->arena, &trier->paths, other);
        }
    }
    return runs_on(instruction);
}

/* Whether the word after a call looks like the start of something else. */
static bool ends_after(const CodeGraph *graph, const Path *path, PpcInstruction instruction)
{
    uint32_t callee = ppc_branch_target(instruction, path->address);
    bool never_returns = instruction.opcode == PPC_B && graph_has(graph, callee, MARK_CODE) &&
                         !graph_has(graph, callee, MARK_RETURNS);
    return may_not_come_back(instruction) &&
           !branches_to_ladder(graph, instruction, path->address) &&
           (never_returns || nothing_follows(graph, path->address, true) ||
            graph_has(graph, skip_padding(graph, path->address + 4), MARK_ENTRY));
}

/* GCC's ladders may do all of an epilogue. */
static bool is_popping_ladder(const CodeGraph *graph, uint32_t address)
{
    for (; graph_has(graph, address, MARK_HELPER) && !graph_has(graph, address, MARK_THUNK) &&
           image_word(graph->image, address) != WORD_BLR;
         address += 4) {
        if (registers_have(ppc_effects(graph_decode(graph, address)).writes, PPC_R(1))) {
            return true;
        }
    }
    return false;
}

static bool meets_known_code(Trier *trier, const Path *path, bool runs_in)
{
    const CodeGraph *graph = trier->graph;
    if (!graph_has(graph, path->address, MARK_CODE | MARK_ENTRY)) {
        return false;
    }
    trier->may_return |= !graph_has(graph, path->address, MARK_FRAME);
    if (graph_has(graph, path->address, MARK_ENTRY)) {
        trier->has_failed |= runs_in && !trier->is_named;
        trier->needs_frame |= !path->has_frame && is_popping_ladder(graph, path->address);
    } else if (graph_has(graph, path->address, MARK_FRAME) && !path->has_frame) {
        trier->needs_frame = true;
    }
    return true;
}

static bool try_word(Trier *trier, Path *path, bool is_first_run, bool runs_in)
{
    CodeGraph *graph = trier->graph;
    uint32_t address = path->address;
    if (meets_known_code(trier, path, runs_in)) {
        return false;
    }
    PpcInstruction instruction = graph_decode(graph, address);
    if (!graph_is_code(graph, address) || graph_has(graph, address, MARK_DATA | MARK_DOOMED) ||
        instruction.opcode == PPC_INVALID) {
        return meet_obstacle(trier, path);
    }
    if (!graph_visit(graph, address)) {
        return false;
    }
    bool goes_on = true;
    if (instruction.family == PPC_FAMILY_BRANCH) {
        goes_on = try_branch(trier, path, instruction);
    } else if (!path->has_frame && !is_priority_hint(instruction)) {
        watch_frame(trier, path, instruction, is_first_run);
    }
    return goes_on && !ends_after(graph, path, instruction);
}

/* Returns the last word of the run. */
static uint32_t try_run(Trier *trier, Path path, bool is_first_run)
{
    uint32_t start = path.address;
    while (try_word(trier, &path, is_first_run, path.address != start)) {
        path.address += 4;
    }
    /* No later trial need walk this run again. */
    for (uint32_t address = start; trier->is_doomed && address < path.address; address += 4) {
        graph_mark(trier->graph, address, MARK_DOOMED);
    }
    return path.address;
}

Trial try_code(CodeGraph *graph, uint32_t address, bool is_named)
{
    Trier trier = {.graph = graph, .is_named = is_named, .start = address};
    graph->visit++;
    uint32_t run_end = try_run(&trier, (Path){.address = address}, true);
    while (trier.paths.count && !trier.has_failed) {
        try_run(&trier, ARRAY_POP(&trier.paths), false);
    }
    arena_free(&trier.arena);
    if (trier.has_failed) {
        return (Trial){VERDICT_NOT_CODE, .next_candidate = MAXIMUM(run_end, address + 4)};
    }
    if (trier.needs_frame || trier.needs_saves) {
        return (Trial){VERDICT_FRAGMENT, (trier.last_clobber ? trier.last_clobber : run_end) + 4,
                       trier.needs_frame, trier.has_prologue, trier.may_return};
    }
    if (trier.last_clobber && !is_named) {
        return (Trial){VERDICT_NOT_CODE, .next_candidate = trier.last_clobber + 4};
    }
    return (Trial){VERDICT_FUNCTION, .has_prologue = trier.has_prologue,
                   .may_return = trier.may_return};
}
