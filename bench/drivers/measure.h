/* A driver prints the CPU seconds of its timed part, then its results, one number a line. */
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

/* A run that records a profile must take another input than the timed one. */
inline const bool IS_TRAINING = getenv("BENCH_TRAINING");

inline double cpu_seconds()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

inline void print_number(double number)
{
    printf("%.17g\n", number);
}

inline uint32_t digest(const uint8_t *bytes, uint32_t size)
{
    uint32_t result = 0;
    for (uint32_t index = 0; index < size; index++) {
        result = result * 31 + bytes[index];
    }
    return result;
}

template <typename Work> void measure(Work work)
{
    double start = cpu_seconds();
    work();
    print_number(cpu_seconds() - start);
}
