/* The guest moves values between its register files through the stack, and builds small structures
 * there. Each piece of the frame gets a variable that mirrors it. Where no other code can reach the
 * piece, the variable is always right; otherwise only within a block, from a store until anything
 * else could write. */
#include "base/map.h"
#include "frame/frame.h"
#include "ir/builder.h"

enum { CELL_SIZE = 16, WORDS_PER_CELL = CELL_SIZE / 4 };

/* An aligned part of the frame. Its pieces are as large as its smallest access, or words. */
typedef struct {
    int32_t offset;
    uint8_t piece_sizes[2];                     /* In each half */
    uint8_t loaded, holds_address, holds_float; /* A bit for each word */
    bool stays_in_memory;
    uint32_t variables[WORDS_PER_CELL]; /* By the first word of each piece */
} Cell;

typedef struct {
    IrFunction *function;
    const Place *places;
    bool is_private;
    SpanArray shared; /* With callees, of a private frame */
    ARRAY(Cell) cells;
    Map cell_indices;
    bool drops_stores;
    RegisterSet valid; /* Extra variables that are right just now */
} Slots;

static const IrHelper vector_of_words = {.name = "XL_VECTOR_OF_WORDS", .result = IR_VECTOR};
static const IrHelper word_of_vector = {.name = "XL_WORD_OF_VECTOR", .result = IR_I32};

static unsigned piece_size(const Cell *cell, unsigned start)
{
    return cell->piece_sizes[start / 8];
}

static Cell *cell_at(Slots *slots, int32_t offset)
{
    uint32_t key = (uint32_t)offset / CELL_SIZE, index = map_get(&slots->cell_indices, key);
    if (index == MAP_ABSENT) {
        index = slots->cells.count;
        map_put(slots->function->arena, &slots->cell_indices, key, index);
        int32_t start = (int32_t)(key * CELL_SIZE);
        /* From offset 0 up is the caller's frame, which anyone may have the address of. */
        bool is_shared = offset >= 0;
        for (uint32_t i = 0; slots->is_private && i < slots->shared.count; i++) {
            is_shared |= span_overlaps(slots->shared.items[i], start, CELL_SIZE);
        }
        ARRAY_PUSH(slots->function->arena, &slots->cells,
                   (Cell){start, {CELL_SIZE, CELL_SIZE}, .stays_in_memory = is_shared});
    }
    return &slots->cells.items[index];
}

static void note_access(Slots *slots, const IrOperation *access, int32_t offset)
{
    bool is_aligned = offset % access->size == 0;
    if (!is_aligned) {
        cell_at(slots, (int32_t)((uint32_t)offset + access->size - 1))->stays_in_memory = true;
    }
    Cell *cell = cell_at(slots, offset);
    unsigned words = ((1U << (access->size + 3) / 4) - 1) << (offset & (CELL_SIZE - 1)) / 4;
    cell->stays_in_memory |= !is_aligned;
    for (int half = 0; half < 2; half++) {
        bool is_inside = (offset & 8) == 8 * half;
        unsigned limit = access->size == CELL_SIZE ? CELL_SIZE
                         : is_inside               ? MAXIMUM(access->size, 4)
                                                   : 8;
        cell->piece_sizes[half] = MINIMUM(cell->piece_sizes[half], limit);
    }
    if (access->opcode == IR_LOAD) {
        cell->loaded |= words;
        return;
    }
    IrValue stored = access->operands[1];
    cell->holds_float |= ir_operation(slots->function, stored)->opcode == IR_BITCAST ? words : 0;
    cell->holds_address |= slots->places[stored].kind == PLACE_STACK ? words : 0;
}

static bool accesses_frame(const Slots *slots, IrOpcode access)
{
    ARRAY_FOR_EACH(operation, &slots->function->operations) {
        if (operation->opcode == access &&
            slots->places[operation->operands[0]].kind == PLACE_STACK) {
            return true;
        }
    }
    return false;
}

