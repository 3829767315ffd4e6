// A port's own runtime, whose contexts are uninitialised. Each context stands for a guest thread.
// The routines are lwarx, stwcx., ldarx and stdcx., with the value in r3 and the address in r4.
#include <atomic>
#include <stdio.h>
#include <string.h>

#include "machine.h"
#ifndef _WIN32
#include <signal.h>
#include <sys/time.h>
#endif

namespace
{
uint8_t *base;

struct Thread {
    PPCContext context;

    Thread()
    {
        memset((void *)&context, 0xA5, sizeof context);
    }

    void run(int routine, uint32_t address)
    {
        context.r4.u64 = address;
        PPCFuncMappings[routine].host(context, base);
    }

    uint64_t reserve(uint32_t address, int size = 4)
    {
        run(size == 4 ? 0 : 2, address);
        return context.r3.u64;
    }

    bool store(uint32_t address, uint64_t value, int size = 4)
    {
        context.r3.u64 = value;
        run(size == 4 ? 1 : 3, address);
        return context.cr0.eq;
    }

    uint64_t rewrite(uint32_t address, int size = 4)
    {
        uint64_t value;
        do {
            value = reserve(address, size);
        } while (!store(address, value, size));
        return value;
    }
};

template <typename Action> void try_store(const char *name, uint32_t address, Action meanwhile)
{
    printf("%s:", name);
    for (int size = 4; size <= 8; size += 4) {
        Thread first, other;
        uint64_t value = first.reserve(address, size);
        meanwhile(other);
        printf(first.store(address, value + 1, size) ? " stored" : " failed");
    }
    printf("\n");
}

const uint32_t word = 0x10040;

void interleave()
{
    try_store("same value", word, [](Thread &other) { other.rewrite(word); });
    try_store("start of line", word, [](Thread &other) { other.rewrite(word - 64, 8); });
    try_store("end of line", word, [](Thread &other) { other.rewrite(word + 60); });
    try_store("plain store", word, [](Thread &) { PPC_STORE_U32(word, PPC_LOAD_U32(word) + 1); });
    try_store("second view", 0xA0012000, [](Thread &other) { other.rewrite(0xC0012004); });
    try_store("third view", 0xE0011000, [](Thread &other) { other.rewrite(0xA0012000); });
    try_store("only reserved", word, [](Thread &other) { other.reserve(word); });
    try_store("without reservation", word, [](Thread &other) { other.store(word, 9); });
    try_store("failed store", word, [](Thread &other) {
        other.reserve(word + 16);
        PPC_STORE_U32(word + 16, PPC_LOAD_U32(word + 16) + 1);
        other.store(word + 16, 0);
    });
    try_store("other lines", word, [](Thread &other) {
        for (uint32_t distance = 128; distance; distance *= 2) {
            other.rewrite(word ^ distance);
        }
        for (uint32_t distance = 128; distance < 0x100000; distance += 128) {
            other.rewrite(word + distance);
        }
    });
}

std::atomic<uint32_t> interruptions, value_seen;

void interrupt()
{
    static Thread other;
    value_seen = (uint32_t)other.rewrite(word);
    interruptions++;
}

// Has interrupt() run over and over, while this thread stands still at any instruction.
#ifdef _WIN32
void start_interrupting()
{
    HANDLE self = OpenThread(THREAD_ALL_ACCESS, FALSE, GetCurrentThreadId());
    auto suspend = [](void *thread) -> DWORD {
        for (CONTEXT context;; Sleep(1)) {
            context.ContextFlags = CONTEXT_CONTROL;
            SuspendThread(thread);
            GetThreadContext(thread, &context); // Waits for it to stop
            interrupt();
            ResumeThread(thread);
        }
    };
    CreateThread(nullptr, 0, suspend, self, 0, nullptr);
}
#else
void arm_timer()
{
    const itimerval once = {{0, 0}, {0, 20}};
    setitimer(ITIMER_REAL, &once, nullptr);
}

void start_interrupting()
{
    signal(SIGALRM, [](int) {
        interrupt();
        arm_timer();
    });
    arm_timer();
}
#endif

void count_while_interrupted(uint32_t rounds)
{
    Thread counter;
    uint32_t late = 0, stores = 0;
    PPC_STORE_U32(word, 0);
    for (start_interrupting(); interruptions < rounds;) {
        uint32_t value = (uint32_t)counter.reserve(word), before = interruptions;
        if (counter.store(word, value + 1)) {
            stores++;
            late += interruptions != before && value_seen == value;
        }
    }
    printf("%u late stores, %u lost\n", late, stores - PPC_LOAD_U32(word));
}
} // namespace

int main(int, char **arguments)
{
    base = xl_machine_memory();
    interleave();
    count_while_interrupted((uint32_t)strtoul(arguments[1], nullptr, 10));
}
