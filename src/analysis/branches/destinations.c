/* Settles where each computed branch may lead within its function. A table whose bound is certain
 * says it all. Any other branch also gets the labels that the program names, and one whose target
 * is a mystery gets every instruction, so a guess at a table is never all that there is. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/prologues.h"
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"
#include "analysis/tracker.h"
#include "analysis/trial.h"

enum { MOST_OUTLYING_WORDS = 4096 };

/* The code around a branch that may be its function's, as seen with the frame open or closed. */
typedef struct {
    Span span;
    uint32_t opener; /* The function whose frame is open, if that lies elsewhere */
    bool is_framed;
    bool has_saves; /* A frame is open or registers are saved, so its branches are no tail calls */
    bool is_explored, has_every_word;
    Uint32Array outlying; /* Sorted: the words of the same frame's code that lie outside `span` */
    Uint32Array labels;   /* Those that are named */
    Uint32Array shared;   /* The destinations of all its branches that need more than their own */
} Surroundings;

typedef struct {
    CodeGraph *graph;
    /* Of functions. A guess may be a case of the one before, unless that has its frame open. */
    Uint32Array starts, firm_starts;
    /* Code that nothing names, and addresses that are added to; without a frame and with one */
    Uint32Array hidden_cases[2];
    ARRAY(Surroundings) surroundings;
    Map home_indices;
} Finder;

static Span part_of(const Uint32Array *sorted, Span span)
{
    return (Span){ARRAY_LOWER_BOUND(sorted, span.address), ARRAY_LOWER_BOUND(sorted, span.end)};
}

static bool is_framed(const CodeGraph *graph, uint32_t address)
{
    return graph_has(graph, address, MARK_FRAME);
}

static Finder start_finder(CodeGraph *graph)
{
    Finder finder = {.graph = graph};
    Uint32Array entries = graph_entry_addresses(graph);
    ARRAY_FOR_EACH(address, &entries) {
        /* A case that is also called does not end its function. */
        bool is_case = is_framed(graph, *address) || (graph_has(graph, *address, MARK_FALLS_IN) &&
                                                      !is_framed(graph, *address - 4));
        bool is_firm = graph_entry_at(graph, *address)->function.authority > AUTHORITY_POINTER;
        if (!is_case) {
            ARRAY_PUSH(&graph->scratch, &finder.starts, *address);
        }
        if (is_firm && (!is_case || is_framed(graph, *address))) {
            ARRAY_PUSH(&graph->scratch, &finder.firm_starts, *address);
        }
    }
    ARRAY_FOR_EACH(orphan, &graph->orphans) {
        if (!graph_has(graph, *orphan, MARK_POINTED | MARK_FALLS_IN) && is_framed(graph, *orphan)) {
            ARRAY_PUSH(&graph->scratch, &finder.hidden_cases[true], *orphan);
        }
    }
    ARRAY_FOR_EACH(base, &graph->code_bases) {
        if (graph_has(graph, base->target, MARK_CODE) &&
            graph_has(graph, base->target, MARK_POINTED) &&
            !graph_has(graph, base->target, MARK_CASE_BASE | MARK_ANCHOR)) {
            ARRAY_PUSH(&graph->scratch, &finder.hidden_cases[is_framed(graph, base->target)],
                       base->target);
        }
    }
    array_sort_unique(&finder.hidden_cases[false]);
    array_sort_unique(&finder.hidden_cases[true]);
    return finder;
}

static Span span_around(const Finder *finder, uint32_t address, bool has_frame)
{
    const CodeGraph *graph = finder->graph;
    const Extent *extent = graph_extent_at(graph, address);
    Span span = extent
                    ? (Span){extent->address, extent->end}
                    : interval_around(has_frame ? &finder->starts : &finder->firm_starts, address);
    uint32_t next = ARRAY_LOWER_BOUND(&graph->extents, address + 1);
    if (!extent && next > 0) {
        span.address = MAXIMUM(span.address, graph->extents.items[next - 1].end);
    }
    const ImageSection *section = image_section_at(graph->image, address);
    return (Span){MAXIMUM(span.address, (section->address + 3) & ~3U),
                  MINIMUM(span.end, section->address + section->size)};
}

static Surroundings *find_surroundings(Finder *finder, const Dispatch *dispatch)
{
    CodeGraph *graph = finder->graph;
    uint32_t address = dispatch->table.address;
    Surroundings around = {.is_framed = is_framed(graph, address)};
    around.span = span_around(finder, address, around.is_framed);
    uint32_t opener = around.is_framed && dispatch->tracker ? dispatch->tracker->function : 0;
    around.opener = graph_is_code(graph, opener) && !span_holds(around.span, opener) ? opener : 0;
    bool uses_link = graph_decode(graph, address).opcode == PPC_BCLR;
    uint64_t key =
        (uint64_t)around.opener << 32 | around.span.address | around.is_framed << 1 | uses_link;
    uint32_t index = map_get(&finder->home_indices, key);
    if (index != MAP_ABSENT) {
        return &finder->surroundings.items[index];
    }
    around.has_saves = around.is_framed;
    map_put(&graph->scratch, &finder->home_indices, key, finder->surroundings.count);
    ARRAY_PUSH(&graph->scratch, &finder->surroundings, around);
    return &ARRAY_LAST(&finder->surroundings);
}

