#include "xexpack/container.h"

#include "xexpack/buffer.h"
#include "xexpack/lzx_encoder.h"

enum { BLOCK_ALIGNMENT = 0x800, BASIC_UNIT = 0x8000, FRAMES_PER_BLOCK = 2 };

void header_add_word(HeaderWriter *writer, XexEntry key, uint32_t value)
{
    buffer_big32(&writer->entries, key);
    buffer_big32(&writer->entries, value);
}

/* Offsets count from the first value until the header is finished. */
void header_add(HeaderWriter *writer, XexEntry key, Text *value)
{
    if ((key & 0xFF) == 0xFF) {
        store_big32(buffer_at(value, 0), value->length);
    }
    header_add_word(writer, key, writer->values.length);
    text_append_bytes(&writer->values, value->data, value->length);
    buffer_align(&writer->values, 4);
    text_free(value);
}

Text header_finish(HeaderWriter *writer, Text *security, Text *stored)
{
    Text header = {0};
    text_append(&header, "XEX2");
    buffer_big32(&header, writer->module_flags);
    buffer_reserve(&header, XEX_SECURITY_OFFSET - XEX_HEADER_SIZE);
    uint32_t security_offset = XEX_ENTRIES + writer->entries.length;
    buffer_big32(&header, security_offset);
    buffer_big32(&header, writer->entries.length / 8);
    for (size_t offset = 0; offset < writer->entries.length; offset += 8) {
        const uint8_t *entry = buffer_at(&writer->entries, offset);
        buffer_big32(&header, load_big32(entry));
        buffer_big32(&header, load_big32(entry + 4) +
                                  (entry[3] > 1 ? security_offset + security->length : 0));
    }
    store_big32(buffer_at(security, 0), security->length);
    text_append_bytes(&header, security->data, security->length);
    text_append_bytes(&header, writer->values.data, writer->values.length);
    buffer_align(&header, 0x1000);
    store_big32(buffer_at(&header, XEX_HEADER_SIZE), header.length);
    xex_seal_header(buffer_at(&header, 0));
    /* Updates know their base by its signature, so it must differ from file to file. */
    xex_digest(buffer_bytes(&header), (Bytes){0},
               buffer_at(&header, security_offset + XEX_SECURITY_SIGNATURE));
    text_append_bytes(&header, stored->data, stored->length);
    text_free(stored);
    text_free(security);
    text_free(&writer->entries);
    text_free(&writer->values);
    return header;
}

Text format_start(bool encrypted, XexStorage storage)
{
    Text format = {0};
    buffer_big32(&format, 0);
    buffer_big16(&format, encrypted);
    buffer_big16(&format, storage);
    return format;
}

