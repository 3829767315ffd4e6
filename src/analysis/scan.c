/* Looks through data for words that may be addresses of code. Merge judges them later. */
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"

/* Sections that list addresses for the loader or the unwinder, not for the program. */
static bool is_metadata(const ImageSection *section)
{
    static const char *const names[] = {
        ".pdata", ".reloc",    ".edata",        ".xedata",
        ".idata", ".eh_frame", ".eh_frame_hdr", ".gcc_except_table",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(section->name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* The metadata must be sorted. */
static void scan_span(CodeGraph *graph, Span span)
{
    const uint8_t *memory = graph->image->memory;
    uint32_t next_table = 0, skipped_end = 0, pool_end = 0;
    for (uint32_t address = span.address; span.end - address >= 4; address += 4) {
        uint32_t word = load_big32(memory + (address - graph->image->base));
        if (word - graph->image->base >= graph->image->size) {
            continue;
        }
        /* Numbers that look like addresses are mostly unaligned. */
        if (word % 4 == 0) {
            graph_note_object(graph, word);
        }
        /* Addresses also read as loads, so a run of them that is named may have passed for code. */
        bool is_pool =
            address == pool_end || (graph_has(graph, address, MARK_POINTED) &&
                                    !graph_has(graph, address, MARK_FALLS_IN | MARK_LABEL));
        if (!graph_is_code(graph, word & ~3U) ||
            (graph_has(graph, address, MARK_CODE) && !is_pool)) {
            continue;
        }
        pool_end = address + 4;
        for (; next_table < graph->metadata.count &&
               graph->metadata.items[next_table].address <= address;
             next_table++) {
            skipped_end = MAXIMUM(skipped_end, graph->metadata.items[next_table].end);
        }
        if (address >= skipped_end && word % 4) {
            ARRAY_PUSH(&graph->scratch, &graph->tagged_pointers,
                       (Pointer){word & ~3U, .evidence = {EVIDENCE_DATA_POINTER, address}});
        } else if (address >= skipped_end) {
            graph_add_pointer(graph, word, EVIDENCE_DATA_POINTER, address);
        }
    }
}

static bool holds_data(const ImageSection *section)
{
    return !section->executable && !is_metadata(section) && section->size >= 4;
}

void scan_for_pointers(CodeGraph *graph)
{
    ARRAY_SORT(&graph->metadata, array_compare_keys);
    ARRAY_FOR_EACH(section, &graph->image->sections) {
        if (holds_data(section)) {
            scan_span(graph,
                      (Span){(section->address + 3) & ~3U, section->address + section->size});
        }
    }
}

void scan_gaps_for_pointers(CodeGraph *graph)
{
    ARRAY_FOR_EACH(range, &graph->program->data_ranges) {
        if (range->kind == DATA_HANDLER_RECORD) {
            graph_add_metadata(graph, range->address, range->size);
        }
    }
    ARRAY_SORT(&graph->metadata, array_compare_keys);
    ARRAY_FOR_EACH(section, &graph->code_sections) {
        scan_span(graph, *section);
    }
}

/* A branch ignores the low bits of its target, but text and numbers have them set far more often
 * than addresses do. So the word must be in a run of pointers to code that starts an object. */
void add_tagged_pointers(CodeGraph *graph)
{
    uint32_t last = 0;
    ARRAY_FOR_EACH(pointer, &graph->tagged_pointers) {
        uint32_t slot = pointer->evidence.source, first = slot;
        while (first - 4 != last && !graph_starts_object(graph, first) &&
               graph_has(graph, image_word(graph->image, first - 4), MARK_CODE)) {
            first -= 4;
        }
        if (graph_has(graph, pointer->target, MARK_CODE) &&
            (first - 4 == last || graph_starts_object(graph, first))) {
            graph_add_pointer(graph, pointer->target, EVIDENCE_DATA_POINTER, slot);
            last = slot;
        }
    }
}

/* Most bytes that read as an address at an odd place are numbers. So code must name the place, or
 * the next record must lead to other code nearby. */
static void scan_packed_records(CodeGraph *graph, const ImageSection *section)
{
    enum { LONGEST_RECORD = 32, NEARBY = 4096 };
    const uint8_t *bytes = image_bytes(graph->image, section->address, section->size);
    uint32_t last_slot = 0, last_target = 0;
    for (uint32_t offset = 0; bytes && offset <= section->size - 4; offset++) {
        uint32_t slot = section->address + offset, target = load_big32(bytes + offset);
        if (!graph_has(graph, target, MARK_CODE) || slot % 4 == 0 ||
            is_image_address(graph, image_word(graph->image, (slot + 3) & ~3U))) {
            continue;
        }
        bool is_pair = slot - last_slot <= LONGEST_RECORD && target != last_target &&
                       target - last_target + NEARBY < 2 * NEARBY;
        if (is_pair) {
            graph_add_pointer(graph, last_target, EVIDENCE_DATA_POINTER, last_slot);
        }
        if (is_pair || graph_starts_object(graph, slot)) {
            graph_add_pointer(graph, target, EVIDENCE_DATA_POINTER, slot);
        }
        last_slot = slot;
        last_target = target;
    }
}

void add_packed_pointers(CodeGraph *graph)
{
    ARRAY_FOR_EACH(section, &graph->image->sections) {
        if (holds_data(section)) {
            scan_packed_records(graph, section);
        }
    }
}
