/* With all code known, settles which addresses are functions: withdraws gap fill's guesses that
 * are parts of other functions, and adds the entries that only a pointer or a tail call names. */
#include "analysis/patterns/prologues.h"
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"
#include "analysis/tracker.h"

static bool is_gap_guess(const CodeGraph *graph, uint32_t address)
{
    const Entry *entry = graph_entry_at(graph, address);
    return entry && entry->function.authority == AUTHORITY_GAP_FILL;
}

/* Whether an edge can only be control flow within a function, and so is no tail call. */
static bool binds(const CodeGraph *graph, const Edge *edge)
{
    return edge->kind != EDGE_JUMP || graph_has(graph, edge->source, MARK_FRAME) ||
           graph_has(graph, edge->target, MARK_FALLS_IN);
}

/* Marks the words that a function's own branches jump over. No other function starts there. */
static void mark_interiors(CodeGraph *graph)
{
    Uint32Array firm = {0};
    Uint32Array entries = graph_entry_addresses(graph);
    ARRAY_FOR_EACH(address, &entries) {
        if (!is_gap_guess(graph, *address)) {
            ARRAY_PUSH(&graph->scratch, &firm, *address);
        }
    }
    /* How far the branches from or to each word reach upwards */
    uint32_t *reaches = ARENA_NEW(&graph->scratch, uint32_t, graph->code_size / 4);
    Span interval = {0}, covered = {UINT32_MAX, 0};
    for (uint32_t i = 1; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (edge->kind == EDGE_CALL || !binds(graph, edge) ||
            graph_has(graph, edge->target, MARK_HELPER)) {
            continue;
        }
        interval =
            span_holds(interval, edge->source) ? interval : interval_around(&firm, edge->source);
        if (span_holds(interval, edge->target)) {
            Span span = {MINIMUM(edge->source, edge->target), MAXIMUM(edge->source, edge->target)};
            uint32_t *reach = &reaches[graph_index(graph, span.address)];
            *reach = MAXIMUM(*reach, span.end);
            covered =
                (Span){MINIMUM(covered.address, span.address), MAXIMUM(covered.end, span.end)};
        }
    }
    for (uint32_t address = covered.address, reach = 0; address <= covered.end; address += 4) {
        if (address <= reach) {
            graph_mark(graph, address, MARK_INTERIOR);
        }
        reach = MAXIMUM(reach, reaches[graph_index(graph, address)]);
    }
}

/* Code that follows an obscure bctr and branches back into its function is where it leads. */
static void adopt_pieces(CodeGraph *graph)
{
    Uint32Array entries = graph_entry_addresses(graph);
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        for (uint32_t i = ARRAY_LOWER_BOUND(&entries, dispatch->table.address + 1);
             dispatch->kind == COMPUTED_UNEXPLAINED && i < entries.count; i++) {
            uint32_t address = entries.items[i];
            if (!is_gap_guess(graph, address) || !graph_has(graph, address, MARK_INTERIOR) ||
                graph_has(graph, address, MARK_POINTED)) {
                break;
            }
            graph_withdraw_entry(graph, graph_entry_at(graph, address));
            ARRAY_PUSH(&graph->scratch, &graph->orphans, address);
        }
    }
    array_sort_unique(&graph->orphans);
}

/* The labels in a range that a computed goto could mean: those whose address is taken, and those
 * that nothing else reaches. */
static Uint32Array find_labels(CodeGraph *graph, Span span)
{
    Uint32Array labels = {0};
    for (uint32_t i = ARRAY_LOWER_BOUND(&graph->pointers, span.address + 1);
         i < graph->pointers.count && graph->pointers.items[i].target < span.end; i++) {
        ARRAY_PUSH(&graph->scratch, &labels, graph->pointers.items[i].target);
    }
    for (uint32_t i = ARRAY_LOWER_BOUND(&graph->orphans, span.address + 1);
         i < graph->orphans.count && graph->orphans.items[i] < span.end; i++) {
        ARRAY_PUSH(&graph->scratch, &labels, graph->orphans.items[i]);
    }
    array_sort_unique(&labels);
    return labels;
}

/* A branch that leaves the frame open or does arithmetic on its target is no tail call, so it goes
 * to one of its own labels. */
static void resolve_computed_gotos(CodeGraph *graph)
{
    Uint32Array entries = graph_entry_addresses(graph);
    Map first_dispatches = {0}; /* By function, so that its labels are collected once */
    for (uint32_t i = 0; i < graph->dispatches.count; i++) {
        Dispatch *dispatch = &graph->dispatches.items[i];
        uint32_t address = dispatch->table.address;
        const Extent *extent = graph_extent_at(graph, address);
        if (dispatch->kind != COMPUTED_UNEXPLAINED ||
            (graph_decode(graph, address).opcode != PPC_BCCTR &&
             !tracker_frame_is_fixed(dispatch->tracker))) {
            continue;
        }
        Span span =
            extent ? (Span){extent->address, extent->end} : interval_around(&entries, address);
        uint32_t first = map_get(&first_dispatches, span.address);
        map_put(&graph->scratch, &first_dispatches, span.address, i);
        dispatch->table.targets = first == MAP_ABSENT
                                      ? find_labels(graph, span)
                                      : graph->dispatches.items[first].table.targets;
        if (!graph_claim_table_entries(graph, address, dispatch->table.targets.count)) {
            dispatch->table.targets.count = 0;
            return;
        }
        if (dispatch->table.targets.count) {
            dispatch->table.shape = TABLE_LABELS;
            dispatch->kind = COMPUTED_SWITCH;
        }
        for (uint32_t k = 0; first == MAP_ABSENT && k < dispatch->table.targets.count; k++) {
            graph_add_edge(graph, address, dispatch->table.targets.items[k], EDGE_CASE);
        }
    }
}

