/* The time base and the global lock. */
#include "xenolith/integer.h"

#ifdef _WIN32
/* Under names of our own, as <windows.h> would take thousands that a guest function may have. */
XL_EXTERN_C int xl_read_counter(uint64_t *ticks) __asm__("QueryPerformanceCounter");
XL_EXTERN_C int xl_read_frequency(uint64_t *ticks) __asm__("QueryPerformanceFrequency");
XL_EXTERN_C void xl_acquire(void **lock) __asm__("AcquireSRWLockExclusive");
XL_EXTERN_C void xl_release(void **lock) __asm__("ReleaseSRWLockExclusive");
static void *xl_global_lock;

XL_REPLACEABLE(uint64_t, xenolith_time_base, (void))
{
    uint64_t now, frequency;
    xl_read_counter(&now);
    xl_read_frequency(&frequency);
    return now / frequency * XL_TIME_BASE_FREQUENCY +
           now % frequency * XL_TIME_BASE_FREQUENCY / frequency;
}
#else
#include <pthread.h>
#include <time.h>

#define xl_acquire pthread_mutex_lock
#define xl_release pthread_mutex_unlock
static pthread_mutex_t xl_global_lock = PTHREAD_MUTEX_INITIALIZER;

XL_REPLACEABLE(uint64_t, xenolith_time_base, (void))
{
    struct timespec now;
#ifdef CLOCK_MONOTONIC
    clock_gettime(CLOCK_MONOTONIC, &now);
#else /* Strict ISO C hides it. */
    timespec_get(&now, TIME_UTC);
#endif
    return (uint64_t)now.tv_sec * XL_TIME_BASE_FREQUENCY +
           (uint64_t)now.tv_nsec * XL_TIME_BASE_FREQUENCY / 1000000000;
}
#endif

static XL_THREAD_LOCAL uint32_t xl_global_lock_depth;

XL_C_FUNCTION const volatile uint32_t *xl_locate_global_lock_depth(void)
{
    return &xl_global_lock_depth;
}

XL_REPLACEABLE(void, xenolith_enter_global_lock, (void))
{
    if (xl_global_lock_depth++ == 0) {
        xl_acquire(&xl_global_lock);
    }
}

XL_REPLACEABLE(void, xenolith_leave_global_lock, (void))
{
    if (xl_global_lock_depth == 1) {
        xl_release(&xl_global_lock);
    }
    xl_global_lock_depth -= xl_global_lock_depth != 0;
}

XL_REPLACEABLE(bool, xenolith_holds_global_lock, (void))
{
    return xl_global_lock_depth != 0;
}
