#include "analysis/branches/symbolic.h"

#include "analysis/tracker.h"

static SymbolicValue of_symbol(uint32_t symbol)
{
    return (SymbolicValue){.term = {symbol, 1}};
}

/* When symbols run out, the last one stands for all that is unknown. */
static SymbolicValue new_symbol(Machine *machine, Symbol symbol)
{
    if (machine->symbol_count == MACHINE_SYMBOLS - 1) {
        return of_symbol(MACHINE_SYMBOLS - 1);
    }
    machine->symbols[machine->symbol_count] = symbol;
    return of_symbol(machine->symbol_count++);
}

static SymbolicValue unknown(Machine *machine, SymbolKind kind)
{
    return new_symbol(machine, (Symbol){.kind = kind, .maximum = UINT32_MAX});
}

static SymbolicValue shared_symbol(Machine *machine, Symbol symbol)
{
    for (uint32_t i = MACHINE_REGISTERS + 1; i < machine->symbol_count; i++) {
        const Symbol *other = &machine->symbols[i];
        if (other->kind == symbol.kind && other->maximum == symbol.maximum &&
            other->size == symbol.size && other->rotation == symbol.rotation &&
            other->operation == symbol.operation && values_equal(other->operand, symbol.operand) &&
            values_equal(other->other, symbol.other)) {
            return of_symbol(i);
        }
    }
    return new_symbol(machine, symbol);
}

void machine_start(Machine *machine, const CodeGraph *graph)
{
    machine->graph = graph;
    machine->symbol_count = 1;
    machine->guard_count = machine->store_count = machine->guards_before_write = 0;
    machine->symbols[0] = machine->symbols[MACHINE_SYMBOLS - 1] =
        (Symbol){.kind = SYMBOL_OPAQUE, .maximum = UINT32_MAX};
    memset(machine->comparisons, 0, sizeof machine->comparisons);
    for (int i = 0; i < MACHINE_REGISTERS; i++) {
        machine->registers[i] = unknown(machine, SYMBOL_INITIAL);
    }
}

static SymbolicValue plus(SymbolicValue value, uint32_t number)
{
    *(value.base ? &value.base : &value.offset) += number;
    return value;
}

static SymbolicValue times(SymbolicValue value, uint32_t factor)
{
    uint32_t scale = value.term.scale * factor;
    return (SymbolicValue){
        value.base * factor, value.offset * factor, {scale ? value.term.symbol : 0, scale}};
}

/* Replaces a symbol that stands for a number with that number. */
static SymbolicValue folded(const Machine *machine, SymbolicValue value)
{
    const Symbol *symbol = &machine->symbols[value.term.symbol];
    if (symbol->kind == SYMBOL_NUMBER) {
        value.offset += symbol->operand.offset * value.term.scale;
        value.term = (Term){0};
    }
    return value;
}

static SymbolicValue derived(Machine *machine, uint32_t operation, SymbolicValue first,
                             SymbolicValue second)
{
    return shared_symbol(machine, (Symbol){SYMBOL_DERIVED, first, UINT32_MAX,
                                           .operation = operation, .other = second});
}

/* The sum of two unknowns is a symbol of its own, and the same one whether they are scaled before
 * or after they are added. */
static Term sum_of_terms(Machine *machine, Term left, Term right)
{
    if (!left.symbol || !right.symbol || left.symbol == right.symbol) {
        uint32_t scale = left.scale + right.scale;
        return (Term){scale ? MAXIMUM(left.symbol, right.symbol) : 0, scale};
    }
    if (left.symbol > right.symbol) {
        return sum_of_terms(machine, right, left);
    }
    int shift = __builtin_ctz(left.scale | right.scale);
    left.scale = (uint32_t)((int32_t)left.scale >> shift);
    right.scale = (uint32_t)((int32_t)right.scale >> shift);
    return times(derived(machine, 0, (SymbolicValue){.term = left}, (SymbolicValue){.term = right}),
                 1U << shift)
        .term;
}

/* A bias may be so large that it was taken for an address. */
static SymbolicValue as_index(SymbolicValue value)
{
    return value.term.symbol ? (SymbolicValue){0, value.base + value.offset, value.term} : value;
}

static SymbolicValue sum(Machine *machine, SymbolicValue left, SymbolicValue right)
{
    if (left.base && right.base) {
        left = as_index(left);
        right = as_index(right);
    }
    if (right.term.symbol) {
        left = folded(machine, left);
    }
    if (left.term.symbol) {
        right = folded(machine, right);
    }
    return (SymbolicValue){left.base + right.base, left.offset + right.offset,
                           sum_of_terms(machine, left.term, right.term)};
}

