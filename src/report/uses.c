/* Finds the addresses and numbers that a function builds, by propagating constants over its blocks.
 * A register is known only where every path agrees, so no use is reported that a loop or a branch
 * makes untrue. */
#include "analysis/patterns/shapes.h"
#include "report/references.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_LOW_HALF,  /* From li */
    VALUE_HIGH_HALF, /* From lis */
    VALUE_WHOLE,
} ValueKind;

typedef struct {
    uint32_t number;
    ValueKind kind;
} Value;

enum { LINK = 32, FIRST_SLOT, SLOT_COUNT = 15, VALUE_COUNT = FIRST_SLOT + SLOT_COUNT };
enum { NULL_PAGE_SIZE = 0x10000 };

/* The general registers, LR, and the stack slots that constants were spilled to. */
typedef struct {
    Value values[VALUE_COUNT];
    int32_t offsets[SLOT_COUNT];
    bool is_reached, is_queued;
} State;

typedef struct {
    Arena *arena, *scratch;
    const Program *program;
    const Function *function;
    State *entries; /* One for each block */
    Uint32Array queue;
    /* What all branches with one long list of destinations have in common. */
    State shared;
    const uint32_t *shared_list;
    UseArray *uses; /* Null until the states are final */
} Finder;

static void note(Finder *finder, Use use)
{
    if (finder->uses) {
        ARRAY_PUSH(finder->arena, finder->uses, use);
    }
}

static bool is_address(const Finder *finder, Value value)
{
    return value.kind > VALUE_LOW_HALF && image_bytes(finder->program->image, value.number, 1);
}

/* What an instruction makes of a known value, if `completes` by adding its missing half. */
static Value derive(Finder *finder, uint32_t address, Value from, uint32_t number, bool completes)
{
    if (from.kind == VALUE_UNKNOWN || (from.kind == VALUE_LOW_HALF && !completes)) {
        return (Value){number, from.kind};
    }
    Value value = {number, VALUE_WHOLE};
    if (is_address(finder, value)) {
        note(finder, (Use){.source = address, .target = number, .kind = USE_ADDRESS});
    } else if (completes) {
        note(finder, (Use){.source = address, .target = number, .kind = USE_CONSTANT});
    }
    return value;
}

static Value with_low_half(Finder *finder, uint32_t address, Value from, uint32_t number)
{
    return derive(finder, address, from, number, from.kind == VALUE_HIGH_HALF);
}

static Value with_high_half(Finder *finder, uint32_t address, Value from, uint32_t number)
{
    return from.kind == VALUE_LOW_HALF
               ? derive(finder, address, from, number, true)
               : (Value){number, from.kind ? VALUE_HIGH_HALF : VALUE_UNKNOWN};
}

static bool is_move(PpcInstruction instruction)
{
    return (instruction.opcode == PPC_OR && instruction.d == instruction.b) ||
           instruction.opcode == PPC_EXTSW ||
           (instruction.opcode == PPC_RLDICL && ppc_doubleword_shift(instruction) == 0 &&
            ppc_doubleword_mask_edge(instruction) <= 32);
}

/* Returns the index of the value that the instruction sets, or VALUE_COUNT if it is not followed.
 */
static uint32_t compute(Finder *finder, const State *state, PpcInstruction instruction,
                        uint32_t address, Value *result)
{
    uint32_t low = (uint32_t)instruction.immediate, high = low << 16;
    Value a = state->values[instruction.a % 32], d = state->values[instruction.d % 32];
    bool names_link = ppc_special_register(instruction) == PPC_SPR_LR;
    switch (instruction.opcode) {
    case PPC_ADDI:
        *result = instruction.a ? with_low_half(finder, address, a, a.number + low)
                                : (Value){low, VALUE_LOW_HALF};
        return instruction.d;
    case PPC_ADDIC:
    case PPC_ADDIC_RECORD:
        *result = with_low_half(finder, address, a, a.number + low);
        return instruction.d;
    case PPC_ADDIS:
        *result = instruction.a ? with_high_half(finder, address, a, a.number + high)
                                : (Value){high, VALUE_HIGH_HALF};
        return instruction.d;
    case PPC_ORI:
        *result =
            instruction.word == WORD_NOP ? d : with_low_half(finder, address, d, d.number | low);
        return instruction.a;
    case PPC_ORIS:
        *result = with_high_half(finder, address, d, d.number | high);
        return instruction.a;
    case PPC_MFSPR:
        *result = state->values[LINK];
        return names_link ? instruction.d : VALUE_COUNT;
    default:
        *result = d;
        return is_move(instruction) ? instruction.a : VALUE_COUNT;
    }
}

