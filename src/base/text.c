#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

void text_grow(Text *text, size_t extra)
{
    text->capacity = MAXIMUM(text->capacity * 2, text->length + extra + 64);
    text->data = memory_resize(text->data, text->capacity);
}

static void append_digits(Text *text, uint64_t value, unsigned radix, int digits)
{
    char buffer[20];
    char *end = buffer + sizeof buffer, *start = end;
    do {
        *--start = "0123456789ABCDEF"[value % radix];
        value /= radix;
    } while (start > buffer && (value || end - start < digits));
    text_append_bytes(text, start, (size_t)(end - start));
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

const char *text_string(const Text *text)
{
    return text->length ? text->data : "";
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

bool string_is_identifier(const char *string)
{
    const char *at = string;
    while (isalnum((unsigned char)*at) || *at == '_') {
        at++;
    }
    return at != string && !*at && !isdigit((unsigned char)*string);
}

bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_to_address(const char *string, uint32_t *address)
{
    const char *digits = string + (strncasecmp(string, "0x", 2) == 0 ? 2 : 0);
    size_t count = strspn(digits, "0123456789ABCDEFabcdef");
    *address = (uint32_t)strtoul(digits, NULL, 16);
    return count >= 1 && count <= 8 && digits[count] == '\0';
}

uint32_t string_distance(const char *left, const char *right)
{
    enum { LONGEST = 48 };
    uint32_t length = (uint32_t)strnlen(right, LONGEST), row[LONGEST + 1];
    for (uint32_t j = 0; j <= LONGEST; j++) {
        row[j] = j;
    }
    for (uint32_t i = 0; i < LONGEST && left[i]; i++) {
        uint32_t diagonal = row[0]++;
        for (uint32_t j = 0; j < length; j++) {
            bool differs = tolower((unsigned char)left[i]) != tolower((unsigned char)right[j]);
            uint32_t best = MINIMUM(diagonal + differs, MINIMUM(row[j], row[j + 1]) + 1);
            diagonal = row[j + 1];
            row[j + 1] = best;
        }
    }
    return row[length];
}
