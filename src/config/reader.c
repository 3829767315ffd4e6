#include "config/reader.h"

#include <assert.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"

const TomlValue *reader_parse_file(Reader *reader, const char *path, const TomlValue *mention)
{
    if (mention && !path_exists(path)) {
        diagnose_error(reader->diagnostics, mention->location,
                       "'%s' names %s, which does not exist", mention->key, path);
        return NULL;
    }
    Bytes text;
    if (!file_read(reader->arena, path, &text, reader->diagnostics)) {
        return NULL;
    }
    ARRAY_PUSH(reader->arena, &reader->input_files, path);
    return toml_parse(reader->arena, path, (const char *)text.data, text.size, reader->diagnostics);
}

const char *reader_path(Reader *reader, const char *folder, const char *written)
{
    char *path = arena_string(reader->arena, written);
    string_replace(path, '\\', '/');
    return path_join(reader->arena, folder, path);
}

bool value_expect(Reader *reader, const TomlValue *value, TomlType type)
{
    static const char *const type_names[] = {
        [TOML_STRING] = "a string",       [TOML_INTEGER] = "an integer",
        [TOML_BOOLEAN] = "true or false", [TOML_ARRAY] = "an array",
        [TOML_TABLE] = "a table",         [TOML_OTHER] = "a fraction or a date",
    };
    if (value->type != type) {
        diagnose_error(reader->diagnostics, value->location, "'%s' needs %s here, not %s",
                       value->key, type_names[type], type_names[value->type]);
        if (value->type == TOML_STRING && (type == TOML_INTEGER || type == TOML_BOOLEAN)) {
            diagnose_hint(reader->diagnostics, "write it without quotes");
        }
    }
    return value->type == type;
}

static bool value_as_bounded(Reader *reader, const TomlValue *value, uint32_t lowest,
                             uint32_t highest, uint32_t *result)
{
    if (!value_expect(reader, value, TOML_INTEGER)) {
        return false;
    }
    if (value->integer < lowest || value->integer > highest) {
        diagnose_error(reader->diagnostics, value->location,
                       "'%s' must be from %u to %u, not %" PRId64, value->key, lowest, highest,
                       value->integer);
        return false;
    }
    *result = (uint32_t)value->integer;
    return true;
}

bool value_as_word(Reader *reader, const TomlValue *value, uint32_t *result)
{
    return value_as_bounded(reader, value, 0, UINT32_MAX, result);
}

bool value_as_address(Reader *reader, const TomlValue *value, uint32_t *result)
{
    if (!value_expect(reader, value, TOML_INTEGER)) {
        return false;
    }
    if (value->integer <= 0 || value->integer > UINT32_MAX || value->integer % 4 != 0) {
        diagnose_error(reader->diagnostics, value->location,
                       "0x%" PRIX64 " in '%s' is not the address of an instruction",
                       (uint64_t)value->integer, value->key);
        diagnose_hint(reader->diagnostics, "an address is a non-zero multiple of 4 in 32 bits");
        return false;
    }
    *result = (uint32_t)value->integer;
    return true;
}

bool value_is_identifier(Reader *reader, const TomlValue *value)
{
    if (!value_expect(reader, value, TOML_STRING)) {
        return false;
    }
    if (!string_is_identifier(value->string)) {
        diagnose_error(reader->diagnostics, value->location, "\"%s\" in '%s' is not an identifier",
                       value->string, value->key);
        diagnose_hint(reader->diagnostics,
                      "use letters, digits and _, and do not start with a digit");
        return false;
    }
    return true;
}

bool value_is_function_name(Reader *reader, const TomlValue *value)
{
    /* The keywords of C and C++, then the names that have a meaning in generated code. */
    static const char reserved[] =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t"
        " char16_t char32_t class co_await co_return co_yield compl concept const const_cast"
        " consteval constexpr constinit continue decltype default delete do double dynamic_cast"
        " else enum explicit export extern false float for friend goto if inline int long mutable"
        " namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
        " register reinterpret_cast requires restrict return short signed sizeof static"
        " static_assert static_cast struct switch template this thread_local throw true try"
        " typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while"
        " xor xor_eq"
        " base ctx main ";
    if (!value_is_identifier(reader, value)) {
        return false;
    }
    if (strstr(reserved, arena_format(reader->arena, " %s ", value->string))) {
        diagnose_error(reader->diagnostics, value->location,
                       "\"%s\" is reserved, so it cannot name a function", value->string);
        return false;
    }
    return true;
}

Table table_open(Reader *reader, const TomlValue *value)
{
    return (Table){.reader = reader,
                   .value = value && value_expect(reader, value, TOML_TABLE) ? value : NULL};
}

