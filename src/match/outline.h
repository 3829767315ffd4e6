/* Where the values of a TOML file stand in its text, so that they can be replaced and all else
 * kept as the user wrote it. The text must be valid TOML. */
#pragma once
#include <stdbool.h>

#include "base/array.h"

/* The smallest piece that can be left out: a [[table]], an element of a list, or a key's line. */
typedef struct {
    uint32_t start, end;
} OutlineEntry;

typedef struct {
    uint32_t start, end; /* With its quotes */
    uint32_t line;
    uint32_t entry;
    const char *text; /* Without its quotes */
    const char *key;
    const char *table; /* The key that holds `key` */
    bool is_string;
    bool is_inline; /* Between braces */
    bool is_key;    /* A key of [functions], which is an address */
} OutlineValue;

/* Both are in the order of the text. */
typedef struct {
    ARRAY(OutlineEntry) entries;
    ARRAY(OutlineValue) values;
} Outline;

Outline outline_read(Arena *arena, const char *text);
