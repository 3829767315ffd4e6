/* Decodes the input ROUNDS times with stb_image. The including file chooses the format. */
#pragma once
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_HDR
#define STBI_NO_LINEAR
#define STBI_NO_SIMD
#define STBI_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>

#include "numbers.h"
#include "program.h"

enum { CHANNELS = 4 };

static const uint8_t *file;
static int file_size, width, height;
static uint8_t *pixels;

void bench_prepare(const uint8_t *input, uint32_t size)
{
    file = input;
    file_size = (int)size;
}

void bench_work(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        stbi_image_free(pixels);
        pixels = stbi_load_from_memory(file, file_size, &width, &height, NULL, CHANNELS);
    }
}

uint32_t bench_report(double *results)
{
    if (!pixels) {
        abort();
    }
    results[0] = digest_bytes(pixels, (uint32_t)(width * height * CHANNELS));
    return 1;
}
