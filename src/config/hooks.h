/* Mid-function hooks: what their registers mean, and their form in TOML. */
#pragma once
#include "config/reader.h"

/* Appends the argument that a token such as "r3" or "ctx" names, or else adds an error. */
bool hook_add_argument(Reader *reader, ConfigHook *hook, const char *token, Location location);

/* Appends one [[midasm_hook]]. */
void hook_read_entry(Reader *reader, const TomlValue *entry, Config *config);

/* One name is one host function, so all its hooks must call it alike. */
void hook_check_signatures(Arena *arena, const Config *config, Diagnostics *diagnostics);