static void find_cells(Slots *slots)
{
    IrFunction *function = slots->function;
    const Frame *frame = function->frame;
    ARRAY_FOR_EACH(operation, &function->operations) {
        Place place = slots->places[operation->operands[0]];
        if (!ir_is_access(operation) || place.kind != PLACE_STACK) {
            continue;
        }
        /* A save that is still in memory is there for callees to see, as is the back chain. */
        bool is_slot = frame->slot_numbers[operation - function->operations.items];
        if (frame->has_site && (is_slot || operation->is_save)) {
            cell_at(slots, place.number)->stays_in_memory = true;
            cell_at(slots, place.number + operation->size - 1)->stays_in_memory = true;
        } else {
            note_access(slots, operation, place.number);
        }
    }
    ARRAY_FOR_EACH(cell, &slots->cells) {
        slots->is_private &= !(cell->holds_address & (cell->stays_in_memory ? 0xFF : cell->loaded));
        for (int word = 0; word < WORDS_PER_CELL && !cell->stays_in_memory;
             word += (int)piece_size(cell, 4 * word) / 4) {
            cell->variables[word] =
                ir_add_variable(function, arena_format(function->arena, "slot_%u",
                                                       -(uint32_t)(cell->offset + 4 * word)));
            cell->stays_in_memory = cell->variables[word] == IR_VARIABLE_LIMIT;
        }
    }
}

static IrType bits_type(unsigned size)
{
    return size == CELL_SIZE ? IR_VECTOR : size == 8 ? IR_I64 : IR_I32;
}

/* A piece that holds a float stays in the host's float registers between blocks. */
static IrType piece_type(const Cell *cell, unsigned word)
{
    unsigned size = piece_size(cell, 4 * word);
    bool is_float = cell->holds_float >> word & 1 && size < CELL_SIZE;
    return !is_float ? bits_type(size) : size == 8 ? IR_F64 : IR_F32;
}

static IrValue as_type(IrBuilder *builder, IrType type, IrValue value)
{
    return ir_type(builder, value) == type ? value : ir_bitcast(builder, type, value);
}

static IrValue get_piece(IrBuilder *builder, const Cell *cell, unsigned word)
{
    return as_type(builder, bits_type(piece_size(cell, 4 * word)),
                   ir_get_variable(builder, cell->variables[word], piece_type(cell, word)));
}

static void set_piece(IrBuilder *builder, Slots *slots, const Cell *cell, unsigned word,
                      IrValue bits)
{
    ir_set_variable(builder, cell->variables[word], as_type(builder, piece_type(cell, word), bits));
    registers_add(&slots->valid, cell->variables[word] - IR_FIRST_EXTRA_VARIABLE);
}

static bool is_valid(const Slots *slots, const Cell *cell, unsigned start, unsigned size)
{
    bool valid = true;
    for (unsigned at = start - start % piece_size(cell, start); at < start + size;
         at += piece_size(cell, at)) {
        valid &= registers_have(slots->valid, cell->variables[at / 4] - IR_FIRST_EXTRA_VARIABLE);
    }
    return valid || slots->is_private;
}

static IrValue word_of(IrBuilder *builder, IrValue bits, unsigned index)
{
    IrType type = ir_type(builder, bits);
    if (type == IR_VECTOR) {
        return IR_HELP(builder, &word_of_vector, bits, ir_constant(builder, IR_I32, index));
    }
    return ir_convert(builder, IR_I32,
                      type == IR_I64 && index == 0
                          ? ir_binary_constant(builder, IR_SHIFT_RIGHT, bits, 32)
                          : bits);
}

static IrValue join_words(IrBuilder *builder, const IrValue *words, unsigned size)
{
    if (size == CELL_SIZE) {
        return IR_HELP(builder, &vector_of_words, words[0], words[1], words[2], words[3]);
    }
    if (size == 4) {
        return words[0];
    }
    IrValue upper =
        ir_binary_constant(builder, IR_SHIFT_LEFT, ir_convert(builder, IR_I64, words[0]), 32);
    return ir_binary(builder, IR_OR, upper, ir_convert(builder, IR_I64, words[1]));
}

/* Where a byte or halfword lies in its word. */
static unsigned shift_in_word(unsigned start, unsigned size)
{
    return 8 * (4 - size - start % 4);
}

static IrValue read_cell(IrBuilder *builder, const Cell *cell, unsigned start, unsigned size)
{
    if (size <= piece_size(cell, start)) {
        IrValue piece = get_piece(builder, cell, start / 4);
        return size >= 4 ? piece
                         : ir_binary_constant(builder, IR_AND,
                                              ir_binary_constant(builder, IR_SHIFT_RIGHT, piece,
                                                                 shift_in_word(start, size)),
                                              (1U << 8 * size) - 1);
    }
    IrValue words[WORDS_PER_CELL] = {0};
    for (unsigned at = 0; at < size; at += 4) {
        unsigned within = at % piece_size(cell, start + at);
        words[at / 4] =
            word_of(builder, get_piece(builder, cell, (start + at - within) / 4), within / 4);
    }
    return join_words(builder, words, size);
}