static uint32_t rotate_left(uint32_t value, uint32_t count)
{
    return value << count | value >> (-count & 31);
}

/* The value rotated left and masked. */
static SymbolicValue field(Machine *machine, SymbolicValue value, uint32_t rotation, uint32_t mask)
{
    if (mask == 0) {
        return (SymbolicValue){0};
    }
    uint32_t shift = (uint32_t)__builtin_ctz(mask), maximum = mask >> shift;
    rotation = (rotation - shift) % 32;
    bool keeps_all = rotation == 0 && maximum == UINT32_MAX >> shift;
    bool already_fits = rotation == 0 && (maximum & (maximum + 1)) == 0 && value_is_simple(value) &&
                        !value.offset && machine->symbols[value.term.symbol].maximum <= maximum;
    if (!value.term.symbol) {
        return (SymbolicValue){
            .offset = (rotate_left(value.base + value.offset, rotation) << shift) & mask};
    }
    if (!keeps_all && !already_fits) {
        value = shared_symbol(
            machine, (Symbol){SYMBOL_FIELD, value, maximum, .rotation = (uint8_t)rotation});
    }
    return times(value, 1U << shift);
}

static uint32_t word_mask(uint32_t first, uint32_t last)
{
    uint32_t from_first = UINT32_MAX >> first, to_last = UINT32_MAX << (31 - last);
    return first <= last ? from_first & to_last : from_first | to_last;
}

/* A register as an operand that may be a table's address. */
static SymbolicValue operand(const Machine *machine, uint32_t address, uint32_t number)
{
    SymbolicValue value = machine->registers[number];
    uint32_t known = tracker_known_operand(machine->graph, address, number);
    /* Discovery came by one path only, and this one may have built another address. */
    if (known && value.base && !value.term.symbol) {
        known = value.base + value.offset;
    }
    return known ? (SymbolicValue){.base = known} : value;
}

static SymbolicValue effective_address(Machine *machine, PpcInstruction instruction,
                                       uint32_t address)
{
    SymbolicValue base =
        instruction.a ? operand(machine, address, instruction.a) : (SymbolicValue){0};
    return instruction.flags & PPC_INDEXED
               ? sum(machine, base, operand(machine, address, instruction.b))
               : plus(base, (uint32_t)instruction.immediate);
}

/* Stores to other addresses are taken not to overlap: a compiler that reloads a checked index
 * believes the same. */
static SymbolicValue load(Machine *machine, PpcInstruction instruction, SymbolicValue address)
{
    uint8_t size = instruction.access_size;
    for (uint32_t i = machine->store_count; i-- > 0 && size >= 4;) {
        if (values_equal(machine->stores[i].address, address)) {
            return machine->stores[i].value;
        }
    }
    bool is_signed = instruction.flags & PPC_SIGN_EXTENDS;
    uint32_t maximum = size >= 4 || is_signed ? UINT32_MAX : (1U << 8 * size) - 1;
    return shared_symbol(machine,
                         (Symbol){SYMBOL_LOAD, address, maximum, size, .is_signed = is_signed});
}

static void access_memory(Machine *machine, PpcInstruction instruction, uint32_t address)
{
    SymbolicValue target = effective_address(machine, instruction, address);
    if (instruction.flags & PPC_LOADS) {
        machine->registers[instruction.d] = load(machine, instruction, target);
        for (uint32_t i = 0; i < machine->guards_before_write; i++) {
            machine->guards[i].is_stale |= machine->guards[i].value.term.symbol ==
                                           machine->registers[instruction.d].term.symbol;
        }
    } else if (instruction.access_size >= 4 && machine->store_count < MACHINE_STORES) {
        machine->stores[machine->store_count++] =
            (Store){target, machine->registers[instruction.d]};
    }
    if (instruction.flags & PPC_UPDATES) {
        machine->registers[instruction.a] = target;
    }
}

