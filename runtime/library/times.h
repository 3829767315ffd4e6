/* The kernel counts time in ticks of 100 ns. */
#pragma once
#include "kernel.h"

#include <time.h>

enum { NANOSECONDS_PER_TICK = 100, TICKS_PER_MILLISECOND = 10000, TICKS_PER_SECOND = 10000000 };
#define NEVER UINT64_MAX

/* On a clock that never jumps. */
uint64_t xl_now(void);
/* Ticks since 1601, for a time since 1970. */
uint64_t xl_system_time(struct timespec time);
uint64_t xl_system_time_now(void);
struct timespec xl_host_time(uint64_t system_time);
/* When, in xl_now's terms, a guest's time comes: a negative one is an interval from now. */
uint64_t xl_deadline(int64_t time);
