#include "base/map.h"

#include <string.h>
#include <xxhash.h>

#include <stdbool.h>

typedef struct MapSlot {
    uint64_t key;
    uint32_t value;
    bool used;
} MapSlot;

static MapSlot *find_slot(const Map *map, uint64_t key)
{
    uint32_t mask = map->capacity - 1;
    uint32_t index = (uint32_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15U >> 32) & mask;
    while (map->slots[index].used && map->slots[index].key != key) {
        index = (index + 1) & mask;
    }
    return &map->slots[index];
}

uint32_t map_get(const Map *map, uint64_t key)
{
    const MapSlot *slot = map->count ? find_slot(map, key) : NULL;
    return slot && slot->used ? slot->value : MAP_ABSENT;
}

void map_put(Arena *arena, Map *map, uint64_t key, uint32_t value)
{
    if (map->count >= map->capacity / 2) {
        Map old = *map;
        map->capacity = old.capacity ? old.capacity * 2 : 16;
        map->slots = ARENA_NEW(arena, MapSlot, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++) {
            if (old.slots[i].used) {
                *find_slot(map, old.slots[i].key) = old.slots[i];
            }
        }
    }
    MapSlot *slot = find_slot(map, key);
    map->count += !slot->used;
    *slot = (MapSlot){key, value, true};
}

uint64_t map_key_of_text(const char *text, size_t length)
{
    return XXH3_64bits(text, length);
}

uint64_t map_key_of_string(const char *string)
{
    return map_key_of_text(string, strlen(string));
}
