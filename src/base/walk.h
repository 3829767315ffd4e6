/* Lists the files below folders, each once however many names or links lead to it. */
#pragma once
#include "base/diagnostics.h"
#include "base/map.h"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    bool (*wants_file)(const char *name); /* Null takes all */
    Map seen;
    StringArray files;
} Walk;

/* Keeps the walk out of a folder, unless that is itself given to walk_add. */
void walk_exclude(Walk *walk, const char *folder);

/* Adds a file whatever its name, or the wanted files below a folder. Hidden names and CMake's build
 * trees are passed over. */
void walk_add(Walk *walk, const char *path);
