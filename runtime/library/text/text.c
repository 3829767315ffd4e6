/* Counted strings. The console's narrow character set is Latin-1. */
#include "../kernel.h"

enum { NARROW = 1, WIDE = 2, LONGEST_STRING = 0xFFFC };

char *xl_copy_text(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length]) {
        length++;
    }
    return memcpy(xl_allocated(calloc(length + 1, 1)), text, length);
}

char *xl_copy_string(Address string)
{
    return string ? xl_copy_text(host_pointer(load32(string + STRING_BUFFER)),
                                 load16(string + STRING_LENGTH))
                  : xl_copy_text("", 0);
}

static int ascii_lower_case(char character)
{
    return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : (uint8_t)character;
}

int xl_compare_names(const char *left, const char *right, size_t limit)
{
    for (size_t index = 0; index < limit; index++) {
        int difference = ascii_lower_case(left[index]) - ascii_lower_case(right[index]);
        if (difference || !left[index]) {
            return difference;
        }
    }
    return 0;
}

static uint16_t load_character(Address text, uint32_t index, uint32_t width)
{
    return width == WIDE ? load16(text + WIDE * index) : load8(text + index);
}

static void store_character(Address text, uint32_t index, uint32_t width, uint16_t character)
{
    if (width == WIDE) {
        store16(text + WIDE * index, character);
    } else {
        store8(text + index, character > UINT8_MAX ? '?' : (uint8_t)character);
    }
}

static void describe(Address string, Address text, uint32_t length, uint32_t capacity)
{
    store16(string + STRING_LENGTH, (uint16_t)length);
    store16(string + STRING_CAPACITY, (uint16_t)capacity);
    store32(string + STRING_BUFFER, text);
}

static void initialize(Address string, Address text, uint32_t width)
{
    uint32_t count = 0;
    while (text && count * width < LONGEST_STRING && load_character(text, count, width)) {
        count++;
    }
    describe(string, text, count * width, text ? (count + 1) * width : 0);
}

static void initialize_narrow(Address string, Address text)
{
    initialize(string, text, NARROW);
}

static void initialize_wide(Address string, Address text)
{
    initialize(string, text, WIDE);
}

static void free_string(Address string)
{
    xenolith_free(load32(string + STRING_BUFFER));
    describe(string, 0, 0, 0);
}

static void copy(Address target, Address source)
{
    uint16_t length = source ? load16(source + STRING_LENGTH) : 0;
    length = MINIMUM(length, load16(target + STRING_CAPACITY));
    if (length) {
        memmove(host_pointer(load32(target + STRING_BUFFER)),
                host_pointer(load32(source + STRING_BUFFER)), length);
    }
    store16(target + STRING_LENGTH, length);
}

/* From the other width to `width`. Sizes are in bytes, and so is the result. */
static uint32_t convert(Address target, uint32_t capacity, Address source, uint32_t size,
                        uint32_t width)
{
    uint32_t source_width = NARROW + WIDE - width;
    uint32_t count = MINIMUM(capacity / width, size / source_width);
    for (uint32_t index = 0; index < count; index++) {
        store_character(target, index, width, load_character(source, index, source_width));
    }
    return count * width;
}

static Status narrow_text(Address target, uint32_t capacity, Address written, Address source,
                          uint32_t size)
{
    store_optional(written, convert(target, capacity, source, size, NARROW));
    return STATUS_SUCCESS;
}

static Status widen_text(Address target, uint32_t capacity, Address written, Address source,
                         uint32_t size)
{
    store_optional(written, convert(target, capacity, source, size, WIDE));
    return STATUS_SUCCESS;
}

static Status convert_string(Address target, Address source, bool allocate, uint32_t width)
{
    uint32_t size = load16(source + STRING_LENGTH);
    uint32_t needed = (size / (NARROW + WIDE - width) + 1) * width;
    if (needed > UINT16_MAX) {
        return STATUS_INVALID_PARAMETER;
    }
    if (allocate) {
        describe(target, xenolith_allocate(needed), 0, needed);
    }
    uint32_t capacity = load16(target + STRING_CAPACITY);
    if (capacity >= width) {
        Address text = load32(target + STRING_BUFFER);
        uint32_t length =
            convert(text, capacity - width, load32(source + STRING_BUFFER), size, width);
        store_character(text, length / width, width, 0);
        store16(target + STRING_LENGTH, (uint16_t)length);
    }
    return capacity < needed ? STATUS_BUFFER_OVERFLOW : STATUS_SUCCESS;
}

static Status narrow_string(Address target, Address source, uint32_t allocate)
{
    return convert_string(target, source, (uint8_t)allocate, NARROW);
}

static Status widen_string(Address target, Address source, uint32_t allocate)
{
    return convert_string(target, source, (uint8_t)allocate, WIDE);
}

static uint32_t upper_case(uint32_t character)
{
    character = (uint16_t)character;
    bool is_lower = (character >= 'a' && character <= 'z') ||
                    (character >= 0xE0 && character <= 0xFE && character != 0xF7);
    return is_lower ? character - ('a' - 'A') : character;
}

static uint32_t upper_case_narrow(uint32_t character)
{
    return upper_case((uint8_t)character);
}

static int32_t compare(Address left, Address right, uint32_t ignore_case)
{
    int32_t left_length = load16(left + STRING_LENGTH);
    int32_t right_length = load16(right + STRING_LENGTH);
    for (int32_t index = 0; index < MINIMUM(left_length, right_length); index++) {
        uint32_t first = load8(load32(left + STRING_BUFFER) + index);
        uint32_t second = load8(load32(right + STRING_BUFFER) + index);
        uint32_t difference =
            (uint8_t)ignore_case ? upper_case(first) - upper_case(second) : first - second;
        if (difference) {
            return (int32_t)difference;
        }
    }
    return left_length - right_length;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)               \
    PROCEDURE(RtlInitAnsiString, initialize_narrow, 2)       \
    PROCEDURE(RtlInitUnicodeString, initialize_wide, 2)      \
    PROCEDURE(RtlFreeAnsiString, free_string, 1)             \
    PROCEDURE(RtlFreeUnicodeString, free_string, 1)          \
    PROCEDURE(RtlCopyString, copy, 2)                        \
    PROCEDURE(RtlCopyUnicodeString, copy, 2)                 \
    FUNCTION(RtlUnicodeToMultiByteN, narrow_text, 5)         \
    FUNCTION(RtlMultiByteToUnicodeN, widen_text, 5)          \
    FUNCTION(RtlUnicodeStringToAnsiString, narrow_string, 3) \
    FUNCTION(RtlAnsiStringToUnicodeString, widen_string, 3)  \
    FUNCTION(RtlUpperChar, upper_case_narrow, 1)             \
    FUNCTION(RtlCompareString, compare, 3)
KERNEL_FAMILY(text, EXPORTS);
