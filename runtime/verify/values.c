/* Nothing says what type a word has, so each value serves as several. A pointer lies where its bits
 * are also an ordinary float and the top of an ordinary double; a count is also a denormal. */
#include "values.h"

#include <string.h>

enum { FIRST_POINTER = 0x3E800000, POINTER_SPAN = 0x02800000, RETURN_ADDRESS = 0x7FFF0000 };

uint64_t mix(uint64_t seed, uint64_t number)
{
    uint64_t bits = seed + (number + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static uint32_t image_word(const State *state, uint32_t address)
{
    uint32_t word = 0, offset = address - verify_plan.image_base;
    if (offset <= verify_plan.image_size - sizeof word) {
        memcpy(&word, state->image + offset, sizeof word);
    }
    return __builtin_bswap32(word);
}

static void collect_constants(State *state, const VerifyFunction *function)
{
    enum { CMPLI = 10, CMPI = 11 };
    uint32_t seen = 0;
    for (uint32_t index = 0; index < function->instruction_count; index++) {
        uint32_t word = image_word(state, function->address + 4 * index);
        if ((word >> 26 == CMPLI || word >> 26 == CMPI) && (uint16_t)word) {
            uint32_t place = seen < MOST_CONSTANTS ? seen : mix(state->seed, seen) % (seen + 1);
            if (place < MOST_CONSTANTS) {
                state->compared[place] =
                    word >> 26 == CMPI ? (uint32_t)(int16_t)word : word & 0xFFFF;
            }
            seen++;
        }
    }
    state->compared_count = seen < MOST_CONSTANTS ? seen : MOST_CONSTANTS;
}

State state_create(const uint8_t *image, const VerifyFunction *function, uint32_t number)
{
    /* Code that chases pointers needs many of them, and code that counts needs few. */
    static const uint8_t blends[][4] = {
        {48, 64, 24, 8}, {16, 16, 8, 8},   {96, 112, 32, 4}, {8, 168, 56, 4},
        {4, 4, 4, 24},   {160, 48, 16, 4}, {32, 64, 96, 32}, {24, 48, 16, 112},
    };
    const uint8_t *blend = blends[number % (sizeof blends / sizeof *blends)];
    State state = {.seed = mix(function->address, number), .zeros = blend[0], .image = image};
    state.counts = state.zeros + blend[1];
    state.constants = state.counts + blend[2];
    state.oddities = state.constants + blend[3];
    state.largest_count = 2U << state.seed % 5;
    state.fills_variables = state.seed >> 8 & 3;
    collect_constants(&state, function);
    return state;
}

static uint32_t make_pointer(uint64_t bits)
{
    return (FIRST_POINTER + (uint32_t)(bits % POINTER_SPAN)) & ~15U;
}

static uint32_t make_oddity(uint64_t bits)
{
    static const uint32_t edges[] = {0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x7F800000,
                                     0xFF800000, 0x7FC00001, 0xFFA00002, 0x7FF80000,
                                     0x7FF00000, 0x00800000, 0x807FFFFF, 0x3F800000};
    uint32_t random = (uint32_t)(bits >> 8);
    switch (bits % 4) {
    case 0:
        return edges[random % (sizeof edges / sizeof *edges)];
    case 1:
        return make_pointer(random) | 0x80000000 | (random & 15); /* A negative float */
    case 2:
        return random & 0x01010101; /* Flags */
    default:
        return random;
    }
}

static uint32_t make_word(const State *state, uint64_t bits)
{
    uint32_t kind = bits & 0xFF;
    bits >>= 8;
    if (kind < state->zeros) {
        return 0;
    }
    if (kind < state->counts || (kind < state->constants && !state->compared_count)) {
        return 1 + (uint32_t)(bits % state->largest_count);
    }
    if (kind < state->constants) {
        /* It may be looked for in a word, a halfword or a byte. */
        static const uint32_t spreads[] = {1, 1, 1, 1, 1, 0x10001, 0x1010101, 0x1010101};
        return state->compared[(bits >> 3) % state->compared_count] * spreads[bits & 7];
    }
    return kind < state->oddities ? make_oddity(bits) : make_pointer(bits);
}

static uint64_t make_integer(const State *state, uint64_t bits)
{
    uint32_t word = make_word(state, bits);
    /* The console's compiler leaves anything in the upper word of a 32-bit value. */
    return bits >> 61 == 0  ? mix(bits, 0) << 32 | word
           : bits >> 60 & 1 ? word
                            : (uint64_t)(int32_t)word;
}

static uint64_t make_double(const State *state, uint64_t bits)
{
    uint64_t more = mix(bits, 0);
    if (more % 8 == 0) {
        return (uint64_t)make_word(state, bits) << 32 | (uint32_t)(more >> 32);
    }
    /* From 1/16 to 16, and most often a single. */
    uint64_t fraction = bits >> 12 & (more % 8 == 1 ? UINT64_MAX : UINT64_MAX << 29);
    return (more & 0x8000000000000000U) | (1019 + (more >> 8) % 8) << 52 | fraction;
}

bool is_read_only(uint32_t address)
{
    if (address - verify_plan.image_base >= verify_plan.image_size) {
        return false;
    }
    const XenolithSection *section = verify_plan.sections;
    while (section->size && address - section->address >= section->size) {
        section++;
    }
    return section->size && !section->writable;
}

void state_fill_memory(const State *state, uint32_t address, uint8_t *bytes, uint32_t size)
{
    for (uint32_t offset = 0; offset < size; offset += 4, address += 4) {
        uint32_t word = image_word(state, address);
        bool in_image = address - verify_plan.image_base < verify_plan.image_size;
        if (!in_image || (!word && state->fills_variables && !is_read_only(address))) {
            word = make_word(state, mix(state->seed, address));
        }
        word = __builtin_bswap32(word);
        memcpy(bytes + offset, &word, sizeof word);
    }
}

static void fill_register(const State *state, uint64_t bits, unsigned number, PPCContext *context)
{
    const VerifyRegister *place = &verify_plan.registers[number];
    uint8_t *bytes = (uint8_t *)context + place->offset;
    if (place->size == sizeof(PPCVRegister)) {
        for (unsigned lane = 0; lane < 4; lane++) {
            uint64_t more = mix(bits, lane);
            ((PPCVRegister *)bytes)->u32[lane] =
                bits & 3 ? make_pointer(more) ^ (more >> 32 & 0x8000000F) : make_word(state, more);
        }
    } else if (place->size == sizeof(PPCRegister)) {
        ((PPCRegister *)bytes)->u64 =
            number / 32 == 1 ? make_double(state, bits) : make_integer(state, bits);
    } else if (place->size) {
        *bytes = bits & 1;
    }
}

void state_fill_registers(const State *state, uint32_t occasion, const VerifySet *set,
                          PPCContext *context)
{
    uint64_t seed = mix(~state->seed, occasion);
    for (unsigned number = 0; number < VERIFY_REGISTER_COUNT; number++) {
        if (verify_set_has(set, number)) {
            fill_register(state, mix(seed, number), number, context);
        }
    }
    xl_stop_collecting(&context->fpscr);
    xl_switch_mode(&context->fpscr, seed & 1 ? XL_MODE_SCALAR : XL_MODE_VECTOR);
}

void state_fill_context(const State *state, PPCContext *context)
{
    static const VerifySet all = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    memset(context, 0, sizeof *context);
    state_fill_registers(state, UINT32_MAX, &all, context);
    context->r1.u64 = STACK_POINTER;
    context->r13.u64 = make_pointer(state->seed);
    context->lr = RETURN_ADDRESS;
    context->reserved_address = 0;
}
