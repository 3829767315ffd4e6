/* Changing bytes at random hardly ever gives a branch that stays in the code, or two instructions
 * that share a register. This changes whole words, to such as mean something. */
#include "fuzz/translation/input.h"
#include "ppc/table.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *result, size_t max_size,
                                 unsigned seed);

typedef struct {
    Input input;
    unsigned seed;
    Part part;
    uint32_t index; /* Of the word at which the change starts */
    uint8_t words[256];
    size_t size;
} Change;

static uint32_t below(Change *change, size_t count)
{
    return count ? (uint32_t)(rand_r(&change->seed) % count) : 0;
}

static uint32_t any_word(Change *change)
{
    return below(change, 1 << 16) << 16 | below(change, 1 << 16);
}

#define ONE_OF(change, ...) \
    ((const uint32_t[]){__VA_ARGS__}[below(change, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))])

static void add(Change *change, uint32_t word)
{
    store_big32(change->words + change->size, word);
    change->size += 4;
}

static uint32_t any_index(Change *change, Part part)
{
    return below(change, change->input.parts[part].size / 4 + 1);
}

static uint32_t any_address(Change *change, Part part)
{
    return input_address(&change->input, part) + 4 * any_index(change, part);
}

static uint32_t code_address(Change *change)
{
    return any_address(change, below(change, 8) ? PART_CODE : PART_MORE_CODE);
}

static uint32_t any_pointer(Change *change)
{
    return below(change, 2) ? code_address(change)
                            : any_address(change, PART_CODE + below(change, PART_IMPORTS - 1));
}

static uint32_t any_register(Change *change)
{
    return ONE_OF(change, 0, 1, 1, 3, 3, 4, 11, 12, 12, 31);
}

static void add_instruction(Change *change)
{
    const PpcRow *row = &ppc_rows[1 + below(change, PPC_OPCODE_COUNT - 1)];
    uint32_t operands =
        any_register(change) << 21 | any_register(change) << 16 |
        ONE_OF(change, 3 << 11, 12 << 11 | 3 << 6, 8, 0xFFF8, any_word(change) >> 16);
    add(change,
        row->match | ((below(change, 4) ? operands : any_word(change)) & ~ppc_row_mask(row)));
}

/* Those that analysis and the summaries look for. */
static void add_telling_instruction(Change *change)
{
    uint32_t d = any_register(change) << 21, a = any_register(change) << 16;
    uint32_t offset = (uint16_t)(8 * below(change, 32) - 128);
    /* blr, blrl, bctr, bctrl, beqlr, bnectr, trap, padding; mflr, mtlr, mtctr, mfcr, mtcr, mr;
     * addi, cmplwi, stwu, lwz, stw, ld, std, lfd, stfd */
    add(change,
        ONE_OF(change, 0x4E800020, 0x4E800021, 0x4E800420, 0x4E800421, 0x4D820020, 0x4C820420,
               0x7FE00008, 0, 0x7C0802A6 | d, 0x7C0803A6 | d, 0x7C0903A6 | d, 0x7C000026 | d,
               0x7C0FF120 | d, 0x7C000378 | d | a | d >> 10, 0x38000000 | d | a | offset,
               0x28000000 | a | below(change, 8), 0x94210000 | offset, 0x80000000 | d | a | offset,
               0x90000000 | d | a | offset, 0xE8010000 | d | offset, 0xF8010000 | d | offset,
               0xC8010000 | d | offset, 0xD8010000 | d | offset));
}

static void add_branch(Change *change)
{
    uint32_t here = input_address(&change->input, change->part) + 4 * change->index;
    uint32_t distance = below(change, 2) ? code_address(change) - here : 4 * below(change, 9) - 16;
    uint32_t condition = ONE_OF(change, 4, 12, 16, below(change, 32)) << 21 | below(change, 4)
                                                                                  << 16;
    add(change, (below(change, 2) ? 0x48000000 | (distance & 0x3FFFFFC)
                                  : 0x40000000 | condition | (distance & 0xFFFC)) |
                    (below(change, 3) == 0));
}

