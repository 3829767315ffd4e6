#include "analysis/branches/slice.h"

#include "analysis/branches/symbolic.h"
#include "ppc/convention.h"

/* How far a path is followed back, in instructions and in meetings with other paths. */
enum { LONGEST_PATH = 96, MOST_FORKS = 4, MOST_PREDECESSORS = 8 };
enum { LARGEST_LOOP = 2048 };
enum { LONGEST_STEP = 16 }; /* Between entries, where the index has overflowed */

typedef struct {
    CodeGraph *graph;
    bool skips_loops;
    uint32_t path[LONGEST_PATH]; /* Backwards from the branch */
    Slice *slices;
    uint32_t count, path_count;
} Slicer;

/* The number that gives `multiple` when multiplied by `scale` in 32 bits, or 0. */
static uint32_t ratio(uint32_t multiple, uint32_t scale)
{
    for (uint32_t step = 1; step <= LONGEST_STEP; step *= 2) {
        if (step * scale == multiple) {
            return step;
        }
    }
    int64_t dividend = (int32_t)multiple, divisor = (int32_t)scale;
    return dividend % divisor == 0 ? (uint32_t)(dividend / divisor) : 0;
}

/* The bound that the last comparison of this same value puts on it. */
static const Guard *find_guard(const Machine *machine, Term index)
{
    const Symbol *symbol = &machine->symbols[index.symbol];
    for (uint32_t i = machine->guard_count; i-- > 0;) {
        const Guard *guard = &machine->guards[i];
        SymbolicValue value = guard->value;
        bool is_masked_copy = symbol->kind == SYMBOL_FIELD && symbol->rotation == 0 &&
                              values_equal(symbol->operand, value) &&
                              guard->maximum <= symbol->maximum;
        if (is_masked_copy ||
            (value.term.symbol == index.symbol && ratio(index.scale, value.term.scale))) {
            return guard;
        }
    }
    return NULL;
}

/* A run of addresses. */
typedef struct {
    uint32_t first, step;
} Series;

/* `position` is an address plus a multiple of one symbol. Returns the values that it can have. */
static Series bound_index(const Machine *machine, SymbolicValue position, Slice *slice)
{
    Term index = position.term;
    const Symbol *symbol = &machine->symbols[index.symbol];
    const Guard *guard = find_guard(machine, index);
    /* The index is the symbol plus a bias, which the offset holds in scaled form. */
    bool is_biased = (int32_t)position.offset % (int64_t)(int32_t)index.scale == 0;
    int64_t bias = is_biased ? (int32_t)position.offset / (int64_t)(int32_t)index.scale : 0;
    if (!is_biased && !guard && symbol->maximum == UINT32_MAX && (int32_t)index.scale > 0) {
        /* As in (2 * x + 3) % 6, whose least value is 1 */
        bias = (int32_t)position.offset / (int64_t)index.scale - ((int32_t)position.offset < 0);
    }
    int64_t last = (int64_t)symbol->maximum + bias;
    if (guard) {
        slice->guard_address = guard->address;
        slice->start_address = guard->passed_address;
        slice->default_address = guard->failed_address;
        slice->index_register = guard->number;
        slice->is_bounded = !guard->is_signed && !guard->is_stale;
        slice->may_be_negative = guard->is_signed;
        bool is_direct = guard->value.term.symbol == index.symbol;
        if (is_direct && guard->value.term.scale != 1) {
            /* What was compared is the index, and the symbol only an ingredient. */
            uint32_t step = ratio(index.scale, guard->value.term.scale);
            slice->count = guard->maximum + 1;
            return (Series){position.base + position.offset - step * guard->value.offset, step};
        }
        int64_t guard_bias = is_direct ? (int32_t)guard->value.offset : 0;
        /* The guard keeps the index from going below this, so the offset was no bias after all. */
        bias = guard_bias > 0 ? guard_bias : MINIMUM(bias, guard_bias);
        slice->is_bounded &= bias == guard_bias;
        last = (int64_t)guard->maximum - guard_bias;
        last =
            (symbol->maximum == UINT32_MAX ? last : MINIMUM(last, (int64_t)symbol->maximum)) + bias;
    } else if (bias > 0 && symbol->maximum == UINT32_MAX) {
        slice->fewest = (uint32_t)bias + 1; /* The symbol may be negative. */
    } else if (bias > 0) {
        last -= bias;
        bias = 0;
    }
    slice->count = (uint32_t)MINIMUM(MAXIMUM(last + 1, 0), (int64_t)UINT32_MAX);
    return (Series){position.base + position.offset - (uint32_t)bias * index.scale, index.scale};
}

