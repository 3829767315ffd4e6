/* The part of the C library that the workloads call on the console. Native builds use the host's.
 * Whatever else they name is linked to abort. */
#include <stddef.h>
#include <stdint.h>

/* The driver maps all of guest memory, and allocates nothing this high. */
enum { HEAP_START = 0x50000000, SMALLEST_BLOCK = 32, SIZE_CLASSES = 32 };

typedef uint32_t __attribute__((may_alias, aligned(1))) Word;

/* Precedes each allocation. Sizes are powers of two, each with a list of its free blocks. */
typedef struct __attribute__((aligned(16))) Block {
    struct Block *next;
    uint32_t size_class;
} Block;

static Block *free_blocks[SIZE_CLASSES];
static char *heap_top = (char *)HEAP_START;

void *memmove(void *target, const void *source, size_t size);

_Noreturn void abort(void)
{
    __builtin_trap();
}

void *malloc(size_t size)
{
    uint32_t size_class = 32 - __builtin_clz((size + sizeof(Block) - 1) | (SMALLEST_BLOCK - 1));
    Block *block = free_blocks[size_class];
    if (block) {
        free_blocks[size_class] = block->next;
    } else {
        block = (Block *)heap_top;
        block->size_class = size_class;
        heap_top += 1U << size_class;
    }
    return block + 1;
}

void free(void *memory)
{
    if (memory) {
        Block *block = (Block *)memory - 1;
        block->next = free_blocks[block->size_class];
        free_blocks[block->size_class] = block;
    }
}

void *realloc(void *memory, size_t size)
{
    if (!memory) {
        return malloc(size);
    }
    size_t room = (1U << ((Block *)memory - 1)->size_class) - sizeof(Block);
    if (size <= room) {
        return memory;
    }
    void *larger = memmove(malloc(size), memory, room);
    free(memory);
    return larger;
}

void *memmove(void *target, const void *source, size_t size)
{
    char *to = target;
    const char *from = source;
    if ((uintptr_t)to - (uintptr_t)from < size) {
        while (size--) {
            to[size] = from[size];
        }
        return target;
    }
    for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word), from += sizeof(Word)) {
        *(Word *)to = *(const Word *)from;
    }
    while (size--) {
        *to++ = *from++;
    }
    return target;
}

void *memcpy(void *target, const void *source, size_t size) __attribute__((alias("memmove")));

void *memset(void *target, int byte, size_t size)
{
    char *to = target;
    for (; size >= sizeof(Word); size -= sizeof(Word), to += sizeof(Word)) {
        *(Word *)to = (uint8_t)byte * 0x01010101U;
    }
    while (size--) {
        *to++ = (char)byte;
    }
    return target;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *first = left, *second = right; size--; first++, second++) {
        if (*first != *second) {
            return *first - *second;
        }
    }
    return 0;
}

size_t strlen(const char *text)
{
    const char *end = text;
    while (*end) {
        end++;
    }
    return (size_t)(end - text);
}

int strncmp(const char *left, const char *right, size_t limit)
{
    for (; limit && *left && *left == *right; limit--) {
        left++;
        right++;
    }
    return limit ? (uint8_t)*left - (uint8_t)*right : 0;
}

int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

double floor(double number)
{
    /* From here on, every double is a whole number. */
    const double whole = 0x1p52;
    if (!(__builtin_fabs(number) < whole) || number == 0) {
        return number;
    }
    double nearest = number < 0 ? number - whole + whole : number + whole - whole;
    return nearest > number ? nearest - 1 : nearest;
}

double ceil(double number)
{
    return -floor(-number);
}

double trunc(double number)
{
    return number < 0 ? ceil(number) : floor(number);
}

float floorf(float number)
{
    return (float)floor((double)number);
}

float ceilf(float number)
{
    return (float)ceil((double)number);
}

/* Exact for the whole numbers and powers of two that the interpreter passes. */
double fmod(double dividend, double divisor)
{
    return dividend - divisor * trunc(dividend / divisor);
}

/* No workload calls longjmp, so there is nothing to save. */
int _setjmp(void *state)
{
    (void)state;
    return 0;
}

int gettimeofday(long time[2], void *zone)
{
    (void)zone;
    time[0] = time[1] = 0;
    return 0;
}
