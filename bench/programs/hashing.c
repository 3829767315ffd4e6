/* XXH32 and XXH64 of pieces from a few bytes to a few KiB, each seeded with the hash before. */
#define XXH_INLINE_ALL
#define XXH_NO_XXH3
#include <xxhash.h>

#include "numbers.h"
#include "program.h"

enum { BUFFER_SIZE = 1 << 16, PIECES = 1024, ROUNDS = 150 };

static uint8_t buffer[BUFFER_SIZE];
static struct {
    uint32_t start, size;
} pieces[PIECES];
static uint32_t narrow;
static uint64_t wide;

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)input;
    (void)size;
    for (int index = 0; index < BUFFER_SIZE; index++) {
        buffer[index] = (uint8_t)random_below(256);
    }
    for (int index = 0; index < PIECES; index++) {
        pieces[index].start = random_below(BUFFER_SIZE / 2);
        pieces[index].size = random_below(8U << random_below(10));
    }
}

void bench_work(void)
{
    for (int index = 0; index < ROUNDS * PIECES; index++) {
        const uint8_t *start = buffer + pieces[index % PIECES].start;
        narrow = XXH32(start, pieces[index % PIECES].size, narrow);
        wide = XXH64(start, pieces[index % PIECES].size, wide);
    }
}

uint32_t bench_report(double *results)
{
    results[0] = narrow;
    results[1] = (uint32_t)wide;
    results[2] = (uint32_t)(wide >> 32);
    return 3;
}