static bool is_indexed_address(SymbolicValue value)
{
    return value.base && value.term.symbol;
}

static Slice describe_target(const Machine *machine, SymbolicValue target)
{
    Slice slice = {.kind = SLICE_OBSCURE, .index_register = NO_INDEX_REGISTER};
    const Symbol *entry = &machine->symbols[target.term.symbol];
    if (!target.term.symbol) {
        slice.kind = SLICE_CONSTANT;
        slice.base = target.base + target.offset;
    } else if (entry->kind == SYMBOL_LOAD && is_indexed_address(entry->operand) &&
               (target.base || entry->size == 4)) {
        slice.kind = SLICE_TABLE;
        slice.base = target.base + target.offset;
        slice.scale = target.term.scale;
        slice.entry_size = entry->size;
        slice.is_signed = entry->is_signed;
        Series entries = bound_index(machine, entry->operand, &slice);
        slice.entries_address = entries.first;
        slice.stride = entries.step;
    } else if (entry->kind == SYMBOL_LOAD && target.base && !entry->operand.term.symbol) {
        /* An entry of a table of offsets, where the compiler knew the index */
        slice.kind = SLICE_ENTRY;
        slice.base = target.base + target.offset;
        slice.scale = target.term.scale;
        slice.entry_size = entry->size;
        slice.is_signed = entry->is_signed;
        slice.entries_address = entry->operand.base + entry->operand.offset;
    } else if (target.base && target.term.scale % 4 == 0 &&
               (entry->kind != SYMBOL_LOAD || find_guard(machine, target.term))) {
        slice.kind = SLICE_TABLE;
        Series targets = bound_index(machine, target, &slice);
        slice.base = targets.first;
        slice.scale = targets.step;
    } else if (!target.base && target.term.scale == 1 && entry->kind != SYMBOL_OPAQUE &&
               entry->kind != SYMBOL_DERIVED) {
        slice.kind = SLICE_POINTER;
    }
    return slice;
}

/* Tells whether instructions before the path could add to what the slice says. */
static bool run_path(const Slicer *slicer, uint32_t length, Slice *slice)
{
    Machine machine;
    machine_start(&machine, slicer->graph);
    for (uint32_t i = length - 1; i > 0; i--) {
        machine_step(&machine, slicer->path[i], slicer->path[i - 1]);
    }
    bool uses_link = graph_decode(slicer->graph, slicer->path[0]).opcode == PPC_BCLR;
    SymbolicValue target = machine.registers[uses_link ? MACHINE_LR : MACHINE_CTR];
    *slice = describe_target(&machine, target);
    if (slice->kind == SLICE_POINTER) {
        const Symbol *symbol = &machine.symbols[target.term.symbol];
        /* A loop may keep the address of its entry, but a virtual tail call is not worth this. */
        if (symbol->kind == SYMBOL_LOAD && graph_has(slicer->graph, slicer->path[0], MARK_FRAME) &&
            symbol->operand.term.symbol) {
            symbol = &machine.symbols[symbol->operand.term.symbol];
        }
        return symbol->kind == SYMBOL_INITIAL;
    }
    return slice->kind != SLICE_CONSTANT && slice->kind != SLICE_ENTRY && !slice->guard_address;
}

/* Of two tables that no guard bounds, as when many cases of an interpreter lead back to its own. */
static bool is_repeated(const Slice *left, const Slice *right)
{
    return left->kind == SLICE_TABLE && right->kind == SLICE_TABLE && !left->guard_address &&
           !right->guard_address && left->base == right->base && left->scale == right->scale &&
           left->entries_address == right->entries_address && left->stride == right->stride &&
           left->entry_size == right->entry_size && left->is_signed == right->is_signed &&
           left->count == right->count && left->fewest == right->fewest;
}

static void add_slice(Slicer *slicer, Slice slice)
{
    slicer->path_count++;
    if (slicer->count && is_repeated(&slicer->slices[slicer->count - 1], &slice)) {
        return;
    }
    slicer->count = MINIMUM(slicer->count, (uint32_t)MOST_SLICES - 1);
    slicer->slices[slicer->count++] = slice;
}

/* The registers at the start of the path that the target or a guard comes from. All, if an index
 * may come from memory. */
static RegisterSet inputs_of_path(const Slicer *slicer, uint32_t length)
{
    RegisterSet inputs = {0};
    int loads = 0;
    for (uint32_t i = 0; i < length; i++) {
        PpcInstruction instruction = graph_decode(slicer->graph, slicer->path[i]);
        PpcEffects effects = ppc_effects(instruction);
        if (instruction.family == PPC_FAMILY_BRANCH || registers_overlap(effects.writes, inputs)) {
            inputs = registers_union(registers_without(inputs, effects.writes), effects.reads);
            loads += instruction.family == PPC_FAMILY_MEMORY;
        }
    }
    return loads > 1 ? ALL_REGISTERS : inputs;
}