static bool leads_anywhere(const Finder *finder, const Dispatch *dispatch,
                           const Surroundings *around)
{
    if (dispatch->range != LEADS_TO_NAMED) {
        return dispatch->range == LEADS_ANYWHERE;
    }
    uint32_t address = dispatch->table.address;
    Span near = around->span;
    if (!around->is_framed && !graph_extent_at(finder->graph, address)) {
        near = interval_around(&finder->starts, address);
        near.end = MAXIMUM(near.end, address + 8); /* The first case may pass for a function. */
    }
    const Uint32Array *signs = &finder->hidden_cases[around->is_framed];
    Span part = part_of(signs, near);
    return part.address < part.end;
}

static void explore_case(CodeGraph *graph, const Surroundings *around, uint32_t address)
{
    if (graph_has(graph, address, MARK_CODE | MARK_READ) || !graph_is_instruction(graph, address) ||
        is_image_address(graph, image_word(graph->image, address)) ||
        !span_holds(around->span, skip_padding(graph, address))) {
        return;
    }
    Trial trial = try_code(graph, address, true);
    if (trial.verdict != VERDICT_NOT_CODE && trial_fits(trial, around->is_framed)) {
        discover_from(graph, address, around->span.address, around->is_framed);
    }
}

void explore_unread_cases(CodeGraph *graph)
{
    Finder finder = start_finder(graph);
    for (uint32_t i = 0; i < graph->dispatches.count; i++) {
        const Dispatch *dispatch = &graph->dispatches.items[i];
        if (dispatch->range == LEADS_TO_TARGETS) {
            continue;
        }
        Surroundings *around = find_surroundings(&finder, dispatch);
        /* Exploring may move the dispatches. */
        Uint32Array further = dispatch->further_targets;
        if (leads_anywhere(&finder, dispatch, around) && !around->is_explored) {
            around->is_explored = true;
            for (uint32_t address = around->span.address; address < around->span.end;
                 address += 4) {
                explore_case(graph, around, address);
            }
        }
        ARRAY_FOR_EACH(target, &further) {
            if (span_holds(around->span, *target)) {
                explore_case(graph, around, *target);
            }
        }
    }
}

static bool pops_same_frame(const CodeGraph *graph, const Dispatch *dispatch, uint32_t address)
{
    uint32_t size = popped_frame_size(graph, address);
    if (!size || !dispatch->tracker || !tracker_frame_is_fixed(dispatch->tracker)) {
        return dispatch->table.targets.count == 0; /* Then there is nothing to lose. */
    }
    return size == -dispatch->tracker->values[1];
}

/* Whether the code there expects the stack as the branch leaves it. */
static bool fits(const CodeGraph *graph, const Dispatch *dispatch, const Surroundings *around,
                 uint32_t address)
{
    if (!graph_has(graph, address, MARK_CODE) || graph_has(graph, address, MARK_INVALID)) {
        return false;
    }
    /* A piece that is listed as a function was explored as one. */
    bool needs_frame = is_framed(graph, address) ||
                       (graph_has(graph, address, MARK_ENTRY) && popped_frame_size(graph, address));
    return needs_frame == around->is_framed && (!needs_frame || span_holds(around->span, address) ||
                                                pops_same_frame(graph, dispatch, address));
}

static void visit_piece(CodeGraph *graph, Uint32Array *words, uint32_t address)
{
    bool is_function = graph_has(graph, address, MARK_ENTRY) &&
                       graph_entry_at(graph, address)->function.authority > AUTHORITY_POINTER;
    if (is_framed(graph, address) && !is_function && !graph_has(graph, address, MARK_HELPER) &&
        graph_visit(graph, address)) {
        ARRAY_PUSH(&graph->reading, words, address);
    }
}

/* A compiler may move a function's cold blocks far away. Branches with the frame open, in either
 * direction, tie the pieces together. Too many are a sign of an epilogue that functions share. */