/* Returns what a load gets. */
static Value access_stack(const Finder *finder, State *state, PpcInstruction instruction)
{
    bool is_general = instruction.family == PPC_FAMILY_MEMORY && instruction.access_size >= 4;
    int32_t start = instruction.immediate, end = start + instruction.access_size;
    Value *slots = state->values + FIRST_SLOT;
    int unused = -1;
    for (int i = 0; i < SLOT_COUNT; i++) {
        if (instruction.flags & PPC_STORES && state->offsets[i] + 4 > start &&
            state->offsets[i] < end) {
            slots[i].kind = VALUE_UNKNOWN;
        }
        if (slots[i].kind == VALUE_UNKNOWN) {
            unused = i;
        } else if (is_general && state->offsets[i] == end - 4) {
            return slots[i];
        }
    }
    Value stored = state->values[instruction.d % 32];
    if (instruction.flags & PPC_STORES && is_general && unused >= 0 &&
        (stored.kind == VALUE_HIGH_HALF || is_address(finder, stored))) {
        slots[unused] = stored;
        state->offsets[unused] = end - 4;
    }
    return (Value){0};
}

/* Only a pointer that never changes can be followed. */
static Value load_pointer(const Finder *finder, uint32_t address)
{
    const Image *image = finder->program->image;
    const ImageSection *section = image_section_at(image, address);
    Value value = {image_word(image, address), VALUE_WHOLE};
    bool is_fixed = section && (!section->writable || string_matches(section->name, ".got*|.toc"));
    return is_fixed && is_address(finder, value) ? value : (Value){0};
}

/* Returns what a load gets; `place` gets the address. */
static Value access_memory(Finder *finder, State *state, PpcInstruction instruction,
                           uint32_t address, Value *place)
{
    bool is_indexed = instruction.flags & PPC_INDEXED;
    if (instruction.a == 1 && !is_indexed) {
        return access_stack(finder, state, instruction);
    }
    Value base = instruction.a ? state->values[instruction.a] : (Value){0, VALUE_LOW_HALF};
    Value offset = is_indexed ? state->values[instruction.b]
                              : (Value){(uint32_t)instruction.immediate, VALUE_LOW_HALF};
    Use use = {address,
               base.number + offset.number,
               instruction.flags & PPC_STORES ? USE_WRITE : USE_READ,
               instruction.access_size,
               instruction.family,
               !base.kind || !offset.kind};
    if (use.is_indexed) {
        Value table = base.kind ? base : offset;
        use.target = table.kind == VALUE_WHOLE && is_address(finder, table) ? table.number : 0;
    } else {
        *place = (Value){use.target, VALUE_WHOLE};
    }
    if (use.target < NULL_PAGE_SIZE) {
        return (Value){0};
    }
    note(finder, use);
    return instruction.opcode == PPC_LWZ ? load_pointer(finder, use.target) : (Value){0};
}

/* Only results are forgotten, since code that reads another register knows that it was kept. A
 * whole address on the stack may be a variable that the callee changes. */
static void call(const Finder *finder, State *state, PpcInstruction instruction, uint32_t address)
{
    uint32_t target = is_direct_branch(instruction) ? ppc_branch_target(instruction, address) : 0;
    const Function *callee = program_function_at(finder->program, target);
    bool only_links = target == address + 4 && !callee;
    state->values[LINK] = (Value){address + 4, only_links ? VALUE_WHOLE : VALUE_UNKNOWN};
    if (only_links || (callee && callee->kind == FUNCTION_LADDER)) {
        return;
    }
    state->values[3].kind = state->values[4].kind = VALUE_UNKNOWN;
    for (Value *slot = state->values + FIRST_SLOT; slot < state->values + VALUE_COUNT; slot++) {
        slot->kind = slot->kind == VALUE_WHOLE ? VALUE_UNKNOWN : slot->kind;
    }
}