/* Whether control gets to `source` only from the start of the path, and with its inputs unchanged.
 * A compiler has then moved part of the switch out of a loop, and that way tells nothing new. */
static bool closes_idle_loop(const Slicer *slicer, uint32_t length, uint32_t source)
{
    CodeGraph *graph = slicer->graph;
    RegisterSet inputs = inputs_of_path(slicer, length);
    Uint32Array pending = {0};
    ARRAY_PUSH(&graph->reading, &pending, source);
    graph->visit++;
    graph_visit(graph, slicer->path[length - 1]);
    for (uint32_t size = 0; pending.count;) {
        uint32_t address = ARRAY_POP(&pending);
        if (!graph_visit(graph, address)) {
            continue;
        }
        PpcInstruction instruction = graph_decode(graph, address);
        RegisterSet writes =
            instruction.link ? VOLATILE_REGISTERS : ppc_effects(instruction).writes;
        if (++size > LARGEST_LOOP || graph_has(graph, address, MARK_ENTRY) ||
            registers_overlap(writes, inputs)) {
            return false;
        }
        uint32_t before = pending.count;
        if (graph_has(graph, address, MARK_FALLS_IN)) {
            ARRAY_PUSH(&graph->reading, &pending, address - 4);
        }
        GRAPH_FOR_EACH_EDGE(edge, graph, address) {
            ARRAY_PUSH(&graph->reading, &pending, edge->source);
        }
        if (pending.count == before) {
            return false;
        }
    }
    return true;
}

/* More than MOST_PREDECESSORS if they do not all fit. */
static uint32_t find_predecessors(const Slicer *slicer, uint32_t length,
                                  uint32_t found[MOST_PREDECESSORS])
{
    const CodeGraph *graph = slicer->graph;
    uint32_t address = slicer->path[length - 1], count = 0;
    bool skips = slicer->skips_loops && graph->first_edges[graph_index(graph, address)];
    if (graph_has(graph, address, MARK_FALLS_IN) &&
        !(skips && closes_idle_loop(slicer, length, address - 4))) {
        found[count++] = address - 4;
    }
    GRAPH_FOR_EACH_EDGE(edge, graph, address) {
        if (edge->kind == EDGE_CALL || (skips && closes_idle_loop(slicer, length, edge->source))) {
            continue;
        }
        if (count == MOST_PREDECESSORS) {
            return count + 1;
        }
        found[count++] = edge->source;
    }
    return count;
}

static void follow_paths(Slicer *slicer, uint32_t length, uint32_t forks)
{
    uint32_t sources[MOST_PREDECESSORS], count;
    for (;; slicer->path[length++] = sources[0]) {
        uint32_t address = slicer->path[length - 1];
        /* A return address may have been set before a jump stub, or before a jump from one. */
        bool ends = length == LONGEST_PATH ||
                    (graph_has(slicer->graph, address, MARK_ENTRY) &&
                     image_word(slicer->graph->image, slicer->path[0]) != WORD_BLR);
        count = ends ? 0 : find_predecessors(slicer, length, sources);
        if (count != 1) {
            break;
        }
    }
    Slice slice;
    bool is_open = run_path(slicer, length, &slice);
    bool forks_again =
        is_open && count > 0 && forks < MOST_FORKS && slicer->path_count < MOST_SLICES;
    if (!forks_again || count > MOST_PREDECESSORS) {
        add_slice(slicer, slice);
    }
    for (uint32_t i = 0; forks_again && i < MINIMUM(count, (uint32_t)MOST_PREDECESSORS); i++) {
        slicer->path[length] = sources[i];
        follow_paths(slicer, length + 1, forks + 1);
    }
}

uint32_t slice_branch(CodeGraph *graph, uint32_t address, Slice slices[MOST_SLICES])
{
    Slicer slicer = {.graph = graph, .path = {address}, .slices = slices};
    follow_paths(&slicer, 1, 0);
    uint32_t tables = 0;
    for (uint32_t i = 0; i < slicer.count; i++) {
        tables += slices[i].kind == SLICE_TABLE;
    }
    if (tables && tables < slicer.count) {
        slicer = (Slicer){graph, .skips_loops = true, .path = {address}, .slices = slices};
        follow_paths(&slicer, 1, 0);
    }
    return slicer.count;
}
