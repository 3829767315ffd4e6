/* Finds the parts of a XEX header, having checked once that all of them lie inside it. */
#include <string.h>

#include "image/lzx.h"
#include "image/xex.h"

bool xex_has_signature(Bytes file)
{
    return file.size >= 4 && memcmp(file.data, "XEX2", 4) == 0;
}

/* Empty if the value lies outside the header. */
static Bytes entry_value(Bytes header, const uint8_t *entry)
{
    uint32_t words = entry[3], offset = load_big32(entry + 4);
    if (words <= 1) {
        return (Bytes){entry + 4, 4};
    }
    if (!bytes_contain(header, offset, 4)) {
        return (Bytes){0};
    }
    size_t size = words == 0xFF ? MAXIMUM(load_big32(header.data + offset), 4) : 4 * words;
    return bytes_contain(header, offset, size) ? (Bytes){header.data + offset, size} : (Bytes){0};
}

Bytes xex_find(Bytes header, XexEntry key)
{
    uint32_t count = header.size ? load_big32(header.data + XEX_ENTRY_COUNT) : 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *entry = header.data + XEX_ENTRIES + 8 * i;
        if (load_big32(entry) == key) {
            return entry_value(header, entry);
        }
    }
    return (Bytes){0};
}

uint32_t xex_find_word(Bytes header, XexEntry key)
{
    Bytes value = xex_find(header, key);
    return value.size ? load_big32(value.data) : 0;
}

const char *xex_version_text(Arena *arena, uint32_t version)
{
    return arena_format(arena, "%u.%u.%u.%u", version >> 28, version >> 24 & 15,
                        version >> 8 & 0xFFFF, version & 0xFF);
}

static bool check_entries(const Loader *loader, Bytes header)
{
    uint64_t count = header.size < XEX_ENTRIES ? 0 : load_big32(header.data + XEX_ENTRY_COUNT);
    if (!bytes_contain(header, XEX_ENTRIES, 8 * count)) {
        return loader_damaged(loader, "the header is too small for its entries");
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t *entry = header.data + XEX_ENTRIES + 8 * i;
        if (entry_value(header, entry).size == 0) {
            return loader_damaged(loader, "entry 0x%X lies outside the header", load_big32(entry));
        }
    }
    return true;
}

static bool read_security(const Loader *loader, XexHeader *header)
{
    Bytes bytes = header->bytes;
    uint32_t offset = load_big32(bytes.data + XEX_SECURITY_OFFSET);
    if (!bytes_contain(bytes, offset, XEX_SECURITY_PAGE_RUNS)) {
        return loader_damaged(loader, "the security block lies outside the header");
    }
    header->security = bytes.data + offset;
    uint64_t runs = load_big32(header->security + XEX_SECURITY_PAGE_RUN_COUNT);
    if (!bytes_contain(bytes, offset + XEX_SECURITY_PAGE_RUNS, runs * XEX_PAGE_RUN_SIZE)) {
        return loader_damaged(loader, "the page table lies outside the header");
    }
    uint32_t base = xex_find_word(bytes, XEX_ENTRY_BASE);
    header->base = base ? base : load_big32(header->security + XEX_SECURITY_BASE);
    header->image_size = load_big32(header->security + XEX_SECURITY_IMAGE_SIZE);
    return loader_check_extent(loader, header->base, header->image_size);
}

static bool read_format(const Loader *loader, XexHeader *header)
{
    Bytes format = header->format = xex_find(header->bytes, XEX_ENTRY_FORMAT);
    if (format.size < XEX_FORMAT_DETAILS) {
        return loader_damaged(loader, "the header does not say how the image is stored");
    }
    uint32_t encryption = load_big16(format.data + XEX_FORMAT_ENCRYPTED);
    uint32_t storage = load_big16(format.data + XEX_FORMAT_STORAGE);
    if (encryption > 1 || storage > XEX_DELTA) {
        return loader_damaged(loader, "encryption %u with compression %u is unknown", encryption,
                              storage);
    }
    header->encrypted = encryption;
    header->storage = storage;
    if (storage >= XEX_LZX && (format.size < XEX_FORMAT_FIRST_BLOCK + XEX_LINK_SIZE ||
                               !lzx_is_window_size(load_big32(format.data + XEX_FORMAT_DETAILS)))) {
        return loader_damaged(loader, "the header gives no valid LZX window");
    }
    return true;
}

bool xex_read_header(const Loader *loader, Bytes file, XexHeader *header)
{
    if (!xex_has_signature(file)) {
        return loader_refuse_foreign(loader, file, "a XEX2 file");
    }
    if (!loader_require(loader, file, 0, XEX_ENTRIES, "the start of the header")) {
        return false;
    }
    *header = (XexHeader){.bytes = {file.data, load_big32(file.data + XEX_HEADER_SIZE)}};
    if (header->bytes.size > XEX_LARGEST_HEADER) {
        return loader_fail(loader, "the header claims %zu bytes; the limit is %d MiB",
                           header->bytes.size, XEX_LARGEST_HEADER >> 20);
    }
    return loader_require(loader, file, 0, header->bytes.size, "the header") &&
           check_entries(loader, header->bytes) && read_security(loader, header) &&
           read_format(loader, header);
}
