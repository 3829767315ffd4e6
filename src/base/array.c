#include "base/array.h"

#include <string.h>

void *array_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size)
{
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 4;
    void *grown = arena_allocate(arena, *capacity, item_size);
    return old_size ? memcpy(grown, items, old_size) : grown;
}

int array_compare_keys(const void *left, const void *right)
{
    uint32_t left_key = *(const uint32_t *)left, right_key = *(const uint32_t *)right;
    return (left_key > right_key) - (left_key < right_key);
}

static const uint32_t *key_at(const void *items, size_t item_size, uint32_t index)
{
    return (const uint32_t *)((const char *)items + index * item_size);
}

uint32_t array_lower_bound(const void *items, uint32_t count, size_t item_size, uint32_t key)
{
    /* The answer is from `low` to `low + count`. No branch depends on a key, so none is
     * mispredicted. */
    uint32_t low = 0;
    for (; count > 1; count -= count / 2) {
        low += *key_at(items, item_size, low + count / 2 - 1) < key ? count / 2 : 0;
    }
    return low + (count && *key_at(items, item_size, low) < key);
}

void *array_find(const void *items, uint32_t count, size_t item_size, uint32_t key)
{
    uint32_t index = array_lower_bound(items, count, item_size, key);
    if (index == count || *key_at(items, item_size, index) != key) {
        return NULL;
    }
    return (void *)key_at(items, item_size, index);
}

void array_sort_unique(Uint32Array *array)
{
    ARRAY_SORT(array, array_compare_keys);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < array->count; i++) {
        if (kept == 0 || array->items[kept - 1] != array->items[i]) {
            array->items[kept++] = array->items[i];
        }
    }
    array->count = kept;
}
