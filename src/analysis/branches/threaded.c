/* An interpreter that is written in assembly may have several entries, and handlers on either side
 * of them. No one function holds such threaded code. So each handler is made callable, and the
 * branches between them are tail calls that leave the entry's frame open. */
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"
#include "analysis/trial.h"

enum { LONGEST_HANDLER = 4096 }; /* In bytes */
enum { LONGEST_FETCH = 16 };     /* In instructions */

/* Whether the instructions before a branch load through a preserved register and do not restore it.
 * Code that does so with no frame of its own is running in another's. */
static bool fetches_for_other(const CodeGraph *graph, uint32_t address)
{
    for (int i = 0; i < LONGEST_FETCH; i++) {
        address -= 4;
        PpcInstruction instruction = graph_decode(graph, address);
        bool loads = instruction.flags & PPC_LOADS;
        if (instruction.family == PPC_FAMILY_BRANCH || graph_has(graph, address, MARK_FRAME) ||
            (loads && instruction.a == 1)) {
            break;
        }
        if (loads && instruction.a >= FIRST_PRESERVED) {
            return true;
        }
    }
    return false;
}

static bool may_be_threaded(const CodeGraph *graph, const Dispatch *dispatch)
{
    uint32_t address = dispatch->table.address;
    bool has_addresses = dispatch->has_pointer ||
                         (dispatch->table.shape == TABLE_ABSOLUTE && dispatch->table.targets.count);
    return dispatch->range != LEADS_TO_TARGETS && has_addresses &&
           image_word(graph->image, address) == WORD_BCTR && !graph_extent_at(graph, address) &&
           (graph_has(graph, address, MARK_FRAME) ||
            (!graph_has(graph, address, MARK_SAVES) && fetches_for_other(graph, address)));
}

/* A compiler's function with a computed goto has both a prologue and the labels. */
static bool is_complete(const CodeGraph *graph, Span function)
{
    bool has_prologue = false, has_label = false;
    for (uint32_t address = function.address;
         address < function.end && graph_is_code(graph, address); address += 4) {
        if (graph_has(graph, address, MARK_FRAME)) {
            bool is_entered = graph_has(graph, address, MARK_FALLS_IN);
            has_prologue |= is_entered && !graph_has(graph, address - 4, MARK_FRAME);
            has_label |= graph_has(graph, address, MARK_POINTED) ||
                         (!is_entered && !graph->first_edges[graph_index(graph, address)]);
        }
    }
    return has_prologue && has_label;
}

/* `branches` are sorted, and each is near the next. */
static bool are_shared(const CodeGraph *graph, const Uint32Array *entries, Uint32Array branches)
{
    bool has_frame = false, has_part = false;
    uint32_t count = 0, end = 0;
    ARRAY_FOR_EACH(branch, &branches) {
        has_frame |= graph_has(graph, *branch, MARK_FRAME);
        if (*branch >= end) {
            Span function = interval_around(entries, *branch);
            function.address = MAXIMUM(function.address, graph->code_start);
            has_part |= !is_complete(graph, function);
            end = function.end;
            count++;
        }
    }
    return has_frame && has_part && count > 1;
}

static bool bounds_handlers(const CodeGraph *graph, uint32_t address)
{
    const Entry *entry = graph_entry_at(graph, address);
    return !graph_is_code(graph, address) || graph_extent_at(graph, address) ||
           (entry && entry->function.authority > AUTHORITY_POINTER);
}

static Span span_of_handlers(const CodeGraph *graph, uint32_t first_branch, uint32_t last_branch)
{
    Span span = {first_branch, last_branch + 4};
    while (first_branch - span.address < LONGEST_HANDLER &&
           !bounds_handlers(graph, span.address - 4)) {
        span.address -= 4;
    }
    while (span.end - last_branch < LONGEST_HANDLER && !bounds_handlers(graph, span.end)) {
        span.end += 4;
    }
    return span;
}

static void explore_handlers(CodeGraph *graph, Span span)
{
    for (uint32_t address = span.address; address < span.end; address += 4) {
        if (!graph_has(graph, address, MARK_CODE | MARK_READ) &&
            graph_is_instruction(graph, address) &&
            !is_image_address(graph, image_word(graph->image, address)) &&
            try_code(graph, address, true).verdict != VERDICT_NOT_CODE) {
            discover_from(graph, address, address, true);
        }
    }
}

static void release_branches(CodeGraph *graph, Span span)
{
    for (uint32_t address = span.address; address < span.end; address += 4) {
        Dispatch *dispatch = graph_dispatch_at(graph, address);
        if (!dispatch || !may_be_threaded(graph, dispatch)) {
            continue;
        }
        dispatch->is_threaded = true;
        /* Otherwise each handler would have a switch of all the others. */
        if (!dispatch->table.targets.count) {
            dispatch->kind = COMPUTED_TAIL_CALL;
            dispatch->range = LEADS_TO_TARGETS;
        }
    }
}

void find_threaded_code(CodeGraph *graph)
{
    Uint32Array branches = {0};
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        if (may_be_threaded(graph, dispatch)) {
            ARRAY_PUSH(&graph->scratch, &branches, dispatch->table.address);
        }
    }
    array_sort_unique(&branches);
    Uint32Array entries = branches.count > 1 ? graph_entry_addresses(graph) : (Uint32Array){0};
    for (uint32_t first = 0, end = 1; first + 1 < branches.count; first = end++) {
        while (end < branches.count &&
               branches.items[end] - branches.items[end - 1] <= LONGEST_HANDLER) {
            end++;
        }
        if (are_shared(graph, &entries,
                       (Uint32Array){.items = branches.items + first, .count = end - first})) {
            Span span = span_of_handlers(graph, branches.items[first], branches.items[end - 1]);
            ARRAY_PUSH(&graph->scratch, &graph->threaded_code, span);
            explore_handlers(graph, span);
            release_branches(graph, span);
        }
    }
}
