/* XEX, XEXP, PE, ELF and LZX. The first part's first byte says which. */
#include <assert.h>

#include "fuzz/support.h"
#include "image/lzx.h"
#include "image/pe.h"
#include "image/update.h"
#include "xexpack/buffer.h"
#include "xexpack/lzx_encoder.h"

/* Larger images are as valid, but only slow the search down. */
enum { LARGEST_IMAGE = 1 << 20 };

/* A copy of exactly that size, so that reading past it is seen. The digest of a XEX's first block
 * is made right, or no changed byte would reach the code behind it. Empty if the image is large. */
static Bytes prepare_file(Arena *arena, Bytes part)
{
    uint8_t *copy = arena_copy(arena, part.data, part.size);
    Bytes file = {copy, part.size};
    Diagnostics ignored = {0};
    XexHeader header;
    bool is_xex = xex_read_header(&(Loader){arena, "input", &ignored}, file, &header);
    diagnostics_free(&ignored);
    if (is_xex && header.storage >= XEX_LZX && !header.encrypted) {
        uint8_t *link = copy + (header.format.data - file.data) + XEX_FORMAT_FIRST_BLOCK;
        if (bytes_contain(file, header.bytes.size, load_big32(link))) {
            xex_digest((Bytes){copy + header.bytes.size, load_big32(link)}, (Bytes){0}, link + 4);
        }
    }
    return is_xex && header.image_size > LARGEST_IMAGE ? (Bytes){copy, 0} : file;
}

static bool parse(const Loader *loader, Bytes file)
{
    const Image *image = image_parse(loader->arena, loader->path, file, loader->diagnostics);
    if (image) {
        check_image(image);
    }
    return image;
}

static bool read_file(const Loader *loader, Bytes input)
{
    return parse(loader, prepare_file(loader->arena, input));
}

/* The offset of the export names, then the image, without the container that hides most of it. */
static bool read_pe(const Loader *loader, Bytes input)
{
    Bytes names = take_part(&input);
    Image image = {.base = 0x92000000,
                   .size = input.size,
                   .memory = arena_copy(loader->arena, input.data, input.size)};
    uint32_t initialised;
    bool loaded = pe_read(loader, &image, &initialised) &&
                  (names.size != 4 || pe_read_exports(loader, &image, load_big32(names.data))) &&
                  loader_finish(loader, &image);
    if (loaded) {
        assert(initialised <= image.size);
        check_image(&image);
    }
    return loaded;
}

static bool read_update(const Loader *loader, Bytes input)
{
    Bytes base = prepare_file(loader->arena, take_part(&input)), updated;
    XexHeader header;
    XexContents contents;
    return xex_read_header(loader, base, &header) && xex_unpack(loader, &header, base, &contents) &&
           update_apply_to_image(loader, prepare_file(loader->arena, input), "base", &header,
                                 contents.memory, &updated) &&
           parse(loader, updated);
}

/* A byte for the window and two for the size, then a stream, or else data to make one from. */
static bool read_lzx(const Loader *loader, Bytes input)
{
    if (input.size < 4) {
        return true;
    }
    uint32_t window_size = LZX_SMALLEST_WINDOW << input.data[0] % 7;
    size_t size = 2 * load_big16(input.data + 1);
    Bytes rest = {input.data + 3, input.size - 3};
    if (size > 0) {
        lzx_decompress(rest, window_size, ARENA_NEW(loader->arena, uint8_t, size), size, 0);
        return true;
    }
    uint8_t *output = ARENA_NEW(loader->arena, uint8_t, rest.size);
    Text stream = lzx_compress(loader->arena, rest.data, rest.size, 0, window_size).bytes;
    bool decoded = lzx_decompress(buffer_bytes(&stream), window_size, output, rest.size, 0);
    assert(decoded && memcmp(output, rest.data, rest.size) == 0);
    text_free(&stream);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool (*const readers[])(const Loader *, Bytes) = {read_file, read_pe, read_update,
                                                             read_lzx};
    Bytes input = {data, size}, kind = take_part(&input);
    if (kind.size != 1 || kind.data[0] >= COUNT_OF(readers)) {
        return INPUT_REJECTED;
    }
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    bool succeeded = readers[kind.data[0]](&(Loader){&arena, "input", &diagnostics}, input);
    assert(succeeded == (diagnostics_error_count(&diagnostics) == 0));
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return 0;
}
