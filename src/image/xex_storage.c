/* From the bytes after a XEX's header to its image. */
#include <string.h>

#include "image/lzx.h"
#include "image/pe.h"
#include "image/xex.h"

/* A decrypted copy of the first `size` bytes after the header, which the file must have. */
static uint8_t *copy_stored(Arena *arena, const XexHeader *header, Bytes file,
                            const uint8_t *image_key, size_t size)
{
    size = MINIMUM((size + 15) / 16 * 16, file.size - header->bytes.size);
    uint8_t *copy = arena_copy(arena, file.data + header->bytes.size, size);
    if (header->encrypted) {
        xex_decrypt(image_key, copy, size);
    }
    return copy;
}

static bool require_stored(const Loader *loader, const XexHeader *header, Bytes file, uint64_t size)
{
    return loader_require(loader, file, header->bytes.size, size, "the image");
}

/* How much must be decrypted to try a key. */
static size_t probe_size(const XexHeader *header, Bytes file)
{
    if (header->storage >= XEX_LZX) {
        return load_big32(header->format.data + XEX_FORMAT_FIRST_BLOCK);
    }
    return MINIMUM(file.size - header->bytes.size, 0x1000);
}

bool xex_key_fits(Arena *arena, const XexHeader *header, Bytes file, const uint8_t *image_key)
{
    size_t size = MINIMUM(probe_size(header, file), file.size - header->bytes.size);
    Bytes start = {copy_stored(arena, header, file, image_key, size), size};
    if (header->storage < XEX_LZX) {
        return pe_has_signature(start);
    }
    const uint8_t *link = header->format.data + XEX_FORMAT_FIRST_BLOCK;
    return load_big32(link) == 0 || xex_digest_matches(start, (Bytes){0}, link + 4);
}

static bool choose_key(const Loader *loader, const XexHeader *header, Bytes file,
                       XexContents *contents)
{
    if (!require_stored(loader, header, file, probe_size(header, file))) {
        return false;
    }
    for (XexKey key = XEX_KEY_RETAIL; key <= XEX_KEY_DEVELOPMENT; key++) {
        xex_unwrap_key(xex_master_key(key), header->security + XEX_SECURITY_IMAGE_KEY,
                       contents->image_key);
        if (xex_key_fits(loader->arena, header, file, contents->image_key)) {
            contents->key = key;
            return true;
        }
    }
    return loader_fail(loader, "neither the retail key nor the development key decrypts the "
                               "image: the file is damaged, or uses another key");
}

bool xex_read_blocks(const Loader *loader, const XexHeader *header, Bytes file,
                     const uint8_t *image_key, XexBlocks *blocks)
{
    const uint8_t *stored =
        copy_stored(loader->arena, header, file, image_key, file.size - header->bytes.size);
    const uint8_t *link = header->format.data + XEX_FORMAT_FIRST_BLOCK;
    for (size_t offset = 0; load_big32(link) != 0;) {
        Bytes block = {stored + offset, load_big32(link)};
        if (!require_stored(loader, header, file, (uint64_t)offset + block.size)) {
            return false;
        }
        if (block.size < XEX_LINK_SIZE || !xex_digest_matches(block, (Bytes){0}, link + 4)) {
            return loader_damaged(loader, "the block at offset 0x%zX does not match its digest",
                                  header->bytes.size + offset);
        }
        ARRAY_PUSH(loader->arena, blocks,
                   (Bytes){block.data + XEX_LINK_SIZE, block.size - XEX_LINK_SIZE});
        link = block.data;
        offset += block.size;
    }
    return true;
}

/* Blocks hold pieces of one LZX stream, each after its 16-bit size; size 0 ends a block. */
static bool unpack_lzx(const Loader *loader, const XexHeader *header, Bytes file,
                       XexContents *contents)
{
    XexBlocks blocks = {0};
    if (!xex_read_blocks(loader, header, file, contents->image_key, &blocks)) {
        return false;
    }
    uint8_t *stream = ARENA_NEW(loader->arena, uint8_t, file.size);
    size_t stream_size = 0;
    ARRAY_FOR_EACH(block, &blocks) {
        for (size_t at = 0; at + 2 <= block->size && load_big16(block->data + at) != 0;) {
            size_t size = load_big16(block->data + at);
            if (!bytes_contain(*block, at + 2, size)) {
                return loader_damaged(loader, "a piece of LZX data is larger than its block");
            }
            memcpy(stream + stream_size, block->data + at + 2, size);
            stream_size += size;
            at += 2 + size;
        }
    }
    return lzx_decompress((Bytes){stream, stream_size},
                          load_big32(header->format.data + XEX_FORMAT_DETAILS), contents->memory,
                          header->image_size, 0) ||
           loader_damaged(loader, "the LZX data does not unpack to %u bytes", header->image_size);
}

/* The sizes of the data in a basic file, and of the image that its runs cover. */
static void measure_basic(Bytes format, uint64_t *stored, uint64_t *covered)
{
    *stored = *covered = 0;
    for (size_t at = XEX_FORMAT_DETAILS; at + 8 <= format.size; at += 8) {
        *stored += load_big32(format.data + at);
        *covered += (uint64_t)load_big32(format.data + at) + load_big32(format.data + at + 4);
    }
}

static void unpack_basic(Bytes format, const uint8_t *stored, uint8_t *memory)
{
    for (size_t at = XEX_FORMAT_DETAILS; at + 8 <= format.size; at += 8) {
        size_t size = load_big32(format.data + at);
        memcpy(memory, stored, size);
        stored += size;
        memory += size + load_big32(format.data + at + 4);
    }
}

bool xex_unpack(const Loader *loader, const XexHeader *header, Bytes file, XexContents *contents)
{
    *contents = (XexContents){0};
    if (header->storage == XEX_DELTA) {
        (void)loader_fail(loader, "this is a title update, not a whole executable");
        diagnose_hint(loader->diagnostics, "apply it with 'xenolith patch BASE UPDATE -o OUT'");
        return false;
    }
    uint64_t stored = MINIMUM(file.size - header->bytes.size, header->image_size), covered = 0;
    if (header->storage == XEX_BASIC) {
        measure_basic(header->format, &stored, &covered);
    }
    if (covered > header->image_size) {
        return loader_damaged(loader, "its runs of data and zeros are larger than the image");
    }
    /* A plain file may leave out the zeros at its end, but never the first page. */
    if (!require_stored(loader, header, file, stored) ||
        (header->storage == XEX_PLAIN &&
         !require_stored(loader, header, file, MINIMUM(header->image_size, 0x1000))) ||
        (header->encrypted && !choose_key(loader, header, file, contents))) {
        return false;
    }
    contents->memory = ARENA_NEW(loader->arena, uint8_t, header->image_size);
    if (header->storage == XEX_LZX) {
        return unpack_lzx(loader, header, file, contents);
    }
    const uint8_t *data = copy_stored(loader->arena, header, file, contents->image_key, stored);
    if (header->storage == XEX_BASIC) {
        unpack_basic(header->format, data, contents->memory);
    } else {
        memcpy(contents->memory, data, stored);
    }
    return true;
}
