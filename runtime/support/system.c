/* The time base and the global lock. */
#include <pthread.h>
#include <time.h>

#include "xenolith/integer.h"

XL_C_FUNCTION XL_WEAK uint64_t xenolith_time_base(void)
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

static pthread_mutex_t xl_global_lock = PTHREAD_MUTEX_INITIALIZER;
static XL_THREAD_LOCAL uint32_t xl_global_lock_depth;

XL_C_FUNCTION const volatile uint32_t *xl_locate_global_lock_depth(void)
{
    return &xl_global_lock_depth;
}

XL_C_FUNCTION XL_WEAK void xenolith_enter_global_lock(void)
{
    if (xl_global_lock_depth++ == 0) {
        pthread_mutex_lock(&xl_global_lock);
    }
}

XL_C_FUNCTION XL_WEAK void xenolith_leave_global_lock(void)
{
    if (xl_global_lock_depth == 1) {
        pthread_mutex_unlock(&xl_global_lock);
    }
    xl_global_lock_depth -= xl_global_lock_depth != 0;
}

XL_C_FUNCTION XL_WEAK bool xenolith_holds_global_lock(void)
{
    return xl_global_lock_depth != 0;
}
