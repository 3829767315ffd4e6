/* The C library's memcpy, at every alignment and at sizes from a few bytes to a few KiB. */
#pragma once
#include "measure.h"

constexpr uint32_t HALF_SIZE = 1 << 16, BUFFER_SIZE = 2 * HALF_SIZE;

/* `copy` takes two offsets into the buffer, and a size. */
template <typename Copy> void run_copies(uint8_t *buffer, Copy copy)
{
    constexpr int COUNT = 400000;
    uint32_t random = IS_TRAINING ? 2 : 1;
    auto next = [&random](uint32_t limit) {
        random = random * 1664525 + 1013904223;
        return (random >> 8) % limit;
    };
    for (uint32_t index = 0; index < HALF_SIZE; index++) {
        buffer[index] = (uint8_t)next(256);
    }
    measure([&] {
        for (int index = 0; index < COUNT; index++) {
            uint32_t size = next(8U << next(10));
            uint32_t source = next(HALF_SIZE / 2);
            copy(HALF_SIZE + next(HALF_SIZE / 2), source, size);
        }
    });
    print_number(digest(buffer, BUFFER_SIZE));
}
