/* TOML files as trees of plain values that know their line. */
#pragma once
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#include "base/diagnostics.h"

typedef enum {
    TOML_STRING,
    TOML_INTEGER,
    TOML_BOOLEAN,
    TOML_ARRAY,
    TOML_TABLE,
    TOML_OTHER, /* Fractions, dates and times, which no setting takes */
} TomlType;

typedef struct TomlValue {
    TomlType type;
    const char *key; /* For an element, the key of its array */
    Location location;
    const char *string;
    int64_t integer; /* 0 or 1 for a boolean */
    /* The elements of an array or the members of a table, in the order of the file. */
    struct TomlValue *items;
    uint32_t count;
} TomlValue;

/* The root table. Null, with an error, if `text` is not TOML. `path` must outlive the result. */
const TomlValue *toml_parse(Arena *arena, const char *path, const char *text, size_t size,
                            Diagnostics *diagnostics);

#ifdef __cplusplus
}
#endif
