/* With all code known, settles which addresses are functions: withdraws gap fill's guesses that
 * are parts of other functions, and adds the entries that only a pointer or a tail call names. */
#include "analysis/phases.h"
#include "analysis/shapes.h"
#include "analysis/tracker.h"

static bool is_gap_guess(const Graph *graph, uint32_t address)
{
    const Entry *entry = graph_entry_at(graph, address);
    return entry && entry->function.authority == AUTHORITY_GAP_FILL;
}

/* Whether an edge can only be control flow within a function, and so is no tail call. */
static bool binds(const Graph *graph, const Edge *edge)
{
    return edge->kind != EDGE_JUMP || graph_has(graph, edge->source, MARK_FRAME) ||
           graph_has(graph, edge->target, MARK_FALLS_IN);
}

/* The range from the nearest of the sorted entries at or below an address to the next. */
static Span interval_around(const Uint32Array *entries, uint32_t address)
{
    if (!entries->items) {
        return (Span){0, UINT32_MAX};
    }
    uint32_t after = ARRAY_LOWER_BOUND(entries, address + 1);
    return (Span){after ? entries->items[after - 1] : 0,
                  after < entries->count ? entries->items[after] : UINT32_MAX};
}

/* Marks the words that a function's own branches jump over. No other function starts there. */
static void mark_interiors(Graph *graph)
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

/* A table whose address is built once and indexed once holds labels. Any further use may call
 * through it, unless the targets cannot be functions. */
static void drop_table_pointers(Graph *graph)
{
    Map entries = {0};
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        const JumpTable *table = &dispatch->table;
        uint32_t uses = map_get(&graph->use_counts, table->entries_address);
        bool may_be_called = uses != MAP_ABSENT && uses > 2 && table->shape == TABLE_ABSOLUTE &&
                             !graph_extent_at(graph, table->address) &&
                             !graph_has(graph, table->address, MARK_FRAME);
        for (uint32_t offset = 0; !may_be_called && offset < dispatch->entries_size; offset += 4) {
            map_put(&graph->scratch, &entries, (table->entries_address + offset) & ~3U, 1);
        }
    }
    uint32_t kept = 0;
    ARRAY_FOR_EACH(pointer, &graph->pointers) {
        uint32_t source = pointer->evidence.source;
        bool is_dropped = pointer->evidence.kind == EVIDENCE_DATA_POINTER
                              ? map_get(&entries, source) != MAP_ABSENT
                              : graph_has(graph, pointer->target, MARK_CASE_BASE) &&
                                    !graph_has(graph, pointer->target, MARK_ENTRY);
        if (!is_dropped && graph_has(graph, pointer->target, MARK_CODE) &&
            !graph_has(graph, pointer->target, MARK_INVALID | MARK_ANCHOR)) {
            graph->pointers.items[kept++] = *pointer;
        }
    }
    graph->pointers.count = kept;
}

static int compare_pointers(const void *left, const void *right)
{
    const Pointer *first = left, *second = right;
    return first->target != second->target
               ? array_compare_keys(left, right)
               : array_compare_keys(&first->evidence.source, &second->evidence.source);
}

/* Code that follows an obscure bctr and branches back into its function is where it leads. */
static void adopt_pieces(Graph *graph)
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
static Uint32Array find_labels(Graph *graph, Span span)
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
static void resolve_computed_gotos(Graph *graph)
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

/* A run of addresses at which code starts is unlikely to be an accident. */
static bool has_function_beside(const Graph *graph, uint32_t slot)
{
    for (int side = -4; side <= 4; side += 8) {
        uint32_t target = image_word(graph->image, slot + side);
        if (graph_has(graph, target, MARK_ENTRY | MARK_CASE) ||
            (graph_has(graph, target, MARK_CODE) &&
             !graph_has(graph, target, MARK_FALLS_IN | MARK_LABEL))) {
            return true;
        }
    }
    return false;
}

/* Code after a call with no padding or record between may be the next function. */
static bool follows_call(const Graph *graph, uint32_t address)
{
    for (address -= 4; image_word(graph->image, address) == WORD_NOP &&
                       !graph_has(graph, address, MARK_LABEL) && address % 64;) {
        address -= 4;
    }
    return may_not_come_back(graph_decode(graph, address));
}

static bool names_function(const Graph *graph, const Pointer *pointer)
{
    uint32_t target = pointer->target;
    const Extent *extent = graph_extent_at(graph, target);
    bool is_reached = graph_has(graph, target, MARK_FALLS_IN | MARK_LABEL);
    bool is_deliberate = pointer->evidence.kind == EVIDENCE_CODE_POINTER ||
                         has_function_beside(graph, pointer->evidence.source);
    if (graph_has(graph, target, MARK_HELPER)) {
        return false;
    }
    if (graph_has(graph, target, MARK_FRAME)) {
        return !extent && !graph_has(graph, target, MARK_INTERIOR | MARK_CASE) &&
               (!is_reached || (is_deliberate && follows_call(graph, target)));
    }
    if (graph_has(graph, target, MARK_CASE)) {
        return !extent && is_deliberate;
    }
    /* A second entry, or a number that happens to equal an address */
    return !is_reached || is_deliberate || (!extent && !graph_has(graph, target, MARK_INTERIOR));
}

static void add_pointed_entries(Graph *graph)
{
    ARRAY_FOR_EACH(pointer, &graph->pointers) {
        const Extent *extent = graph_extent_at(graph, pointer->target);
        Evidence evidence = pointer->evidence;
        bool is_entry = graph_has(graph, pointer->target, MARK_ENTRY);
        /* A catch block returns the address at which its parent goes on. */
        if (!is_entry && extent && extent->has_handler && evidence.kind == EVIDENCE_CODE_POINTER) {
            ARRAY_PUSH(&graph->scratch, &graph->resume_points, pointer->target);
        } else if (is_entry || names_function(graph, pointer)) {
            graph_add_entry(graph, pointer->target, evidence.kind, evidence.source)
                ->function.address_taken = true;
        }
    }
    array_sort_unique(&graph->resume_points);
    ARRAY_FOR_EACH(point, &graph->resume_points) {
        graph_mark(graph, *point, MARK_LABEL);
    }
}

/* Unreached code in the middle of a function, or a label that gap fill came to too early. */
static bool is_part_of_other(const Graph *graph, uint32_t address)
{
    bool is_part = graph_has(graph, address - 4, MARK_FRAME);
    GRAPH_FOR_EACH_EDGE(edge, graph, address) {
        is_part |= edge->kind == EDGE_CASE ||
                   (edge->source < address && edge->kind != EDGE_CALL && binds(graph, edge));
    }
    return is_part && graph_has(graph, address, MARK_INTERIOR);
}

static void withdraw_interior_guesses(Graph *graph)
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
static bool ends_in_tail_call(const Graph *graph, uint32_t start, uint32_t source)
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
static uint32_t find_tail_call(const Graph *graph, uint32_t label, Span owner)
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

static void add_tail_called_entries(Graph *graph)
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

void merge_entries(Graph *graph)
{
    drop_table_pointers(graph);
    ARRAY_SORT(&graph->pointers, compare_pointers);
    mark_interiors(graph);
    adopt_pieces(graph);
    resolve_computed_gotos(graph);
    add_pointed_entries(graph);
    withdraw_interior_guesses(graph);
    add_tail_called_entries(graph);
}