static void find_outlying_code(const Finder *finder, const Dispatch *dispatch, Surroundings *around)
{
    CodeGraph *graph = finder->graph;
    Span home = around->opener ? span_around(finder, around->opener, true) : around->span;
    Uint32Array words = {0};
    graph->visit++;
    for (uint32_t address = home.address; address < home.end; address += 4) {
        visit_piece(graph, &words, address);
    }
    visit_piece(graph, &words, dispatch->table.address);
    uint32_t limit = words.count + MOST_OUTLYING_WORDS;
    for (uint32_t i = 0; i < words.count && words.count < limit; i++) {
        uint32_t address = words.items[i];
        PpcInstruction instruction = graph_decode(graph, address);
        if (is_direct_branch(instruction) && !instruction.link) {
            visit_piece(graph, &words, ppc_branch_target(instruction, address));
        }
        GRAPH_FOR_EACH_EDGE(edge, graph, address) {
            visit_piece(graph, &words, edge->kind == EDGE_CALL ? 0 : edge->source);
        }
        if (!span_holds(home, address)) {
            visit_piece(graph, &words, graph_has(graph, address, MARK_FALLS_IN) ? address - 4 : 0);
            visit_piece(graph, &words,
                        graph_has(graph, address + 4, MARK_FALLS_IN) ? address + 4 : 0);
        }
    }
    for (uint32_t i = 0; i < words.count && words.count < limit; i++) {
        if (!span_holds(around->span, words.items[i])) {
            ARRAY_PUSH(&graph->scratch, &around->outlying, words.items[i]);
        }
    }
    array_sort_unique(&around->outlying);
    arena_reset(&graph->reading);
}

/* Whether an address that is only suspected expects the stack as the branch leaves it. */
static bool may_be_case(const CodeGraph *graph, const Surroundings *around, uint32_t address)
{
    return (span_holds(around->span, address) || ARRAY_FIND(&around->outlying, address)) &&
           graph_has(graph, address, MARK_CODE) &&
           !graph_has(graph, address, MARK_INVALID | MARK_HELPER) &&
           is_framed(graph, address) == around->is_framed && !splits_frame_code(graph, address);
}

static void find_named_labels(CodeGraph *graph, const Dispatch *dispatch, Surroundings *around)
{
    /* Without saves, general dispatch reaches them all. */
    Span part = around->has_saves ? part_of(&graph->named_labels, around->span) : (Span){0};
    for (uint32_t i = part.address; i < part.end; i++) {
        if (may_be_case(graph, around, graph->named_labels.items[i])) {
            ARRAY_PUSH(&graph->scratch, &around->labels, graph->named_labels.items[i]);
        }
    }
    ARRAY_FOR_EACH(address, &around->outlying) {
        if (ARRAY_FIND(&graph->named_labels, *address) && may_be_case(graph, around, *address)) {
            ARRAY_PUSH(&graph->scratch, &around->labels, *address);
        }
    }
    /* Another function's code may finish this one, if their frames are alike. */
    bool may_leave = dispatch->has_pointer && !dispatch->has_cases && dispatch->tracker &&
                     tracker_frame_is_fixed(dispatch->tracker);
    for (uint32_t i = 0; may_leave && i < graph->loose_labels.count; i++) {
        uint32_t label = graph->loose_labels.items[i];
        if (!span_holds(around->span, label) &&
            popped_frame_size(graph, label) == -dispatch->tracker->values[1] &&
            !splits_frame_code(graph, label)) {
            ARRAY_PUSH(&graph->scratch, &around->labels, label);
        }
    }
}

/* Clang sends a case that cannot happen to the next function, which would return with this one's
 * frame still open. */
static bool is_impossible_case(CodeGraph *graph, uint32_t address, uint32_t target)
{
    return is_framed(graph, address) && is_past_function(graph, address, target) &&
           graph_has(graph, target, MARK_RETURNS) && is_self_contained(graph, target);
}

/* A table with no guard may have been read too far. */
static bool is_credible(CodeGraph *graph, const Dispatch *dispatch, const Surroundings *around,
                        uint32_t target)
{
    const JumpTable *table = &dispatch->table;
    if (is_impossible_case(graph, table->address, target)) {
        return false;
    }
    if (table->guard_address || dispatch->range == LEADS_TO_TARGETS ||
        table->shape == TABLE_LABELS) {
        return true;
    }
    bool has_words = table->shape == TABLE_ABSOLUTE || table->shape == TABLE_RELATIVE;
    return has_words ? graph_has(graph, target, MARK_ENTRY) || fits(graph, dispatch, around, target)
                     : fits(graph, dispatch, around, target) && !splits_frame_code(graph, target);
}