static uint32_t padded_size(Bytes block)
{
    return (XEX_LINK_SIZE + block.size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
}

Text blocks_chain(const XexBlocks *blocks, uint32_t window_size, Text *format)
{
    Text stored = {0};
    ARRAY_FOR_EACH(block, blocks) {
        buffer_reserve(&stored, padded_size(*block));
    }
    uint8_t link[XEX_LINK_SIZE] = {0};
    for (size_t i = blocks->count, offset = stored.length; i-- > 0;) {
        uint32_t size = padded_size(blocks->items[i]);
        offset -= size;
        uint8_t *block = buffer_at(&stored, offset);
        memcpy(block, link, sizeof link);
        memcpy(block + sizeof link, blocks->items[i].data, blocks->items[i].size);
        store_big32(link, size);
        xex_digest((Bytes){block, size}, (Bytes){0}, link + 4);
    }
    buffer_big32(format, window_size);
    text_append_bytes(format, link, sizeof link);
    return stored;
}

static Text store_lzx(Arena *arena, const Image *image, uint32_t window_size, Text *format)
{
    LzxStream stream = lzx_compress(arena, image->memory, image->size, 0, window_size);
    XexBlocks blocks = {0};
    Text block = {0};
    for (uint32_t i = 0, start = 0; i < stream.frame_ends.count; i++) {
        uint32_t end = stream.frame_ends.items[i];
        buffer_big16(&block, end - start);
        text_append_bytes(&block, stream.bytes.data + start, end - start);
        start = end;
        if ((i + 1) % FRAMES_PER_BLOCK == 0 || i + 1 == stream.frame_ends.count) {
            buffer_big16(&block, 0);
            ARRAY_PUSH(arena, &blocks,
                       (Bytes){arena_copy(arena, block.data, block.length), block.length});
            text_clear(&block);
        }
    }
    text_free(&block);
    text_free(&stream.bytes);
    return blocks_chain(&blocks, window_size, format);
}

/* Where the run of units that are all zeros, or that are not, ends. */
static uint32_t run_end(const Image *image, uint32_t offset, bool zeros)
{
    for (; offset < image->size; offset += BASIC_UNIT) {
        const uint8_t *unit = image->memory + offset;
        size_t size = MINIMUM(BASIC_UNIT, image->size - offset);
        if ((unit[0] == 0 && memcmp(unit, unit + 1, size - 1) == 0) != zeros) {
            return offset;
        }
    }
    return image->size;
}

/* As in real files, the zeros at the very end are not listed. */
static Text store_basic(const Image *image, Text *format)
{
    Text stored = {0};
    for (uint32_t offset = 0; offset < image->size;) {
        uint32_t data_end = run_end(image, offset, false), end = run_end(image, data_end, true);
        buffer_big32(format, data_end - offset);
        buffer_big32(format, end < image->size ? end - data_end : 0);
        text_append_bytes(&stored, image->memory + offset, data_end - offset);
        offset = end;
    }
    return stored;
}

static Text store(Arena *arena, const Image *image, const ContainerOptions *options, Text *format)
{
    if (options->storage == XEX_LZX) {
        return store_lzx(arena, image, options->window_size, format);
    }
    if (options->storage == XEX_BASIC) {
        return store_basic(image, format);
    }
    Text stored = {0};
    text_append_bytes(&stored, image->memory, image->size);
    return stored;
}

/* Returns the number of libraries. */
static uint32_t add_imports(HeaderWriter *writer, const Image *image)
{
    Text table = {0}, libraries = {0};
    buffer_reserve(&table, XEX_IMPORT_NAMES);
    uint32_t count = 0, start = 0;
    ARRAY_FOR_EACH(import, &image->imports) {
        if (count == 0 || strcmp(import->library, import[-1].library) != 0) {
            text_append_bytes(&table, import->library, strlen(import->library) + 1);
            buffer_align(&table, 4);
            start = buffer_reserve(&libraries, XEX_LIBRARY_RECORDS);
            *buffer_at(&libraries, start + XEX_LIBRARY_NAME_INDEX) = count++;
        }
        buffer_big32(&libraries, import->record_address);
        if (import->thunk_address) {
            buffer_big32(&libraries, import->thunk_address);
        }
        uint32_t size = libraries.length - start, records = (size - XEX_LIBRARY_RECORDS) / 4;
        store_big32(buffer_at(&libraries, start), size);
        *buffer_at(&libraries, start + XEX_LIBRARY_RECORD_COUNT) = records >> 8;
        *buffer_at(&libraries, start + XEX_LIBRARY_RECORD_COUNT + 1) = records & 0xFF;
    }
    store_big32(buffer_at(&table, XEX_IMPORT_NAMES_SIZE), table.length - XEX_IMPORT_NAMES);
    store_big32(buffer_at(&table, XEX_IMPORT_NAME_COUNT), count);
    text_append_bytes(&table, text_string(&libraries), libraries.length);
    text_free(&libraries);
    header_add(writer, XEX_ENTRY_IMPORTS, &table);
    return count;
}

static void add_words(HeaderWriter *writer, XexEntry key, const uint32_t *words)
{
    Text value = {0};
    for (uint32_t i = 0; i < (key & 0xFF); i++) {
        buffer_big32(&value, words[i]);
    }
    header_add(writer, key, &value);
}

static uint32_t page_kind(const Module *module, uint32_t offset)
{
    enum { CODE = 1, DATA, READ_ONLY };
    uint32_t kind = READ_ONLY, page = module->image.base + offset;
    ARRAY_FOR_EACH(section, &module->image.sections) {
        if (section->address < page + module->page_size &&
            page < section->address + section->size) {
            uint32_t need = section->executable ? CODE : section->writable ? DATA : READ_ONLY;
            kind = MINIMUM(kind, need);
        }
    }
    return kind;
}

static Text write_security(const Module *module, uint32_t library_count)
{
    const Image *image = &module->image;
    uint32_t pages = image->size / module->page_size;
    const uint32_t fields[][2] = {
        {XEX_SECURITY_IMAGE_SIZE, image->size},
        {XEX_SECURITY_SIGNED_SIZE, XEX_SECURITY_MEDIA - XEX_SECURITY_SIGNATURE},
        {XEX_SECURITY_IMAGE_FLAGS, module->page_size == 0x1000 ? XEX_IMAGE_SMALL_PAGES : 0},
        {XEX_SECURITY_BASE, image->base},
        {XEX_SECURITY_LIBRARY_COUNT, library_count},
        {XEX_SECURITY_EXPORTS, module->export_table},
        {XEX_SECURITY_REGIONS, UINT32_MAX},
        {XEX_SECURITY_MEDIA, UINT32_MAX},
        {XEX_SECURITY_PAGE_RUN_COUNT, pages},
    };
    Text security = {0};
    buffer_reserve(&security, XEX_SECURITY_PAGE_RUNS + pages * XEX_PAGE_RUN_SIZE);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        store_big32(buffer_at(&security, fields[i][0]), fields[i][1]);
    }
    for (uint32_t page = pages; page-- > 0;) {
        uint8_t *run = buffer_at(&security, XEX_SECURITY_PAGE_RUNS + page * XEX_PAGE_RUN_SIZE);
        store_big32(run, 16 + page_kind(module, page * module->page_size));
        xex_digest((Bytes){image->memory + page * module->page_size, module->page_size},
                   (Bytes){run, XEX_PAGE_RUN_SIZE},
                   page ? run - XEX_DIGEST_SIZE : buffer_at(&security, XEX_SECURITY_PAGE_DIGEST));
    }
    return security;
}

