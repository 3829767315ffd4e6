/* Typed access to the keys of a TOML table. A table remembers which keys it was asked for, so the
 * code that reads a key is also the only list of known keys.
 *
 * Layers are merged by reading one after the other into the same place: each table_ function
 * leaves its result alone where the key is absent, wrong, an empty string or zero. */
#pragma once
#include "config/config.h"
#include "config/toml.h"

/* The state of reading one configuration. */
typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    ConfigDialect dialect;
    const char *folder; /* Of the main file, which paths are relative to */
    StringArray input_files;
    StringArray open_files; /* The chain of includes, as canonical paths */
    bool include_failed;    /* Further includes are skipped, since they would repeat the error */
    StringArray hook_sources;
    RegisterSet hook_registers;
    uint64_t size_read; /* Of all the TOML so far */
    ConfigOrigins *origins;
    const struct Table *layer_keys; /* Knows every key of a binary */
} Reader;

enum { TABLE_MOST_KEYS = 96 };

typedef struct Table {
    Reader *reader;
    const TomlValue *value; /* Null for a table that is not there, which reads as empty */
    const char *known_keys[TABLE_MOST_KEYS];
    uint32_t known_count;
} Table;

/* These add an error if they fail. `mention` is where the file is named. */
bool reader_read_file(Reader *reader, const char *path, Location mention, Bytes *text);
const TomlValue *reader_parse(Reader *reader, const char *path, Bytes text);
const TomlValue *reader_parse_file(Reader *reader, const char *path, Location mention);

void reader_note_origin(Reader *reader, uint64_t key, Location location);

/* These add an error when they return false. */
bool value_expect(Reader *reader, const TomlValue *value, TomlType type);
bool value_as_word(Reader *reader, const TomlValue *value, uint32_t *result);
bool value_as_address(Reader *reader, const TomlValue *value, uint32_t *result);
bool value_is_identifier(Reader *reader, const TomlValue *value);
/* An identifier that generated code can declare and call. */
bool value_is_function_name(Reader *reader, const TomlValue *value);

Table table_open(Reader *reader, const TomlValue *value);
/* Warns of the keys that nothing asked for. */
void table_close(Table *table);

/* Null if the key is absent. */
const TomlValue *table_find(Table *table, const char *key);
/* Null also, with an error, for another type. */
const TomlValue *table_get(Table *table, const char *key, TomlType type);
/* Null also for an empty string. */
const TomlValue *table_text(Table *table, const char *key);
/* Never null: an empty array where table_get gives none. */
const TomlValue *table_array(Table *table, const char *key);
/* Adds an error if the key is absent. */
bool table_require(Table *table, const char *key);

void table_boolean(Table *table, const char *key, bool *result);
void table_word(Table *table, const char *key, uint32_t *result);
void table_bounded(Table *table, const char *key, uint32_t lowest, uint32_t highest,
                   uint32_t *result);
void table_address(Table *table, const char *key, uint32_t *result);
/* These two keep the line for config_locate_address. The second appends. */
void table_located_address(Table *table, const char *key, uint32_t *result);
void table_located_addresses(Table *table, const char *key, Uint32Array *result);
void table_string(Table *table, const char *key, const char **result);
void table_identifier(Table *table, const char *key, const char **result);
/* Sets `is_second` from a string that must be one of the two. */
void table_either(Table *table, const char *key, const char *first, const char *second,
                  bool *is_second);