/* lis, then addi or lwz. */
static void add_address_pair(Change *change)
{
    uint32_t address = any_pointer(change), number = any_register(change);
    add(change, 0x3C000000 | number << 21 | (address + 0x8000) >> 16);
    add(change,
        ONE_OF(change, 0x38000000, 0x80000000) | number << 21 | number << 16 | (address & 0xFFFF));
}

static void add_run(Change *change, const Input *source)
{
    Bytes part = source->parts[change->part];
    uint32_t start = below(change, 2) ? change->index : below(change, part.size / 4);
    for (uint32_t i = 0, count = 1 + below(change, 1 << below(change, 7)); i < count; i++) {
        add(change, part_word(part, start + i));
    }
}

static void add_record(Change *change)
{
    uint32_t size = 4 * below(change, 24);
    if (change->part == PART_PDATA) {
        change->index &= ~1U;
        add(change, code_address(change));
        add(change, ONE_OF(change, 1, 1, 2, 3) << 30 | size << 6 | below(change, 4));
    } else if (change->part == PART_IMPORTS) {
        change->index -= change->index % 3;
        add(change, any_pointer(change));
        add(change, code_address(change));
        /* DbgPrint, KeSetCurrentStackPointers, RtlCaptureContext, RtlRaiseException, RtlUnwind */
        add(change, ONE_OF(change, 3, 155, 281, 310, 327, below(change, 900)));
    } else if (change->part == PART_SYMBOLS) {
        change->index &= ~1U;
        add(change, code_address(change));
        add(change, size);
    } else {
        change->index &= ~3U;
        add(change, any_word(change));
        for (int i = 0; i < 3; i++) {
            add(change, code_address(change));
        }
    }
}

static void add_words(Change *change)
{
    uint32_t old = part_word(change->input.parts[change->part], change->index);
    uint32_t choice = below(change, 8);
    if (change->part == PART_OPTIONS || choice == 0) {
        add(change, old ^ 1U << below(change, change->part == PART_OPTIONS ? 23 : 32));
    } else if (choice == 1) {
        add(change, old);
        LLVMFuzzerMutate(change->words, 4, 4);
    } else if (choice == 2) {
        add_run(change, &change->input);
    } else if (change->part == PART_CODE || change->part == PART_MORE_CODE) {
        static void (*const adders[])(Change *) = {add_instruction, add_telling_instruction,
                                                   add_telling_instruction, add_branch,
                                                   add_address_pair};
        adders[choice - 3](change);
    } else if (change->part == PART_PDATA || change->part >= PART_IMPORTS) {
        add_record(change);
    } else {
        add(change, below(change, 3) ? any_pointer(change) : below(change, 12) - 2);
    }
}

static Change change_start(Bytes whole, unsigned seed)
{
    Change change = {.input = input_split(whole), .seed = seed};
    change.part = below(&change, 2) ? PART_CODE : below(&change, PART_COUNT);
    change.index = any_index(&change, change.part);
    return change;
}

/* Mostly replaces words, since inserting or removing one moves what addresses point to. */
static size_t change_finish(Change *change, uint8_t *result, size_t max_size)
{
    bool is_list = change->part >= PART_PDATA;
    uint32_t choice = change->part == PART_OPTIONS ? 2 : below(change, is_list ? 4 : 12);
    size_t added = choice == 0 ? 0 : change->size, removed = choice == 1 ? 0 : change->size;
    Text text = {0};
    for (Part index = 0; index < PART_COUNT; index++) {
        Bytes part = change->input.parts[index];
        size_t start = index == change->part ? 4 * change->index : part.size;
        size_t rest = MINIMUM(start + removed, part.size);
        text_append_bytes(&text, part.data, start);
        text_append_bytes(&text, change->words, index == change->part ? added : 0);
        text_append_bytes(&text, part.data + rest, part.size - rest);
        text_append(&text, PART_SEPARATOR);
    }
    size_t size = MINIMUM(text.length, max_size);
    memcpy(result, text.data, size);
    text_free(&text);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    Change change = change_start((Bytes){data, size}, seed);
    add_words(&change);
    return change_finish(&change, data, max_size);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
                                 size_t second_size, uint8_t *result, size_t max_size,
                                 unsigned seed)
{
    Change change = change_start((Bytes){first, first_size}, seed);
    Input other = input_split((Bytes){second, second_size});
    add_run(&change, &other);
    return change_finish(&change, result, max_size);
}
