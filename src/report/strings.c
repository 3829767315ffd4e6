/* Finds the text in a program's data. Nothing marks a string, so a short one counts only if its
 * address is taken: the float 10.0 is also "A ". */
#include "report/references.h"

enum { SHORTEST_UNUSED = 5, SHORTEST_FOREIGN = 8, ESCAPE = 0x1B };

static bool is_text(uint32_t character)
{
    return character >= ' '
               ? character != 0x7F
               : character == '\t' || character == '\n' || character == '\r' || character == ESCAPE;
}

/* Of the UTF-8 character there, or 0. The text has a terminator. */
static uint32_t character_length(const uint8_t *at)
{
    uint32_t length = *at < 0x80 ? 1 : *at < 0xC2 ? 0 : *at < 0xE0 ? 2 : *at < 0xF0 ? 3 : 4;
    for (uint32_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80) {
            return 0;
        }
    }
    bool is_invalid = *at > 0xF4 || (*at == 0xE0 && at[1] < 0xA0) ||
                      (*at == 0xED && at[1] >= 0xA0) || (*at == 0xF0 && at[1] < 0x90) ||
                      (*at == 0xF4 && at[1] >= 0x90);
    return is_invalid ? 0 : length;
}

/* The first address of the range that is taken as that of text, or else its end. */
static uint32_t first_taken(const References *references, uint32_t start, uint32_t end)
{
    const User *stop, *user = references_users(references, start, end, &stop);
    while (user < stop) {
        uint32_t target = user->target;
        bool is_taken = false, is_number = false;
        for (; user < stop && user->target == target; user++) {
            const Use *use = user->use;
            is_taken |= use->kind == USE_ADDRESS || use->kind == USE_POINTER;
            is_number |= use->size > 2 && (use->family == PPC_FAMILY_FLOAT || end - target < 4);
        }
        if (is_taken && !is_number) {
            return target;
        }
    }
    return end;
}

/* Text in an encoding such as Latin-1 is known by being mostly ASCII. */
static bool is_foreign_text(const Image *image, uint32_t start, uint32_t end)
{
    const uint8_t *bytes = image_bytes(image, start, end - start);
    uint32_t foreign = 0;
    for (uint32_t i = 0; i < end - start; i++) {
        foreign += bytes[i] >> 7;
    }
    return end - start >= SHORTEST_FOREIGN && foreign <= (end - start) / 4 &&
           !image_bytes(image, load_big32(bytes), 1);
}

/* From `start` up to the terminator at `end` is no control character. Other data may come first. */
static void add_string(Arena *arena, References *references, uint32_t start, uint32_t end,
                       uint32_t width)
{
    const Image *image = references->image;
    uint32_t valid = start;
    for (uint32_t at = start; width == 1 && at < end;) {
        uint32_t length = character_length(image_bytes(image, at, 1));
        at += MAXIMUM(length, 1);
        valid = length ? valid : at;
    }
    uint32_t first = first_taken(references, start, end);
    if (first < valid && !is_foreign_text(image, first, end)) {
        first = first_taken(references, valid, end);
    }
    if (first >= valid + SHORTEST_UNUSED * width) {
        first = valid;
    }
    /* One wide character is also a small number. */
    if ((end - first) / width >= width && (end - first) % width == 0) {
        ARRAY_PUSH(arena, &references->strings, (GuestString){first, end - first, width == 2});
    }
}

void strings_find(Arena *arena, References *references, uint32_t start, uint32_t end)
{
    const uint8_t *bytes = image_bytes(references->image, start, end - start);
    for (uint32_t width = 1; bytes && width <= 2; width++) {
        uint32_t run = start % width;
        for (uint32_t at = run; at + width <= end - start; at += width) {
            uint32_t character = width == 1 ? bytes[at] : load_big16(bytes + at);
            if (character == 0 && at > run) {
                add_string(arena, references, start + run, start + at, width);
            }
            run = character <= UINT8_MAX && is_text(character) ? run : at + width;
        }
    }
}

void string_append_text(Text *text, const Image *image, const GuestString *string, uint32_t address,
                        uint32_t most_characters)
{
    uint32_t size = string->address + string->size - address;
    const uint8_t *at = image_bytes(image, address, size), *end = at + size;
    for (at += string->is_wide && size % 2; at < end && most_characters; most_characters--) {
        uint32_t length = string->is_wide ? 2 : character_length(at);
        if (!string->is_wide) {
            text_append_bytes(text, length ? (const char *)at : "?", MAXIMUM(length, 1));
        } else if (at[1] < 0x80) {
            text_append_char(text, (char)at[1]);
        } else {
            text_append_char(text, (char)(0xC0 | at[1] >> 6));
            text_append_char(text, (char)(0x80 | (at[1] & 0x3F)));
        }
        at += MAXIMUM(length, 1);
    }
    text_append(text, at < end ? "..." : "");
}
