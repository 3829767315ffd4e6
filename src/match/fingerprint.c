#include "match/fingerprint.h"

#include "analysis/patterns/shapes.h"

/* A label may reach all of its function, and a function may have thousands of labels. */
enum { MOST_LABEL_BLOCKS = 16, LONGEST_LITERAL = 256 };

typedef struct {
    Arena *arena;
    const References *references;
    const Function *function;
    Fingerprint *print;
    uint32_t high_halves; /* A bit for each register that last got the top of an address */
} Taker;

static uint32_t function_index(const Program *program, uint32_t address)
{
    const Function *function = program_function_at(program, address);
    /* The linker puts stubs where a branch does not reach, which differs between versions. */
    while (function && function->is_stub && function->forwards_to) {
        function = program_function_at(program, function->forwards_to);
    }
    return function ? (uint32_t)(function - program->functions.items) : NO_FUNCTION;
}

static void add_link(Taker *taker, uint32_t address)
{
    ARRAY_PUSH(taker->arena, &taker->print->links,
               (Link){address, function_index(taker->references->program, address)});
}

static void add_literal(Taker *taker, const Use *use)
{
    const Image *image = taker->references->image;
    const ImageSection *section = image_section_at(image, use->target);
    const GuestString *string = references_string_around(taker->references, use->target);
    uint32_t size = 0;
    if (use->kind == USE_ADDRESS && string) {
        size = MINIMUM(string->address + string->size - use->target, LONGEST_LITERAL);
    } else if (use->kind == USE_READ && !use->is_indexed && section && !section->writable &&
               !image_bytes(image, image_word(image, use->target), 1)) {
        size = use->size;
    }
    const uint8_t *bytes = image_bytes(image, use->target, size);
    if (size && bytes) {
        ARRAY_PUSH(taker->arena, &taker->print->literals,
                   (uint32_t)map_key_of_text((const char *)bytes, size));
    }
}

/* The bits of the word that a linker may fill with half of an address. */
static uint32_t relocatable_bits(PpcInstruction instruction)
{
    uint32_t primary = instruction.word >> 26;
    if (primary == 58 || primary == 62) {
        return 0xFFFC;
    }
    bool adds = (primary >= 12 && primary <= 15) || primary == 24 || primary == 25;
    return adds || (primary >= 32 && primary <= 55) ? 0xFFFF : 0;
}

static bool adds_high_half(const Image *image, PpcInstruction instruction)
{
    uint32_t half = instruction.word & 0xFFFF;
    return instruction.opcode == PPC_ADDIS && half - (image->base >> 16) <= (image->size >> 16) + 1;
}

static uint32_t take_branch(Taker *taker, PpcInstruction instruction, uint32_t address)
{
    const Function *function = taker->function;
    uint32_t target = ppc_branch_target(instruction, address);
    const Block *block = instruction.link ? NULL : ARRAY_FIND(&function->blocks, target);
    if (block) {
        taker->print->code =
            hash_mix(taker->print->code, (uint64_t)(block - function->blocks.items));
    } else {
        add_link(taker, target);
    }
    return instruction.word & ~(instruction.opcode == PPC_B ? 0x03FFFFFCU : 0xFFFCU);
}

/* `use` may be null. Where paths disagree about a base there is none, though the low half moves. */
static uint32_t take_other(Taker *taker, PpcInstruction instruction, const Use *use)
{
    const Image *image = taker->references->image;
    bool is_high = adds_high_half(image, instruction);
    uint32_t base = instruction.opcode == PPC_ORI ? instruction.d : instruction.a;
    bool is_relocated = is_high || (base && taker->high_halves >> base % 32 & 1);
    if (use && use->kind != USE_CONSTANT && image_bytes(image, use->target, 1)) {
        is_relocated = true;
        add_link(taker, use->target);
        add_literal(taker, use);
    }
    if (taker->high_halves) {
        taker->high_halves &= ~general_registers(ppc_effects(instruction).writes);
    }
    taker->high_halves |= is_high ? 1U << instruction.d : 0;
    return instruction.word & ~(is_relocated ? relocatable_bits(instruction) : 0);
}

static void take_block(Taker *taker, Block block)
{
    const UseArray *uses = &taker->references->uses;
    Fingerprint *print = taker->print;
    uint32_t next_use = ARRAY_LOWER_BOUND(uses, block.start);
    for (uint32_t address = block.start; address != block.end; address += 4) {
        while (next_use < uses->count && uses->items[next_use].source < address) {
            next_use++;
        }
        bool has_use = next_use < uses->count && uses->items[next_use].source == address;
        PpcInstruction instruction = ppc_decode(image_word(taker->references->image, address));
        uint32_t word =
            is_direct_branch(instruction)
                ? take_branch(taker, instruction, address)
                : take_other(taker, instruction, has_use ? &uses->items[next_use] : NULL);
        print->code = hash_mix(print->code, word);
        print->words.items[print->words.count++] = word;
        print->places.items[print->places.count++] = address;
    }
}

