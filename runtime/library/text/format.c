/* DbgPrint and the kernel's sprintf family, with Microsoft's size prefixes. */
#include "../kernel.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "../process/system.h"

/* The arguments still to come: from a va_list if there is one, else from those of this call. */
typedef struct {
    Address list;
    unsigned index;
} Arguments;

typedef struct {
    char flags[sizeof "-+ #0"];
    int width, precision; /* The precision is negative where there is none */
    int bits;             /* From the size prefix; 0 where there is none */
    char conversion;
} Specification;

enum { WIDEST_FIELD = 1 << 20 };

typedef struct {
    char *text; /* Release with free */
    size_t length, capacity;
} Formatted;

/* Returns the place for `size` more bytes, which a null follows. */
static char *extend(Formatted *output, size_t size)
{
    output->length += size;
    if (output->length >= output->capacity) {
        output->capacity = 2 * output->length + 256;
        output->text = xl_allocated(realloc(output->text, output->capacity));
    }
    output->text[output->length] = '\0';
    return output->text + output->length - size;
}

static void append_format(Formatted *output, const char *format, ...)
{
    char usual[128];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    size_t size = (size_t)MAXIMUM(length, 0);
    if (size < sizeof usual) {
        memcpy(extend(output, size), usual, size);
        return;
    }
    va_start(arguments, format);
    vsnprintf(extend(output, size), size + 1, format, arguments);
    va_end(arguments);
}

static uint64_t next_argument(Arguments *arguments)
{
    unsigned index = arguments->index++;
    return arguments->list ? load64(arguments->list + 8 * index) : xl_argument(index);
}

static bool skip(const char **cursor, const char *text)
{
    bool matches = strncmp(*cursor, text, strlen(text)) == 0;
    *cursor += matches ? strlen(text) : 0;
    return matches;
}

static int read_number(const char **cursor, Arguments *arguments)
{
    int number = skip(cursor, "*") ? (int32_t)next_argument(arguments) : 0;
    number = MAXIMUM(MINIMUM(number, WIDEST_FIELD), -WIDEST_FIELD);
    for (; isdigit((unsigned char)**cursor); ++*cursor) {
        number = MINIMUM(number * 10 + **cursor - '0', WIDEST_FIELD);
    }
    return number;
}

static Specification read_specification(const char **cursor, Arguments *arguments)
{
    static const struct {
        const char *text;
        int bits;
    } prefixes[] = {{"I64", 64}, {"ll", 64}, {"I32", 32}, {"I", 32}, {"l", 32},
                    {"w", 32},   {"z", 32},  {"hh", 8},   {"h", 16}, {"L", 0}};
    Specification result = {0};
    for (; **cursor && strchr("-+ #0", **cursor); ++*cursor) {
        if (!strchr(result.flags, **cursor)) {
            result.flags[strlen(result.flags)] = **cursor;
        }
    }
    result.width = read_number(cursor, arguments);
    result.precision = skip(cursor, ".") ? read_number(cursor, arguments) : -1;
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (skip(cursor, prefixes[index].text)) {
            result.bits = prefixes[index].bits;
            break;
        }
    }
    result.conversion = **cursor;
    *cursor += **cursor != '\0';
    return result;
}

static void print_number(Formatted *output, const Specification *specification, uint64_t value)
{
    char conversion = specification->conversion;
    bool is_float = strchr("aAeEfgG", conversion);
    char format[sizeof specification->flags + sizeof "%*.*lld"];
    snprintf(format, sizeof format, "%%%s*.*%s%c", specification->flags, is_float ? "" : "ll",
             conversion);
    if (is_float) {
        append_format(output, format, specification->width, specification->precision,
                      (PPCRegister){.u64 = value}.f64);
        return;
    }
    int unused_bits = 64 - (specification->bits ? specification->bits : 32);
    value <<= unused_bits;
    value =
        strchr("di", conversion) ? (uint64_t)((int64_t)value >> unused_bits) : value >> unused_bits;
    append_format(output, format, specification->width, specification->precision, value);
}

static char narrowed(uint16_t character)
{
    return character > UINT8_MAX ? '?' : (char)character;
}

static void print_padded(Formatted *output, const Specification *specification, const char *text,
                         size_t length)
{
    int padding = MAXIMUM(abs(specification->width) - (int)length, 0);
    bool left = specification->width < 0 || strchr(specification->flags, '-');
    char *field = memset(extend(output, length + padding), ' ', length + padding);
    memcpy(field + (left ? 0 : padding), text, length);
}

