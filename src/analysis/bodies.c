/* Gives each function the blocks that it can reach without a call or a tail call. */
#include <assert.h>

#include "analysis/patterns/shapes.h"
#include "analysis/patterns/stubs.h"
#include "analysis/phases.h"

/* Shared code is translated once for each function that has it. Past this many copies of the whole
 * program, further sharers jump to it as a function of its own. */
enum { MOST_COPIES = 4, FREE_WORDS = 1 << 18 };

typedef struct {
    CodeGraph *graph;
    uint32_t function;
    bool is_ladder, is_label, is_inner;
    bool has_saves;           /* It has passed a computed branch that is no tail call */
    const uint32_t *followed; /* The last list of destinations, which several branches may share */
    Uint32Array pending;
    ARRAY(Block) blocks;
    uint64_t own_words, shared_words;
} Walk;

static bool is_chunk_of(const Entry *entry, uint32_t function)
{
    return entry->configured && entry->configured->parent == function;
}

static bool has_shared_enough(const Walk *walk)
{
    return walk->shared_words > MOST_COPIES * walk->own_words + FREE_WORDS;
}

/* Whether a function that comes to an entry takes on its blocks, rather than tail calls it. */
static bool shares_entry(const Walk *walk, const Entry *entry, uint32_t source, bool runs_in)
{
    const Function *function = &entry->function;
    if (function->kind != FUNCTION_ORDINARY) {
        return false;
    }
    /* A rung that cannot be copied as a ladder still restores this function's return address. */
    if (is_chunk_of(entry, walk->function) || function->authority == AUTHORITY_HELPER ||
        graph_has(walk->graph, source, MARK_DETOUR) ||
        (entry->is_inner && graph_has(walk->graph, source, MARK_HOOKED))) {
        return true;
    }
    bool has_saves = walk->has_saves || graph_has(walk->graph, source, MARK_SAVES);
    if (entry->is_fragment && (entry->is_inner || has_saves) &&
        (!walk->is_inner || !has_shared_enough(walk))) {
        return true;
    }
    if (has_shared_enough(walk) || (walk->is_label && function->is_label)) {
        return false;
    }
    /* A guess never cuts the body that runs into it, and neither does a hint without a name. */
    bool is_guess =
        function->authority <= AUTHORITY_POINTER && !entry->is_inner &&
        (runs_in || walk->has_saves || graph_has(walk->graph, function->address, MARK_INTERIOR));
    bool is_bare_hint = entry->is_inner && entry->configured && !entry->configured->name;
    return function->is_label || is_guess || (is_bare_hint && runs_in) ||
           graph_has(walk->graph, source, MARK_FRAME);
}

static void follow(Walk *walk, uint32_t source, uint32_t target, bool runs_in)
{
    CodeGraph *graph = walk->graph;
    if (!graph_has(graph, target, MARK_CODE)) {
        return;
    }
    uint32_t destination = graph_destination(graph, target);
    if (runs_in && destination != target && graph_entry_at(graph, target)->function.is_stub &&
        may_not_come_back(graph_decode(graph, source))) {
        return; /* The linker has put a stub behind the function's last call. */
    }
    runs_in &= destination == target;
    target = destination;
    const Entry *entry = graph_entry_at(graph, target);
    if (entry ? !shares_entry(walk, entry, source, runs_in)
              : graph_has(graph, target, MARK_THUNK)) {
        return;
    }
    if (!graph_visit(graph, target)) {
        return;
    }
    if (!entry && !runs_in && graph_has(graph, target, MARK_OWNED) && has_shared_enough(walk) &&
        target != walk->function) {
        graph_add_entry(graph, target, EVIDENCE_TAIL_CALL, source)->function.is_funclet = true;
    } else {
        ARRAY_PUSH(&graph->scratch, &walk->pending, target);
    }
}

static void follow_hook(Walk *walk, uint32_t address)
{
    const ConfigHook *hook = graph_hook_at(walk->graph, address);
    for (int result = 1; result >= 0; result--) {
        HookOutcome outcome = result ? hook->on_true : hook->on_false;
        if (outcome.action == HOOK_JUMP) {
            follow(walk, address, outcome.jump_address, false);
        }
    }
}

/* Returns how many destinations it has looked at. */
static uint32_t follow_branch(Walk *walk, PpcInstruction instruction, uint32_t address)
{
    CodeGraph *graph = walk->graph;
    if (is_direct_branch(instruction)) {
        uint32_t target = ppc_branch_target(instruction, address);
        if (graph_has(graph, target, MARK_LABEL) &&
            !(graph_has(graph, target, MARK_ENTRY) && is_past_function(graph, address, target))) {
            follow(walk, address, target, false);
        }
        return 0;
    }
    const Dispatch *dispatch = graph_dispatch_at(graph, address);
    Uint32Array targets = dispatch && dispatch->destinations.items != walk->followed
                              ? dispatch->destinations
                              : (Uint32Array){0};
    walk->has_saves |= targets.count && dispatch->has_saves && dispatch->shares_destinations;
    ARRAY_FOR_EACH(target, &targets) {
        if (!is_past_function(graph, address, *target)) {
            follow(walk, address, *target, false);
        }
    }
    walk->followed = targets.count ? targets.items : walk->followed;
    return targets.count;
}

