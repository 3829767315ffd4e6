/* Whether the entries of a configuration fit the executable. */
#include "config/merge.h"
#include "ppc/instruction.h"

static bool holds(const Image *image, uint32_t address)
{
    return image_bytes(image, address, 1);
}

static void check_ladder(const ConfigLadder *ladder, const Image *image, Diagnostics *diagnostics)
{
    const uint32_t *words = ladder->first_words;
    if (image_word(image, ladder->address) != words[0] ||
        (words[1] && image_word(image, ladder->address + 4) != words[1])) {
        diagnose_error(diagnostics, ladder->location,
                       "'%s' is 0x%08X, but that routine does not start there", ladder->key,
                       ladder->address);
        diagnose_hint(diagnostics, "remove the key: these routines are found by their contents");
    }
}

/* With several binaries, a name in the hook sources may belong to another one. */
static void excuse_foreign_mentions(Arena *arena, Config *config, const Image *image)
{
    config->mentions.items =
        arena_copy(arena, config->mentions.items, config->mentions.count * sizeof(ConfigMention));
    ARRAY_FOR_EACH(mention, &config->mentions) {
        uint32_t address;
        mention->must_exist = mention->must_exist &&
                              string_names_address(mention->name, &address) &&
                              holds(image, address);
    }
}

static void check_device_access(const ConfigDeviceAccess *access, const Image *image,
                                Diagnostics *diagnostics)
{
    PpcInstruction instruction = ppc_decode(image_word(image, access->address));
    if (!image_is_code(image, access->address) || instruction.access_size > 8 ||
        !(instruction.flags & (access->is_write ? PPC_STORES : PPC_LOADS))) {
        diagnose_error(diagnostics, access->location, "there is no scalar %s at 0x%08X",
                       access->is_write ? "store" : "load", access->address);
        diagnose_hint(diagnostics, "list the address of the instruction, not of the register");
    }
}

static void hint_at_code(const Image *image, uint32_t address, Diagnostics *diagnostics)
{
    Text text = {0};
    uint32_t meant;
    text_append_decimal(&text, address);
    if (string_to_address(text.data, &meant) && image_is_code(image, meant)) {
        diagnose_hint(diagnostics, "write 0x%s: without 0x a number is decimal", text.data);
    } else {
        text_clear(&text);
        ARRAY_FOR_EACH(section, &image->sections) {
            if (section->executable && text.length < 80) {
                text_format(&text, " 0x%08X-0x%08X", section->address,
                            section->address + section->size);
            }
        }
        diagnose_hint(diagnostics,
                      "give the address in memory, in this version of the game; it has code at%s",
                      text_string(&text));
    }
    text_free(&text);
}

static void check_code(const Image *image, const char *what, uint32_t address, Location location,
                       Diagnostics *diagnostics)
{
    if (address && !image_is_code(image, address)) {
        diagnose_error(diagnostics, location, "the %s at 0x%08X lies outside the code of %s", what,
                       address, image->path);
        hint_at_code(image, address, diagnostics);
    }
}

static void check_function(const ConfigFunction *function, const Image *image,
                           Diagnostics *diagnostics)
{
    check_code(image, "function", function->address, function->location, diagnostics);
    check_code(image, "parent", function->parent, function->location, diagnostics);
    uint32_t end = function->address + (function->size & ~3U);
    if (end != function->address && image_is_code(image, function->address) &&
        !image_is_code(image, end - 4)) {
        diagnose_warning(diagnostics, function->location,
                         "this function would end at 0x%08X, outside the code", end);
        diagnose_hint(diagnostics, "leave its size out, and analysis finds the end");
    }
}

static void check_entries(const Config *config, const Image *image, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(function, &config->functions) {
        check_function(function, image, diagnostics);
    }
    ARRAY_FOR_EACH(shim, &config->shims) {
        check_code(image, "routine", shim->address, shim->location, diagnostics);
    }
    ARRAY_FOR_EACH(range, &config->data_ranges) {
        if (range->address && !holds(image, range->address)) {
            diagnose_error(diagnostics, range->location, "the data at 0x%08X lies outside %s",
                           range->address, image->path);
        }
    }
    check_code(image, "setjmp", config->setjmp_address,
               config_locate_address(config, config->setjmp_address), diagnostics);
    check_code(image, "longjmp", config->longjmp_address,
               config_locate_address(config, config->longjmp_address), diagnostics);
}

/* Every binary inherits these lists whole, so with several an address may be another's. */
static void check_lists(const Config *config, const Image *image, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(address, &config->analysis.exception_handlers) {
        if (!config->shared || holds(image, *address)) {
            check_code(image, "exception handler", *address,
                       config_locate_address(config, *address), diagnostics);
        }
    }
    ARRAY_FOR_EACH(address, &config->analysis.indirect_calls) {
        if ((!config->shared || holds(image, *address)) &&
            ppc_decode(image_word(image, *address)).opcode != PPC_BCCTR) {
            diagnose_error(diagnostics, config_locate_address(config, *address),
                           "'indirect_calls' lists 0x%08X, where there is no bctr", *address);
            diagnose_hint(diagnostics, "list the address of the branch, not of its function");
        }
    }
}

const Config *config_for_image(Arena *arena, const Config *config, const Image *image,
                               Diagnostics *diagnostics)
{
    Config *result = arena_copy(arena, config, sizeof *config);
    if (result->shared) {
        merge_shared(arena, result, image, diagnostics);
        if (result->mentions.count) {
            excuse_foreign_mentions(arena, result, image);
        }
    }
    check_entries(result, image, diagnostics);
    check_lists(config, image, diagnostics);
    ARRAY_FOR_EACH(ladder, &result->ladders) {
        check_ladder(ladder, image, diagnostics);
    }
    ARRAY_FOR_EACH(access, &result->device_accesses) {
        check_device_access(access, image, diagnostics);
    }
    return result;
}
