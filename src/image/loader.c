#include "image/loader.h"

#include <inttypes.h>
#include <string.h>

bool loader_require(const Loader *loader, Bytes file, uint64_t offset, uint64_t size,
                    const char *what)
{
    if (bytes_contain(file, offset, size)) {
        return true;
    }
    (void)loader_fail(loader, "the file is cut short: it has %zu bytes, but %s ends at %" PRIu64,
                      file.size, what, offset + size);
    diagnose_hint(loader->diagnostics, "copy or extract it again, and let that finish");
    return false;
}

bool loader_check_extent(const Loader *loader, uint32_t base, uint64_t size)
{
    if (size > IMAGE_LARGEST_SIZE) {
        return loader_fail(loader, "the image would take %" PRIu64 " bytes; the limit is %d MiB",
                           size, IMAGE_LARGEST_SIZE >> 20);
    }
    if (size == 0 || base + size > UINT32_MAX) {
        return loader_damaged(loader, "no image can have %" PRIu64 " bytes at 0x%08X", size, base);
    }
    return true;
}

const char *loader_string(Bytes bytes, uint64_t offset)
{
    if (offset >= bytes.size) {
        return NULL;
    }
    const uint8_t *start = bytes.data + offset;
    size_t room = MINIMUM(bytes.size - offset, IMAGE_LONGEST_NAME + 1);
    return memchr(start, 0, room) ? (const char *)start : NULL;
}

void loader_add_section(const Loader *loader, Image *image, ImageSection section)
{
    uint32_t offset = section.address - image->base;
    if (offset < image->size && section.size > 0) {
        section.size = MINIMUM(section.size, image->size - offset);
        ARRAY_PUSH(loader->arena, &image->sections, section);
    }
}

bool loader_read_unwind_records(const Loader *loader, Image *image, uint32_t address, uint32_t size)
{
    /* With bit 30 clear, bit 31 marks a restore ladder, which has no handler before it. */
    enum { WITH_HANDLER = 3 };
    const uint8_t *records = image_bytes(image, address, size);
    if (!records) {
        return loader_damaged(loader, ".pdata lies outside the image");
    }
    for (uint32_t offset = 0; offset + 8 <= size; offset += 8) {
        uint32_t fields = load_big32(records + offset + 4);
        ImageUnwindRecord record = {.address = load_big32(records + offset),
                                    .size = 4 * (fields >> 8 & 0x3FFFFF),
                                    .prologue_size = 4 * (fields & 0xFF),
                                    .entry_address = address + offset,
                                    .has_handler = fields >> 30 == WITH_HANDLER};
        if (record.address == 0) {
            continue; /* Padding */
        }
        if (record.address % 4 != 0 || !image_bytes(image, record.address, record.size)) {
            return loader_damaged(loader, "the .pdata record at 0x%08X describes no function",
                                  address + offset);
        }
        ARRAY_PUSH(loader->arena, &image->unwind_records, record);
    }
    return true;
}

/* Names settle ties, so that the order does not depend on the C library's sort. */
static int compare_symbols(const void *left, const void *right)
{
    int order = array_compare_keys(left, right);
    return order ? order
                 : strcmp(((const ImageSymbol *)left)->name, ((const ImageSymbol *)right)->name);
}

static int compare_exports(const void *left, const void *right)
{
    int order = array_compare_keys(left, right);
    return order ? order
                 : array_compare_keys(&((const ImageExport *)left)->ordinal,
                                      &((const ImageExport *)right)->ordinal);
}

bool loader_finish(const Loader *loader, Image *image)
{
    if (image->sections.count > IMAGE_MOST_SECTIONS) {
        return loader_fail(loader, "the image has %u sections; the limit is %d",
                           image->sections.count, IMAGE_MOST_SECTIONS);
    }
    ARRAY_SORT(&image->sections, array_compare_keys);
    ARRAY_SORT(&image->imports, array_compare_keys);
    ARRAY_SORT(&image->exports, compare_exports);
    ARRAY_SORT(&image->symbols, compare_symbols);
    ARRAY_SORT(&image->unwind_records, array_compare_keys);
    for (uint32_t i = 1; i < image->sections.count; i++) {
        const ImageSection *section = &image->sections.items[i];
        if (section->address - section[-1].address < section[-1].size) {
            return loader_damaged(loader, "two sections overlap at 0x%08X", section->address);
        }
    }
    if (image->entry_point && !image_is_code(image, image->entry_point)) {
        return loader_damaged(loader, "the entry point 0x%08X is not code", image->entry_point);
    }
    return true;
}
