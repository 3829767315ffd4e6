/* Paths. On Windows either slash separates, and a drive makes a path absolute. */
#pragma once
#include <stdbool.h>

#include "base/memory.h"

bool path_exists(const char *path);
bool path_is_folder(const char *path);
/* Whether both lead to one existing file. */
bool path_is_same(const char *left, const char *right);

bool path_is_absolute(const char *path);
/* `name` itself if it is absolute. */
const char *path_join(Arena *arena, const char *folder, const char *name);
/* "." for a bare name. */
const char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);

/* How to reach `path` from `folder`, with forward slashes. Neither need exist. The result is
 * absolute if they are on different drives. */
const char *path_relative(Arena *arena, const char *folder, const char *path);
/* Whether the way from `folder` to `path` stays within it. */
bool path_is_inside(Arena *arena, const char *folder, const char *path);
/* Absolute and without links, as far as the path exists; the rest is kept as written. */
const char *path_canonical(Arena *arena, const char *path);