/* Unreached code in the middle of a function, or a label that gap fill came to too early. */
static bool is_part_of_other(const CodeGraph *graph, uint32_t address)
{
    bool is_part = graph_has(graph, address - 4, MARK_FRAME);
    GRAPH_FOR_EACH_EDGE(edge, graph, address) {
        is_part |= edge->kind == EDGE_CASE ||
                   (edge->source < address && edge->kind != EDGE_CALL && binds(graph, edge));
    }
    return is_part && graph_has(graph, address, MARK_INTERIOR);
}

static void withdraw_interior_guesses(CodeGraph *graph)
{
    ARRAY_FOR_EACH(entry, &graph->entries) {
        if (entry->state == ENTRY_REGISTERED && entry->function.authority == AUTHORITY_GAP_FILL &&
            is_part_of_other(graph, entry->function.address)) {
            graph_withdraw_entry(graph, entry);
        }
    }
}

/* Whether the function that starts at `start` ends in the jump at `source` to the code right
 * behind it. It has just closed its frame, or it is a thunk with no other branch. */
static bool ends_in_tail_call(const CodeGraph *graph, uint32_t start, uint32_t source)
{
    for (uint32_t address = source; address > start; address -= 4) {
        if (graph_has(graph, address - 4, MARK_FRAME)) {
            return true;
        }
        if (graph_has(graph, address, MARK_LABEL) || !graph_has(graph, address, MARK_FALLS_IN) ||
            graph_decode(graph, address - 4).family == PPC_FAMILY_BRANCH) {
            return false;
        }
    }
    return true;
}

/* The branch that makes a label a function, or 0. `owner` is the function below the label. */
static uint32_t find_tail_call(const CodeGraph *graph, uint32_t label, Span owner)
{
    uint32_t before = image_word(graph->image, label - 4), found = 0;
    bool is_set_apart = before == 0 || graph_has(graph, label - 4, MARK_DATA) ||
                        graph_extent_at(graph, label - 4) ||
                        image_section_at(graph->image, label)->address == label ||
                        starts_with_prologue(graph, label);
    GRAPH_FOR_EACH_EDGE(edge, graph, label) {
        if (edge->kind != EDGE_JUMP || graph_has(graph, edge->source, MARK_FRAME)) {
            continue;
        }
        if (!span_holds(owner, edge->source) || is_set_apart ||
            (edge->source < label && image_word(graph->image, label) != WORD_BLR &&
             ends_in_tail_call(graph, owner.address, edge->source))) {
            found = edge->source;
        }
    }
    return found;
}

static void add_tail_called_entries(CodeGraph *graph)
{
    Uint32Array labels = {0}, entries = graph_entry_addresses(graph);
    for (uint32_t i = 1; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (edge->kind != EDGE_JUMP || binds(graph, edge)) {
            continue;
        }
        if (graph_has(graph, edge->target, MARK_ENTRY)) {
            if (interval_around(&entries, edge->source).address != edge->target) {
                graph_add_entry(graph, edge->target, EVIDENCE_TAIL_CALL, edge->source);
            }
        } else if (!graph_has(graph, edge->target,
                              MARK_INTERIOR | MARK_CASE | MARK_INVALID | MARK_HELPER) &&
                   !graph_extent_at(graph, edge->target)) {
            ARRAY_PUSH(&graph->scratch, &labels, edge->target);
        }
    }
    array_sort_unique(&labels);
    uint32_t newest = 0;
    ARRAY_FOR_EACH(label, &labels) {
        Span owner = interval_around(&entries, *label);
        owner.address = MAXIMUM(owner.address, newest);
        uint32_t source = find_tail_call(graph, *label, owner);
        if (source) {
            graph_add_entry(graph, *label, EVIDENCE_TAIL_CALL, source);
            newest = *label;
        }
    }
}

/* What is called is a function whatever it does. */
static void find_fragments(CodeGraph *graph)
{
    ARRAY_FOR_EACH(entry, &graph->entries) {
        entry->is_fragment =
            entry->function.evidence.kind <= EVIDENCE_TAIL_CALL &&
            graph_has(graph, entry->function.address, MARK_LABEL | MARK_FALLS_IN) &&
            !is_self_contained(graph, entry->function.address);
    }
}

void merge_entries(CodeGraph *graph)
{
    add_tagged_pointers(graph);
    add_packed_pointers(graph);
    drop_table_pointers(graph);
    mark_interiors(graph);
    adopt_pieces(graph);
    resolve_computed_gotos(graph);
    add_pointed_entries(graph);
    withdraw_interior_guesses(graph);
    settle_destinations(graph);
    add_tail_called_entries(graph);
    find_fragments(graph);
    add_callable_labels(graph);
    add_offset_labels(graph);
    add_threaded_labels(graph);
    add_configured_entries(graph);
}
