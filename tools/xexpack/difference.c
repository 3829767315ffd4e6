#include "xexpack/difference.h"

#include "image/update.h"
#include "xexpack/buffer.h"
#include "xexpack/container.h"
#include "xexpack/lzx_encoder.h"

enum { PIECE_SIZE = 0x4000, COPY_REACH = 0x40000, BLOCK_SIZE = 0x2000 };

typedef struct {
    XexHeader header;
    XexContents contents;
} Version;

static bool read_version(const Loader *loader, Version *version)
{
    Bytes file;
    return loader_read_file(loader, "a XEX2 file", &file) &&
           xex_read_header(loader, file, &version->header) &&
           xex_unpack(loader, &version->header, file, &version->contents);
}

static void add_change(Text *changes, uint32_t source, uint32_t target, uint32_t size,
                       uint32_t method)
{
    buffer_big32(changes, source);
    buffer_big32(changes, target);
    buffer_big16(changes, size);
    buffer_big16(changes, method);
}

/* Only what lies at or after the piece is still as the base had it. */
static void describe_piece(Arena *arena, Bytes old, uint32_t offset, Bytes piece,
                           uint32_t window_size, Text *changes)
{
    uint8_t both[2 * PIECE_SIZE] = {0};
    bool is_zero = memcmp(both, piece.data, piece.size) == 0;
    if (offset < old.size) {
        memcpy(both, old.data + offset, MINIMUM(piece.size, old.size - offset));
    }
    if (memcmp(both, piece.data, piece.size) == 0) {
        return;
    }
    if (is_zero) {
        add_change(changes, 0, offset, piece.size, CHANGE_ZERO);
        return;
    }
    for (uint32_t source = offset; source < offset + COPY_REACH; source += PIECE_SIZE) {
        if (bytes_contain(old, source, piece.size) &&
            memcmp(old.data + source, piece.data, piece.size) == 0) {
            add_change(changes, source, offset, piece.size, CHANGE_COPY);
            return;
        }
    }
    memcpy(both + piece.size, piece.data, piece.size);
    Text data = lzx_compress(arena, both + piece.size, piece.size, piece.size, window_size).bytes;
    add_change(changes, offset, offset, piece.size, data.length);
    text_append_bytes(changes, data.data, data.length);
    text_free(&data);
}

static XexBlocks describe(Arena *arena, Bytes old, Bytes new, uint32_t window_size)
{
    XexBlocks blocks = {0};
    Text changes = {0};
    for (uint32_t offset = 0; offset < new.size; offset += PIECE_SIZE) {
        Bytes piece = {new.data + offset, MINIMUM(PIECE_SIZE, new.size - offset)};
        describe_piece(arena, old, offset, piece, window_size, &changes);
        if (changes.length >= BLOCK_SIZE || offset + piece.size == new.size) {
            ARRAY_PUSH(
                arena, &blocks,
                (Bytes){arena_copy(arena, text_string(&changes), changes.length), changes.length});
            text_clear(&changes);
        }
    }
    text_free(&changes);
    return blocks;
}

static uint32_t version_number(const Version *version)
{
    Bytes execution = xex_find(version->header.bytes, XEX_ENTRY_EXECUTION);
    return execution.size ? load_big32(execution.data + XEX_EXECUTION_VERSION) : 0;
}

static Text write_delta(Arena *arena, const Version *base, const Version *target,
                        uint32_t window_size)
{
    Text value = {0};
    buffer_reserve(&value, DELTA_HEADER_CHANGES);
    uint8_t *delta = buffer_at(&value, 0);
    store_big32(delta + DELTA_TARGET_VERSION, version_number(target));
    store_big32(delta + DELTA_SOURCE_VERSION, version_number(base));
    xex_digest((Bytes){base->header.security + XEX_SECURITY_SIGNATURE, XEX_SIGNATURE_SIZE},
               (Bytes){0}, delta + DELTA_SOURCE_DIGEST);
    memcpy(delta + DELTA_SOURCE_KEY, base->contents.image_key, XEX_KEY_SIZE);
    xex_encrypt(target->contents.image_key, delta + DELTA_SOURCE_KEY, XEX_KEY_SIZE);
    store_big32(delta + DELTA_HEADER_SIZE, target->header.bytes.size);
    store_big32(delta + DELTA_HEADER_MOVE + 4,
                MINIMUM(base->header.bytes.size, target->header.bytes.size));
    store_big32(delta + DELTA_IMAGE_MOVE + 4,
                MINIMUM(base->header.image_size, target->header.image_size));
    XexBlocks changes = describe(arena, base->header.bytes, target->header.bytes, window_size);
    ARRAY_FOR_EACH(block, &changes) {
        text_append_bytes(&value, block->data, block->size);
    }
    return value;
}

static Bytes image_of(const Version *version, uint32_t longest)
{
    return (Bytes){version->contents.memory, MINIMUM(version->header.image_size, longest)};
}

bool difference_write(const Loader *loader, const char *base_path, uint32_t window_size, Text *file)
{
    Arena *arena = loader->arena;
    Version base, target;
    if (!read_version(&(Loader){arena, base_path, loader->diagnostics}, &base) ||
        !read_version(loader, &target)) {
        return false;
    }
    uint32_t size = target.header.image_size;
    XexBlocks blocks = describe(arena, image_of(&base, size), image_of(&target, size), window_size);
    HeaderWriter writer = {.module_flags = XEX_MODULE_PATCH | XEX_MODULE_DELTA};
    Text format = format_start(target.header.encrypted, XEX_DELTA);
    Text stored = blocks_chain(&blocks, window_size, &format);
    Text delta = write_delta(arena, &base, &target, window_size), security = {0};
    buffer_reserve(&security, XEX_SECURITY_PAGE_RUNS);
    store_big32(buffer_at(&security, XEX_SECURITY_IMAGE_SIZE), size);
    store_big32(buffer_at(&security, XEX_SECURITY_BASE), target.header.base);
    if (target.header.encrypted) {
        stored_encrypt(&stored, target.contents.image_key, &security);
    }
    header_add(&writer, XEX_ENTRY_FORMAT, &format);
    header_add(&writer, XEX_ENTRY_DELTA, &delta);
    *file = header_finish(&writer, &security, &stored);
    return true;
}
