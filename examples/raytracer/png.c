#include "png.h"

#include "platform.h"

static unsigned char chunk[0x10020];
static unsigned chunk_size, adler_low = 1, adler_high;

/* Big-endian. */
static void put(unsigned value, int bytes)
{
    while (bytes-- > 0) {
        chunk[chunk_size++] = (unsigned char)(value >> 8 * bytes);
    }
}

static void start_chunk(const char *type)
{
    chunk_size = 4;
    while (*type) {
        put((unsigned char)*type++, 1);
    }
}

static void finish_chunk(void)
{
    unsigned crc = ~0u, end = chunk_size;
    for (unsigned i = 4; i < end; i++) {
        crc ^= chunk[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
        }
    }
    put(~crc, 4);
    chunk_size = 0;
    put(end - 8, 4);
    platform_write(chunk, end + 4);
}

/* Each chunk of data holds one stored block of the deflate stream. */
static void start_block(unsigned is_last, unsigned size)
{
    unsigned little_endian = (size & 0xFF) << 8 | size >> 8;
    start_chunk("IDAT");
    put(is_last, 1);
    put(little_endian, 2);
    put(~little_endian, 2);
}

static void put_data(unsigned byte)
{
    put(byte, 1);
    adler_low = (adler_low + byte) % 65521;
    adler_high = (adler_high + adler_low) % 65521;
}

void png_start(unsigned width, unsigned height)
{
    platform_write("\x89PNG\r\n\x1A\n", 8);
    start_chunk("IHDR");
    put(width, 4);
    put(height, 4);
    put(0x0802, 2); /* 8 bits each of red, green and blue */
    put(0, 3);
    finish_chunk();
    start_chunk("IDAT");
    put(0x7801, 2); /* The zlib header */
    finish_chunk();
}

void png_add_row(const unsigned char *pixels, unsigned size)
{
    start_block(0, size + 1);
    put_data(0); /* No filter */
    for (unsigned i = 0; i < size; i++) {
        put_data(pixels[i]);
    }
    finish_chunk();
}

void png_finish(void)
{
    start_block(1, 0);
    put(adler_high << 16 | adler_low, 4);
    finish_chunk();
    start_chunk("IEND");
    finish_chunk();
}
