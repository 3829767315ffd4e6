/* The folder where `run` and `verify` keep what they build. Any of it can be made again. */
#pragma once
#include "base/diagnostics.h"

typedef struct {
    const char *sources, *objects, *programs;
} Cache;

bool cache_find(Arena *arena, Cache *cache, Diagnostics *diagnostics);
/* Whether the file is there. That counts as a use of it. */
bool cache_holds(const char *path);
/* Removes what has not been used for a month. */
void cache_prune(const Cache *cache);
