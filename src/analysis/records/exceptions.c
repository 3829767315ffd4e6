/* Microsoft's exception tables. The two words before a function with a handler name the handler
 * and its data: a scope table for __try, or a FuncInfo for C++. */
#include "analysis/phases.h"

enum {
    FUNC_INFO_OLDEST_MAGIC = 0x19930520,
    FUNC_INFO_NEWEST_MAGIC = 0x19930522,
    FUNC_INFO_UNWIND_MAP = 4, /* Each of these is a count and then an address */
    FUNC_INFO_TRY_BLOCKS = 12,
    FUNC_INFO_STATE_MAP = 20,
    TRY_BLOCK_CATCHES = 12,
    UNWIND_ENTRY_SIZE = 8,
    UNWIND_ENTRY_ACTION = 4,
    TRY_BLOCK_SIZE = 20,
    CATCH_SIZE = 16,
    CATCH_HANDLER = 12,
    STATE_ENTRY_SIZE = 8,
    SCOPE_SIZE = 16,
    SCOPE_END = 4,
    SCOPE_FILTER = 8,
    SCOPE_TARGET = 12,
    HANDLER_RECORD_SIZE = 8,
};

typedef struct {
    CodeGraph *graph;
    uint32_t function;   /* Whose tables are being read */
    Map seen;            /* A function and its funclets share their tables */
    uint64_t total_size; /* Tables do not overlap, so this stays below the image's */
} Reader;

/* Empty if the table is damaged or has been read before. */
static Span claim_table(Reader *reader, uint32_t address, uint32_t count, uint32_t entry_size)
{
    CodeGraph *graph = reader->graph;
    if (count == 0 || map_get(&reader->seen, address) != MAP_ABSENT) {
        return (Span){0};
    }
    map_put(&graph->scratch, &reader->seen, address, count);
    if (reader->total_size + (uint64_t)count * entry_size > graph->image->size ||
        !image_bytes(graph->image, address, count * entry_size)) {
        diagnose_warning(graph->diagnostics, graph_location(graph, address),
                         "this exception table of %u entries does not fit in the image", count);
        return (Span){0};
    }
    reader->total_size += count * entry_size;
    graph_add_metadata(graph, address, count * entry_size);
    return (Span){address, address + count * entry_size};
}

static Span claim_counted_table(Reader *reader, uint32_t count_address, uint32_t entry_size)
{
    const Image *image = reader->graph->image;
    return claim_table(reader, image_word(image, count_address + 4),
                       image_word(image, count_address), entry_size);
}

static void register_funclet(const Reader *reader, uint32_t slot)
{
    CodeGraph *graph = reader->graph;
    uint32_t address = image_word(graph->image, slot);
    if (graph_is_instruction(graph, address)) {
        Entry *entry = graph_add_entry(graph, address, EVIDENCE_EXCEPTION_TABLE, slot);
        entry->function.is_funclet = true;
        entry->function.parent = reader->function;
    }
}

static void add_boundary(CodeGraph *graph, uint32_t slot)
{
    ARRAY_PUSH(graph->arena, &graph->program->handler_boundaries, image_word(graph->image, slot));
}

static void read_func_info(Reader *reader, uint32_t info)
{
    Span actions = claim_counted_table(reader, info + FUNC_INFO_UNWIND_MAP, UNWIND_ENTRY_SIZE);
    for (uint32_t at = actions.address; at < actions.end; at += UNWIND_ENTRY_SIZE) {
        register_funclet(reader, at + UNWIND_ENTRY_ACTION);
    }
    Span blocks = claim_counted_table(reader, info + FUNC_INFO_TRY_BLOCKS, TRY_BLOCK_SIZE);
    for (uint32_t block = blocks.address; block < blocks.end; block += TRY_BLOCK_SIZE) {
        Span catches = claim_counted_table(reader, block + TRY_BLOCK_CATCHES, CATCH_SIZE);
        for (uint32_t at = catches.address; at < catches.end; at += CATCH_SIZE) {
            register_funclet(reader, at + CATCH_HANDLER);
        }
    }
    Span states = claim_counted_table(reader, info + FUNC_INFO_STATE_MAP, STATE_ENTRY_SIZE);
    for (uint32_t at = states.address; at < states.end; at += STATE_ENTRY_SIZE) {
        add_boundary(reader->graph, at);
    }
}

/* A scope has a filter and a target for __except, or a __finally block and 0. Tells whether there
 * is a target. */
