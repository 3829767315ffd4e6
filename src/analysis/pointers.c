/* Makes every address of code that the program holds or builds a place that a branch can reach.
 * One that looks like a function becomes one. Any other becomes a callable label if a call of it
 * could come back, and otherwise a destination for the computed branches around it. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/prologues.h"
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"

enum { MOST_COPIED_CASES = 16, MOST_LOOSE_LABELS = 256 };
enum { LONGEST_OFFSET = 4096 }; /* In bytes, where nothing says how long a function is */

typedef enum {
    TABLE_OF_CALLEES, /* Something else seems to call through it */
    TABLE_OF_CASES,
    TABLE_PRIVATE, /* Only its branch can lead to its cases */
} TableUse;

/* More than building the address once and indexing from it once. */
static bool has_other_uses(const CodeGraph *graph, uint32_t address)
{
    uint32_t uses = map_get(&graph->use_counts, address);
    return uses != MAP_ABSENT && uses > 2;
}

static TableUse use_of_table(const CodeGraph *graph, const Dispatch *dispatch)
{
    const JumpTable *table = &dispatch->table;
    bool is_shared = has_other_uses(graph, table->entries_address);
    if (is_shared && !graph_extent_at(graph, table->address) &&
        !graph_has(graph, table->address, MARK_FRAME)) {
        return TABLE_OF_CALLEES;
    }
    for (uint32_t offset = 4; offset < dispatch->entries_size; offset += 4) {
        is_shared |= graph_starts_object(graph, table->entries_address + offset) ||
                     graph_has(graph, table->entries_address + offset, MARK_READ);
    }
    /* Among data, it may be part of an object that is reached by some other address. */
    return !is_shared && graph_is_code(graph, table->entries_address) ? TABLE_PRIVATE
                                                                      : TABLE_OF_CASES;
}

/* A TableUse for each word of a table of addresses. An address among offsets is more likely a sign
 * that their table was read too far. */
static Map find_table_words(CodeGraph *graph)
{
    Map words = {0};
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        if (dispatch->table.shape != TABLE_ABSOLUTE) {
            continue;
        }
        TableUse use = use_of_table(graph, dispatch);
        for (uint32_t offset = 0; offset < dispatch->entries_size; offset += 4) {
            map_put(&graph->scratch, &words, (dispatch->table.entries_address + offset) & ~3U, use);
        }
    }
    /* A word of data that holds the table's address lets anything reach it. */
    ARRAY_FOR_EACH(pointer, &graph->pointers) {
        for (uint32_t word = pointer->target; pointer->evidence.kind == EVIDENCE_DATA_POINTER &&
                                              map_get(&words, word) == TABLE_PRIVATE;
             word += 4) {
            map_put(&graph->scratch, &words, word, TABLE_OF_CASES);
        }
    }
    return words;
}

static int compare_pointers(const void *left, const void *right)
{
    const Pointer *first = left, *second = right;
    return first->target != second->target
               ? array_compare_keys(left, right)
               : array_compare_keys(&first->evidence.source, &second->evidence.source);
}

void drop_table_pointers(CodeGraph *graph)
{
    Map words = find_table_words(graph);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(pointer, &graph->pointers) {
        uint32_t target = pointer->target, use = TABLE_OF_CALLEES;
        if (pointer->evidence.kind == EVIDENCE_DATA_POINTER) {
            use = map_get(&words, pointer->evidence.source);
        } else if (graph_has(graph, target, MARK_CASE_BASE) &&
                   !graph_has(graph, target, MARK_ENTRY)) {
            use = has_other_uses(graph, target) ? TABLE_OF_CASES : TABLE_PRIVATE;
        }
        pointer->is_case = use == TABLE_OF_CASES;
        if (use != TABLE_PRIVATE && graph_has(graph, target, MARK_CODE) &&
            !graph_has(graph, target, MARK_INVALID | MARK_ANCHOR)) {
            graph->pointers.items[kept++] = *pointer;
        }
    }
    graph->pointers.count = kept;
    ARRAY_SORT(&graph->pointers, compare_pointers);
}

/* A run of addresses at which code starts is unlikely to be an accident. */
static bool has_function_beside(const CodeGraph *graph, uint32_t slot)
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

static bool is_no_accident(const CodeGraph *graph, const Pointer *pointer)
{
    return pointer->evidence.kind == EVIDENCE_CODE_POINTER ||
           has_function_beside(graph, pointer->evidence.source);
}

/* Code after a call with no padding or record between may be the next function. */
static bool follows_call(const CodeGraph *graph, uint32_t address)
{
    for (address -= 4; image_word(graph->image, address) == WORD_NOP &&
                       !graph_has(graph, address, MARK_LABEL) && address % 64;) {
        address -= 4;
    }
    return may_not_come_back(graph_decode(graph, address));
}

