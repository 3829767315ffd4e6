#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void text_grow(Text *text, size_t extra)
{
    text->capacity = MAXIMUM(text->capacity * 2, text->length + extra + 64);
    text->data = memory_resize(text->data, text->capacity);
}

const char *text_append_until(Text *text, const char *string, char stop)
{
    for (;; text_grow(text, 0)) {
        char *data = text->data;
        for (size_t length = text->length, capacity = text->capacity; length < capacity; length++) {
            char character = *string;
            if (!character || character == stop) {
                data[length] = '\0';
                text->length = length;
                return string;
            }
            data[length] = character;
            string++;
        }
        text->length = text->capacity;
    }
}

static inline void append_digits(Text *text, uint64_t value, unsigned radix, int digits)
{
    int needed = 1;
    for (uint64_t rest = value; rest >= radix; rest /= radix) {
        needed++;
    }
    digits = MAXIMUM(digits, needed);
    for (char *start = text_extend(text, (size_t)digits); digits-- > 0; value /= radix) {
        start[digits] = "0123456789ABCDEF"[value % radix];
    }
}

void text_append_decimal(Text *text, int64_t value)
{
    if (value < 0) {
        text_append_char(text, '-');
    }
    append_digits(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, 1);
}

void text_append_hex(Text *text, uint64_t value, int digits)
{
    append_digits(text, value, 16, digits);
}

void text_format(Text *text, const char *format, ...)
{
    text_append(text, "");
    for (;;) {
        size_t room = text->capacity - text->length;
        va_list arguments;
        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(text->data + text->length, room, format, arguments);
        va_end(arguments);
        if (size < room) {
            text->length += size;
            return;
        }
        text_grow(text, size);
    }
}

void text_append_c_string(Text *text, const char *string)
{
    text_append_char(text, '"');
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        /* A question mark could start a trigraph. */
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at)) {
            text_format(text, "\\%03o", *at);
        } else {
            text_append_char(text, (char)*at);
        }
    }
    text_append_char(text, '"');
}

void text_append_printable(Text *text, const char *string)
{
    unsigned char written = 0;
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        /* The controls from 0x80 to 0x9F come in UTF-8, or as bytes that continue no character. */
        bool is_upper_control = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        bool is_lone_control = *at >= 0x80 && *at < 0xA0 && written < 0x80;
        written = *at < ' ' || *at == 0x7F || is_upper_control || is_lone_control ? '?' : *at;
        text_append_char(text, (char)written);
        at += is_upper_control;
    }
}

const char *text_string(const Text *text)
{
    return text->length ? text->data : "";
}

Bytes text_bytes(const Text *text)
{
    return (Bytes){(const uint8_t *)text_string(text), text->length};
}

void text_clear(Text *text)
{
    text->length = 0;
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}
