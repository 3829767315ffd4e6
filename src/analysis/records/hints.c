/* The functions and switch tables of the configuration. They only ever add to what analysis finds:
 * discovery takes each for no more than an address that some word holds, and they become entries
 * when the others are settled. So one in the wrong place hides no frame, guard or table. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/prologues.h"
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"

static void add_hint(CodeGraph *graph, uint32_t address, uint32_t branch)
{
    if (graph_is_code(graph, address)) {
        graph_mark(graph, address, MARK_HINTED);
        ARRAY_PUSH(&graph->scratch, &graph->hints, (Hint){address, branch});
    }
}

static int compare_hints(const void *left, const void *right)
{
    const Hint *first = left, *second = right;
    return first->address != second->address ? array_compare_keys(left, right)
                                             : array_compare_keys(&first->branch, &second->branch);
}

void register_hints(CodeGraph *graph)
{
    ARRAY_FOR_EACH(function, &graph->config->functions) {
        add_hint(graph, function->address, 0);
        add_hint(graph, function->parent, 0);
    }
    ARRAY_FOR_EACH(table, &graph->config->switch_tables) {
        uint32_t branch = configured_table_branch(graph->image, table);
        ARRAY_FOR_EACH(target, &table->targets) {
            if (branch && graph_is_instruction(graph, *target)) {
                add_hint(graph, *target, branch);
            }
        }
    }
    ARRAY_SORT(&graph->hints, compare_hints);
}

const Hint *hint_to_explore(const CodeGraph *graph, uint32_t address)
{
    if (!graph_has(graph, address, MARK_HINTED)) {
        return NULL;
    }
    const Hint *hint = &graph->hints.items[ARRAY_LOWER_BOUND(&graph->hints, address)];
    /* Other tools' lists of labels often run on past the table. */
    for (; hint <= &ARRAY_LAST(&graph->hints) && hint->address == address; hint++) {
        const Dispatch *dispatch = graph_dispatch_at(graph, hint->branch);
        if (!dispatch || dispatch->range != LEADS_TO_TARGETS) {
            return hint;
        }
    }
    return NULL;
}

/* Null where there is no code. */
static Entry *add_configured_entry(CodeGraph *graph, uint32_t address, Location location)
{
    if (!graph_has(graph, address, MARK_CODE)) {
        if (graph_is_code(graph, address)) {
            diagnose_warning(graph->diagnostics, location,
                             "0x%08X is data, so no function starts there; the entry is left out",
                             address);
        }
        return NULL;
    }
    const Entry *known = graph_entry_at(graph, address);
    bool is_inner = !known || known->function.is_label;
    bool was_named = known && known->function.authority != AUTHORITY_GAP_FILL;
    bool is_whole = !is_inner || is_self_contained(graph, address);
    Entry *entry = graph_add_entry(graph, address, EVIDENCE_CONFIG, 0);
    entry->is_inner |= is_inner;
    entry->is_fragment |= !is_whole;
    Function *function = &entry->function;
    function->is_label = false;
    /* The usual reason to list what nothing names is that an indirect branch led there. */
    function->address_taken |= is_whole && !was_named;
    function->is_return_address |= is_inner && graph_has(graph, address, MARK_FALLS_IN) &&
                                   graph_decode(graph, address - 4).link &&
                                   (!is_whole || graph_has(graph, address, MARK_ANCHOR));
    return entry;
}

void add_configured_entries(CodeGraph *graph)
{
    ARRAY_FOR_EACH(function, &graph->config->functions) {
        add_configured_entry(graph, function->parent, function->location);
        Entry *entry = add_configured_entry(graph, function->address, function->location);
        if (entry) {
            entry->configured = function;
            entry->function.is_funclet |=
                (function->shares_registers || function->parent) && !entry->is_fragment;
        }
    }
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        show_as_configured(graph, dispatch);
    }
}
