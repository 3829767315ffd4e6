/* Allocation. Running out of memory ends the process, so no caller checks for it. */
#pragma once
#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(left, right) ((left) < (right) ? (left) : (right))
#define MAXIMUM(left, right) ((left) > (right) ? (left) : (right))

/* MinGW's GCC would otherwise check formats against a Microsoft library that is not used. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(position) __attribute__((format(gnu_printf, position, position + 1)))
#else
#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))
#endif

/* Many allocations with one lifetime. Starts as {0}. One thread at a time. */
typedef struct Arena {
    struct ArenaChunk *chunk;
    char *next, *end;
} Arena;

/* Zeroed, and aligned for any type. */
void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))
/* The same with any contents, for a buffer that is written before it is read. */
void *arena_reserve(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

void *arena_copy(Arena *arena, const void *data, size_t size);
/* Copies `length` characters and adds a terminator. */
char *arena_substring(Arena *arena, const char *text, size_t length);
char *arena_string(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_format_list(Arena *arena, const char *format, va_list arguments);

/* Drops every allocation but keeps the newest chunk, for scratch arenas used in a loop. */
void arena_reset(Arena *arena);
/* Takes over the allocations of `other`, which is left empty. */
void arena_adopt(Arena *arena, Arena *other);
void arena_free(Arena *arena);

/* realloc for the few buffers that outgrow an arena's usefulness; release with free. */
void *memory_resize(void *memory, size_t size) __attribute__((returns_nonnull));