static Uint32Array own_destinations(CodeGraph *graph, const Dispatch *dispatch,
                                    const Surroundings *around)
{
    Uint32Array found = {0};
    const JumpTable *table = &dispatch->table;
    ARRAY_FOR_EACH(target, &table->targets) {
        /* A null entry needs no case. */
        if (*target && is_credible(graph, dispatch, around, *target)) {
            ARRAY_PUSH(&graph->scratch, &found, *target);
        }
    }
    ARRAY_FOR_EACH(target, &dispatch->further_targets) {
        if (may_be_case(graph, around, *target)) {
            ARRAY_PUSH(&graph->scratch, &found, *target);
        }
    }
    /* A pointer may lead to an epilogue that several functions share, whatever frame that pops. */
    const Tracker *tracker = dispatch->tracker;
    uint32_t loaded = around->is_framed && tracker && tracker->kinds[TRACKED_CTR] == TRACKED_LOADED
                          ? tracker->values[TRACKED_CTR] & ~3U
                          : 0;
    if (graph_has(graph, loaded, MARK_FRAME) && !span_holds(around->span, loaded) &&
        !is_self_contained(graph, loaded)) {
        ARRAY_PUSH(&graph->scratch, &found, loaded);
    }
    const ConfigSwitchTable *configured = configured_table_for(graph, table->address);
    for (uint32_t i = 0; configured && i < configured->targets.count; i++) {
        uint32_t target = configured->targets.items[i];
        if (dispatch->range == LEADS_TO_TARGETS
                ? may_be_case(graph, around, target)
                : fits(graph, dispatch, around, target) && !graph_has(graph, target, MARK_HELPER)) {
            ARRAY_PUSH(&graph->scratch, &found, target);
        }
    }
    array_sort_unique(&found);
    return found;
}

static bool includes(const Uint32Array *sorted, const Uint32Array *others)
{
    ARRAY_FOR_EACH(other, others) {
        if (!ARRAY_FIND(sorted, *other)) {
            return false;
        }
    }
    return true;
}

static void append_all(CodeGraph *graph, Uint32Array *list, const Uint32Array *more)
{
    ARRAY_FOR_EACH(address, more) {
        ARRAY_PUSH(&graph->scratch, list, *address);
    }
}

static void add_every_word(CodeGraph *graph, Surroundings *around)
{
    bool is_case = false;
    for (uint32_t address = around->span.address; address < around->span.end; address += 4) {
        /* What was found of the word before holds for this one too. */
        bool is_known = is_case && graph_has(graph, address, MARK_FALLS_IN) &&
                        !starts_prologue(graph, address - 4);
        is_case = may_be_case(graph, around, address) &&
                  (around->has_saves || is_known || is_self_contained(graph, address));
        if (is_case) {
            ARRAY_PUSH(&graph->scratch, &around->shared, address);
        }
    }
    ARRAY_FOR_EACH(address, &around->outlying) {
        if (may_be_case(graph, around, *address)) {
            ARRAY_PUSH(&graph->scratch, &around->shared, *address);
        }
    }
    around->has_every_word = true;
}

static void settle_dispatch(Finder *finder, Dispatch *dispatch)
{
    CodeGraph *graph = finder->graph;
    Surroundings *around = find_surroundings(finder, dispatch);
    dispatch->destinations = own_destinations(graph, dispatch, around);
    dispatch->has_cases = dispatch->table.targets.count > 0;
    if (dispatch->range == LEADS_TO_TARGETS) {
        return;
    }
    if (!around->is_explored) {
        around->is_explored = true;
        if (around->is_framed) {
            find_outlying_code(finder, dispatch, around);
        }
        find_named_labels(graph, dispatch, around);
        append_all(graph, &around->shared, &around->labels);
    }
    bool is_anywhere = leads_anywhere(finder, dispatch, around);
    if (is_anywhere && !around->has_every_word) {
        add_every_word(graph, around);
    }
    dispatch->shares_destinations =
        is_anywhere || !includes(&dispatch->destinations, &around->labels);
    if (dispatch->shares_destinations) {
        append_all(graph, &around->shared, &dispatch->destinations);
    }
}

static void mark_cases(CodeGraph *graph, const Uint32Array *destinations)
{
    ARRAY_FOR_EACH(address, destinations) {
        if (graph_has(graph, *address, MARK_CODE)) {
            graph_mark(graph, *address, MARK_LABEL);
        }
    }
}

void settle_destinations(CodeGraph *graph)
{
    Finder finder = start_finder(graph);
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        find_surroundings(&finder, dispatch)->has_saves |=
            dispatch->has_saves && dispatch->range != LEADS_TO_TARGETS;
    }
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        settle_dispatch(&finder, dispatch);
        mark_cases(graph, &dispatch->destinations);
    }
    ARRAY_FOR_EACH(around, &finder.surroundings) {
        array_sort_unique(&around->shared);
        mark_cases(graph, &around->shared);
    }
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        if (dispatch->shares_destinations) {
            const Surroundings *around = find_surroundings(&finder, dispatch);
            dispatch->destinations = around->shared;
            dispatch->has_saves = around->has_saves;
        }
    }
}
