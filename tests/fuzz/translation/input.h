/* The input of the translation target: parts, each of big-endian words, that make a valid image and
 * its settings whatever they hold. tests/system/fuzzing/fuzz_seeds.py writes the same form. */
#pragma once
#include "fuzz/support.h"

typedef enum {
    PART_OPTIONS, /* Two words, of Option and of Pass bits */
    /* Sections. The first three are 64 KiB apart, as guest.ld has them; the rest follow closely. */
    PART_CODE,
    PART_CONSTANTS,
    PART_VARIABLES,
    PART_PDATA,
    PART_EH_FRAME,
    PART_MORE_CODE,
    PART_IMPORTS, /* Each is a slot, a thunk and an ordinal */
    PART_SYMBOLS, /* Each is an address and a size; without a size it is an export */
    PART_ENTRIES, /* Of the configuration: each is bits that choose its form, and three values */
    PART_COUNT
} Part;

enum { SECTION_DISTANCE = 0x10000 };

typedef enum {
    OPTION_PLACE = 3, /* Two bits: see input_address */
    OPTION_SEALED = 1 << 2,
    OPTION_C = 1 << 3,
    OPTION_REXGLUE = 1 << 4,
    OPTION_FOLDS = 1 << 5,
    OPTION_FAST_MATH = 1 << 6,
    OPTION_SKIP_MSR = 1 << 7,
    OPTION_HANDLERS = 1 << 8,
    OPTION_TIGHT_LIMITS = 1 << 9,
    OPTION_ELF = 1 << 10,
    OPTION_WRITABLE_CODE = 1 << 11,
    OPTION_DUMPS = 1 << 12,
    OPTION_REPORTS = 1 << 13,
    OPTION_FIRST_FLAG = 1 << 16, /* And a bit for each further one of config_register_flags */
} Option;

typedef struct {
    Bytes parts[PART_COUNT];
    uint32_t options;
} Input;

/* 0 past the end. */
static inline uint32_t part_word(Bytes part, size_t index)
{
    return bytes_contain(part, 4 * index, 4) ? load_big32(part.data + 4 * index) : 0;
}

Input input_split(Bytes whole);
/* Where a part that is a section lies. For PART_IMPORTS, where the image ends. */
uint32_t input_address(const Input *input, Part part);
/* Null if a loader would have refused it. */
const Image *input_image(Arena *arena, const Input *input, Diagnostics *diagnostics);
/* Appends the configuration file. */
void input_settings(Text *text, const Input *input);
