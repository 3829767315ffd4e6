/* The folder where `run` and `verify` keep what they build. Any of it can be made again. */
#pragma once
#include "base/diagnostics.h"
#include "base/system.h"

typedef struct {
    const char *sources, *objects, *programs;
    const char *projects; /* Of CMake */
} Cache;

bool cache_find(Arena *arena, Cache *cache, Diagnostics *diagnostics);
/* Whether the file is there. That counts as a use of it. */
bool cache_holds(const char *path);
/* Creates the folder if need be, and waits until no other run holds it. That counts as a use. */
bool cache_lock(const char *folder, FolderLock *lock, Diagnostics *diagnostics);
/* An empty one among the sources, for this run alone. Null after an error. */
const char *cache_create_folder(Arena *arena, const Cache *cache, Diagnostics *diagnostics);
/* Removes what has not been used for a month. */
void cache_prune(const Cache *cache);
