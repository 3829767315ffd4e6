#include "base/memory.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer sees an overrun only if each allocation is a chunk of its own. */
#ifdef XENOLITH_SEPARATE_ALLOCATIONS
enum { SHARES_CHUNKS = 0 };
#else
enum { SHARES_CHUNKS = 1 };
#endif

enum { ALIGNMENT = 16, SMALLEST_CHUNK = 4 << 10, LARGEST_CHUNK = 4 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
    size_t capacity;
    _Alignas(ALIGNMENT) char data[];
} ArenaChunk;

static _Noreturn void out_of_memory(void)
{
    fputs("xenolith: out of memory\n", stderr);
    _Exit(1);
}

void *memory_resize(void *memory, size_t size)
{
    void *resized = realloc(memory, size ? size : 1);
    if (!resized) {
        out_of_memory();
    }
    return resized;
}

/* Returns whether the chunk is zeroed. Only one that is mostly for this allocation is, so that a
 * huge array costs nothing until it is touched. For others, calloc would often write unused pages.
 */
static bool add_chunk(Arena *arena, size_t needed, bool wants_zeros)
{
    size_t capacity = arena->chunk ? arena->chunk->capacity * 2 : SMALLEST_CHUNK;
    capacity = SHARES_CHUNKS ? MAXIMUM(MINIMUM(capacity, LARGEST_CHUNK), needed) : needed;
    bool is_zeroed = wants_zeros && needed > capacity / 2;
    size_t size = sizeof(ArenaChunk) + capacity;
    ArenaChunk *chunk = is_zeroed ? calloc(1, size) : malloc(size);
    if (!chunk) {
        out_of_memory();
    }
    chunk->previous = arena->chunk;
    chunk->capacity = capacity;
    *arena = (Arena){chunk, chunk->data, chunk->data + capacity};
    return is_zeroed;
}

static inline void *take(Arena *arena, size_t count, size_t size, bool needs_zeros)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > (size_t)-1 / 2) {
        out_of_memory();
    }
    total = SHARES_CHUNKS ? (total + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : total;
    if (!SHARES_CHUNKS || !arena->chunk || total > (size_t)(arena->end - arena->next)) {
        needs_zeros &= !add_chunk(arena, total, needs_zeros);
    }
    char *memory = arena->next;
    arena->next += total;
    return needs_zeros ? memset(memory, 0, total) : memory;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    return take(arena, count, size, true);
}

void *arena_reserve(Arena *arena, size_t count, size_t size)
{
    return take(arena, count, size, false);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_reserve(arena, size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_substring(Arena *arena, const char *text, size_t length)
{
    return memcpy(arena_allocate(arena, length + 1, 1), text, length);
}

char *arena_string(Arena *arena, const char *text)
{
    return arena_substring(arena, text, strlen(text));
}

char *arena_format_list(Arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_allocate(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

static void free_chunks(ArenaChunk *chunk)
{
    while (chunk) {
        ArenaChunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}

void arena_reset(Arena *arena)
{
    ArenaChunk *chunk = arena->chunk;
    if (chunk) {
        free_chunks(chunk->previous);
        chunk->previous = NULL;
        arena->next = chunk->data;
    }
}

void arena_adopt(Arena *arena, Arena *other)
{
    if (!arena->chunk) {
        *arena = *other;
    } else if (other->chunk) {
        ArenaChunk *oldest = other->chunk;
        while (oldest->previous) {
            oldest = oldest->previous;
        }
        oldest->previous = arena->chunk->previous;
        arena->chunk->previous = other->chunk;
    }
    *other = (Arena){0};
}

void arena_free(Arena *arena)
{
    free_chunks(arena->chunk);
    *arena = (Arena){0};
}