static bool is_known(const Table *table, const char *key)
{
    for (uint32_t i = 0; i < table->known_count; i++) {
        if (strcmp(table->known_keys[i], key) == 0) {
            return true;
        }
    }
    return false;
}

static const char *nearest_key(const Table *table, const char *key)
{
    const char *nearest = "";
    uint32_t shortest = UINT32_MAX;
    for (uint32_t i = 0; i < table->known_count; i++) {
        uint32_t distance = string_distance(key, table->known_keys[i]);
        if (distance < shortest) {
            shortest = distance;
            nearest = table->known_keys[i];
        }
    }
    return nearest;
}

void table_close(Table *table)
{
    if (!table->value) {
        return;
    }
    const char *place =
        *table->value->key ? arena_format(table->reader->arena, " in '%s'", table->value->key) : "";
    ARRAY_FOR_EACH(member, table->value) {
        if (!is_known(table, member->key)) {
            diagnose_warning(table->reader->diagnostics, member->location,
                             "unknown key '%s'%s has no effect; the nearest known key is '%s'",
                             member->key, place, nearest_key(table, member->key));
        }
    }
}

const TomlValue *table_find(Table *table, const char *key)
{
    if (!table->value) {
        return NULL;
    }
    if (!is_known(table, key)) {
        assert(table->known_count < TABLE_MOST_KEYS);
        table->known_keys[table->known_count++] = key;
    }
    ARRAY_FOR_EACH(member, table->value) {
        if (strcmp(member->key, key) == 0) {
            return member;
        }
    }
    return NULL;
}

const TomlValue *table_get(Table *table, const char *key, TomlType type)
{
    const TomlValue *value = table_find(table, key);
    return value && value_expect(table->reader, value, type) ? value : NULL;
}

const TomlValue *table_array(Table *table, const char *key)
{
    static const TomlValue empty = {.type = TOML_ARRAY};
    const TomlValue *array = table_get(table, key, TOML_ARRAY);
    return array ? array : &empty;
}

bool table_require(Table *table, const char *key)
{
    bool present = table_find(table, key);
    if (table->value && !present) {
        diagnose_error(table->reader->diagnostics, table->value->location, "'%s' lacks '%s'",
                       table->value->key, key);
    }
    return present;
}

void table_boolean(Table *table, const char *key, bool *result)
{
    const TomlValue *value = table_get(table, key, TOML_BOOLEAN);
    if (value) {
        *result = value->integer;
    }
}

void table_bounded(Table *table, const char *key, uint32_t lowest, uint32_t highest,
                   uint32_t *result)
{
    const TomlValue *value = table_get(table, key, TOML_INTEGER);
    if (value && value->integer != 0) {
        value_as_bounded(table->reader, value, lowest, highest, result);
    }
}

void table_word(Table *table, const char *key, uint32_t *result)
{
    table_bounded(table, key, 0, UINT32_MAX, result);
}

void table_address(Table *table, const char *key, uint32_t *result)
{
    const TomlValue *value = table_get(table, key, TOML_INTEGER);
    if (value && value->integer != 0) {
        value_as_address(table->reader, value, result);
    }
}

void table_addresses(Table *table, const char *key, Uint32Array *result)
{
    const TomlValue *array = table_array(table, key);
    ARRAY_FOR_EACH(element, array) {
        uint32_t address;
        if (value_as_address(table->reader, element, &address)) {
            ARRAY_PUSH(table->reader->arena, result, address);
        }
    }
}

static const TomlValue *nonempty_string(Table *table, const char *key)
{
    const TomlValue *value = table_get(table, key, TOML_STRING);
    return value && *value->string ? value : NULL;
}

void table_string(Table *table, const char *key, const char **result)
{
    const TomlValue *value = nonempty_string(table, key);
    if (value) {
        *result = value->string;
    }
}

void table_identifier(Table *table, const char *key, const char **result)
{
    const TomlValue *value = nonempty_string(table, key);
    if (value && value_is_identifier(table->reader, value)) {
        *result = value->string;
    }
}

void table_path(Table *table, const char *key, const char **result)
{
    const TomlValue *value = nonempty_string(table, key);
    if (value) {
        *result = reader_path(table->reader, table->reader->folder, value->string);
    }
}

void table_either(Table *table, const char *key, const char *first, const char *second,
                  bool *is_second)
{
    const TomlValue *value = nonempty_string(table, key);
    if (!value) {
        return;
    }
    if (!string_equals_any_case(value->string, first) &&
        !string_equals_any_case(value->string, second)) {
        diagnose_error(table->reader->diagnostics, value->location,
                       "'%s' must be \"%s\" or \"%s\", not \"%s\"", key, first, second,
                       value->string);
    }
    *is_second = string_equals_any_case(value->string, second);
}
