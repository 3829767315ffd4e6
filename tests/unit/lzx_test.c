/* libmspack is the oracle. It reads LZX only inside a cabinet, so streams are wrapped in one. */
#include <mspack.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/file.h"
#include "image/lzx.h"
#include "xexpack/buffer.h"
#include "xexpack/lzx_encoder.h"

/* Skewed literals, which need long codes, among copies from near and far. */
static uint8_t *make_data(Arena *arena, uint32_t size, unsigned seed)
{
    uint8_t *data = ARENA_NEW(arena, uint8_t, size);
    for (uint32_t position = 0; position < size;) {
        uint32_t offset = 1 + rand_r(&seed) % (2u << rand_r(&seed) % 21);
        uint32_t length = rand_r(&seed) % (2u << rand_r(&seed) % 9);
        for (; offset <= position && length > 0 && position < size; length--, position++) {
            data[position] = data[position - offset];
        }
        for (int i = 0; i < 3 && position < size; i++) {
            data[position++] = 0xE8 + rand_r(&seed) % (1 + rand_r(&seed) % 16) *
                                          __builtin_ctz(rand_r(&seed) | 1 << 16);
        }
    }
    return data;
}

static Text make_cabinet(const LzxStream *stream, uint32_t size, uint32_t window_size)
{
    enum { FILE_ENTRY = 44, FIRST_FRAME = 62, METHOD_LZX = 3 };
    const uint32_t words[] = {
        0x4643534D,
        0,
        FIRST_FRAME + 8 * stream->frame_ends.count + stream->bytes.length,
        0,
        FILE_ENTRY,
        0,
        0x00010103,
        1,
        0, /* Version 1.3, one folder, one file */
        FIRST_FRAME,
        stream->frame_ends.count | (METHOD_LZX | __builtin_ctz(window_size) << 8) << 16,
        size,
        0,
        0,
        0,
    };
    Text cabinet = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        buffer_little32(&cabinet, words[i]);
    }
    text_append_bytes(&cabinet, "a", 2);
    for (uint32_t i = 0, start = 0; i < stream->frame_ends.count; i++) {
        uint32_t end = stream->frame_ends.items[i];
        buffer_little32(&cabinet, 0); /* No checksum */
        buffer_little16(&cabinet, end - start);
        buffer_little16(&cabinet, MINIMUM(LZX_FRAME_SIZE, size - i * LZX_FRAME_SIZE));
        text_append_bytes(&cabinet, stream->bytes.data + start, end - start);
        start = end;
    }
    return cabinet;
}

static const uint8_t *ask_oracle(Arena *arena, const LzxStream *stream, uint32_t size,
                                 uint32_t window_size)
{
    Diagnostics diagnostics = {0};
    char folder[] = "/tmp/xenolith-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *input = path_join(arena, folder, "in"), *output = path_join(arena, folder, "out");
    Text cabinet = make_cabinet(stream, size, window_size);
    assert_true(file_write(input, cabinet.data, cabinet.length, &diagnostics));
    struct mscab_decompressor *oracle = mspack_create_cab_decompressor(NULL);
    struct mscabd_cabinet *opened = oracle->open(oracle, input);
    assert_non_null(opened);
    assert_int_equal(oracle->extract(oracle, opened->files, output), MSPACK_ERR_OK);
    oracle->close(oracle, opened);
    mspack_destroy_cab_decompressor(oracle);
    Bytes result;
    assert_true(file_read(arena, output, &result, &diagnostics));
    assert_int_equal(result.size, size);
    assert_int_equal(unlink(input) | unlink(output) | rmdir(folder), 0);
    text_free(&cabinet);
    return result.data;
}

static void both_decoders_recover_the_data_at_every_window_size(void **state)
{
    (void)state;
    for (uint32_t window = LZX_SMALLEST_WINDOW; window <= LZX_LARGEST_WINDOW; window *= 2) {
        const uint32_t sizes[] = {1, 151, 183, 184, LZX_FRAME_SIZE, window + 260001};
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            Arena arena = {0};
            uint32_t size = sizes[i];
            uint8_t *data = make_data(&arena, size, window),
                    *ours = ARENA_NEW(&arena, uint8_t, size);
            LzxStream stream = lzx_compress(&arena, data, size, 0, window);
            assert_memory_equal(ask_oracle(&arena, &stream, size, window), data, size);
            assert_true(lzx_decompress(buffer_bytes(&stream.bytes), window, ours, size, 0));
            assert_memory_equal(ours, data, size);
            text_free(&stream.bytes);
            arena_free(&arena);
        }
    }
}

