/* From paths as users write them, often on Windows, to paths that are ready to open. */
#pragma once
#include "config/reader.h"

/* Where no file has the name as written, but exactly one has it in another letter case, that one.
 */
const char *path_in_any_case(Arena *arena, const char *folder, const char *name);

/* Where ReXGlue looks for a title update: the executable's name with a "p" added. */
const char *path_of_update_beside(Arena *arena, const char *executable_path);

/* Of a file or folder that must exist already. Null, with an error, if the value is none such. */
const char *value_as_existing_path(Reader *reader, const char *folder, const TomlValue *value);

/* These do not mind if there is no such file. */
void table_input_path(Table *table, const char *key, const char **result);
void table_output_path(Table *table, const char *key, const char **result);

/* Adds an error if the path, which `key` gave at `location`, leads nowhere. */
bool path_require(const char *path, const char *key, Location location, Diagnostics *diagnostics);
