#include "analysis/tracker.h"

#include "analysis/patterns/shapes.h"

typedef struct {
    TrackedKind kind;
    uint32_t value;
} Tracked;

static Tracked get(const Tracker *tracker, uint32_t number)
{
    return (Tracked){tracker->kinds[number], tracker->values[number]};
}

/* As a base register, r0 is the number 0. */
static Tracked get_base(const Tracker *tracker, uint32_t number)
{
    return number ? get(tracker, number) : (Tracked){0};
}

static void set(Tracker *tracker, uint32_t number, Tracked tracked)
{
    tracker->kinds[number] = (uint8_t)tracked.kind;
    tracker->values[number] = tracked.value;
}

static bool is_address(Tracked tracked)
{
    return tracked.kind == TRACKED_CONSTANT || tracked.kind == TRACKED_LOADED;
}

Tracker tracker_at_entry(uint32_t address, bool frame_is_open)
{
    Tracker tracker = {.function = address};
    tracker.kinds[1] = frame_is_open ? TRACKED_DEEP : TRACKED_STACK;
    tracker.kinds[TRACKED_LR] = TRACKED_LINK;
    return tracker;
}

static uint64_t operand_key(uint32_t address, uint32_t number)
{
    return (uint64_t)number << 32 | address;
}

uint32_t tracker_known_operand(const CodeGraph *graph, uint32_t address, uint32_t number)
{
    uint32_t value = map_get(&graph->operand_values, operand_key(address, number));
    return value == MAP_ABSENT ? 0 : value;
}

static void count_use(CodeGraph *graph, uint32_t value)
{
    uint32_t count = map_get(&graph->use_counts, value);
    map_put(&graph->scratch, &graph->use_counts, value, count == MAP_ABSENT ? 1 : count + 1);
}

/* Returns the address if the register holds one, and otherwise 0. */
static uint32_t note_operand(const Tracker *tracker, CodeGraph *graph, uint32_t address,
                             uint32_t number)
{
    Tracked operand = get(tracker, number);
    if (!is_address(operand) || !image_bytes(graph->image, operand.value, 1)) {
        return 0;
    }
    map_put(&graph->scratch, &graph->operand_values, operand_key(address, number), operand.value);
    count_use(graph, operand.value);
    if (operand.kind == TRACKED_LOADED) {
        map_put(&graph->scratch, &graph->loaded_addresses, operand.value, 1);
    }
    return operand.value;
}

static void note_constant(CodeGraph *graph, uint32_t value, uint32_t source)
{
    if (image_bytes(graph->image, value, 1)) {
        graph_note_object(graph, value);
        count_use(graph, value);
        graph_add_pointer(graph, value, EVIDENCE_CODE_POINTER, source);
    }
}

/* For an address to which the instruction at `source` adds something. */
static void note_base(CodeGraph *graph, uint32_t value, uint32_t source)
{
    if (graph_is_code(graph, value & ~3U)) {
        ARRAY_PUSH(&graph->scratch, &graph->code_bases,
                   (Pointer){value & ~3U, .evidence = {EVIDENCE_CODE_POINTER, source}});
    }
}

static void note_read(CodeGraph *graph, uint32_t target, uint32_t size, uint32_t source)
{
    if (!graph_is_code(graph, target & ~3U) || graph_has(graph, target & ~3U, MARK_READ)) {
        return;
    }
    DataRange range = {target & ~3U, 0, DATA_READ, source};
    for (; range.size < size && graph_is_code(graph, range.address + range.size); range.size += 4) {
        graph_mark(graph, range.address + range.size, MARK_READ);
    }
    ARRAY_PUSH(graph->arena, &graph->program->data_ranges, range);
}

static SpilledConstant *find_slot(Tracker *tracker, int32_t offset)
{
    for (int i = 0; i < TRACKED_SLOTS; i++) {
        if (tracker->slots[i].value && tracker->slots[i].offset == offset) {
            return &tracker->slots[i];
        }
    }
    return NULL;
}

static void store_to_stack(Tracker *tracker, const CodeGraph *graph, int32_t offset, Tracked stored)
{
    SpilledConstant *slot = find_slot(tracker, offset);
    /* A high half may lie a little outside the image. */
    const uint32_t margin = 0x8000;
    bool is_kept = is_address(stored) &&
                   stored.value - graph->image->base + margin < graph->image->size + 2 * margin;
    if (is_kept && !slot) {
        slot = &tracker->slots[tracker->next_slot];
        tracker->next_slot = (tracker->next_slot + 1) % TRACKED_SLOTS;
    }
    if (slot) {
        *slot = (SpilledConstant){offset, is_kept ? stored.value : 0};
    }
}