/* The results that go to register d. */
static bool add_or_multiply(Machine *machine, PpcInstruction instruction, uint32_t address)
{
    uint32_t immediate = (uint32_t)instruction.immediate;
    SymbolicValue *result = &machine->registers[instruction.d];
    SymbolicValue first = machine->registers[instruction.a];
    SymbolicValue base = instruction.a ? first : (SymbolicValue){0};
    switch (instruction.opcode) {
    case PPC_ADDI:
        *result =
            instruction.a
                ? plus(first, immediate)
                : new_symbol(machine,
                             (Symbol){SYMBOL_NUMBER, {.offset = immediate}, .maximum = UINT32_MAX});
        return true;
    case PPC_ADDIC:
    case PPC_ADDIC_RECORD:
        *result = plus(first, immediate);
        return true;
    case PPC_ADDIS:
        /* The high half of an address, or of a large bias. */
        *((immediate << 16) - machine->graph->image->base + 0x10000 <
                  machine->graph->image->size + 0x20000
              ? &base.base
              : &base.offset) += immediate << 16;
        *result = base;
        return true;
    case PPC_ADD:
        *result = sum(machine, operand(machine, address, instruction.a),
                      operand(machine, address, instruction.b));
        return true;
    case PPC_SUBF:
        *result = sum(machine, operand(machine, address, instruction.b), times(first, UINT32_MAX));
        return true;
    case PPC_SUBFIC:
        *result = plus(times(first, UINT32_MAX), immediate);
        return true;
    case PPC_NEG:
        *result = times(first, UINT32_MAX);
        return true;
    case PPC_MULLI:
        *result = times(first, immediate);
        return true;
    default:
        return false;
    }
}

/* The results that go to register a. */
static bool move_or_shift(Machine *machine, PpcInstruction instruction)
{
    SymbolicValue *result = &machine->registers[instruction.a];
    SymbolicValue source = machine->registers[instruction.d];
    uint32_t shift = ppc_doubleword_shift(instruction);
    uint32_t edge = ppc_doubleword_mask_edge(instruction);
    switch (instruction.opcode) {
    case PPC_OR:
        if (instruction.d != instruction.b) {
            return false;
        }
        *result = source;
        return true;
    case PPC_ORI:
        if (source.term.symbol && instruction.immediate) {
            return false;
        }
        *result = plus(source, (uint32_t)instruction.immediate);
        return true;
    case PPC_EXTSW:
        *result = source;
        return true;
    case PPC_ANDI:
        *result = field(machine, source, 0, (uint32_t)instruction.immediate);
        return true;
    case PPC_RLWINM:
        *result = field(machine, source, instruction.b,
                        word_mask(instruction.c, ppc_bits(instruction, 26, 30)));
        return true;
    case PPC_RLDICL:
    case PPC_RLDIC:
    case PPC_RLDICR: {
        bool shifts_left = instruction.opcode == PPC_RLDICL
                               ? shift == 0
                               : instruction.opcode == PPC_RLDIC || edge == 63 - shift;
        uint32_t first = instruction.opcode != PPC_RLDICR && edge > 32 ? edge - 32 : 0;
        if (!shifts_left || first + shift > 31) {
            return false;
        }
        *result = field(machine, source, shift, word_mask(first, 31 - shift));
        return true;
    }
    default:
        return false;
    }
}

/* Any other function of one or two general registers. Unoptimised code works an index out again
 * after comparing it. */
static bool derive(Machine *machine, PpcInstruction instruction)
{
    enum { FIELD_D = 31 << 21, FIELD_A = 31 << 16, FIELD_B = 31 << 11 };
    PpcEffects effects = ppc_effects(instruction);
    uint32_t reads = (uint32_t)effects.reads.words[0], writes = (uint32_t)effects.writes.words[0];
    if (!writes || registers_have(effects.reads, PPC_CA)) {
        return false;
    }
    bool writes_a = writes == 1U << instruction.a && reads >> instruction.d & 1;
    uint32_t first = writes_a ? instruction.d : instruction.a;
    uint32_t others = reads & ~(1U << first);
    if (others & (others - 1)) {
        return false;
    }
    uint32_t second = others ? (uint32_t)__builtin_ctz(others) : first;
    uint32_t fields = FIELD_D | FIELD_A | (others && second == instruction.b ? FIELD_B : 0);
    machine->registers[__builtin_ctz(writes)] =
        derived(machine, instruction.word & ~fields, folded(machine, machine->registers[first]),
                folded(machine, machine->registers[second]));
    return true;
}

static bool move_special(Machine *machine, PpcInstruction instruction)
{
    uint32_t number = ppc_special_register(instruction);
    if ((instruction.opcode != PPC_MTSPR && instruction.opcode != PPC_MFSPR) ||
        (number != PPC_SPR_CTR && number != PPC_SPR_LR)) {
        return false;
    }
    SymbolicValue *special = &machine->registers[number == PPC_SPR_CTR ? MACHINE_CTR : MACHINE_LR];
    SymbolicValue *general = &machine->registers[instruction.d];
    if (instruction.opcode == PPC_MTSPR) {
        *special = *general;
    } else {
        *general = *special;
    }
    return true;
}

