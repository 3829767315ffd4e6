#include "image/pe.h"

#include <string.h>

#include "base/map.h"

bool pe_has_signature(Bytes memory)
{
    if (memory.size < PE_HEADER_POINTER + 4 || memcmp(memory.data, "MZ", 2) != 0) {
        return false;
    }
    uint32_t header = load_little32(memory.data + PE_HEADER_POINTER);
    return bytes_contain(memory, header, PE_OPTIONAL_HEADER) &&
           memcmp(memory.data + header, "PE\0", 4) == 0;
}

/* Returns where the section's contents end. */
static uint32_t read_section(const Loader *loader, Image *image, const uint8_t *header)
{
    uint32_t offset = load_little32(header + PE_SECTION_ADDRESS);
    uint32_t size = load_little32(header + PE_SECTION_SIZE);
    uint32_t stored_size = load_little32(header + PE_SECTION_STORED_SIZE);
    uint32_t flags = load_little32(header + PE_SECTION_FLAGS);
    ImageSection section = {.address = image->base + offset,
                            .size = size ? size : stored_size,
                            .name = arena_substring(loader->arena, (const char *)header, 8),
                            .executable = flags & (PE_SECTION_CODE | PE_SECTION_EXECUTABLE),
                            .writable = flags & PE_SECTION_WRITABLE};
    /* The XEX builder drops the relocations and reuses their place, but leaves their header. */
    if (offset >= image->size || strcmp(section.name, ".reloc") == 0) {
        return 0;
    }
    /* The export table has a section that is marked as code but holds none. */
    section.executable &= strcmp(section.name, ".xedata") != 0;
    loader_add_section(loader, image, section);
    uint32_t contents = MINIMUM(MINIMUM(section.size, stored_size), image->size - offset);
    return contents ? offset + contents : 0;
}

static bool read_unwind_records(const Loader *loader, Image *image, Bytes header)
{
    if (bytes_contain(header, PE_EXCEPTION_DIRECTORY, 8) &&
        load_little32(header.data + PE_DIRECTORY_COUNT) > 3) {
        uint32_t offset = load_little32(header.data + PE_EXCEPTION_DIRECTORY);
        uint32_t size = load_little32(header.data + PE_EXCEPTION_DIRECTORY + 4);
        if (size > 0) {
            return loader_read_unwind_records(loader, image, image->base + offset, size);
        }
    }
    ARRAY_FOR_EACH(section, &image->sections) {
        if (strcmp(section->name, ".pdata") == 0) {
            return loader_read_unwind_records(loader, image, section->address, section->size);
        }
    }
    return true;
}

bool pe_read(const Loader *loader, Image *image, uint32_t *initialised)
{
    Bytes memory = {image->memory, image->size};
    if (!pe_has_signature(memory)) {
        return loader_fail(loader, "the image has no PE header: it is damaged, or holds only data");
    }
    uint32_t start = load_little32(memory.data + PE_HEADER_POINTER);
    const uint8_t *header = memory.data + start;
    uint32_t machine = load_little16(header + PE_MACHINE);
    if (machine != PE_BIG_ENDIAN_POWERPC) {
        return loader_fail(loader, "the image is for machine 0x%X, not for the console's PowerPC",
                           machine);
    }
    uint32_t count = load_little16(header + PE_SECTION_COUNT);
    uint32_t header_size = PE_OPTIONAL_HEADER + load_little16(header + PE_OPTIONAL_HEADER_SIZE);
    if (!bytes_contain(memory, start, header_size + count * PE_SECTION_HEADER_SIZE)) {
        return loader_damaged(loader, "the section table lies outside the image");
    }
    *initialised = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t end =
            read_section(loader, image, header + header_size + i * PE_SECTION_HEADER_SIZE);
        *initialised = MAXIMUM(*initialised, end);
    }
    return read_unwind_records(loader, image, (Bytes){header, header_size});
}

/* The table that a field of the directory points to. Offsets count from the directory. */
static const uint8_t *export_table(Bytes directory, uint32_t field, uint64_t size)
{
    uint32_t offset = load_little32(directory.data + field);
    return bytes_contain(directory, offset, size) ? directory.data + offset : NULL;
}

/* The name of each of the `count` exports, or null if a table is damaged. */
static const char **read_export_names(Arena *arena, Bytes directory, uint32_t count)
{
    uint64_t name_count = load_little32(directory.data + PE_EXPORT_NAME_COUNT);
    const uint8_t *offsets = export_table(directory, PE_EXPORT_NAMES, 4 * name_count);
    const uint8_t *indices = export_table(directory, PE_EXPORT_NAME_INDICES, 2 * name_count);
    if (!offsets || !indices || name_count > IMAGE_MOST_EXPORTS) {
        return NULL;
    }
    const char **names = ARENA_NEW(arena, const char *, count);
    for (uint32_t i = 0; i < name_count; i++) {
        uint32_t index = load_little16(indices + 2 * i);
        const char *name = loader_string(directory, load_little32(offsets + 4 * i));
        if (index >= count || !name) {
            return NULL;
        }
        names[index] = name;
    }
    return names;
}

bool pe_read_exports(const Loader *loader, Image *image, uint32_t offset)
{
    if (!image_bytes(image, image->base + offset, PE_EXPORT_DIRECTORY_SIZE)) {
        return loader_damaged(loader, "the export names lie outside the image");
    }
    Bytes directory = {image->memory + offset, image->size - offset};
    uint32_t first_ordinal = load_little32(directory.data + PE_EXPORT_FIRST_ORDINAL);
    uint32_t count = load_little32(directory.data + PE_EXPORT_COUNT);
    const uint8_t *addresses = export_table(directory, PE_EXPORT_ADDRESSES, 4 * (uint64_t)count);
    const char **names = addresses && count <= IMAGE_MOST_EXPORTS
                             ? read_export_names(loader->arena, directory, count)
                             : NULL;
    if (!names) {
        return loader_damaged(loader, "the table of export names makes no sense");
    }
    Map by_ordinal = {0};
    for (uint32_t i = 0; i < image->exports.count; i++) {
        map_put(loader->arena, &by_ordinal, image->exports.items[i].ordinal, i);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t target = load_little32(addresses + 4 * i);
        ImageExport export = {image->base + target, first_ordinal + i, names[i]};
        uint32_t known = map_get(&by_ordinal, export.ordinal);
        if (known != MAP_ABSENT && image->exports.items[known].address == export.address) {
            image->exports.items[known].name = export.name;
        } else if (target != 0 && target < image->size) {
            ARRAY_PUSH(loader->arena, &image->exports, export);
        }
    }
    return true;
}
