/* From an unpacked XEX to an Image: integrity, imports, exports and the start-up settings. */
#include <string.h>

#include "base/map.h"
#include "image/ordinals.h"
#include "image/pe.h"
#include "image/xex.h"

/* People edit decrypted files on purpose, and tools rewrite headers without sealing them again.
 * So a mismatch is fatal only where no edit can explain it: under encryption, or in a short file.
 */
static bool check_digests(const Loader *loader, const XexHeader *header, Bytes file,
                          const uint8_t *memory)
{
    uint32_t address;
    if (!xex_pages_are_intact(header, memory, &address)) {
        if (header->storage == XEX_PLAIN &&
            !loader_require(loader, file, header->bytes.size, header->image_size, "the image")) {
            return false;
        }
        if (header->encrypted) {
            return loader_damaged(loader, "the pages at 0x%08X do not match their digest", address);
        }
        diagnose_warning(loader->diagnostics, in_file(loader->path),
                         "the pages at 0x%08X do not match their digest: the file was edited, or "
                         "is damaged",
                         address);
    } else if (!xex_header_is_intact(header)) {
        diagnose_warning(loader->diagnostics, in_file(loader->path),
                         "the header does not match its digest: it was rewritten, or is damaged");
    }
    return true;
}

/* Each name is padded to a multiple of four bytes, not always with zeros. */
static bool read_library_names(const Loader *loader, Bytes table, uint32_t count,
                               StringArray *names)
{
    for (size_t offset = 0; names->count < count && offset < table.size;) {
        const char *name = loader_string(table, offset);
        if (!name) {
            return loader_damaged(loader,
                                  "the name of an imported library does not end within %d bytes",
                                  IMAGE_LONGEST_NAME);
        }
        ARRAY_PUSH(loader->arena, names, name);
        offset += (strlen(name) + 4) / 4 * 4;
    }
    return true;
}

/* One library's records. A function has two: its slot, as a variable has, and later its thunk. */
typedef struct {
    const char *name;
    Map slots; /* The index of the latest import with each ordinal */
} Library;

static bool read_import_record(const Loader *loader, Image *image, Library *library,
                               uint32_t address)
{
    uint32_t word = image_word(image, address), kind = word >> 24, ordinal = word & 0xFFFF;
    if (address % 4 != 0 || kind > XEX_IMPORT_THUNK ||
        !image_bytes(image, address, kind == XEX_IMPORT_THUNK ? IMAGE_THUNK_SIZE : 4)) {
        return loader_damaged(loader, "there is no import record at 0x%08X", address);
    }
    if (kind == XEX_IMPORT_THUNK) {
        uint32_t slot = map_get(&library->slots, ordinal);
        if (slot >= image->imports.count || image->imports.items[slot].thunk_address) {
            return loader_damaged(loader, "the import thunk at 0x%08X has no slot", address);
        }
        image->imports.items[slot].thunk_address = address;
        return true;
    }
    if (image->imports.count == IMAGE_MOST_IMPORTS) {
        return loader_fail(loader, "it has more imports than the limit of %d", IMAGE_MOST_IMPORTS);
    }
    const SystemExport *known = system_export_by_ordinal(library->name, ordinal);
    map_put(loader->arena, &library->slots, ordinal, image->imports.count);
    ARRAY_PUSH(loader->arena, &image->imports,
               (ImageImport){.record_address = address,
                             .ordinal = ordinal,
                             .library = library->name,
                             .name = known ? known->name : NULL});
    return true;
}

static bool read_library(const Loader *loader, Image *image, Bytes table, const StringArray *names)
{
    uint32_t index = table.data[XEX_LIBRARY_NAME_INDEX];
    uint32_t count = load_big16(table.data + XEX_LIBRARY_RECORD_COUNT);
    if (index >= names->count || !bytes_contain(table, XEX_LIBRARY_RECORDS, 4 * count)) {
        return loader_damaged(loader, "an imported library has no name, or too many records");
    }
    Library library = {.name = names->items[index]};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t address = load_big32(table.data + XEX_LIBRARY_RECORDS + 4 * i);
        if (address && !read_import_record(loader, image, &library, address)) {
            return false;
        }
    }
    return true;
}

