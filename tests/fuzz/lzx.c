/* LZX, which block digests hide from the other targets. The input is decoded as it is, and also
 * taken as data to encode, damage in one place and decode. */
#include "image/lzx.h"
#include "xexpack/buffer.h"
#include "xexpack/lzx_encoder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4) {
        return -1;
    }
    uint32_t window_size = LZX_SMALLEST_WINDOW << data[0] % 7;
    uint8_t *output = memory_resize(NULL, size);
    lzx_decompress((Bytes){data, size}, window_size, output, size, 0);

    Arena arena = {0};
    Text stream = lzx_compress(&arena, data, size, 0, window_size).bytes;
    if (!lzx_decompress(buffer_bytes(&stream), window_size, output, size, 0) ||
        memcmp(output, data, size) != 0) {
        abort();
    }
    *buffer_at(&stream, load_big16(data + 1) % stream.length) ^= data[3];
    lzx_decompress(buffer_bytes(&stream), window_size, output, size, 0);
    text_free(&stream);
    arena_free(&arena);
    free(output);
    return 0;
}
