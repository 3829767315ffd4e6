/* An LZX encoder that is out to use all of the format rather than to make small files. */
#pragma once
#include "base/array.h"
#include "base/text.h"

typedef struct {
    Text bytes;
    Uint32Array frame_ends; /* Offsets in `bytes` */
} LzxStream;

/* Matches may reach into the `preset` bytes that lie before `data`. */
LzxStream lzx_compress(Arena *arena, const uint8_t *data, uint32_t size, uint32_t preset,
                       uint32_t window_size);
