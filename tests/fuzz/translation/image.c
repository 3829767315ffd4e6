#include "fuzz/translation/input.h"
#include "image/loader.h"
#include "image/ordinals.h"

Input input_split(Bytes whole)
{
    Input input;
    for (Part part = 0; part < PART_COUNT; part++) {
        input.parts[part] = take_part(&whole);
        input.parts[part].size = MINIMUM(input.parts[part].size, SECTION_DISTANCE);
    }
    input.options = part_word(input.parts[PART_OPTIONS], 0);
    return input;
}

static uint32_t section_offset(const Input *input, Part wanted)
{
    uint32_t offset = 0;
    for (Part part = PART_CODE; part < wanted; part++) {
        offset += part < PART_VARIABLES ? SECTION_DISTANCE : (input->parts[part].size + 3) & ~3U;
    }
    return offset;
}

uint32_t input_address(const Input *input, Part part)
{
    /* The usual place, two that absolute branches reach, and the very top. */
    const uint32_t bases[] = {0x82010000, 0, 0x100, -section_offset(input, PART_IMPORTS) - 4};
    return bases[input->options & OPTION_PLACE] + section_offset(input, part);
}

static void add_sections(const Loader *loader, const Input *input, Image *image)
{
    static const char *const names[] = {".text", ".rdata", ".data", ".pdata", ".eh_frame", "more"};
    uint8_t *memory = ARENA_NEW(loader->arena, uint8_t, image->size);
    image->memory = memory;
    for (Part part = PART_CODE; part < PART_IMPORTS; part++) {
        Bytes contents = input->parts[part];
        bool is_code = part == PART_CODE || part == PART_MORE_CODE;
        bool writable = is_code ? input->options & OPTION_WRITABLE_CODE : part == PART_VARIABLES;
        memcpy(memory + section_offset(input, part), contents.data, contents.size);
        loader_add_section(loader, image,
                           (ImageSection){input_address(input, part), contents.size,
                                          names[part - PART_CODE], is_code, writable});
    }
}

static void add_imports(Arena *arena, Bytes part, Image *image)
{
    for (size_t i = 0; i + 3 <= part.size / 4; i += 3) {
        ImageImport import = {part_word(part, i), part_word(part, i + 1),
                              (uint16_t)part_word(part, i + 2), "xboxkrnl.exe", NULL};
        const SystemExport *known = system_export_by_ordinal(import.library, import.ordinal);
        import.name = known ? known->name : NULL;
        if ((import.record_address | import.thunk_address) % 4 == 0 &&
            image_bytes(image, import.record_address, 4) &&
            (!import.thunk_address || image_bytes(image, import.thunk_address, 16))) {
            ARRAY_PUSH(arena, &image->imports, import);
        }
    }
}

static void add_symbols(Arena *arena, Bytes part, Image *image)
{
    static const char *const names[] = {"first", "main", "a b*/\\", "_setjmp", "longjmp", "first"};
    for (size_t i = 0; i + 2 <= part.size / 4; i += 2) {
        uint32_t address = part_word(part, i), size = part_word(part, i + 1);
        const char *name = names[i / 2 % COUNT_OF(names)];
        if (size && image_bytes(image, address, size)) {
            ARRAY_PUSH(arena, &image->symbols, (ImageSymbol){address, size, name, true});
        } else if (image_bytes(image, address, 1)) {
            ARRAY_PUSH(arena, &image->exports, (ImageExport){address, (uint32_t)i, name});
        }
    }
}

const Image *input_image(Arena *arena, const Input *input, Diagnostics *diagnostics)
{
    Loader loader = {arena, "game.xex", diagnostics};
    Image *image = ARENA_NEW(arena, Image, 1);
    *image = (Image){.path = loader.path,
                     .format = input->options & OPTION_ELF ? IMAGE_ELF : IMAGE_XEX,
                     .base = input_address(input, PART_CODE),
                     .size = section_offset(input, PART_IMPORTS),
                     .entry_point = input_address(input, PART_CODE)};
    add_sections(&loader, input, image);
    add_imports(arena, input->parts[PART_IMPORTS], image);
    add_symbols(arena, input->parts[PART_SYMBOLS], image);
    bool is_valid = loader_read_unwind_records(&loader, image, input_address(input, PART_PDATA),
                                               input->parts[PART_PDATA].size) &&
                    loader_finish(&loader, image);
    return is_valid ? image : NULL;
}
