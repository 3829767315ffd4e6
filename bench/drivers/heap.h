/* The C library's malloc and free, on blocks of mixed sizes and lifetimes. */
#pragma once
#include "measure.h"

/* Each block is marked at both ends, so the sum shows whether two have overlapped. */
template <typename Allocate, typename Release> void run_heap(Allocate allocate, Release release)
{
    constexpr uint32_t COUNT = 600000, LIVE_BLOCKS = 2048;
    static struct {
        uint8_t *bytes;
        uint32_t size;
    } blocks[LIVE_BLOCKS];
    uint32_t random = IS_TRAINING ? 2 : 1, sum = 0;
    measure([&] {
        for (uint32_t index = 0; index < COUNT; index++) {
            random = random * 1664525 + 1013904223;
            auto &block = blocks[(random >> 8) % LIVE_BLOCKS];
            if (block.bytes) {
                sum = sum * 31 + block.bytes[0] + block.bytes[block.size - 1];
                release(block.bytes);
            }
            block.size = 2 + (random >> 19) % (random % 8 ? 160 : 4096);
            block.bytes = allocate(block.size);
            block.bytes[0] = block.bytes[block.size - 1] = (uint8_t)index;
        }
    });
    print_number(sum);
}