static bool read_scope_table(Reader *reader, uint32_t table)
{
    CodeGraph *graph = reader->graph;
    if (!graph_is_code(graph, image_word(graph->image, table + 4))) {
        return false; /* The data of some other handler */
    }
    Span scopes = claim_table(reader, table + 4, image_word(graph->image, table), SCOPE_SIZE);
    bool catches = false;
    for (uint32_t scope = scopes.address; scope < scopes.end; scope += SCOPE_SIZE) {
        add_boundary(graph, scope);
        add_boundary(graph, scope + SCOPE_END);
        register_funclet(reader, scope + SCOPE_FILTER);
        uint32_t target = image_word(graph->image, scope + SCOPE_TARGET);
        if (graph_is_instruction(graph, target)) {
            ARRAY_PUSH(&graph->scratch, &graph->resume_points, target);
            ARRAY_PUSH(&graph->scratch, &graph->catching_scopes,
                       (Span){image_word(graph->image, scope),
                              image_word(graph->image, scope + SCOPE_END)});
            catches = true;
        }
    }
    return catches;
}

void register_exception_tables(CodeGraph *graph)
{
    Reader reader = {.graph = graph};
    ARRAY_FOR_EACH(record, &graph->image->unwind_records) {
        uint32_t slot = record->address - HANDLER_RECORD_SIZE;
        if (!record->has_handler || !graph_is_code(graph, slot)) {
            continue;
        }
        graph_add_data(
            graph, (DataRange){slot, HANDLER_RECORD_SIZE, DATA_HANDLER_RECORD, record->address});
        uint32_t handler = image_word(graph->image, slot);
        if (graph_is_instruction(graph, handler)) {
            graph_add_entry(graph, handler, EVIDENCE_EXCEPTION_TABLE, slot);
        }
        reader.function = record->address;
        uint32_t data = image_word(graph->image, slot + 4);
        uint32_t magic = image_word(graph->image, data);
        bool catches;
        if (magic >= FUNC_INFO_OLDEST_MAGIC && magic <= FUNC_INFO_NEWEST_MAGIC) {
            read_func_info(&reader, data);
            catches = image_word(graph->image, data + FUNC_INFO_TRY_BLOCKS) > 0;
        } else {
            catches = read_scope_table(&reader, data);
        }
        /* Its only way to a return may be through a resume point, which no branch leads to. */
        if (catches && graph_is_code(graph, record->address) &&
            !graph_has(graph, record->address, MARK_NO_RETURN)) {
            graph_mark(graph, record->address, MARK_RETURNS);
        }
    }
    array_sort_unique(&graph->program->handler_boundaries);
}

/* The stack is always aligned. */
static void probe_access(CodeGraph *graph, uint32_t address)
{
    PpcInstruction instruction = graph_decode(graph, address);
    bool is_in_frame =
        instruction.a == 1 && !(instruction.flags & PPC_INDEXED) && instruction.immediate % 4 == 0;
    if (ppc_required_alignment(instruction) > 1 && !is_in_frame) {
        ARRAY_PUSH(graph->arena, &graph->program->probed_accesses, address);
    }
}

/* Start-up code calls the whole title from a __try, so only leaves count as part of one. */
static void probe_leaf(CodeGraph *graph, const Function *callee)
{
    Uint32Array *accesses = &graph->program->probed_accesses;
    uint32_t count = accesses->count;
    ARRAY_FOR_EACH(block, &callee->blocks) {
        for (uint32_t address = block->start; address < block->end; address += 4) {
            if (graph_decode(graph, address).link) {
                accesses->count = count;
                return;
            }
            probe_access(graph, address);
        }
    }
}

static void find_probed_accesses(CodeGraph *graph)
{
    Program *program = graph->program;
    ARRAY_SORT(&graph->catching_scopes, array_compare_keys);
    graph->visit++;
    uint32_t address = graph->code_start;
    ARRAY_FOR_EACH(scope, &graph->catching_scopes) {
        for (address = MAXIMUM(address, scope->address & ~3U);
             address < scope->end && graph_is_code(graph, address); address += 4) {
            PpcInstruction instruction = graph_decode(graph, address);
            const Function *callee = program_destination(
                program, instruction.opcode == PPC_B && instruction.link
                             ? program_function_at(program, ppc_branch_target(instruction, address))
                             : NULL);
            if (callee && callee->kind == FUNCTION_ORDINARY &&
                graph_visit(graph, callee->address)) {
                probe_leaf(graph, callee);
            }
            probe_access(graph, address);
        }
    }
    array_sort_unique(&program->probed_accesses);
}

void attach_handlers(CodeGraph *graph)
{
    Program *program = graph->program;
    find_probed_accesses(graph);
    ARRAY_FOR_EACH(record, &graph->image->unwind_records) {
        Function *function = ARRAY_FIND(&program->functions, record->address);
        if (record->has_handler && function && function->kind == FUNCTION_ORDINARY) {
            function->handler = record;
            program->has_handlers = true;
        }
    }
}
