#include "analysis/graph.h"

#include <assert.h>

void graph_initialize(CodeGraph *graph)
{
    ARRAY_FOR_EACH(section, &graph->image->sections) {
        Span span = {(section->address + 3) & ~3U, (section->address + section->size) & ~3U};
        if (section->executable && span.address < span.end) {
            ARRAY_PUSH(&graph->scratch, &graph->code_sections, span);
        }
    }
    if (graph->code_sections.count) {
        graph->code_start = graph->code_sections.items[0].address;
        graph->code_size = ARRAY_LAST(&graph->code_sections).end - graph->code_start;
    }
    uint32_t word_count = graph->code_size / 4;
    graph->marks = ARENA_NEW(&graph->scratch, uint32_t, word_count);
    graph->first_edges = ARENA_NEW(&graph->scratch, uint32_t, word_count);
    graph->visits = ARENA_NEW(&graph->scratch, uint32_t, word_count);
    graph->object_starts = ARENA_NEW(&graph->scratch, uint8_t, graph->image->size / 8 + 1);
    ARRAY_PUSH(&graph->scratch, &graph->edges, (Edge){0});
}

bool graph_is_instruction(const CodeGraph *graph, uint32_t address)
{
    return graph_is_code(graph, address) && !graph_has(graph, address, MARK_DATA) &&
           (graph_has(graph, address, MARK_HELPER) ||
            graph_decode(graph, address).opcode != PPC_INVALID);
}

void graph_add_edge(CodeGraph *graph, uint32_t source, uint32_t target, EdgeKind kind)
{
    uint32_t *first = &graph->first_edges[graph_index(graph, target)];
    ARRAY_PUSH(&graph->scratch, &graph->edges, (Edge){source, target, *first, kind});
    *first = graph->edges.count - 1;
    if (kind != EDGE_CALL) {
        graph_mark(graph, target, kind == EDGE_CASE ? MARK_LABEL | MARK_CASE : MARK_LABEL);
    }
}

static Authority authority_of(EvidenceKind kind)
{
    static const Authority authorities[EVIDENCE_COUNT] = {
        [EVIDENCE_GAP] = AUTHORITY_GAP_FILL,
        [EVIDENCE_DATA_POINTER] = AUTHORITY_POINTER,
        [EVIDENCE_CODE_POINTER] = AUTHORITY_POINTER,
        [EVIDENCE_TAIL_CALL] = AUTHORITY_DISCOVERED,
        [EVIDENCE_CALL] = AUTHORITY_DISCOVERED,
        [EVIDENCE_EXCEPTION_TABLE] = AUTHORITY_DISCOVERED,
        [EVIDENCE_VTABLE] = AUTHORITY_VTABLE,
        [EVIDENCE_SYMBOL] = AUTHORITY_SYMBOL,
        [EVIDENCE_EXPORT] = AUTHORITY_SYMBOL,
        [EVIDENCE_ENTRY_POINT] = AUTHORITY_SYMBOL,
        [EVIDENCE_LADDER] = AUTHORITY_HELPER,
        [EVIDENCE_PDATA] = AUTHORITY_PDATA,
        [EVIDENCE_CONFIG] = AUTHORITY_CONFIG,
        [EVIDENCE_IMPORT] = AUTHORITY_IMPORT,
    };
    return authorities[kind];
}

Entry *graph_add_entry(CodeGraph *graph, uint32_t address, EvidenceKind kind, uint32_t source)
{
    assert(graph_is_code(graph, address));
    Entry *entry = graph_entry_at(graph, address);
    if (!entry) {
        map_put(&graph->scratch, &graph->entry_indices, address, graph->entries.count);
        ARRAY_PUSH(&graph->scratch, &graph->entries, (Entry){.function.address = address});
        graph_mark(graph, address, MARK_ENTRY);
        entry = &ARRAY_LAST(&graph->entries);
    }
    if (kind > entry->function.evidence.kind) {
        entry->function.evidence = (Evidence){kind, source};
        entry->function.authority = authority_of(kind);
    }
    return entry;
}

Entry *graph_entry_at(const CodeGraph *graph, uint32_t address)
{
    return graph_has(graph, address, MARK_ENTRY)
               ? &graph->entries.items[map_get(&graph->entry_indices, address)]
               : NULL;
}

void graph_withdraw_entry(CodeGraph *graph, Entry *entry)
{
    assert(entry->state == ENTRY_REGISTERED && entry->function.authority == AUTHORITY_GAP_FILL);
    entry->state = ENTRY_WITHDRAWN;
    graph->marks[graph_index(graph, entry->function.address)] &= ~(uint32_t)MARK_ENTRY;
}

Uint32Array graph_entry_addresses(CodeGraph *graph)
{
    Uint32Array addresses = {0};
    ARRAY_FOR_EACH(entry, &graph->entries) {
        if (entry->state != ENTRY_WITHDRAWN) {
            ARRAY_PUSH(&graph->scratch, &addresses, entry->function.address);
        }
    }
    array_sort_unique(&addresses);
    return addresses;
}

Span interval_around(const Uint32Array *entries, uint32_t address)
{
    if (!entries->items) {
        return (Span){0, UINT32_MAX};
    }
    uint32_t after = ARRAY_LOWER_BOUND(entries, address + 1);
    return (Span){after ? entries->items[after - 1] : 0,
                  after < entries->count ? entries->items[after] : UINT32_MAX};
}

void graph_add_pointer(CodeGraph *graph, uint32_t target, EvidenceKind kind, uint32_t source)
{
    if (graph_is_code(graph, target)) {
        graph_mark(graph, target, MARK_POINTED);
        ARRAY_PUSH(&graph->scratch, &graph->pointers,
                   (Pointer){target, .evidence = {kind, source}});
    }
}

void graph_add_data(CodeGraph *graph, DataRange range)
{
    const ImageSection *section = image_section_at(graph->image, range.address);
    if (!section || !section->executable) {
        return;
    }
    range.size = MINIMUM(range.size, section->size - (range.address - section->address));
    ARRAY_PUSH(graph->arena, &graph->program->data_ranges, range);
    for (uint32_t word = range.address & ~3U; word < range.address + range.size; word += 4) {
        if (graph_is_code(graph, word)) {
            graph_mark(graph, word, MARK_DATA);
        }
    }
}

void graph_add_metadata(CodeGraph *graph, uint32_t address, uint32_t size)
{
    ARRAY_PUSH(&graph->scratch, &graph->metadata, (Span){address, address + size});
}

const Extent *graph_extent_at(const CodeGraph *graph, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&graph->extents, address + 1);
    const Extent *extent = after ? &graph->extents.items[after - 1] : NULL;
    return extent && address < extent->end ? extent : NULL;
}

Dispatch *graph_dispatch_at(const CodeGraph *graph, uint32_t address)
{
    uint32_t index = map_get(&graph->dispatch_indices, address);
    return index == MAP_ABSENT ? NULL : &graph->dispatches.items[index];
}

bool graph_claim_table_entries(CodeGraph *graph, uint32_t address, uint32_t count)
{
    if (graph_tables_are_full(graph)) {
        return false;
    }
    graph->table_entry_count += count;
    if (graph_tables_are_full(graph)) {
        diagnose_error(graph->diagnostics, graph_location(graph, address),
                       "with this one the jump tables have more entries than the limit of %d",
                       MOST_TABLE_ENTRIES);
        diagnose_hint(graph->diagnostics,
                      "if it calls through a table of functions, say so: indirect_calls = [0x%08X]",
                      address);
    }
    return !graph_tables_are_full(graph);
}