static void compare(Machine *machine, PpcInstruction instruction)
{
    bool has_immediate = instruction.opcode == PPC_CMPI || instruction.opcode == PPC_CMPLI;
    SymbolicValue limit = has_immediate ? (SymbolicValue){.offset = (uint32_t)instruction.immediate}
                                        : folded(machine, machine->registers[instruction.b]);
    bool is_reversed = limit.term.symbol != 0;
    if (is_reversed) {
        limit = folded(machine, machine->registers[instruction.a]);
    }
    uint32_t number = is_reversed ? instruction.b : instruction.a;
    machine->comparisons[instruction.d / 4] =
        (Comparison){.value = as_index(machine->registers[number]),
                     .limit = limit.offset,
                     .number = number,
                     .is_known = !limit.term.symbol && !limit.base && (int32_t)limit.offset >= 0,
                     .is_signed = instruction.opcode == PPC_CMP || instruction.opcode == PPC_CMPI,
                     .is_reversed = is_reversed};
}

static void test_condition(Machine *machine, PpcInstruction instruction, uint32_t address,
                           uint32_t next)
{
    const Comparison *comparison = &machine->comparisons[instruction.a / 4];
    bool is_taken = next != address + 4;
    bool is_set = is_taken == !!(instruction.d & PPC_BO_IF_TRUE);
    int bit = instruction.a % 4;
    bool is_below =
        bit == (comparison->is_reversed ? PPC_GT : PPC_LT) && is_set && comparison->limit > 0;
    bool is_not_above = bit == (comparison->is_reversed ? PPC_LT : PPC_GT) && !is_set;
    if (comparison->is_known && (is_below || is_not_above) &&
        machine->guard_count < MACHINE_GUARDS) {
        uint32_t target =
            instruction.opcode == PPC_BC ? ppc_branch_target(instruction, address) : 0;
        machine->guards[machine->guard_count++] = (Guard){comparison->value,
                                                          comparison->limit - is_below,
                                                          comparison->number,
                                                          address,
                                                          next,
                                                          is_taken ? address + 4 : target,
                                                          comparison->is_signed,
                                                          .is_stale = false};
    }
}

static void branch(Machine *machine, PpcInstruction instruction, uint32_t address, uint32_t next)
{
    if (instruction.link) {
        machine->registers[MACHINE_LR] = (SymbolicValue){.base = address + 4};
        if (!graph_has(machine->graph, address + 4, MARK_ANCHOR) &&
            !graph_has(machine->graph, address, MARK_DETOUR)) {
            machine->registers[3] = unknown(machine, SYMBOL_RESULT);
            machine->registers[4] = unknown(machine, SYMBOL_RESULT);
        }
    } else if (instruction.opcode != PPC_B && !(instruction.d & PPC_BO_KEEP_CTR)) {
        machine->registers[MACHINE_CTR] = plus(machine->registers[MACHINE_CTR], UINT32_MAX);
    } else if (ppc_branch_is_conditional(instruction)) {
        test_condition(machine, instruction, address, next);
    }
}

void machine_step(Machine *machine, uint32_t address, uint32_t next)
{
    PpcInstruction instruction = graph_decode(machine->graph, address);
    RegisterSet writes = ppc_effects(instruction).writes;
    for (int i = 0; i < 8; i++) {
        machine->comparisons[i].is_known &= !registers_have(writes, PPC_CR(i, PPC_LT)) &&
                                            !registers_have(writes, PPC_CR(i, PPC_GT));
    }
    if (instruction.flags & PPC_STORES || instruction.link) {
        machine->guards_before_write = machine->guard_count;
    }
    if (instruction.family == PPC_FAMILY_BRANCH) {
        branch(machine, instruction, address, next);
    } else if (instruction.opcode == PPC_CMP || instruction.opcode == PPC_CMPL ||
               instruction.opcode == PPC_CMPI || instruction.opcode == PPC_CMPLI) {
        compare(machine, instruction);
    } else if (instruction.family == PPC_FAMILY_MEMORY && instruction.flags & PPC_PLAIN_ACCESS &&
               !(instruction.flags & PPC_REVERSED)) {
        access_memory(machine, instruction, address);
    } else if (instruction.family == PPC_FAMILY_INTEGER
                   ? !add_or_multiply(machine, instruction, address) &&
                         !move_or_shift(machine, instruction) && !derive(machine, instruction)
                   : !move_special(machine, instruction)) {
        for (uint32_t written = (uint32_t)writes.words[0]; written; written &= written - 1) {
            machine->registers[__builtin_ctz(written)] = unknown(machine, SYMBOL_OPAQUE);
        }
    }
}
