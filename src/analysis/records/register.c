/* The functions, extents and data that the file and the user state outright. */
#include "analysis/phases.h"

static bool import_never_returns(const ImageImport *import)
{
    static const char *const names[] = {
        "ExTerminateThread", "ExTerminateTitleProcess", "HalReturnToFirmware", "KeBugCheck",
        "KeBugCheckEx",      "XamLoaderTerminateTitle",
    };
    for (size_t i = 0; import->name && i < COUNT_OF(names); i++) {
        if (strcmp(import->name, names[i]) == 0) {
            return true;
        }
    }
    return false;
}

static void register_imports(CodeGraph *graph)
{
    ARRAY_FOR_EACH(import, &graph->image->imports) {
        uint32_t thunk = import->thunk_address;
        if (!thunk || !graph_is_code(graph, thunk)) {
            continue;
        }
        Function *function = &graph_add_entry(graph, thunk, EVIDENCE_IMPORT, 0)->function;
        function->kind = FUNCTION_IMPORT;
        function->import = import;
        for (uint32_t word = thunk; word < thunk + IMAGE_THUNK_SIZE && graph_is_code(graph, word);
             word += 4) {
            graph_mark(graph, word, MARK_CODE | MARK_HELPER | MARK_THUNK);
        }
        graph_mark(graph, thunk, import_never_returns(import) ? MARK_NO_RETURN : MARK_RETURNS);
    }
}

/* Null where there is no code; config_for_image has said so. */
static Entry *register_configured(CodeGraph *graph, uint32_t address)
{
    return address && graph_is_code(graph, address)
               ? graph_add_entry(graph, address, EVIDENCE_CONFIG, 0)
               : NULL;
}

static void register_configuration(CodeGraph *graph)
{
    const Config *config = graph->config;
    ARRAY_FOR_EACH(range, &config->data_ranges) {
        if (range->address) {
            graph_add_data(graph, (DataRange){range->address, range->size, DATA_CONFIGURED, 0});
        }
    }
    register_hints(graph);
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (register_configured(graph, shim->address)) {
            graph_mark(graph, shim->address, MARK_RETURNS);
        }
    }
    ARRAY_FOR_EACH(handler, &config->analysis.exception_handlers) {
        register_configured(graph, *handler);
    }
    register_configured(graph, config->setjmp_address);
    if (register_configured(graph, config->longjmp_address)) {
        graph_mark(graph, config->longjmp_address, MARK_NO_RETURN);
    }
    ARRAY_FOR_EACH(hook, &config->hooks) {
        if (graph_is_code(graph, hook->address)) {
            graph_mark(graph, hook->address, MARK_HOOKED);
        }
    }
}

/* An override may return where the original does not. */
static void register_overrides(CodeGraph *graph)
{
    ARRAY_FOR_EACH(mention, &graph->config->mentions) {
        uint32_t address;
        if (string_names_address(mention->name, &address) && graph_is_code(graph, address) &&
            !graph_has(graph, address, MARK_NO_RETURN)) {
            graph_mark(graph, address, MARK_RETURNS);
        }
    }
    ARRAY_FOR_EACH(function, &graph->config->functions) {
        if (function->name && graph_is_code(graph, function->address) &&
            !graph_has(graph, function->address, MARK_NO_RETURN)) {
            graph_mark(graph, function->address, MARK_RETURNS);
        }
    }
}

static void register_unwind_records(CodeGraph *graph)
{
    ARRAY_FOR_EACH(record, &graph->image->unwind_records) {
        if (!graph_is_code(graph, record->address)) {
            diagnose_warning(graph->diagnostics, graph_location(graph, record->address),
                             ".pdata lists a function here, outside the code; it is left out");
        } else if (!graph_has(graph, record->address, MARK_DATA)) {
            graph_add_entry(graph, record->address, EVIDENCE_PDATA, 0);
            Extent extent = {record->address, record->address + record->size,
                             .has_handler = record->has_handler};
            ARRAY_PUSH(&graph->scratch, &graph->extents, extent);
        }
    }
}

static void register_symbols(CodeGraph *graph)
{
    ARRAY_FOR_EACH(symbol, &graph->image->symbols) {
        if (symbol->is_function && graph_is_code(graph, symbol->address) &&
            !graph_has(graph, symbol->address, MARK_DATA)) {
            graph_add_entry(graph, symbol->address, EVIDENCE_SYMBOL, 0);
            Extent extent = {.address = symbol->address, .end = symbol->address + symbol->size};
            ARRAY_PUSH(&graph->scratch, &graph->extents, extent);
        }
    }
    ARRAY_FOR_EACH(export, &graph->image->exports) {
        /* An export may be a variable. */
        if (graph_is_instruction(graph, export->address)) {
            Entry *entry = graph_add_entry(graph, export->address, EVIDENCE_EXPORT, 0);
            entry->function.address_taken = true;
            entry->symbol = export->name;
        }
    }
    if (graph->image->entry_point) {
        graph_add_entry(graph, graph->image->entry_point, EVIDENCE_ENTRY_POINT, 0);
    }
}

static int compare_extents(const void *left, const void *right)
{
    const Extent *first = left, *second = right;
    if (first->address != second->address) {
        return array_compare_keys(left, right);
    }
    return array_compare_keys(&second->end, &first->end);
}

/* Overlapping extents become one: they only say where no new function is to be expected. */
static void settle_extents(CodeGraph *graph)
{
    ARRAY_SORT(&graph->extents, compare_extents);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(extent, &graph->extents) {
        Extent *last = kept ? &graph->extents.items[kept - 1] : NULL;
        if (last && extent->address < last->end) {
            last->end = MAXIMUM(last->end, extent->end);
            last->has_handler |= extent->has_handler;
        } else if (extent->end > extent->address) {
            graph->extents.items[kept++] = *extent;
        }
    }
    graph->extents.count = kept;
}

void register_entries(CodeGraph *graph)
{
    register_imports(graph);
    register_configuration(graph);
    register_overrides(graph);
    register_unwind_records(graph);
    register_eh_frame(graph);
    register_symbols(graph);
    settle_extents(graph);
    register_ladders(graph);
    register_exception_tables(graph);
    register_linker_map(graph);
    register_vtables(graph);
}