static Tracked load_word(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction)
{
    Tracked base = get_base(tracker, instruction.a);
    uint32_t address = base.value + (uint32_t)instruction.immediate;
    if (instruction.a == 1 && instruction.immediate == 0 && tracker_frame_is_open(tracker)) {
        return (Tracked){TRACKED_STACK, 0}; /* The back chain */
    }
    if (base.kind == TRACKED_STACK) {
        const SpilledConstant *slot = find_slot(tracker, (int32_t)address);
        return slot ? (Tracked){TRACKED_CONSTANT, slot->value} : (Tracked){0};
    }
    /* Position-independent code may keep the distance to its offset table among its instructions.
     */
    uint32_t word = image_word(graph->image, address);
    if (is_address(base) && image_bytes(graph->image, address, 4) &&
        graph_is_code(graph, word & ~3U)) {
        graph_note_object(graph, address);
    }
    if (is_address(base) && (image_bytes(graph->image, word, 1) || graph_is_code(graph, address))) {
        return (Tracked){TRACKED_LOADED, word};
    }
    return (Tracked){base.kind == TRACKED_COMPUTED ? TRACKED_COMPUTED : TRACKED_UNKNOWN, 0};
}

static Tracked load(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction,
                    uint32_t address)
{
    Tracked base = get_base(tracker, instruction.a);
    if (instruction.flags & PPC_INDEXED) {
        uint32_t table = note_operand(tracker, graph, address, instruction.b);
        if (instruction.a && note_operand(tracker, graph, address, instruction.a)) {
            table = base.value;
        }
        note_read(graph, table, instruction.access_size, address);
        return (Tracked){table ? TRACKED_COMPUTED : TRACKED_UNKNOWN, 0};
    }
    if (is_address(base)) {
        uint32_t source = base.value + (uint32_t)instruction.immediate;
        uint32_t word = image_word(graph->image, source);
        note_read(graph, source, instruction.access_size, address);
        if (graph_is_code(graph, word)) {
            map_put(&graph->scratch, &graph->loading_sites, word, address);
        }
    }
    bool is_word =
        instruction.opcode == PPC_LWZ || (instruction.opcode == PPC_LWZU && is_address(base));
    return is_word ? load_word(tracker, graph, instruction) : (Tracked){0};
}

static void access_memory(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction,
                          uint32_t address)
{
    Tracked base = get_base(tracker, instruction.a);
    if (base.kind == TRACKED_STACK && instruction.d >= FIRST_PRESERVED) {
        tracker->has_saves = instruction.flags & PPC_STORES;
    }
    if (instruction.flags & PPC_LOADS) {
        Tracked loaded = load(tracker, graph, instruction, address);
        if (instruction.family == PPC_FAMILY_MEMORY) {
            /* Other than the back chain, r1 is loaded to give back a variable-length array, or to
             * leave this function for good. */
            if (instruction.d == 1 && loaded.kind != TRACKED_STACK) {
                bool stays = tracker->kinds[1] == TRACKED_DEEP;
                loaded = (Tracked){stays ? TRACKED_DEEP : TRACKED_UNKNOWN, 0};
            }
            set(tracker, instruction.d, loaded);
        }
    } else if (instruction.opcode == PPC_STW && base.kind == TRACKED_STACK) {
        store_to_stack(tracker, graph, (int32_t)base.value + instruction.immediate,
                       get(tracker, instruction.d));
    }
    if (instruction.flags & PPC_UPDATES) {
        if (instruction.flags & PPC_INDEXED) {
            base.kind = instruction.a == 1 ? TRACKED_DEEP : TRACKED_UNKNOWN;
        }
        base.value += (uint32_t)instruction.immediate;
        set(tracker, instruction.a, base);
    }
}

static void add_immediate(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction,
                          uint32_t address)
{
    Tracked sum = instruction.a || instruction.opcode != PPC_ADDI ? get(tracker, instruction.a)
                                                                  : (Tracked){TRACKED_LOW_HALF, 0};
    sum.value += (uint32_t)instruction.immediate;
    if (sum.kind == TRACKED_CONSTANT) {
        note_constant(graph, sum.value, address);
    } else if (sum.kind == TRACKED_INDEXED ||
               (sum.kind == TRACKED_LOADED && instruction.immediate)) {
        note_base(graph, sum.value, address);
        sum.kind = sum.kind == TRACKED_INDEXED ? TRACKED_UNKNOWN : sum.kind;
    }
    if (instruction.d == 1 && sum.kind != TRACKED_STACK) {
        /* The size of the frame is lost, so go by the direction. */
        sum = (Tracked){instruction.immediate < 0 ? TRACKED_DEEP : TRACKED_STACK, 0};
    }
    set(tracker, instruction.d, sum);
}

