/* What generated code counts with, in a build that records a profile. */
#pragma once
#include "compiler.h"

/* A branch has two counters, for not taken and then taken. */
typedef enum { XL_COUNTS_ENTRIES, XL_COUNTS_CALLS, XL_COUNTS_NOT_TAKEN, XL_COUNTS_TAKEN } XlCounted;

/* Those of one source file. */
typedef struct XlCounters {
    uint64_t executable;
    uint32_t count;
    const uint32_t *places; /* A guest address plus an XlCounted */
    uint64_t *values;
    uint64_t *saved; /* How much of each value the file has */
    struct XlCounters *next;
} XlCounters;

XL_EXTERN_C XL_HIDDEN void xl_register_counters(XlCounters *counters);
XL_EXTERN_C XL_HIDDEN void xl_count_target(const XlCounters *counters, uint32_t address,
                                           uint32_t target);
/* Adds to the file what has been counted since the last time. A thread does that every few seconds,
 * and exit() does too. */
XL_EXTERN_C XL_HIDDEN void xenolith_save_profile(void);

#define XL_DEFINE_COUNTERS(executable, count)                                               \
    static uint64_t xl_values[count], xl_saved[count];                                      \
    static XlCounters xl_counters = {executable, count, xl_places, xl_values, xl_saved, 0}; \
    __attribute__((constructor)) static void xl_start_counting(void)                        \
    {                                                                                       \
        xl_register_counters(&xl_counters);                                                 \
    }

/* Threads may lose each other's counts, which is much cheaper than a locked addition. */
XL_INLINE void xl_increment(uint64_t *value)
{
    __atomic_store_n(value, __atomic_load_n(value, __ATOMIC_RELAXED) + 1, __ATOMIC_RELAXED);
}

#define XL_COUNT(index) xl_increment(&xl_values[index])
#define XL_COUNT_BRANCH(index, is_taken) xl_increment(&xl_values[(index) + !!(is_taken)])
#define XL_COUNT_TARGET(address, target) xl_count_target(&xl_counters, address, target)