/* The word's branch instruction if it has no link bit; cheaper than decoding every word. */
static bool is_jump_word(uint32_t word)
{
    enum { OPCODE_BC = 16, OPCODE_B = 18, OPCODE_BRANCH_TO_REGISTER = 19 };
    uint32_t opcode = word >> 26;
    return !(word & 1) &&
           (opcode == OPCODE_BC || opcode == OPCODE_B ||
            (opcode == OPCODE_BRANCH_TO_REGISTER && ppc_decode(word).family == PPC_FAMILY_BRANCH));
}

static bool is_jump_at(const CodeGraph *graph, uint32_t address)
{
    return !graph_has(graph, address, MARK_INVALID) &&
           (is_jump_word(image_word(graph->image, address)) ||
            graph_has(graph, address, MARK_DETOUR));
}

static void walk_block(Walk *walk, uint32_t start)
{
    CodeGraph *graph = walk->graph;
    uint32_t address = start;
    /* A ladder is one block, whichever rungs others enter by. */
    uint32_t stops = walk->is_ladder ? 0 : MARK_LABEL | MARK_ENTRY;
    for (;; address += 4) {
        bool is_shared = graph_has(graph, address, MARK_OWNED);
        *(is_shared ? &walk->shared_words : &walk->own_words) += 1;
        graph_mark(graph, address, MARK_OWNED);
        if (graph_has(graph, address, MARK_HOOKED)) {
            follow_hook(walk, address);
        }
        bool is_jump = is_jump_at(graph, address);
        if (is_jump) {
            uint32_t cases = follow_branch(walk, graph_decode(graph, address), address);
            walk->shared_words += is_shared ? cases : 0;
        }
        if (!graph_has(graph, address + 4, MARK_FALLS_IN)) {
            break;
        }
        if (is_jump || graph_has(graph, address + 4, stops)) {
            follow(walk, address, address + 4, true);
            break;
        }
    }
    Block block = {start, address + 4, graph_has(graph, address, MARK_DEAD_END)};
    ARRAY_PUSH(&graph->scratch, &walk->blocks, block);
}

static void add_resume_points(Walk *walk, Function *function)
{
    CodeGraph *graph = walk->graph;
    const Extent *extent = graph_extent_at(graph, function->address);
    if (!extent || extent->address != function->address || walk->is_ladder) {
        return;
    }
    for (uint32_t i = ARRAY_LOWER_BOUND(&graph->resume_points, extent->address + 1);
         i < graph->resume_points.count && graph->resume_points.items[i] < extent->end; i++) {
        uint32_t point = graph->resume_points.items[i];
        ARRAY_PUSH(graph->arena, &function->resume_points, point);
        if (graph_visit(graph, point)) {
            ARRAY_PUSH(&graph->scratch, &walk->pending, point);
        }
    }
}

static void walk_function(Walk *walk, uint32_t index)
{
    CodeGraph *graph = walk->graph;
    Function *function = &graph->entries.items[index].function;
    walk->function = function->address;
    walk->is_ladder = function->kind == FUNCTION_LADDER;
    walk->is_label = function->is_label;
    walk->is_inner = graph->entries.items[index].is_inner;
    walk->followed = NULL;
    walk->has_saves = false;
    walk->blocks.count = 0;
    graph->visit++;
    if (function->kind != FUNCTION_IMPORT) {
        graph_visit(graph, function->address);
        ARRAY_PUSH(&graph->scratch, &walk->pending, function->address);
        add_resume_points(walk, function);
    }
    while (walk->pending.count) {
        walk_block(walk, ARRAY_POP(&walk->pending));
    }
    ARRAY_SORT(&walk->blocks, array_compare_keys);
    Entry *entry = &graph->entries.items[index];
    assert(entry->state == ENTRY_REGISTERED);
    entry->state = ENTRY_DISCOVERED;
    function = &entry->function;
    function->blocks.count = function->blocks.capacity = walk->blocks.count;
    function->blocks.items =
        arena_copy(graph->arena, walk->blocks.items, walk->blocks.count * sizeof(Block));
    function->never_returns = !graph_has(graph, function->address, MARK_RETURNS);
}

/* A rung is copied into its callers, so nothing may happen between it and its return. */
static bool runs_straight(const CodeGraph *graph, uint32_t address)
{
    for (; !graph_has(graph, address, MARK_HOOKED | MARK_DATA | MARK_THUNK); address += 4) {
        if (image_word(graph->image, address) == WORD_BLR) {
            const Dispatch *dispatch = graph_dispatch_at(graph, address);
            return !dispatch || dispatch->destinations.count == 0;
        }
    }
    return false;
}

void merge_bodies(CodeGraph *graph)
{
    ARRAY_FOR_EACH(entry, &graph->entries) {
        Function *function = &entry->function;
        if (function->kind == FUNCTION_LADDER && !runs_straight(graph, function->address)) {
            function->kind = FUNCTION_ORDINARY;
        }
    }
    Walk walk = {.graph = graph};
    for (uint32_t i = 0; i < graph->entries.count; i++) {
        if (graph->entries.items[i].state != ENTRY_WITHDRAWN) {
            walk_function(&walk, i);
        }
    }
}