static uint64_t identity_of(const Function *function)
{
    if (function->import) {
        return hash_mix(map_key_of_string(function->import->library), function->import->ordinal);
    }
    const char *symbol = function_symbol(function);
    return symbol ? map_key_of_string(symbol) : 0;
}

static void take_function(Taker *taker)
{
    const Function *function = taker->function;
    Fingerprint *print = taker->print;
    uint32_t first = 0, end = function->blocks.count, length = 0;
    if (function->is_label) {
        first = ARRAY_LOWER_BOUND(&function->blocks, function->address);
        end = MINIMUM(end, first + MOST_LABEL_BLOCKS);
    }
    for (uint32_t i = first; i < end; i++) {
        length += (function->blocks.items[i].end - function->blocks.items[i].start) / 4;
    }
    print->words.items = ARENA_NEW(taker->arena, uint32_t, length + 1);
    print->places.items = ARENA_NEW(taker->arena, uint32_t, length + 1);
    print->identity = identity_of(function);
    print->code = function->import ? print->identity : 0;
    for (uint32_t i = first; i < end; i++) {
        take_block(taker, function->blocks.items[i]);
    }
    /* Functions that share all their code differ in where they enter it. */
    print->code = hash_mix(print->code, ARRAY_LOWER_BOUND(&print->places, function->address));
    print->content = print->code;
    ARRAY_FOR_EACH(literal, &print->literals) {
        print->content = hash_mix(print->content, *literal);
    }
}

static void relate(Arena *arena, Fingerprint *prints, uint32_t from, Relation relation, uint32_t to)
{
    if (from != NO_FUNCTION && to != NO_FUNCTION && from != to) {
        ARRAY_PUSH(arena, &prints[from].related[relation], to);
        ARRAY_PUSH(arena, &prints[to].related[relation ^ 1], from);
    }
}

Fingerprint *fingerprints_take(Arena *arena, const References *references)
{
    const Program *program = references->program;
    Fingerprint *prints = ARENA_NEW(arena, Fingerprint, program->functions.count + 1);
    for (uint32_t i = 0; i < program->functions.count; i++) {
        take_function(&(Taker){arena, references, &program->functions.items[i], &prints[i], 0});
        ARRAY_FOR_EACH(link, &prints[i].links) {
            if (link->function != NO_FUNCTION &&
                program->functions.items[link->function].kind != FUNCTION_LADDER) {
                relate(arena, prints, i, RELATION_CALLEE, link->function);
            }
        }
    }
    ARRAY_FOR_EACH(use, &references->uses) {
        if (use->kind == USE_POINTER) {
            relate(arena, prints, function_index(program, use->target), RELATION_NEXT_SLOT,
                   function_index(program, image_word(program->image, use->source + 4)));
        }
    }
    for (uint32_t i = 0; i < program->functions.count; i++) {
        for (int relation = 0; relation < RELATION_COUNT; relation++) {
            array_sort_unique(&prints[i].related[relation]);
        }
    }
    return prints;
}

static uint32_t operation_of(PpcInstruction instruction)
{
    uint32_t number = instruction.a == 1 ? 0 : (uint32_t)instruction.immediate;
    return (uint32_t)hash_mix(instruction.opcode, (uint64_t)number << 16);
}

static void need_features(Arena *arena, Fingerprint *print)
{
    Uint32Array *features = &print->features;
    if (features->items) {
        return;
    }
    features->items =
        ARENA_NEW(arena, uint32_t, 2 * print->words.count + print->literals.count + 1);
    uint32_t previous = 0;
    ARRAY_FOR_EACH(word, &print->words) {
        PpcInstruction instruction = ppc_decode(*word);
        features->items[features->count++] = operation_of(instruction);
        features->items[features->count++] = previous << 16 | instruction.opcode;
        previous = instruction.opcode;
    }
    ARRAY_FOR_EACH(literal, &print->literals) {
        features->items[features->count++] = *literal;
    }
    ARRAY_SORT(features, array_compare_keys);
}

uint32_t fingerprint_similarity(Arena *arena, Fingerprint *left, Fingerprint *right)
{
    if (left->content == right->content) {
        return 100;
    }
    need_features(arena, left);
    need_features(arena, right);
    const Uint32Array *first = &left->features, *second = &right->features;
    uint64_t common = 0;
    for (uint32_t i = 0, j = 0; i < first->count && j < second->count;) {
        uint32_t one = first->items[i], other = second->items[j];
        common += one == other;
        i += one <= other;
        j += other <= one;
    }
    return common ? (uint32_t)MINIMUM(200 * common / (first->count + second->count), 99) : 0;
}

void fingerprint_landmarks(Arena *arena, const Fingerprint *print, Uint32Array *landmarks)
{
    uint32_t last = 0, before_last = 0;
    ARRAY_FOR_EACH(word, &print->words) {
        uint32_t operation = operation_of(ppc_decode(*word));
        ARRAY_PUSH(arena, landmarks, (uint32_t)hash_mix(hash_mix(before_last, last), operation));
        before_last = last;
        last = operation;
    }
    ARRAY_FOR_EACH(literal, &print->literals) {
        ARRAY_PUSH(arena, landmarks, *literal);
    }
}
