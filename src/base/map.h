/* A hash map from 64-bit keys (addresses, hashes) to indices, in an arena. Starts as {0}. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

#define MAP_ABSENT UINT32_MAX

typedef struct {
    struct MapSlot *slots;
    uint32_t count, capacity;
} Map;

/* MAP_ABSENT if the key was never put. */
uint32_t map_get(const Map *map, uint64_t key);
void map_put(Arena *arena, Map *map, uint64_t key, uint32_t value);

/* A key for text. Two different texts share one too rarely to matter. */
uint64_t map_key_of_text(const char *text, size_t length);
uint64_t map_key_of_string(const char *string);
