/* Sweeps the executable sections for code that no branch leads to. It goes upwards, so a function
 * is met at its start before any stray pointer into its middle. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"
#include "analysis/trial.h"

typedef struct {
    CodeGraph *graph;
    uint32_t junk_count; /* Words that are not code, since the last that is */
    uint32_t next_candidate;
    uint32_t function;   /* The last that the sweep has passed */
    bool has_met_frame;  /* Since that function started */
    Map pointer_indices; /* By target, for the first `indexed_count` pointers */
    uint32_t indexed_count;
} Sweep;

enum { MOST_NEIGHBOURS = 256 };

/* No function starts with an address of the image, or by testing what it has not set; most
 * floating-point numbers read as conditional branches. */
static bool is_absurd(const CodeGraph *graph, uint32_t word)
{
    PpcOpcode opcode = ppc_decode(word).opcode;
    return is_image_address(graph, word) || opcode == PPC_BC || opcode == PPC_BCCTR;
}

static bool is_pointed(CodeGraph *graph, uint32_t address)
{
    if (!graph_has(graph, address, MARK_POINTED) || !graph_has(graph, address, MARK_READ)) {
        return graph_has(graph, address, MARK_POINTED);
    }
    /* What is read is mostly data, but programs also look at their own functions. */
    Trial trial = try_code(graph, address, false);
    return trial.verdict == VERDICT_FUNCTION && trial.may_return &&
           !is_absurd(graph, image_word(graph->image, address));
}

/* Marks the bytes from there as data if the configuration says that this word starts some. */
static bool starts_configured_data(CodeGraph *graph, uint32_t address, uint32_t word)
{
    ARRAY_FOR_EACH(range, &graph->config->data_ranges) {
        if (range->address) {
            break;
        }
        if (range->word == word) {
            graph_add_data(graph, (DataRange){address, range->size, DATA_CONFIGURED, 0});
            return true;
        }
    }
    if (ARRAY_FIND(&graph->config->analysis.exception_handlers, word)) {
        graph_add_data(graph, (DataRange){address, 8, DATA_HANDLER_RECORD, address + 8});
        return true;
    }
    return false;
}

/* Compilers leave a return behind a tail call, and a trap behind a call that never returns. */
static bool is_leftover(const CodeGraph *graph, uint32_t address)
{
    PpcInstruction instruction = graph_decode(graph, address);
    PpcInstruction before = graph_decode(graph, address - 4);
    bool follows_jump = !runs_on(before) && before.word != WORD_BLR;
    return graph_has(graph, address - 4, MARK_CODE) &&
           ((instruction.word == WORD_BLR && follows_jump) ||
            (instruction.family == PPC_FAMILY_TRAP && may_not_come_back(instruction)));
}

/* The word or instruction that first named the address, or null. */
static const Evidence *find_pointer(Sweep *sweep, uint32_t address)
{
    CodeGraph *graph = sweep->graph;
    for (; sweep->indexed_count < graph->pointers.count; sweep->indexed_count++) {
        uint32_t target = graph->pointers.items[sweep->indexed_count].target;
        if (map_get(&sweep->pointer_indices, target) == MAP_ABSENT) {
            map_put(&graph->scratch, &sweep->pointer_indices, target, sweep->indexed_count);
        }
    }
    uint32_t index = map_get(&sweep->pointer_indices, address);
    return index < graph->pointers.count ? &graph->pointers.items[index].evidence : NULL;
}

/* Whether the function before builds or loads the address, or a table lists it among labels. */
static bool is_named_as_label(Sweep *sweep, uint32_t address)
{
    CodeGraph *graph = sweep->graph;
    Span before = {sweep->function, address};
    if (span_holds(before, map_get(&graph->loading_sites, address))) {
        return true;
    }
    const Evidence *evidence = find_pointer(sweep, address);
    if (!evidence || evidence->kind == EVIDENCE_CODE_POINTER) {
        return evidence && span_holds(before, evidence->source);
    }
    for (int step = -4; step <= 4; step += 8) {
        uint32_t slot = evidence->source;
        for (int i = 0; i < MOST_NEIGHBOURS && (step > 0 || !graph_starts_object(graph, slot));
             i++) {
            slot += step;
            uint32_t other = image_word(graph->image, slot);
            if (other <= sweep->function || !graph_is_instruction(graph, other) ||
                graph_has(graph, other, MARK_ENTRY) ||
                (step > 0 && graph_starts_object(graph, slot))) {
                break;
            }
            if (graph_has(graph, other, MARK_CODE) ? graph_has(graph, other, MARK_FRAME)
                                                   : try_code(graph, other, true).needs_frame) {
                return true;
            }
        }
    }
    return false;
}

/* In threaded code each label ends in a jump to the next, just as a thunk or a leaf function may.
 */
static bool is_threaded(Sweep *sweep, uint32_t address, Trial trial)
{
    CodeGraph *graph = sweep->graph;
    const Extent *extent = graph_extent_at(graph, address);
    if (trial.may_return || trial.has_prologue ||
        !graph_has(graph, sweep->function, MARK_OPEN_GOTO) ||
        extent != graph_extent_at(graph, sweep->function)) {
        return false;
    }
    return extent || try_code(graph, address, false).verdict != VERDICT_FUNCTION ||
           is_named_as_label(sweep, address);
}