/* The key comes from the data's digest, so that one input always gives one file. */
void stored_encrypt(Text *stored, const uint8_t *wrapping_key, Text *security)
{
    uint8_t digest[XEX_DIGEST_SIZE], *key = buffer_at(security, XEX_SECURITY_IMAGE_KEY);
    xex_digest(buffer_bytes(stored), (Bytes){0}, digest);
    memcpy(key, digest, XEX_KEY_SIZE);
    xex_encrypt(key, buffer_at(stored, 0), stored->length);
    xex_encrypt(wrapping_key, key, XEX_KEY_SIZE);
}

Text container_write(Arena *arena, const Module *module, const ContainerOptions *options)
{
    const Image *image = &module->image;
    HeaderWriter writer = {.module_flags =
                               image->is_library ? XEX_MODULE_LIBRARY : XEX_MODULE_TITLE};
    Text format = format_start(options->key != XEX_KEY_NONE, options->storage);
    Text stored = store(arena, image, options, &format);
    header_add(&writer, XEX_ENTRY_FORMAT, &format);
    if (image->entry_point) {
        header_add_word(&writer, XEX_ENTRY_ENTRY_POINT, image->entry_point);
    }
    header_add_word(&writer, XEX_ENTRY_BASE, image->base);
    Text security = write_security(module, image->imports.count ? add_imports(&writer, image) : 0);
    const ImageTls *tls = &image->tls;
    add_words(&writer, XEX_ENTRY_TLS,
              (uint32_t[]){tls->slot_count, tls->data_address, tls->data_size, tls->raw_data_size});
    header_add_word(&writer, XEX_ENTRY_STACK_SIZE, image->stack_size);
    add_words(&writer, XEX_ENTRY_EXECUTION,
              (uint32_t[6]){0, options->version, options->version, options->title_id});
    if (module->export_names) {
        add_words(&writer, XEX_ENTRY_EXPORT_NAMES,
                  (uint32_t[]){module->export_names, module->export_name_size});
    }
    if (options->key != XEX_KEY_NONE) {
        stored_encrypt(&stored, xex_master_key(options->key), &security);
    }
    return header_finish(&writer, &security, &stored);
}
