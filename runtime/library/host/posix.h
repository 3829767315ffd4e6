/* What posix_*.c share. They serve Linux, and keep to what macOS documents where it differs.
 */
#pragma once
#ifdef __APPLE__ /* For ucontext.h, and then for all that this would hide */
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#endif
#include "host.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_TICK = 100 };
/* The system time at which the host's begins. */
#define START_OF_1970 (INT64_C(11644473600) * TICKS_PER_SECOND)

static inline uint64_t to_ticks(struct timespec time)
{
    return (uint64_t)time.tv_sec * TICKS_PER_SECOND + (uint64_t)time.tv_nsec / NANOSECONDS_PER_TICK;
}

static inline struct timespec to_timespec(uint64_t ticks)
{
    return (struct timespec){(time_t)(ticks / TICKS_PER_SECOND),
                             (long)(ticks % TICKS_PER_SECOND) * NANOSECONDS_PER_TICK};
}
