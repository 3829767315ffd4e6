/* A few words on what lies at an address. */
#include <math.h>
#include <stdio.h>

#include "report/references.h"

enum { LONGEST_QUOTE = 100, VECTOR_SIZE = 16 };

const char *function_symbol(const Function *function)
{
    const char *description = function->description;
    return description && !string_matches(description, "*, virtual function #") ? description
                                                                                : NULL;
}

void describe_function(Text *text, const Function *function)
{
    text_append(text, function->name);
    if (function->description && strcmp(function->description, function->name) != 0) {
        text_append(text, " (");
        text_append_printable(text, function->description);
        text_append_char(text, ')');
    }
}

/* Backslashes stay single, so that a path reads as it is typed in a search. */
static void describe_string(Text *text, const Image *image, const GuestString *string,
                            uint32_t address)
{
    Text plain = {0}, escaped = {0};
    string_append_text(&plain, image, string, address, LONGEST_QUOTE);
    for (const char *at = text_string(&plain); *at; at++) {
        const char *escape = *at == '\n' ? "\\n" : *at == '\r' ? "\\r" : *at == '\t' ? "\\t" : NULL;
        text_append_bytes(&escaped, escape ? escape : at, escape ? 2 : 1);
    }
    text_append(text, string->is_wide ? "L\"" : "\"");
    text_append_printable(text, text_string(&escaped));
    text_append_char(text, '"');
    text_free(&plain);
    text_free(&escaped);
}

static void describe_import(Text *text, const ImageImport *import)
{
    text_append(text, "import ");
    text_append_printable(text, import->name ? import->name : import->library);
    if (!import->name) {
        text_format(text, " ordinal %u", import->ordinal);
    }
}

static void describe_vtable(Text *text, const Vtable *table, uint32_t address)
{
    if (address != table->address) {
        text_format(text, "slot %u of the ", (address - table->address) / 4);
    }
    if (table->class_name) {
        text_append(text, "vtable of ");
        text_append_printable(text, table->class_name);
    } else {
        text_format(text, "vtable or table of %u functions", table->size / 4);
    }
}

static bool describe_symbol(Text *text, const Image *image, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&image->symbols, address + 1);
    const ImageSymbol *symbol = after ? &image->symbols.items[after - 1] : NULL;
    if (!symbol || address - symbol->address >= MAXIMUM(symbol->size, 1)) {
        return false;
    }
    text_append_printable(text, symbol->name);
    if (address != symbol->address) {
        text_format(text, "+%u", address - symbol->address);
    }
    return true;
}

static bool describe_object(Text *text, const References *references, uint32_t address)
{
    const Function *function = program_function_at(references->program, address);
    const ImageImport *import = ARRAY_FIND(&references->image->imports, address);
    const Vtable *table = references_vtable_around(references, address);
    const GuestString *string = references_string_around(references, address);
    if (function) {
        describe_function(text, function);
    } else if (import) {
        describe_import(text, import);
    } else if (table) {
        describe_vtable(text, table, address);
    } else if (string) {
        describe_string(text, references->image, string, address);
    } else {
        return describe_symbol(text, references->image, address);
    }
    return true;
}

void describe_address(Text *text, const References *references, uint32_t address)
{
    const Use *pointer = ARRAY_FIND(&references->uses, address);
    if (!describe_object(text, references, address) && pointer && pointer->kind == USE_POINTER) {
        Text target = {0};
        if (describe_object(&target, references, pointer->target)) {
            text_format(text, "pointer to %s", text_string(&target));
        }
        text_free(&target);
    }
}

static bool is_read_only(const Image *image, uint32_t address)
{
    const ImageSection *section = image_section_at(image, address);
    return section && !section->writable;
}

bool use_float_value(const Image *image, const Use *use, uint32_t lane, double *value)
{
    bool is_vector = use->family == PPC_FAMILY_VECTOR && use->size == VECTOR_SIZE;
    uint32_t lanes = is_vector ? 4 : use->family == PPC_FAMILY_FLOAT;
    if (use->kind != USE_READ || use->is_indexed || lane >= lanes ||
        !image_bytes(image, use->target, use->size)) {
        return false;
    }
    uint32_t word = image_word(image, use->target + 4 * lane);
    uint64_t bits = (uint64_t)word << 32 | image_word(image, use->target + 4);
    float single;
    memcpy(&single, &word, sizeof single);
    memcpy(value, &bits, sizeof *value);
    *value = use->size == 8 ? *value : single;
    return true;
}

/* With the fewest digits that give the number back. */
static void append_float(Text *text, double value, bool is_double)
{
    char digits[32];
    for (int precision = 6; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (is_double ? strtod(digits, NULL) == value : strtof(digits, NULL) == (float)value) {
            break;
        }
    }
    text_append(text, digits);
}

/* A vector's lanes that are no ordinary floats are more likely masks or integers. */
static bool describe_floats(Text *text, const Image *image, const Use *use)
{
    bool is_vector = use->family == PPC_FAMILY_VECTOR;
    uint32_t lane = 0;
    for (double value; use_float_value(image, use, lane, &value); lane++) {
        text_append(text, lane             ? ", "
                          : is_vector      ? "vector "
                          : use->size == 8 ? "double "
                                           : "float ");
        if (is_vector && value != 0 && !(fabs(value) > 1e-20 && fabs(value) < 1e20)) {
            text_format(text, "0x%08X", image_word(image, use->target + 4 * lane));
        } else {
            append_float(text, value, use->size == 8);
        }
    }
    return lane > 0;
}

void describe_use(Text *text, const References *references, const Use *use)
{
    const Image *image = references->image;
    size_t start = text->length;
    bool is_fixed = is_read_only(image, use->target);
    /* Vector loads also copy strings. */
    bool is_text =
        use->family == PPC_FAMILY_VECTOR && references_string_around(references, use->target);
    if (is_fixed && !is_text && describe_floats(text, image, use)) {
        return;
    }
    if (use->kind != USE_CONSTANT) {
        describe_address(text, references, use->target);
    }
    if (text->length > start || use->kind != USE_READ || use->is_indexed) {
        return;
    }
    uint32_t word = image_word(image, use->target);
    if (is_fixed && use->size == 4) {
        text_format(text, "word 0x%08X", word);
    } else if (!is_fixed && word && describe_floats(text, image, use)) {
        text_append(text, " at first");
    }
}