static void write_cell(IrBuilder *builder, Slots *slots, const Cell *cell, unsigned start,
                       unsigned size, IrValue bits)
{
    if (size < 4) {
        if (is_valid(slots, cell, start, size)) {
            unsigned shift = shift_in_word(start, size), mask = ((1U << 8 * size) - 1) << shift;
            IrValue part = ir_binary_constant(
                builder, IR_AND, ir_binary_constant(builder, IR_SHIFT_LEFT, bits, shift), mask);
            IrValue rest =
                ir_binary_constant(builder, IR_AND, get_piece(builder, cell, start / 4), ~mask);
            set_piece(builder, slots, cell, start / 4, ir_binary(builder, IR_OR, rest, part));
        }
        return;
    }
    for (unsigned at = 0; at < size; at += piece_size(cell, start + at)) {
        unsigned part = piece_size(cell, start + at);
        IrValue words[2] = {0};
        for (unsigned word = 0; size > part && word < part / 4; word++) {
            words[word] = word_of(builder, bits, at / 4 + word);
        }
        set_piece(builder, slots, cell, (start + at) / 4,
                  size == part ? bits : join_words(builder, words, part));
    }
}

static IrValue rewrite_access(IrBuilder *builder, IrValue old_value, void *context)
{
    Slots *slots = context;
    IrOperation operation = ir_renamed(builder, old_value);
    Place place = slots->places[ir_operation(&builder->old, old_value)->operands[0]];
    if (!ir_is_access(&operation) || place.kind != PLACE_STACK) {
        if (operation.opcode != IR_LOAD && ir_is_ordered(&operation)) {
            slots->valid = (RegisterSet){0};
        }
        return ir_add(builder, operation);
    }
    const Cell *cell = cell_at(slots, place.number);
    unsigned start = place.number & (CELL_SIZE - 1);
    if (cell->stays_in_memory) {
        return ir_add(builder, operation);
    }
    if (operation.opcode == IR_LOAD) {
        return is_valid(slots, cell, start, operation.size)
                   ? read_cell(builder, cell, start, operation.size)
                   : ir_add(builder, operation);
    }
    write_cell(builder, slots, cell, start, operation.size, operation.operands[1]);
    operation.is_hidden |= slots->drops_stores;
    return operation.is_hidden && !slots->function->summaries->shows_hidden_stores
               ? 0
               : ir_add(builder, operation);
}

/* Nearly always dead: it matters only to code that reads a slot before writing all of it. */
static void load_initial_contents(IrBuilder *builder, Slots *slots)
{
    IrValue top = ir_convert(builder, IR_I32, ir_get(builder, PPC_R(1)));
    ARRAY_FOR_EACH(cell, &slots->cells) {
        for (unsigned at = 0; at < CELL_SIZE && !cell->stays_in_memory;
             at += piece_size(cell, at)) {
            IrValue address = ir_binary_constant(builder, IR_ADD, top, (uint32_t)cell->offset + at);
            IrValue bits = ir_load(builder, piece_size(cell, at), address);
            ir_operation(builder->function, bits)->is_optional = true;
            set_piece(builder, slots, cell, at / 4, bits);
        }
    }
}

void frame_promote_locals(IrFunction *function)
{
    Slots slots = {.function = function, .places = frame_analyze(function)->places};
    bool loads = accesses_frame(&slots, IR_LOAD);
    slots.is_private =
        (loads || (!function->frame->has_site && accesses_frame(&slots, IR_STORE))) &&
        frame_find_shared_bytes(function, &slots.shared);
    if (!loads && !slots.is_private) {
        return;
    }
    find_cells(&slots);
    /* A routine that makes no frame and only stores below r1 saves something for its caller. */
    bool is_for_itself = loads;
    ARRAY_FOR_EACH(cell, &slots.cells) {
        is_for_itself |= cell->holds_address;
    }
    /* An open build leaves in memory what the console would, even below the stack pointer. */
    slots.drops_stores =
        slots.is_private && is_for_itself && function->summaries->program->config->sealed;
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        ir_begin_block(&builder);
        slots.valid = (RegisterSet){0};
        if (*index == 0 && slots.is_private) {
            load_initial_contents(&builder, &slots);
        }
        ir_end_block(&builder, *index, ir_rewrite_block(&builder, *index, rewrite_access, &slots));
    }
}