static bool read_imports(const Loader *loader, Image *image)
{
    Bytes table = xex_find(image->xex_header, XEX_ENTRY_IMPORTS);
    if (table.size < XEX_IMPORT_NAMES) {
        return table.size == 0 || loader_damaged(loader, "the import table is too small");
    }
    Bytes text = {table.data + XEX_IMPORT_NAMES, load_big32(table.data + XEX_IMPORT_NAMES_SIZE)};
    if (!bytes_contain(table, XEX_IMPORT_NAMES, text.size)) {
        return loader_damaged(loader, "the library names lie outside the import table");
    }
    StringArray names = {0};
    if (!read_library_names(loader, text, load_big32(table.data + XEX_IMPORT_NAME_COUNT), &names)) {
        return false;
    }
    size_t offset = XEX_IMPORT_NAMES + text.size;
    while (offset + 4 <= table.size && load_big32(table.data + offset) != 0) {
        Bytes library = {table.data + offset, load_big32(table.data + offset)};
        if (library.size < XEX_LIBRARY_RECORDS || !bytes_contain(table, offset, library.size)) {
            return loader_damaged(loader, "a library lies outside the import table");
        }
        if (!read_library(loader, image, library, &names)) {
            return false;
        }
        offset += library.size;
    }
    return true;
}

static bool read_export_table(const Loader *loader, Image *image, uint32_t table)
{
    uint32_t count = image_word(image, table + XEX_EXPORT_COUNT);
    if (count > IMAGE_MOST_EXPORTS) {
        return loader_fail(loader, "it has %u exports; the limit is %d", count, IMAGE_MOST_EXPORTS);
    }
    if (!image_bytes(image, table, XEX_EXPORT_OFFSETS + 4 * count)) {
        return loader_damaged(loader, "the export table lies outside the image");
    }
    uint32_t base = image_word(image, table + XEX_EXPORT_BASE) << 16;
    /* Only the RSA signature covers the table's address. */
    if (base != (image->base & 0xFFFF0000)) {
        return loader_damaged(loader, "there is no export table at 0x%08X", table);
    }
    uint32_t first_ordinal = image_word(image, table + XEX_EXPORT_FIRST_ORDINAL);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t offset = image_word(image, table + XEX_EXPORT_OFFSETS + 4 * i);
        if (offset == 0) {
            continue; /* An ordinal that is not used */
        }
        if (!image_bytes(image, base + offset, 1)) {
            return loader_damaged(loader, "export %u lies outside the image", first_ordinal + i);
        }
        ARRAY_PUSH(loader->arena, &image->exports,
                   (ImageExport){.address = base + offset, .ordinal = first_ordinal + i});
    }
    return true;
}

static bool read_exports(const Loader *loader, const XexHeader *header, Image *image)
{
    uint32_t table = load_big32(header->security + XEX_SECURITY_EXPORTS);
    uint32_t names = xex_find_word(header->bytes, XEX_ENTRY_EXPORT_NAMES);
    return (!table || read_export_table(loader, image, table)) &&
           (!names || pe_read_exports(loader, image, names));
}

static bool read_tls(const Loader *loader, Image *image)
{
    const uint8_t *fields = xex_find(image->xex_header, XEX_ENTRY_TLS).data;
    if (!fields) {
        return true;
    }
    ImageTls *tls = &image->tls;
    *tls = (ImageTls){load_big32(fields), load_big32(fields + 4), load_big32(fields + 8),
                      load_big32(fields + 12)};
    return tls->raw_data_size == 0 ||
           (tls->raw_data_size <= tls->data_size &&
            image_bytes(image, tls->data_address, tls->raw_data_size)) ||
           loader_damaged(loader, "the thread-local data lies outside the image");
}

bool xex_load(const Loader *loader, Bytes file, Image *image)
{
    XexHeader header;
    XexContents contents;
    if (!xex_read_header(loader, file, &header) || !xex_unpack(loader, &header, file, &contents) ||
        !check_digests(loader, &header, file, contents.memory)) {
        return false;
    }
    static const char *const keys[] = {"not encrypted", "retail key", "development key"};
    static const char *const storages[] = {"plain", "basic", "LZX"};
    image->format = IMAGE_XEX;
    image->storage =
        arena_format(loader->arena, "%s, %s", storages[header.storage], keys[contents.key]);
    image->is_library = load_big32(file.data + XEX_MODULE_FLAGS) & XEX_MODULE_LIBRARY;
    image->base = header.base;
    image->size = header.image_size;
    image->entry_point = xex_find_word(header.bytes, XEX_ENTRY_ENTRY_POINT);
    image->stack_size = xex_find_word(header.bytes, XEX_ENTRY_STACK_SIZE);
    image->memory = contents.memory;
    image->xex_header = header.bytes;
    uint32_t initialised;
    return pe_read(loader, image, &initialised) &&
           (header.storage != XEX_PLAIN ||
            loader_require(loader, file, header.bytes.size, initialised, "the image")) &&
           read_imports(loader, image) && read_exports(loader, &header, image) &&
           read_tls(loader, image) && loader_finish(loader, image);
}