static Tracked add_high_half(CodeGraph *graph, Tracked sum, uint32_t half, uint32_t address)
{
    sum = sum.kind == TRACKED_UNKNOWN ? (Tracked){TRACKED_INDEXED, 0} : sum;
    sum.value += half << 16;
    if (sum.kind == TRACKED_LOW_HALF) {
        sum.kind = TRACKED_CONSTANT;
        note_constant(graph, sum.value, address);
    }
    return sum;
}

static void add_registers(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction,
                          uint32_t address)
{
    bool has_base = note_operand(tracker, graph, address, instruction.a) != 0;
    has_base |= note_operand(tracker, graph, address, instruction.b) != 0;
    Tracked left = get(tracker, instruction.a), right = get(tracker, instruction.b);
    Tracked base = is_address(left) ? left : right;
    if (is_address(left) != is_address(right)) {
        note_base(graph, base.value, address);
    }
    Tracked sum = {has_base ? TRACKED_COMPUTED : TRACKED_UNKNOWN, left.value + right.value};
    /* A number may be an index on its first round, unless the other is only a high half. */
    bool has_halves = base.kind == TRACKED_CONSTANT && base.value % 0x10000 == 0 &&
                      (left.kind == TRACKED_LOW_HALF || right.kind == TRACKED_LOW_HALF);
    if (has_halves || (has_base && is_address(left) && is_address(right))) {
        sum.kind = TRACKED_LOADED;
    }
    set(tracker, instruction.d, sum);
}

/* For an addition or subtraction into r1. If the amount is unknown, it goes by the direction. */
static void move_stack(Tracker *tracker, Tracked from, Tracked amount, bool subtracts)
{
    bool is_known = amount.kind == TRACKED_LOW_HALF || amount.kind == TRACKED_CONSTANT;
    uint32_t change = subtracts ? -amount.value : amount.value;
    bool lowers = is_known ? (int32_t)change < 0 : subtracts;
    set(tracker, 1,
        is_known && from.kind == TRACKED_STACK
            ? (Tracked){TRACKED_STACK, from.value + change}
            : (Tracked){lowers ? TRACKED_DEEP : TRACKED_STACK, 0});
}

/* Tells whether the instruction was one of the rarer ways to open, align or close a frame. */
static bool track_stack(Tracker *tracker, PpcInstruction instruction)
{
    Tracked left = get(tracker, instruction.a), right = get(tracker, instruction.b);
    switch (instruction.opcode) {
    case PPC_ADD:
    case PPC_ADDC:
    case PPC_SUBF:
    case PPC_SUBFC: {
        bool subtracts = instruction.opcode == PPC_SUBF || instruction.opcode == PPC_SUBFC;
        bool is_swapped = subtracts || right.kind == TRACKED_STACK;
        if (instruction.d == 1) {
            move_stack(tracker, is_swapped ? right : left, is_swapped ? left : right, subtracts);
        }
        return instruction.d == 1;
    }
    case PPC_RLWINM:
    case PPC_RLDICR:
        if (instruction.a != 1 || instruction.d != 1 || !tracker_frame_is_open(tracker)) {
            return false;
        }
        set(tracker, 1, (Tracked){TRACKED_DEEP, 0});
        return true;
    default:
        return false;
    }
}

static void move(Tracker *tracker, uint32_t to, uint32_t from)
{
    Tracked moved = get(tracker, from);
    bool is_unknown_stack = to == 1 && moved.kind != TRACKED_STACK && moved.kind != TRACKED_DEEP;
    /* GCC pops a frame through r11, and gives back a variable-length array through any other. */
    if (is_unknown_stack && from != 11 && tracker->kinds[1] == TRACKED_DEEP) {
        return;
    }
    set(tracker, to, moved);
}

static void forget_written(Tracker *tracker, PpcInstruction instruction)
{
    for (uint32_t written = ppc_general_writes(instruction); written; written &= written - 1) {
        tracker->kinds[__builtin_ctz(written)] = TRACKED_UNKNOWN;
    }
}

