/* Prints the CPU seconds of one turn of each guest loop whose address is an argument. */
#include <algorithm>
#include <cstdlib>
#include <random>
#include <vector>

#include "machine.h"
#include "measure.h"

/* All arrays together fit the first-level cache, and no two share their low address bits. */
constexpr uint32_t VECTORS = 32, STRIDE = 16 * VECTORS + 64, FIRST_ARRAY = 0x10000;
constexpr int CALLS = 1000, RUNS = 15;

static double time_loop(PPCFunc *loop, PPCContext &context, uint8_t *base)
{
    double start = cpu_seconds();
    for (int call = 0; call < CALLS; call++) {
        context.ctr.u64 = VECTORS;
        loop(context, base);
    }
    return (cpu_seconds() - start) / (CALLS * VECTORS);
}

int main(int count, char **arguments)
{
    static PPCContext context;
    uint8_t *base = xl_machine_memory();
    if (!base) {
        return 1;
    }
    /* Floats from 1/2 to 2, which no operation finds special. */
    std::mt19937 random;
    for (uint32_t offset = 0; offset < 5 * STRIDE; offset += 4) {
        PPC_STORE_U32(FIRST_ARRAY + offset, 0x3F000000 + random() % 0x1000000);
    }
    /* Going on for a second outlasts a burst of other work on the machine. */
    std::vector<double> best(count, 1);
    for (int run = 0; run < RUNS || cpu_seconds() < 1; run++) {
        for (int i = 1; i < count; i++) {
            xl_machine_reset(&context);
            context.r3.u64 = FIRST_ARRAY;
            context.r4.u64 = FIRST_ARRAY + STRIDE;
            context.r5.u64 = FIRST_ARRAY + 2 * STRIDE;
            context.r6.u64 = FIRST_ARRAY + 3 * STRIDE;
            context.r8.u64 = FIRST_ARRAY + 4 * STRIDE + 4;
            PPCFunc *loop = PPC_LOOKUP_FUNC(base, strtoul(arguments[i], nullptr, 0));
            best[i] = std::min(best[i], time_loop(loop, context, base));
        }
    }
    std::for_each(best.begin() + 1, best.end(), print_number);
    return 0;
}