static bool names_function(const CodeGraph *graph, const Pointer *pointer)
{
    uint32_t target = pointer->target;
    const Extent *extent = graph_extent_at(graph, target);
    bool is_reached = graph_has(graph, target, MARK_FALLS_IN | MARK_LABEL);
    bool is_deliberate = is_no_accident(graph, pointer);
    if (graph_has(graph, target, MARK_HELPER) || pointer->is_case) {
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

static bool may_be_label(const CodeGraph *graph, uint32_t address)
{
    const Entry *entry = graph_entry_at(graph, address);
    return graph_has(graph, address, MARK_CODE) && !graph_has(graph, address, MARK_HELPER) &&
           (!entry || entry->function.authority <= AUTHORITY_POINTER);
}

/* `is_meant` says that the address is unlikely to be a number or one of a table's own cases. */
static void note_label(CodeGraph *graph, uint32_t address, bool is_meant)
{
    if (may_be_label(graph, address)) {
        ARRAY_PUSH(&graph->scratch, &graph->named_labels, address);
    }
    if (!is_meant || graph->loose_labels.count == MOST_LOOSE_LABELS ||
        graph_has(graph, address, MARK_CASE | MARK_HELPER)) {
        return;
    }
    if (graph_has(graph, address, MARK_FRAME)
            ? !is_self_contained(graph, address)
            : graph_has(graph, address, MARK_ENTRY) && popped_frame_size(graph, address)) {
        ARRAY_PUSH(&graph->scratch, &graph->loose_labels, address);
    }
}

/* Whether anything besides its value says that the word is an address. */
static bool is_in_company(const CodeGraph *graph, const Pointer *pointer)
{
    uint32_t slot = pointer->evidence.source;
    return pointer->evidence.kind == EVIDENCE_CODE_POINTER ||
           graph_has(graph, pointer->target, MARK_ENTRY) || graph_starts_object(graph, slot) ||
           graph_has(graph, image_word(graph->image, slot - 4), MARK_CODE) ||
           graph_has(graph, image_word(graph->image, slot + 4), MARK_CODE);
}

/* A catch block returns the address at which its parent goes on. */
static bool is_resume_point(const CodeGraph *graph, const Pointer *pointer)
{
    const Extent *extent = graph_extent_at(graph, pointer->target);
    return !graph_has(graph, pointer->target, MARK_ENTRY) && extent && extent->has_handler &&
           pointer->evidence.kind == EVIDENCE_CODE_POINTER;
}

void add_pointed_entries(CodeGraph *graph)
{
    bool is_meant = false;
    ARRAY_FOR_EACH(pointer, &graph->pointers) {
        Evidence evidence = pointer->evidence;
        if (is_resume_point(graph, pointer)) {
            ARRAY_PUSH(&graph->scratch, &graph->resume_points, pointer->target);
        } else if (graph_has(graph, pointer->target, MARK_ENTRY) ||
                   names_function(graph, pointer)) {
            graph_add_entry(graph, pointer->target, evidence.kind, evidence.source)
                ->function.address_taken = true;
        }
        is_meant |=
            !pointer->is_case && !is_resume_point(graph, pointer) && is_in_company(graph, pointer);
        if (pointer == &ARRAY_LAST(&graph->pointers) || pointer[1].target != pointer->target) {
            note_label(graph, pointer->target, is_meant);
            is_meant = false;
        }
    }
    ARRAY_FOR_EACH(hint, &graph->hints) {
        if (!hint->branch) {
            note_label(graph, hint->address, !graph_has(graph, hint->address, MARK_FALLS_IN));
        }
    }
    array_sort_unique(&graph->named_labels);
    array_sort_unique(&graph->loose_labels);
    array_sort_unique(&graph->resume_points);
    ARRAY_FOR_EACH(point, &graph->resume_points) {
        graph_mark(graph, *point, MARK_LABEL);
    }
}

static Entry *add_label(CodeGraph *graph, uint32_t address, Evidence evidence)
{
    Entry *entry = graph_add_entry(graph, address, evidence.kind, evidence.source);
    entry->is_inner = true;
    /* Host code that names it takes it for a function. */
    const char *name = arena_format(&graph->scratch, "sub_%08X", address);
    entry->function.is_label = !config_find_mention(graph->config, name);
    return entry;
}

/* Cases that loop back to their switch would each get a copy of it, unless it is a label too. */
static void share_switches(CodeGraph *graph)
{
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        uint32_t address = dispatch->table.address;
        if (dispatch->destinations.count <= MOST_COPIED_CASES ||
            graph_has(graph, address, MARK_ENTRY | MARK_FRAME)) {
            continue;
        }
        const Entry *last = graph_entry_at(graph, ARRAY_LAST(&dispatch->destinations));
        if (last && last->function.is_label && is_self_contained(graph, address)) {
            add_label(graph, address, (Evidence){EVIDENCE_TAIL_CALL, last->function.address});
        }
    }
}

/* A hook's trampoline repeats the start of a prologue, and goes on through a pointer to the rest.
 */
static bool continues_prologue(const CodeGraph *graph, uint32_t address)
{
    return map_get(&graph->loading_sites, address) != MAP_ABSENT &&
           !graph_has(graph, address, MARK_FRAME) && reads_link(graph_decode(graph, address - 4));
}

void add_callable_labels(CodeGraph *graph)
{
    uint32_t last = 0;
    ARRAY_FOR_EACH(pointer, &graph->pointers) {
        uint32_t target = pointer->target;
        Entry *entry = graph_entry_at(graph, target);
        if (!entry && target != last && may_be_label(graph, target) &&
            (is_self_contained(graph, target) || continues_prologue(graph, target))) {
            entry = add_label(graph, target, pointer->evidence);
        }
        if (entry) {
            entry->function.address_taken = true;
        }
        last = target;
    }
    share_switches(graph);
}

/* Whether the sum may go anywhere but to a branch whose targets are settled. */
static bool has_unknown_sums(const CodeGraph *graph, const Pointer *base)
{
    const Dispatch *dispatch =
        graph_dispatch_at(graph, find_computed_branch(graph, base->evidence.source));
    bool is_switch = graph_has(graph, base->target, MARK_CASE_BASE) ||
                     (dispatch && ARRAY_FIND(&dispatch->destinations, base->target));
    return !base->is_case && !is_switch && graph_has(graph, base->target, MARK_CODE) &&
           !graph_has(graph, base->target, MARK_ANCHOR | MARK_HELPER);
}

static bool starts_firm_function(const CodeGraph *graph, uint32_t address)
{
    const Entry *entry = graph_entry_at(graph, address);
    return entry && entry->function.authority > AUTHORITY_POINTER;
}

/* Backwards, as far as code runs on to the address. Forwards, up to the next sure function. */
static Span reach_of_base(const CodeGraph *graph, uint32_t address)
{
    const Extent *extent = graph_extent_at(graph, address);
    Span span = extent ? (Span){extent->address, extent->end} : (Span){address, address + 4};
    while (!extent && address - span.address < LONGEST_OFFSET &&
           graph_has(graph, span.address, MARK_FALLS_IN)) {
        span.address -= 4;
    }
    while (!extent && span.end - address < LONGEST_OFFSET && graph_is_code(graph, span.end) &&
           (graph_has(graph, span.end, MARK_FALLS_IN) || !starts_firm_function(graph, span.end))) {
        span.end += 4;
    }
    return span;
}

void add_offset_labels(CodeGraph *graph)
{
    ARRAY_SORT(&graph->code_bases, compare_pointers);
    uint32_t done = 0;
    ARRAY_FOR_EACH(base, &graph->code_bases) {
        Span span = has_unknown_sums(graph, base) ? reach_of_base(graph, base->target) : (Span){0};
        for (uint32_t address = MAXIMUM(span.address, done); address < span.end; address += 4) {
            Entry *entry = graph_entry_at(graph, address);
            if (!entry && may_be_label(graph, address) &&
                !graph_has(graph, address, MARK_INVALID) && is_self_contained(graph, address)) {
                entry = add_label(graph, address, base->evidence);
            }
            if (entry) {
                entry->function.address_taken = true;
            }
        }
        done = MAXIMUM(done, span.end);
    }
}

/* Needs the bases sorted. */
void add_threaded_labels(CodeGraph *graph)
{
    ARRAY_FOR_EACH(span, &graph->threaded_code) {
        /* Where the program adds offsets to an address, a handler may start at any word. */
        bool has_offsets = ARRAY_LOWER_BOUND(&graph->code_bases, span->address - 4) <
                           ARRAY_LOWER_BOUND(&graph->code_bases, span->end);
        for (uint32_t address = span->address; address < span->end; address += 4) {
            bool is_start = !graph_has(graph, address, MARK_FALLS_IN | MARK_LABEL);
            if (!may_be_label(graph, address) || graph_has(graph, address, MARK_INVALID) ||
                !(is_start || graph_has(graph, address, MARK_POINTED) ||
                  (has_offsets && !splits_frame_code(graph, address)))) {
                continue;
            }
            Entry *entry = graph_entry_at(graph, address);
            entry = entry ? entry : add_label(graph, address, (Evidence){EVIDENCE_GAP, 0});
            /* A label would end at the next one, and a handler should run in one piece. */
            entry->function.is_label &= !is_start;
            entry->function.is_return_address |=
                graph_has(graph, address, MARK_FALLS_IN) && graph_decode(graph, address - 4).link;
            entry->function.address_taken = true;
        }
    }
}