/* Tells whether the instruction was one of those that build or move addresses. */
static bool track_arithmetic(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction,
                             uint32_t address)
{
    uint32_t immediate = (uint32_t)instruction.immediate;
    Tracked source = get(tracker, instruction.d);
    switch (instruction.opcode) {
    case PPC_ADDIC:
    case PPC_ADDIC_RECORD:
        if (!is_address(get(tracker, instruction.a)) && instruction.d != 1 &&
            tracker->kinds[instruction.a] != TRACKED_STACK) {
            return false;
        }
        add_immediate(tracker, graph, instruction, address);
        return true;
    case PPC_RLDICR: /* A 64-bit address gets its upper word first. */
        if (ppc_doubleword_shift(instruction) != 32 ||
            ppc_doubleword_mask_edge(instruction) != 31) {
            return false;
        }
        set(tracker, instruction.a, (Tracked){TRACKED_LOW_HALF, 0});
        return true;
    case PPC_ADDI:
        add_immediate(tracker, graph, instruction, address);
        return true;
    case PPC_RLDICL:
        if (!is_address(source) || !clears_upper_word(instruction)) {
            return false;
        }
        set(tracker, instruction.a, source);
        return true;
    case PPC_ADDIS:
        source = instruction.a ? get(tracker, instruction.a) : (Tracked){TRACKED_CONSTANT, 0};
        set(tracker, instruction.d, add_high_half(graph, source, immediate, address));
        return true;
    case PPC_ORIS:
        if (source.kind != TRACKED_LOW_HALF || source.value > UINT16_MAX) {
            return false;
        }
        set(tracker, instruction.a, add_high_half(graph, source, immediate, address));
        return true;
    case PPC_ORI:
        if (source.kind == TRACKED_CONSTANT && instruction.word != WORD_NOP) {
            source.value |= immediate;
            note_constant(graph, source.value, address);
        } else if (immediate) {
            return false;
        }
        set(tracker, instruction.a, source);
        return true;
    case PPC_OR:
        if (instruction.d == instruction.b) {
            move(tracker, instruction.a, instruction.d);
        }
        return instruction.d == instruction.b;
    case PPC_ADD:
        add_registers(tracker, graph, instruction, address);
        return true;
    case PPC_SUBF:
        if (note_operand(tracker, graph, address, instruction.b) &&
            !is_address(get(tracker, instruction.a))) {
            note_base(graph, tracker->values[instruction.b], address);
        }
        return false;
    default:
        return false;
    }
}

void tracker_step(Tracker *tracker, CodeGraph *graph, PpcInstruction instruction, uint32_t address)
{
    bool names_link = ppc_special_register(instruction) == PPC_SPR_LR;
    bool names_count = ppc_special_register(instruction) == PPC_SPR_CTR;
    if (instruction.flags & PPC_PLAIN_ACCESS) {
        access_memory(tracker, graph, instruction, address);
    } else if (instruction.family == PPC_FAMILY_FLOAT || instruction.family == PPC_FAMILY_VECTOR) {
        return;
    } else if (instruction.opcode == PPC_MFSPR && names_link) {
        set(tracker, instruction.d, get(tracker, TRACKED_LR));
        tracker->has_copied_link = true;
    } else if (instruction.opcode == PPC_MTSPR && names_link) {
        if (tracker->kinds[instruction.d] == TRACKED_UNKNOWN) {
            tracker->kinds[instruction.d] = TRACKED_LINK;
        }
        set(tracker, TRACKED_LR, get(tracker, instruction.d));
        tracker->link_is_moved = true;
        tracker->has_saves = tracker->has_copied_link = false;
    } else if (instruction.opcode == PPC_MTSPR && names_count) {
        set(tracker, TRACKED_CTR, get(tracker, instruction.d));
    } else if (!track_stack(tracker, instruction) &&
               !track_arithmetic(tracker, graph, instruction, address)) {
        forget_written(tracker, instruction);
    }
}

/* Only the results are forgotten: code that reads another register knows that it was kept. */
void tracker_after_call(Tracker *tracker)
{
    tracker->kinds[3] = tracker->kinds[4] = tracker->kinds[TRACKED_LR] = TRACKED_UNKNOWN;
    tracker->has_saves = true;
}

void tracker_set_link(Tracker *tracker, uint32_t address)
{
    set(tracker, TRACKED_LR, (Tracked){TRACKED_CONSTANT, address});
    tracker->link_is_moved = false;
}
