#include "config/reader.h"

#include <assert.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/system.h"
#include "config/names.h"

/* Parsing takes up to 70 times as much memory. */
enum { MOST_MEBIBYTES = 32 };

bool reader_read_file(Reader *reader, const char *path, Location mention, Bytes *text)
{
    reader->size_read += system_status(path).size;
    if (reader->size_read > MOST_MEBIBYTES << 20) {
        diagnose_error(reader->diagnostics, mention,
                       "with %s, the configuration has more than %d MiB", path, MOST_MEBIBYTES);
        return false;
    }
    return file_read_text(reader->arena, path, text, reader->diagnostics);
}

const TomlValue *reader_parse(Reader *reader, const char *path, Bytes text)
{
    ARRAY_PUSH(reader->arena, &reader->input_files, path);
    return toml_parse(reader->arena, path, (const char *)text.data, text.size, reader->diagnostics);
}

const TomlValue *reader_parse_file(Reader *reader, const char *path, Location mention)
{
    Bytes text;
    return reader_read_file(reader, path, mention, &text) ? reader_parse(reader, path, text) : NULL;
}

void reader_note_origin(Reader *reader, uint64_t key, Location location)
{
    map_put(reader->arena, &reader->origins->indices, key, reader->origins->locations.count);
    ARRAY_PUSH(reader->arena, &reader->origins->locations, location);
}

static void hint_at_type(Diagnostics *diagnostics, const TomlValue *value, TomlType type)
{
    if (type == TOML_ARRAY && value->type == TOML_TABLE) {
        diagnose_hint(diagnostics, "start each entry with two brackets: [[%s]]", value->key);
    } else if (type == TOML_TABLE && value->type == TOML_ARRAY) {
        diagnose_hint(diagnostics, "write the heading with single brackets: [%s]", value->key);
    } else if (type == TOML_ARRAY) {
        diagnose_hint(diagnostics, "put it in brackets: %s = [...]", value->key);
    } else if (type == TOML_TABLE) {
        diagnose_hint(diagnostics, "write it as { key = value }");
    } else if (value->type == TOML_STRING) {
        diagnose_hint(diagnostics, "write it without quotes");
    } else if (type == TOML_STRING && value->type != TOML_ARRAY) {
        diagnose_hint(diagnostics, "put it in quotes");
    }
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
        hint_at_type(reader->diagnostics, value, type);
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
        diagnose_hint(reader->diagnostics,
                      "an address starts with 0x, and is a non-zero multiple of 4 in 32 bits");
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
    return value_is_identifier(reader, value) &&
           config_check_name(value->string, false, value->location, reader->diagnostics);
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

/* A heading takes all the keys that follow it, so these are easily written in the wrong place. */
static bool report_misplaced(Reader *reader, const TomlValue *member, const char *heading)
{
    if (!*heading || !is_known(reader->layer_keys, member->key)) {
        return false;
    }
    static const char *const places[] = {[DIALECT_XENONRECOMP] = "directly below [main]",
                                         [DIALECT_REXGLUE_FLAT] = "above the first heading",
                                         [DIALECT_REXGLUE_MANIFEST] =
                                             "directly below [entrypoint] or its [[modules]]"};
    diagnose_warning(reader->diagnostics, member->location,
                     "unknown key '%s' in '%s' has no effect", member->key, heading);
    diagnose_hint(reader->diagnostics, "move it %s",
                  reader->open_files.count ? places[DIALECT_REXGLUE_FLAT]
                                           : places[reader->dialect]);
    return true;
}

static void report_unknown(const Table *table, const TomlValue *member)
{
    Reader *reader = table->reader;
    const char *heading = table->value->key;
    if (report_misplaced(reader, member, heading)) {
        return;
    }
    const char *nearest = nearest_key(table, member->key);
    diagnose_warning(reader->diagnostics, member->location,
                     "unknown key '%s'%s%s%s has no effect; the nearest known key is '%s'",
                     member->key, *heading ? " in '" : "", heading, *heading ? "'" : "", nearest);
    /* A heading that is only misspelt has its keys in the right place. */
    bool is_foreign_heading = member->type == TOML_TABLE && is_known(table, "file_path") &&
                              string_distance(member->key, nearest) > MOST_SLIPS;
    for (uint32_t i = 0; is_foreign_heading && i < member->count; i++) {
        report_misplaced(reader, &member->items[i], member->key);
    }
}

void table_close(Table *table)
{
    for (uint32_t i = 0; table->value && i < table->value->count; i++) {
        if (!is_known(table, table->value->items[i].key)) {
            report_unknown(table, &table->value->items[i]);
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
        diagnose_hint(table->reader->diagnostics, "add '%s = ...' to this entry", key);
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

void table_located_address(Table *table, const char *key, uint32_t *result)
{
    table_address(table, key, result);
    const TomlValue *value = table_find(table, key);
    if (value && value->integer == *result) {
        reader_note_origin(table->reader, *result, value->location);
    }
}

void table_located_addresses(Table *table, const char *key, Uint32Array *result)
{
    const TomlValue *array = table_array(table, key);
    ARRAY_FOR_EACH(element, array) {
        uint32_t address;
        if (value_as_address(table->reader, element, &address)) {
            ARRAY_PUSH(table->reader->arena, result, address);
            reader_note_origin(table->reader, address, element->location);
        }
    }
}

const TomlValue *table_text(Table *table, const char *key)
{
    const TomlValue *value = table_get(table, key, TOML_STRING);
    return value && *value->string ? value : NULL;
}

void table_string(Table *table, const char *key, const char **result)
{
    const TomlValue *value = table_text(table, key);
    if (value) {
        *result = value->string;
    }
}

void table_identifier(Table *table, const char *key, const char **result)
{
    const TomlValue *value = table_text(table, key);
    if (value && value_is_identifier(table->reader, value)) {
        *result = value->string;
    }
}

void table_either(Table *table, const char *key, const char *first, const char *second,
                  bool *is_second)
{
    const TomlValue *value = table_text(table, key);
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
