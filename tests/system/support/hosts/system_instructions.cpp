// Runs, in order, two counting routines on two threads, one that reads the time base, and then the
// rest, which hold privileged instructions.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "machine.h"
#include "xenolith/program.h"

static const uint32_t counter = 0x10000;
static uint8_t *base;

extern "C" void xenolith_system_instruction(PPCContext *context, uint8_t *, uint32_t, uint32_t word)
{
    printf("handled %08x\n", word);
    context->r3.u64 = 41;
}

static void *count(void *routine)
{
    PPCContext context;
    xl_machine_reset(&context);
    context.r3.u64 = counter;
    context.r4.u64 = 200000;
    static_cast<PPCFuncMapping *>(routine)->host(context, base);
    return nullptr;
}

static double console_ticks()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec + now.tv_nsec * 1e-9) * 49.875e6;
}

int main()
{
    base = xl_machine_memory();
    PPCFuncMapping *routine = PPCFuncMappings;
    for (; routine != PPCFuncMappings + 2; routine++) {
        PPC_STORE_U32(counter, 0);
        pthread_t other;
        pthread_create(&other, nullptr, count, routine);
        count(routine);
        pthread_join(other, nullptr);
        printf("counted %u\n", PPC_LOAD_U32(counter));
    }
    PPCContext context;
    xl_machine_reset(&context);
    double before = console_ticks() - 2;
    routine++->host(context, base);
    if (before <= context.r4.u64 && context.r4.u64 <= context.r5.u64 &&
        context.r5.u64 <= console_ticks() + 2 && (context.r4.u64 >> 32) - context.r3.u64 <= 1) {
        puts("the time base is between the two readings");
    }
    for (; routine->guest; routine++) {
        routine->host(context, base);
    }
    printf("r3 is %u\n", context.r3.u32);
}