static void step(Finder *finder, State *state, PpcInstruction instruction, uint32_t address)
{
    if (instruction.family == PPC_FAMILY_BRANCH) {
        if (instruction.link) {
            call(finder, state, instruction, address);
        }
        return;
    }
    Value result = {0}, place = {0};
    uint32_t changed = VALUE_COUNT;
    if (instruction.flags & (PPC_LOADS | PPC_STORES)) {
        result = access_memory(finder, state, instruction, address, &place);
        changed = instruction.flags & PPC_LOADS && result.kind ? instruction.d : changed;
    } else {
        changed = compute(finder, state, instruction, address, &result);
    }
    uint32_t written = general_registers(ppc_effects(instruction).writes);
    for (uint32_t rest = written; rest; rest &= rest - 1) {
        state->values[__builtin_ctz(rest)].kind = VALUE_UNKNOWN;
    }
    for (int i = FIRST_SLOT; written & 1U << 1 && i < VALUE_COUNT; i++) {
        state->values[i].kind = VALUE_UNKNOWN;
    }
    if (instruction.flags & PPC_UPDATES) {
        state->values[instruction.a] = place;
    }
    if (changed != VALUE_COUNT) {
        state->values[changed] = result;
    }
}

/* Keeps what both agree on, and tells whether `state` changed. */
static bool meet(State *state, const State *other)
{
    if (!state->is_reached) {
        *state = *other;
        state->is_reached = true;
        state->is_queued = false;
        return true;
    }
    bool changed = false;
    for (int i = 0; i < VALUE_COUNT; i++) {
        Value *value = &state->values[i];
        if (value->kind && (!other->values[i].kind || value->number != other->values[i].number ||
                            (i >= FIRST_SLOT &&
                             state->offsets[i - FIRST_SLOT] != other->offsets[i - FIRST_SLOT]))) {
            value->kind = VALUE_UNKNOWN;
            changed = true;
        }
    }
    return changed;
}

static void flow_to(Finder *finder, const State *state, uint32_t address)
{
    const Block *block = ARRAY_FIND(&finder->function->blocks, address);
    if (!block) {
        return;
    }
    uint32_t index = (uint32_t)(block - finder->function->blocks.items);
    State *entry = &finder->entries[index];
    if (meet(entry, state) && !entry->is_queued) {
        entry->is_queued = true;
        ARRAY_PUSH(finder->scratch, &finder->queue, index);
    }
}

static void flow_to_cases(Finder *finder, const State *state, const Switch *cases)
{
    if (cases->is_shared) {
        finder->shared.is_reached &= finder->shared_list == cases->destinations.items;
        finder->shared_list = cases->destinations.items;
        if (!meet(&finder->shared, state)) {
            return;
        }
    }
    ARRAY_FOR_EACH(destination, &cases->destinations) {
        flow_to(finder, state, *destination);
    }
}

static void run_block(Finder *finder, uint32_t index)
{
    const Program *program = finder->program;
    Block block = finder->function->blocks.items[index];
    finder->entries[index].is_queued = false;
    State state = finder->entries[index];
    PpcInstruction last = {0};
    for (uint32_t address = block.start; address != block.end; address += 4) {
        last = ppc_decode(image_word(program->image, address));
        step(finder, &state, last, address);
    }
    if (finder->uses) {
        return;
    }
    const Switch *cases = ARRAY_FIND(&program->switches, block.end - 4);
    if (cases) {
        flow_to_cases(finder, &state, cases);
    }
    if (is_direct_branch(last) && !last.link) {
        flow_to(finder, &state, ppc_branch_target(last, block.end - 4));
    }
    if (runs_on(last) && !block.is_dead_end) {
        flow_to(finder, &state, block.end);
    }
}

static void propagate_from(Finder *finder, uint32_t address)
{
    flow_to(finder, &(State){0}, address);
    for (uint32_t next = 0; next < finder->queue.count; next++) {
        run_block(finder, finder->queue.items[next]);
    }
    finder->queue.count = 0;
}

void uses_find(Arena *arena, Arena *scratch, const Program *program, const Function *function,
               UseArray *uses)
{
    uint32_t count = function->blocks.count;
    Finder finder = {.arena = arena,
                     .scratch = scratch,
                     .program = program,
                     .function = function,
                     .entries = ARENA_NEW(scratch, State, count)};
    propagate_from(&finder, function->address);
    for (uint32_t i = 0; i < count; i++) {
        if (!finder.entries[i].is_reached) {
            propagate_from(&finder, function->blocks.items[i].start);
        }
    }
    finder.uses = uses;
    for (uint32_t i = 0; i < count; i++) {
        run_block(&finder, i);
    }
}
