#include "image/image.h"

#include "image/elf.h"
#include "image/xex.h"

static const char wanted[] = "an Xbox 360 executable (XEX2 or ELF)";

const Image *image_parse(Arena *arena, const char *path, Bytes file, Diagnostics *diagnostics)
{
    Loader loader = {arena, arena_string(arena, path), diagnostics};
    Image *image = ARENA_NEW(arena, Image, 1);
    image->path = loader.path;
    bool loaded = xex_has_signature(file)   ? xex_load(&loader, file, image)
                  : elf_has_signature(file) ? elf_load(&loader, file, image)
                                            : loader_refuse_foreign(&loader, file, wanted);
    return loaded ? image : NULL;
}

const Image *image_load(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    Bytes file;
    return loader_read_file(&(Loader){arena, path, diagnostics}, wanted, &file)
               ? image_parse(arena, path, file, diagnostics)
               : NULL;
}

const char *image_hash(Arena *arena, const Image *image)
{
    uint8_t digest[XEX_DIGEST_SIZE];
    xex_digest((Bytes){image->memory, image->size}, (Bytes){0}, digest);
    const char *text = "";
    for (size_t i = 0; i < sizeof digest; i += 4) {
        text = arena_format(arena, "%s%08x", text, load_big32(digest + i));
    }
    return text;
}

const ImageSection *image_section_at(const Image *image, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&image->sections, address + 1);
    const ImageSection *section = after ? &image->sections.items[after - 1] : NULL;
    return section && address - section->address < section->size ? section : NULL;
}

bool image_is_code(const Image *image, uint32_t address)
{
    const ImageSection *section = address % 4 == 0 ? image_section_at(image, address) : NULL;
    return section && section->executable && section->size - (address - section->address) >= 4;
}
