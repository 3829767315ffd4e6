/* Inputs and digests that are the same on every machine. */
#pragma once
#include "program.h"

static inline uint32_t random_below(uint32_t limit)
{
    bench_seed = bench_seed * 1664525 + 1013904223;
    return (bench_seed >> 8) % limit;
}

/* From -1 to 1. */
static inline float random_float(void)
{
    return (float)((int32_t)random_below(1 << 16) - (1 << 15)) / (1 << 15);
}

static inline uint32_t digest_bytes(const uint8_t *bytes, uint32_t size)
{
    uint32_t result = 0;
    for (uint32_t index = 0; index < size; index++) {
        result = result * 31 + bytes[index];
    }
    return result;
}
