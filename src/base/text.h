/* A growing, always terminated text buffer on the heap. Starts as {0}; release with text_free. */
#pragma once
#include "base/memory.h"
#include "base/string.h"

typedef struct {
    char *data;
    size_t length, capacity;
} Text;

void text_grow(Text *text, size_t extra);

/* Lengthens the text by `size` characters, which the caller must fill in. */
static inline char *text_extend(Text *text, size_t size)
{
    if (text->capacity - text->length <= size) {
        text_grow(text, size);
    }
    char *start = text->data + text->length;
    text->length += size;
    start[size] = '\0';
    return start;
}

static inline void text_append_bytes(Text *text, const void *data, size_t size)
{
    char *start = text_extend(text, size);
    if (size > 0) {
        memcpy(start, data, size);
    }
}

/* Appends `string` up to its first `stop` or its end, and returns what is left of it. */
const char *text_append_until(Text *text, const char *string, char stop);

/* Most strings are so short that strlen and memcpy would cost more to call than they save. */
static inline void text_append(Text *text, const char *string)
{
    if (__builtin_constant_p(strlen(string))) {
        text_append_bytes(text, string, strlen(string));
    } else {
        text_append_until(text, string, '\0');
    }
}

static inline void text_append_char(Text *text, char character)
{
    *text_extend(text, 1) = character;
}

/* These two are much quicker than text_format; use them on hot paths. */
void text_append_decimal(Text *text, int64_t value);
/* Upper case, no prefix, padded with zeros to at least `digits`. */
void text_append_hex(Text *text, uint64_t value, int digits);

void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);

/* Appends `string` in double quotes as a C literal, whatever bytes it holds. */
void text_append_c_string(Text *text, const char *string);

/* With "?" for each control character, which a terminal would act on. */
void text_append_printable(Text *text, const char *string);

/* Never null, even when nothing was appended. */
const char *text_string(const Text *text);
Bytes text_bytes(const Text *text);
void text_clear(Text *text);
void text_free(Text *text);