static void x86_calls_are_translated_as_the_oracle_does(void **state)
{
    (void)state;
    enum { SIZE = 100000 };
    Arena arena = {0};
    uint8_t *data = make_data(&arena, SIZE, 1), *ours = ARENA_NEW(&arena, uint8_t, SIZE);
    for (uint32_t i = 0; i + 5 < SIZE; i += 61) {
        data[i] = 0xE8;
        store_little32(data + i + 1, i % 2 ? i * 3 : -(i * 7 % 50000));
    }
    LzxStream plain = lzx_compress(&arena, data, SIZE, 0, LZX_SMALLEST_WINDOW), stream = {0};
    /* Set the first bit, and put a 32-bit file size after it. */
    uint64_t start =
        (uint64_t)1 << 47 | 200000ull << 15 | load_little16(buffer_at(&plain.bytes, 0));
    for (int shift = 32; shift >= 0; shift -= 16) {
        buffer_little16(&stream.bytes, start >> shift & 0xFFFF);
    }
    text_append_bytes(&stream.bytes, plain.bytes.data + 2, plain.bytes.length - 2);
    ARRAY_FOR_EACH(end, &plain.frame_ends) {
        ARRAY_PUSH(&arena, &stream.frame_ends, *end + 4);
    }
    assert_true(lzx_decompress(buffer_bytes(&stream.bytes), LZX_SMALLEST_WINDOW, ours, SIZE, 0));
    assert_memory_equal(ours, ask_oracle(&arena, &stream, SIZE, LZX_SMALLEST_WINDOW), SIZE);
    assert_memory_not_equal(ours, data, SIZE);
    text_free(&plain.bytes);
    text_free(&stream.bytes);
    arena_free(&arena);
}

static void matches_reach_the_preset_only_when_there_is_one(void **state)
{
    (void)state;
    enum { SIZE = 9000 };
    Arena arena = {0};
    uint8_t *data = make_data(&arena, 2 * SIZE, 2), *ours = ARENA_NEW(&arena, uint8_t, 2 * SIZE);
    memcpy(ours, data, SIZE);
    Text stream = lzx_compress(&arena, data + SIZE, SIZE, SIZE, LZX_SMALLEST_WINDOW).bytes;
    assert_false(lzx_decompress(buffer_bytes(&stream), LZX_SMALLEST_WINDOW, ours + SIZE, SIZE, 0));
    assert_true(
        lzx_decompress(buffer_bytes(&stream), LZX_SMALLEST_WINDOW, ours + SIZE, SIZE, SIZE));
    assert_memory_equal(ours, data, 2 * SIZE);
    text_free(&stream);
    arena_free(&arena);
}

static void cut_streams_fail_and_changed_ones_stay_in_bounds(void **state)
{
    (void)state;
    enum { SIZE = 6000, FENCE = 0xA5 };
    Arena arena = {0};
    Text stream =
        lzx_compress(&arena, make_data(&arena, SIZE, 3), SIZE, 0, LZX_SMALLEST_WINDOW).bytes;
    uint8_t output[SIZE + 1] = {[SIZE] = FENCE};
    for (size_t i = 0; i < stream.length; i++) {
        Bytes whole = buffer_bytes(&stream);
        assert_false(lzx_decompress((Bytes){whole.data, i}, LZX_SMALLEST_WINDOW, output, SIZE, 0));
        for (int bit = 0; bit < 8; bit++) {
            *buffer_at(&stream, i) ^= 1 << bit;
            lzx_decompress(whole, LZX_SMALLEST_WINDOW, output, SIZE, 0);
            *buffer_at(&stream, i) ^= 1 << bit;
        }
        assert_int_equal(output[SIZE], FENCE);
    }
    text_free(&stream);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_decoders_recover_the_data_at_every_window_size),
        cmocka_unit_test(x86_calls_are_translated_as_the_oracle_does),
        cmocka_unit_test(matches_reach_the_preset_only_when_there_is_one),
        cmocka_unit_test(cut_streams_fail_and_changed_ones_stay_in_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