static void print_string(Formatted *output, const Specification *specification, Address text)
{
    if (!text) {
        print_padded(output, specification, "(null)", strlen("(null)"));
        return;
    }
    bool wide = specification->bits ? specification->bits == 32 : specification->conversion == 'S';
    uint32_t limit = (uint32_t)specification->precision;
    if (specification->conversion == 'Z') {
        limit = MINIMUM(limit, (uint32_t)load16(text + STRING_LENGTH) >> wide);
        text = load32(text + STRING_BUFFER);
    }
    uint32_t length = 0;
    while (length < limit && (wide ? load16(text + 2 * length) : load8(text + length))) {
        length++;
    }
    char *copy = xl_allocated(malloc((size_t)length + 1));
    for (uint32_t index = 0; index < length; index++) {
        copy[index] = narrowed(wide ? load16(text + 2 * index) : load8(text + index));
    }
    print_padded(output, specification, copy, length);
    free(copy);
}

static void print_field(Formatted *output, Specification field, Arguments *arguments)
{
    if (field.conversion == 'p') {
        field = (Specification){"", field.width, 8, 32, 'X'};
    }
    if (field.conversion == '\0') {
        return;
    }
    if (strchr("diouxXaAeEfgG", field.conversion)) {
        print_number(output, &field, next_argument(arguments));
    } else if (strchr("sSZ", field.conversion)) {
        print_string(output, &field, (Address)next_argument(arguments));
    } else if (strchr("cC", field.conversion)) {
        uint16_t value = (uint16_t)next_argument(arguments);
        char character =
            narrowed(field.conversion == 'C' || field.bits == 32 ? value : (uint8_t)value);
        print_padded(output, &field, &character, 1);
    } else if (field.conversion == 'n') {
        store32((Address)next_argument(arguments), (uint32_t)output->length);
    } else {
        *extend(output, 1) = field.conversion;
    }
}

static Formatted format_text(Address format, Arguments arguments)
{
    Formatted result = {0};
    extend(&result, 0);
    for (const char *cursor = host_pointer(format); *cursor;) {
        if (skip(&cursor, "%")) {
            print_field(&result, read_specification(&cursor, &arguments), &arguments);
        } else {
            *extend(&result, 1) = *cursor++;
        }
    }
    return result;
}

static Status debug_print(Address format)
{
    /* This line is how the SDK's start-up code reports what main returned. */
    if (strcmp(host_pointer(format), "[XAPI RETURN VALUE] %d\n") == 0) {
        xl_set_exit_status((uint32_t)xl_argument(1));
        return STATUS_SUCCESS;
    }
    Formatted formatted = format_text(format, (Arguments){.index = 1});
    fwrite(formatted.text, 1, formatted.length, stdout);
    fflush(stdout);
    free(formatted.text);
    return STATUS_SUCCESS;
}

/* Text that fills the buffer gets no terminator, and text that does not fit gives -1. */
static int32_t print_into(Address buffer, uint32_t capacity, Address format, Arguments arguments)
{
    Formatted formatted = format_text(format, arguments);
    memcpy(host_pointer(buffer), formatted.text, MINIMUM(formatted.length + 1, capacity));
    free(formatted.text);
    return formatted.length <= capacity ? (int32_t)formatted.length : -1;
}

static int32_t print(Address buffer, Address format)
{
    return print_into(buffer, UINT32_MAX, format, (Arguments){.index = 2});
}

static int32_t print_bounded(Address buffer, uint32_t capacity, Address format)
{
    return print_into(buffer, capacity, format, (Arguments){.index = 3});
}

static int32_t print_list_bounded(Address buffer, uint32_t capacity, Address format, Address list)
{
    return print_into(buffer, capacity, format, (Arguments){.list = list});
}

static int32_t print_list(Address buffer, Address format, Address list)
{
    return print_list_bounded(buffer, UINT32_MAX, format, list);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE) \
    FUNCTION(DbgPrint, debug_print, 1)         \
    FUNCTION(sprintf, print, 2)                \
    FUNCTION(_snprintf, print_bounded, 3)      \
    FUNCTION(vsprintf, print_list, 3)          \
    FUNCTION(_vsnprintf, print_list_bounded, 4)
KERNEL_FAMILY(format, EXPORTS);
