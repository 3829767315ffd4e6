/* Gives each function its size and its name, and copies what lasts into the program. */
#include <assert.h>
#include <ctype.h>

#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"

typedef struct {
    CodeGraph *graph;
    Map taken; /* Names */
} Namer;

static bool claim_name(Namer *namer, const char *name)
{
    uint64_t key = map_key_of_text(name, strlen(name));
    bool is_free = map_get(&namer->taken, key) == MAP_ABSENT;
    map_put(&namer->graph->scratch, &namer->taken, key, 1);
    return is_free;
}

static const char *import_name(Arena *arena, const ImageImport *import)
{
    if (import->name) {
        return arena_format(arena, "__imp__%s", import->name);
    }
    char *name = arena_format(arena, "__imp__%.*s_%u", (int)strcspn(import->library, "."),
                              import->library, import->ordinal);
    for (char *letter = name; *letter; letter++) {
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    }
    return name;
}

/* A symbol may be any text, or a word that means something else to the host, such as memcpy. So it
 * becomes the name only where the user asks for it by that name. */
static const char *preferred_name(const CodeGraph *graph, const Entry *entry)
{
    const Function *function = &entry->function;
    const ConfigMention *mention =
        entry->symbol ? config_find_mention(graph->config, entry->symbol) : NULL;
    if (function->import) {
        return import_name(graph->arena, function->import);
    }
    if (function->name) {
        return function->name;
    }
    if (mention && mention->must_exist && string_is_identifier(entry->symbol) &&
        !string_starts_with(entry->symbol, "sub_")) {
        return entry->symbol;
    }
    return function->address == graph->image->entry_point ? "_xstart" : NULL;
}

static const char *choose_name(Namer *namer, const Entry *entry)
{
    Arena *arena = namer->graph->arena;
    const ConfigShim *shim = ARRAY_FIND(&namer->graph->config->shims, entry->function.address);
    if (shim && claim_name(namer, shim->symbol)) {
        return shim->symbol;
    }
    if (entry->configured && entry->configured->name) {
        return entry->configured->name;
    }
    const char *name = preferred_name(namer->graph, entry);
    if (!name) {
        name = arena_format(arena, "sub_%08X", entry->function.address);
        /* Only a configured name can be in the way of this one. */
        if (map_get(&namer->taken, map_key_of_text(name, strlen(name))) == MAP_ABSENT) {
            return name;
        }
    }
    while (!claim_name(namer, name)) {
        name = arena_format(arena, "%s_%08X", name, entry->function.address);
    }
    return name;
}

static void attach_symbols(CodeGraph *graph)
{
    /* Function symbols first, then the untyped ones that assembly leaves. */
    for (int is_function = 1; is_function >= 0; is_function--) {
        ARRAY_FOR_EACH(symbol, &graph->image->symbols) {
            Entry *entry = graph_entry_at(graph, symbol->address);
            if (entry && !entry->symbol && symbol->is_function == is_function) {
                entry->symbol = symbol->name;
            }
        }
    }
}

/* As stated, or else to the end of its last block before another function begins. */
static uint32_t measure(const CodeGraph *graph, const Entry *entry, const Uint32Array *entries)
{
    const Function *function = &entry->function;
    const ImageUnwindRecord *record = ARRAY_FIND(&graph->image->unwind_records, function->address);
    const Extent *extent = graph_extent_at(graph, function->address);
    if (function->import) {
        return IMAGE_THUNK_SIZE;
    }
    if (entry->configured && entry->configured->size) {
        return entry->configured->size;
    }
    if (function->kind != FUNCTION_LADDER && record && record->size) {
        return record->size;
    }
    if (function->kind != FUNCTION_LADDER && extent && extent->address == function->address) {
        return extent->end - extent->address;
    }
    uint32_t end = function->address;
    for (uint32_t i = ARRAY_LOWER_BOUND(&function->blocks, end); i < function->blocks.count; i++) {
        const Block *block = &function->blocks.items[i];
        uint32_t next = ARRAY_LOWER_BOUND(entries, end);
        bool follows_call =
            end != function->address && may_not_come_back(graph_decode(graph, end - 4));
        if ((block->start > end || follows_call) && next < entries->count &&
            entries->items[next] <= block->start) {
            break;
        }
        end = block->end;
    }
    return end - function->address;
}

