/* String transfers, the time base and the global lock. */
#include <pthread.h>
#include <time.h>

#include "xenolith/integer.h"

XL_C_FUNCTION uint64_t xl_lswx(uint8_t *base, uint32_t address, uint32_t size, uint32_t offset,
                               uint64_t old_value)
{
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4 && offset + i < size; i++) {
        word |= (uint32_t)PPC_LOAD_U8(address + offset + i) << (24 - 8 * i);
    }
    return offset < size ? word : old_value;
}

XL_C_FUNCTION void xl_stswx(uint8_t *base, uint32_t address, uint32_t size, uint32_t offset,
                            uint32_t value)
{
    for (uint32_t i = 0; i < 4 && offset + i < size; i++) {
        PPC_STORE_U8(address + offset + i, value >> (24 - 8 * i));
    }
}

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

XL_C_FUNCTION XL_WEAK void xenolith_enter_global_lock(void)
{
    if (xl_global_lock_depth++ == 0) {
        pthread_mutex_lock(&xl_global_lock);
    }
}

XL_C_FUNCTION XL_WEAK void xenolith_leave_global_lock(void)
{
    if (xl_global_lock_depth != 0 && --xl_global_lock_depth == 0) {
        pthread_mutex_unlock(&xl_global_lock);
    }
}

XL_C_FUNCTION XL_WEAK bool xenolith_holds_global_lock(void)
{
    return xl_global_lock_depth != 0;
}
