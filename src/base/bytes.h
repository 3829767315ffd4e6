/* Runs of bytes, and integers stored in them in either byte order. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline bool bytes_contain(Bytes bytes, uint64_t offset, uint64_t size)
{
    return offset <= bytes.size && size <= bytes.size - offset;
}

static inline uint16_t load_big16(const uint8_t *at)
{
    return (uint16_t)(at[0] << 8 | at[1]);
}

static inline uint32_t load_big32(const uint8_t *at)
{
    return (uint32_t)load_big16(at) << 16 | load_big16(at + 2);
}

static inline uint16_t load_little16(const uint8_t *at)
{
    return (uint16_t)(at[1] << 8 | at[0]);
}

static inline uint32_t load_little32(const uint8_t *at)
{
    return (uint32_t)load_little16(at + 2) << 16 | load_little16(at);
}

static inline void store_big32(uint8_t *at, uint32_t value)
{
    for (int i = 0; i < 4; i++) {
        at[i] = (uint8_t)(value >> (24 - 8 * i));
    }
}

static inline void store_little32(uint8_t *at, uint32_t value)
{
    store_big32(at, __builtin_bswap32(value));
}