/* Whether code that no branch is known to lead to runs with a frame open. */
static bool is_in_frame(Sweep *sweep, uint32_t address, Trial trial, bool is_named)
{
    return trial.needs_frame || is_threaded(sweep, address, trial) ||
           (graph_extent_at(sweep->graph, address) && !is_named && sweep->has_met_frame &&
            !graph_has(sweep->graph, sweep->function, MARK_LEAF_GOTO));
}

static void try_candidate(Sweep *sweep, uint32_t address)
{
    CodeGraph *graph = sweep->graph;
    const Extent *extent = graph_extent_at(graph, address);
    const Hint *hint = hint_to_explore(graph, address);
    bool is_named = hint || is_pointed(graph, address);
    Trial trial = try_code(graph, address, is_named || extent);
    /* Text and numbers often pass for the middle of a function. */
    bool is_stray = trial.verdict == VERDICT_FRAGMENT && sweep->junk_count && !is_named && !extent;
    if ((trial.verdict == VERDICT_NOT_CODE || is_stray) && !hint) {
        sweep->next_candidate = MAXIMUM(sweep->next_candidate, trial.next_candidate);
        sweep->junk_count++;
        return;
    }
    bool is_framed = is_in_frame(sweep, address, trial, is_named);
    if (trial.verdict == VERDICT_FRAGMENT || is_framed || extent || (hint && hint->branch)) {
        ARRAY_PUSH(&graph->scratch, &graph->orphans, address);
    } else {
        graph_add_entry(graph, address, EVIDENCE_GAP, 0);
        sweep->function = address;
    }
    discover_from(graph, address, sweep->function ? sweep->function : address, is_framed);
    sweep->junk_count = 0;
}

/* Whether an unclaimed word that nothing names is worth a trial. */
static bool is_candidate(Sweep *sweep, uint32_t address, uint32_t word)
{
    CodeGraph *graph = sweep->graph;
    if (word == WORD_NOP || is_leftover(graph, address)) {
        return false;
    }
    PpcInstruction instruction = ppc_decode(word);
    bool is_in_data = sweep->junk_count >= graph->config->analysis.data_region_threshold;
    if (address < sweep->next_candidate || graph_has(graph, address, MARK_READ) ||
        is_absurd(graph, word) ||
        (is_in_data && !reads_link(instruction) && !opens_frame(instruction))) {
        sweep->junk_count++;
        return false;
    }
    return true;
}

static bool is_worth_trying(Sweep *sweep, uint32_t address, uint32_t word)
{
    CodeGraph *graph = sweep->graph;
    if (hint_to_explore(graph, address)) {
        return true;
    }
    return (graph_extent_at(graph, address) || !starts_configured_data(graph, address, word)) &&
           (is_pointed(graph, address) || is_candidate(sweep, address, word));
}

static void sweep_section(CodeGraph *graph, Span section)
{
    Sweep sweep = {.graph = graph};
    const uint8_t *memory = graph->image->memory;
    for (uint32_t address = section.address; address < section.end; address += 4) {
        uint32_t word = load_big32(memory + (address - graph->image->base));
        if (word == 0) {
            continue;
        }
        if (graph_has(graph, address, MARK_CODE)) {
            sweep.junk_count = 0;
            bool is_start =
                graph_has(graph, address, MARK_ENTRY) && !graph_has(graph, address, MARK_FRAME);
            sweep.function = is_start ? address : sweep.function;
            sweep.has_met_frame =
                !is_start && (sweep.has_met_frame || graph_has(graph, address, MARK_FRAME));
            if (sweep.function && graph_has(graph, address, MARK_OPEN_GOTO)) {
                graph_mark(graph, sweep.function, MARK_OPEN_GOTO);
            }
        } else if (!graph_has(graph, address, MARK_DATA) &&
                   is_worth_trying(&sweep, address, word)) {
            try_candidate(&sweep, address);
        }
    }
}

/* Code that the sweep found may point back at some that it passed over. */
static void try_pointers(CodeGraph *graph)
{
    for (uint32_t i = 0; i < graph->pointers.count; i++) {
        uint32_t target = graph->pointers.items[i].target;
        if (!graph_has(graph, target, MARK_CODE | MARK_DATA | MARK_DOOMED) &&
            is_pointed(graph, target)) {
            try_candidate(&(Sweep){.graph = graph}, target);
        }
    }
}

void fill_gaps(CodeGraph *graph)
{
    discover_late_cases(graph);
    ARRAY_FOR_EACH(section, &graph->code_sections) {
        sweep_section(graph, *section);
    }
    scan_gaps_for_pointers(graph);
    add_computed_callees(graph);
    try_pointers(graph);
    /* Validation is to report a hint that lies in padding. */
    ARRAY_FOR_EACH(hint, &graph->hints) {
        if (!hint->branch && !graph_has(graph, hint->address, MARK_CODE | MARK_DATA)) {
            try_candidate(&(Sweep){.graph = graph}, hint->address);
        }
    }
    discover_late_cases(graph);
    explore_unread_cases(graph);
    find_threaded_code(graph);
}