static void seal_functions(CodeGraph *graph)
{
    Namer namer = {.graph = graph};
    ARRAY_FOR_EACH(function, &graph->config->functions) {
        if (function->name) {
            claim_name(&namer, function->name);
        }
    }
    attach_symbols(graph);
    Uint32Array addresses = graph_entry_addresses(graph);
    Program *program = graph->program;
    program->functions.items = ARENA_NEW(graph->arena, Function, addresses.count);
    program->functions.capacity = addresses.count;
    Uint32Array starts = {0};
    ARRAY_FOR_EACH(address, &addresses) {
        if (!graph_entry_at(graph, *address)->is_inner) {
            ARRAY_PUSH(&graph->scratch, &starts, *address);
        }
    }
    ARRAY_FOR_EACH(address, &addresses) {
        Entry *entry = graph_entry_at(graph, *address);
        assert(entry->state == ENTRY_DISCOVERED);
        entry->state = ENTRY_SEALED;
        Function *function = &entry->function;
        function->size = measure(graph, entry, &starts);
        function->name = choose_name(&namer, entry);
        function->description = entry->symbol ? entry->symbol : function->description;
        program->functions.items[program->functions.count++] = *function;
        if (function->is_return_address) {
            ARRAY_PUSH(graph->arena, &program->return_addresses, *address);
        }
    }
}

/* The copies of lists that several branches may share. */
typedef struct {
    Map indices;
    ARRAY(Uint32Array) lists;
} Copies;

static Uint32Array seal_list(CodeGraph *graph, Copies *copies, Uint32Array list)
{
    uint32_t index = map_get(&copies->indices, (uintptr_t)list.items);
    if (index != MAP_ABSENT) {
        return copies->lists.items[index];
    }
    map_put(&graph->scratch, &copies->indices, (uintptr_t)list.items, copies->lists.count);
    list.items = arena_copy(graph->arena, list.items, list.count * sizeof(uint32_t));
    list.capacity = list.count;
    ARRAY_PUSH(&graph->scratch, &copies->lists, list);
    return list;
}

static void seal_dispatches(CodeGraph *graph)
{
    Copies copies = {0};
    Program *program = graph->program;
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        JumpTable table = dispatch->table;
        if (!graph_has(graph, table.address, MARK_OWNED)) {
            continue;
        }
        if (graph_decode(graph, table.address).opcode == PPC_BCCTR) {
            ARRAY_PUSH(graph->arena, &program->computed_branches,
                       (ComputedBranch){table.address, dispatch->kind});
        }
        if (dispatch->destinations.count) {
            bool may_leave =
                dispatch->is_threaded ||
                (!dispatch->has_cases && (dispatch->range != LEADS_ANYWHERE ||
                                          graph_decode(graph, table.address).opcode == PPC_BCLR));
            ARRAY_PUSH(graph->arena, &program->switches,
                       (Switch){table.address, seal_list(graph, &copies, dispatch->destinations),
                                dispatch->shares_destinations, may_leave});
        }
        if (table.targets.count) {
            table.targets = seal_list(graph, &copies, table.targets);
            ARRAY_PUSH(graph->arena, &program->jump_tables, table);
        }
    }
    ARRAY_SORT(&program->computed_branches, array_compare_keys);
    ARRAY_SORT(&program->switches, array_compare_keys);
    ARRAY_SORT(&program->jump_tables, array_compare_keys);
}

static int compare_data_ranges(const void *left, const void *right)
{
    const DataRange *first = left, *second = right;
    if (first->address != second->address) {
        return array_compare_keys(left, right);
    }
    return first->kind != second->kind ? (int)first->kind - (int)second->kind
                                       : array_compare_keys(&second->size, &first->size);
}

/* Leaves the ranges sorted and disjoint. Code that is also read stays code. */
static void seal_data_ranges(CodeGraph *graph)
{
    Program *program = graph->program;
    ARRAY_SORT(&program->data_ranges, compare_data_ranges);
    uint32_t kept = 0, end = 0;
    ARRAY_FOR_EACH(range, &program->data_ranges) {
        uint32_t range_end = range->address + range->size;
        bool is_code = graph_has(graph, range->address & ~3U, MARK_CODE) ||
                       graph_has(graph, (range_end - 1) & ~3U, MARK_CODE);
        if (range_end > end && !is_code) {
            range->address = MAXIMUM(range->address, end);
            range->size = range_end - range->address;
            end = range_end;
            program->data_ranges.items[kept++] = *range;
        }
    }
    program->data_ranges.count = kept;
}

void seal_program(CodeGraph *graph)
{
    seal_functions(graph);
    seal_dispatches(graph);
    seal_data_ranges(graph);
}
