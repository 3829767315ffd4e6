/* Typed growing arrays that live in an arena. Each starts as {0}.
 * Pushing may move the items, so keep indices, not pointers, across a push. */
#pragma once
#include <stdint.h>
#include <stdlib.h>

#include "base/memory.h"

#define ARRAY(Type)               \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }

typedef ARRAY(uint32_t) Uint32Array;
typedef ARRAY(const char *) StringArray;

void *array_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size);

#define ARRAY_PUSH(arena, array, ...)                                                          \
    do {                                                                                       \
        if ((array)->count == (array)->capacity) {                                             \
            (array)->items =                                                                   \
                array_grow(arena, (array)->items, &(array)->capacity, sizeof *(array)->items); \
        }                                                                                      \
        (array)->items[(array)->count] = (__VA_ARGS__);                                        \
        (array)->count++;                                                                      \
    } while (0)

#define ARRAY_LAST(array) ((array)->items[(array)->count - 1])
#define ARRAY_POP(array) ((array)->items[--(array)->count])

/* `item` is a pointer to each element in turn. */
#define ARRAY_FOR_EACH(item, array)                          \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item != (array)->items + (array)->count; item++)

#define ARRAY_SORT(array, compare)                                                  \
    do {                                                                            \
        if ((array)->count > 1) {                                                   \
            qsort((array)->items, (array)->count, sizeof *(array)->items, compare); \
        }                                                                           \
    } while (0)

/* Orders numbers, and structs whose first member is a uint32_t key. */
int array_compare_keys(const void *left, const void *right);

/* In an array sorted by such a key, the index of the first item whose key is at least `key`. */
uint32_t array_lower_bound(const void *items, uint32_t count, size_t item_size, uint32_t key);
#define ARRAY_LOWER_BOUND(array, key) \
    array_lower_bound((array)->items, (array)->count, sizeof *(array)->items, key)

/* The item with exactly that key, or null. */
void *array_find(const void *items, uint32_t count, size_t item_size, uint32_t key);
#define ARRAY_FIND(array, key)                                              \
    ((__typeof__((array)->items))array_find((array)->items, (array)->count, \
                                            sizeof *(array)->items, key))

void array_sort_unique(Uint32Array *array);
