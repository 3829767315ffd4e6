/* The integer, memory and system instructions that are more than a C operator. */
#pragma once
#include "../ppc_context.h"
#include "reservation.h"

XL_INLINE uint64_t xl_mulhd(uint64_t left, uint64_t right)
{
    return (uint64_t)((__int128_t)(int64_t)left * (int64_t)right >> 64);
}

XL_INLINE uint64_t xl_mulhdu(uint64_t left, uint64_t right)
{
    return (uint64_t)((__uint128_t)left * right >> 64);
}

/* A quotient that does not exist or does not fit is 0, and nothing traps. */
XL_INLINE uint32_t xl_divw(uint32_t left, uint32_t right)
{
    if (XL_UNLIKELY(right == 0 || (right == UINT32_MAX && left == (uint32_t)INT32_MIN))) {
        return 0;
    }
    return (uint32_t)((int32_t)left / (int32_t)right);
}

XL_INLINE uint64_t xl_divd(uint64_t left, uint64_t right)
{
    if (XL_UNLIKELY(right == 0 || (right == UINT64_MAX && left == (uint64_t)INT64_MIN))) {
        return 0;
    }
    return (uint64_t)((int64_t)left / (int64_t)right);
}

XL_INLINE uint32_t xl_divwu(uint32_t left, uint32_t right)
{
    return XL_UNLIKELY(right == 0) ? 0 : left / right;
}

XL_INLINE uint64_t xl_divdu(uint64_t left, uint64_t right)
{
    return XL_UNLIKELY(right == 0) ? 0 : left / right;
}

XL_INLINE uint32_t xl_cntlzw(uint32_t value)
{
    return value ? (uint32_t)__builtin_clz(value) : 32;
}

XL_INLINE uint32_t xl_cntlzd(uint64_t value)
{
    return value ? (uint32_t)__builtin_clzll(value) : 64;
}

XL_INLINE uint32_t xl_reverse_half(uint32_t value)
{
    return __builtin_bswap16((uint16_t)value);
}

#define xl_reverse_word __builtin_bswap32
#define xl_reverse_doubleword __builtin_bswap64

/* One register's share, from `offset` on, of a string of `size` bytes. */
XL_EXTERN_C uint64_t xl_lswx(uint8_t *base, uint32_t address, uint32_t size, uint32_t offset,
                             uint64_t old_value);
XL_EXTERN_C void xl_stswx(uint8_t *base, uint32_t address, uint32_t size, uint32_t offset,
                          uint32_t value);

#define xl_sync() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define xl_lwsync() __atomic_thread_fence(__ATOMIC_ACQ_REL)
#define xl_isync() __atomic_thread_fence(__ATOMIC_ACQUIRE)

/* The barriers keep it in order with the volatile accesses around it. */
XL_INLINE void xl_dcbz(uint8_t *base, uint32_t start, uint32_t size)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    __builtin_memset(XL_STORE_ADDRESS(start, size), 0, size);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

XL_INLINE uint32_t xl_mfvrsave(const PPCContext *context)
{
    return XL_SPARE(*context).vrsave;
}

XL_INLINE void xl_mtvrsave(PPCContext *context, uint32_t value)
{
    XL_SPARE(*context).vrsave = value;
}

enum { XL_TIME_BASE_FREQUENCY = 49875000, XL_MSR_INTERRUPTS_ENABLED = 0x8000 };

/* These have weak defaults, which host code may replace; the three for the lock go together. */
XL_EXTERN_C uint64_t xenolith_time_base(void);
/* One recursive lock stands for "interrupts are off". Leaving it when not held does nothing. */
XL_EXTERN_C void xenolith_enter_global_lock(void);
XL_EXTERN_C void xenolith_leave_global_lock(void);
XL_EXTERN_C bool xenolith_holds_global_lock(void);
/* Where other threads can see whether this one holds, or waits for, the default lock. */
XL_EXTERN_C const volatile uint32_t *xl_locate_global_lock_depth(void);

XL_INLINE uint32_t xl_mfmsr(void)
{
    return xenolith_holds_global_lock() ? 0 : (uint32_t)XL_MSR_INTERRUPTS_ENABLED;
}

/* `msr` is kept for host code to read. It is never read here: a host need not initialise it. */
XL_INLINE void xl_disable_interrupts(PPCContext *context)
{
    xenolith_enter_global_lock();
    context->msr = 0;
}

XL_INLINE void xl_restore_interrupts(PPCContext *context)
{
    xenolith_leave_global_lock();
    context->msr = xl_mfmsr();
}
