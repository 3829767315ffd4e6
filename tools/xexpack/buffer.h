/* Binary files are put together in Text buffers. */
#pragma once
#include "base/bytes.h"
#include "base/text.h"

static inline uint8_t *buffer_at(const Text *buffer, size_t offset)
{
    return (uint8_t *)buffer->data + offset;
}

static inline Bytes buffer_bytes(const Text *buffer)
{
    return (Bytes){(const uint8_t *)text_string(buffer), buffer->length};
}

/* Appends zeros and returns their offset. */
static inline uint32_t buffer_reserve(Text *buffer, size_t size)
{
    if (buffer->capacity - buffer->length <= size) {
        text_grow(buffer, size);
    }
    memset(buffer->data + buffer->length, 0, size + 1);
    buffer->length += size;
    return (uint32_t)(buffer->length - size);
}

static inline void buffer_align(Text *buffer, size_t alignment)
{
    buffer_reserve(buffer, (alignment - buffer->length % alignment) % alignment);
}

static inline void buffer_big16(Text *buffer, uint32_t value)
{
    text_append_bytes(buffer, (uint8_t[]){value >> 8 & 0xFF, value & 0xFF}, 2);
}

static inline void buffer_big32(Text *buffer, uint32_t value)
{
    buffer_big16(buffer, value >> 16);
    buffer_big16(buffer, value);
}

static inline void buffer_little16(Text *buffer, uint32_t value)
{
    buffer_big16(buffer, __builtin_bswap16((uint16_t)value));
}

static inline void buffer_little32(Text *buffer, uint32_t value)
{
    buffer_big32(buffer, __builtin_bswap32(value));
}
