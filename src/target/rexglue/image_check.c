#include "target/rexglue/image_check.h"

#include "base/path.h"
#include "target/common_files.h"

/* Only a few words are compared, because ports and mods change the image in memory. */
enum { MOST_WORDS = 16 };

static void append_word(Text *text, const Image *image, uint32_t address)
{
    text_format(text, "\n\t    || REX_LOAD_U32(0x%08X) != 0x%08X", address,
                image_word(image, address));
}

/* The places in the PE header where another build of the game differs: its time, its entry point
 * and the sizes of its sections. */
static Uint32Array header_words(Arena *arena, const Image *image)
{
    enum {
        HEADER_POINTER = 0x3C,
        TIME = 8,
        OPTIONAL_SIZE = 20,
        OPTIONAL_HEADER = 24,
        ENTRY_POINT = 40
    };
    enum { SECTION_HEADER_SIZE = 40, SECTION_SIZE = 8 };
    Uint32Array addresses = {0};
    uint32_t header =
        image->base + __builtin_bswap32(image_word(image, image->base + HEADER_POINTER));
    if (image->format != IMAGE_XEX || !image_bytes(image, header, ENTRY_POINT + 4)) {
        return addresses;
    }
    ARRAY_PUSH(arena, &addresses, header + TIME);
    ARRAY_PUSH(arena, &addresses, header + ENTRY_POINT);
    uint32_t section =
        header + OPTIONAL_HEADER + load_little16(image_bytes(image, header + OPTIONAL_SIZE, 2));
    for (uint32_t index = 0; index < MINIMUM(image->sections.count, MOST_WORDS); index++) {
        ARRAY_PUSH(arena, &addresses, section + index * SECTION_HEADER_SIZE + SECTION_SIZE);
    }
    return addresses;
}

static bool is_written_by_loader(const Image *image, uint32_t address)
{
    ARRAY_FOR_EACH(import, &image->imports) {
        if (address == import->record_address ||
            address - import->thunk_address < IMAGE_THUNK_SIZE) {
            return true;
        }
    }
    return false;
}

static void append_updated_words(Text *text, const Image *image, const Image *original)
{
    uint32_t count = 0, size = MINIMUM(image->size, original->size);
    for (uint32_t offset = 0; size - offset >= 4 && count < MOST_WORDS; offset += 4) {
        uint32_t address = image->base + offset;
        if (image_word(image, address) != image_word(original, address) &&
            !is_written_by_loader(image, address)) {
            append_word(text, image, address);
            count++;
        }
    }
}

/* Without the update, the SDK starts there. */
static void guard_former_entry(Text *text, Arena *arena, const Binary *binary, uint32_t address,
                               Program *mappings)
{
    TableLayout layout = common_table_layout(binary);
    if (address == binary->image->entry_point || address - layout.code_base >= layout.code_size) {
        return;
    }
    Function *function = ARRAY_FIND(&mappings->functions, address);
    text_append(text, "\nstatic REX_FUNC(xl_former_entry_point)\n{\n\txl_check_image(base);\n");
    if (function) {
        text_format(text, "\t%s(ctx, base);\n}\n", function->name);
        function->name = "xl_former_entry_point";
    } else {
        text_format(text, "\txenolith_stop(\"no function starts at 0x%08X\");\n}\n", address);
        ARRAY_PUSH(arena, &mappings->functions,
                   (Function){.address = address, .name = "xl_former_entry_point"});
    }
}

void rexglue_append_image_check(Text *text, Arena *arena, const Binary *binary, Program *mappings)
{
    const Config *config = binary->config;
    Diagnostics ignored = {0};
    const Image *original =
        config->patch_path ? image_load(arena, config->executable_path, &ignored) : NULL;
    diagnostics_free(&ignored);

    text_append(text, "\n#include \"xenolith/rexglue_image_check.h\"\n\n"
                      "bool xl_is_other_image([[maybe_unused]] uint8_t *base)\n{\n\treturn false");
    Uint32Array words = header_words(arena, binary->image);
    bool header_tells = !original;
    ARRAY_FOR_EACH(address, &words) {
        append_word(text, binary->image, *address);
        header_tells |=
            original && image_word(original, *address) != image_word(binary->image, *address);
    }
    if (!header_tells) {
        append_updated_words(text, binary->image, original);
    }
    text_append(text, ";\n}\n\nconst char xl_image_origin[] = ");
    text_append_c_string(text,
                         arena_format(arena, "%s with %s%s", path_name(config->executable_path),
                                      original ? "the update " : "no update",
                                      original ? path_name(config->patch_path) : ""));
    text_append(text, ";\n");
    if (original) {
        guard_former_entry(text, arena, binary, original->entry_point, mappings);
    }
}
