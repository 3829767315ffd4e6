/* The guest's FPSCR and VSCR[NJ], and the mode of the host's floating-point unit.
 *
 * The console has two units where the host has one. Scalar mode keeps denormals and rounds as
 * FPSCR says; vector mode flushes them, unless NJ is clear, and rounds to nearest. Host exceptions
 * are masked in both.
 *
 * Reading MXCSR takes many times as long as writing it, and some processors stall when an operation
 * sets a sticky flag that was clear. So a switch writes a known value, with every flag set. */
#pragma once
#include "compiler.h"

enum { PPC_ROUND_NEAREST, PPC_ROUND_TOWARD_ZERO, PPC_ROUND_UP, PPC_ROUND_DOWN, PPC_ROUND_MASK = 3 };
enum { XL_MODE_UNKNOWN, XL_MODE_SCALAR, XL_MODE_VECTOR };

#if defined(__x86_64__)
enum {
    XL_HOST_DEFAULT = 0x1F80,
    XL_HOST_FLAGS = 0x3F, /* The part of the control register that holds sticky flags */
    XL_HOST_FLUSH = 0x8040,
    XL_HOST_ROUNDING_SHIFT = 13,
    XL_HOST_ROUNDINGS = 0x6C /* Two bits for each of the guest's modes */
};
#define XL_READ_HOST_CONTROL(word) __asm__ volatile("stmxcsr %0" : "=m"(word))
#define XL_WRITE_HOST_CONTROL(word) __asm__ volatile("ldmxcsr %0" : : "m"(word))
#define XL_READ_HOST_FLAGS(word) XL_READ_HOST_CONTROL(word)
#define XL_CLEAR_HOST_FLAGS(control) XL_WRITE_HOST_CONTROL(control)
#elif defined(__aarch64__)
enum {
    XL_HOST_DEFAULT = 0,
    XL_HOST_FLAGS = 0,
    XL_HOST_FLUSH = 1 << 24,
    XL_HOST_ROUNDING_SHIFT = 22,
    XL_HOST_ROUNDINGS = 0x9C
};
#define XL_READ_HOST_CONTROL(word) __asm__ volatile("mrs %x0, fpcr" : "=r"(word))
#define XL_WRITE_HOST_CONTROL(word) __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)(word)))
#define XL_READ_HOST_FLAGS(word) __asm__ volatile("mrs %x0, fpsr" : "=r"(word))
#define XL_CLEAR_HOST_FLAGS(control) __asm__ volatile("msr fpsr, xzr")
#else
#error "generated code runs on x86-64 and ARM64"
#endif

/* All zero bytes are a valid state: that of a new guest thread. */
typedef struct PPCFPSCRRegister {
    uint32_t csr;           /* The host's control register, as last read or written */
    uint32_t guest;         /* FPSCR, less what `host_flags` and the host unit still have to add */
    uint32_t host_rounding; /* FPSCR[RN], as bits of `csr` */
    uint32_t host_no_flush; /* XL_HOST_FLUSH while VSCR[NJ] is clear */
    uint32_t host_flags;    /* The host's sticky flags when `collecting` ended */
    uint8_t mode;
    /* The host's sticky flags were cleared, and the unit has been in scalar mode since. */
    bool collecting;
#ifdef __cplusplus
    inline uint32_t loadFromHost() noexcept;
    inline void storeFromGuest(uint32_t value) noexcept;
    inline void enableFlushMode() noexcept;
    inline void disableFlushMode() noexcept;
    inline void enableFlushModeUnconditional() noexcept;
    inline void disableFlushModeUnconditional() noexcept;
#endif
} PPCFPSCRRegister;

XL_INLINE void xl_stop_collecting(PPCFPSCRRegister *fpscr)
{
    if (XL_UNLIKELY(fpscr->collecting)) {
        fpscr->collecting = false;
        XL_READ_HOST_FLAGS(fpscr->host_flags);
    }
}

/* The caller has stopped collecting. */
XL_INLINE void xl_switch_mode(PPCFPSCRRegister *fpscr, uint8_t mode)
{
    uint32_t control =
        mode == XL_MODE_VECTOR ? fpscr->host_no_flush ^ XL_HOST_FLUSH : fpscr->host_rounding;
    fpscr->mode = mode;
    fpscr->csr = control | XL_HOST_DEFAULT | XL_HOST_FLAGS;
    XL_WRITE_HOST_CONTROL(fpscr->csr);
}

XL_INLINE void xl_enter_scalar_mode(PPCFPSCRRegister *fpscr)
{
    if (XL_UNLIKELY(fpscr->mode != XL_MODE_SCALAR)) {
        xl_switch_mode(fpscr, XL_MODE_SCALAR);
    }
}

XL_INLINE void xl_enter_vector_mode(PPCFPSCRRegister *fpscr)
{
    if (XL_UNLIKELY(fpscr->mode != XL_MODE_VECTOR)) {
        xl_stop_collecting(fpscr);
        xl_switch_mode(fpscr, XL_MODE_VECTOR);
    }
}

/* From here on, the host's sticky flags tell what scalar operations raised. */
XL_INLINE void xl_start_collecting(PPCFPSCRRegister *fpscr)
{
    fpscr->collecting = fpscr->mode == XL_MODE_SCALAR;
    if (fpscr->collecting) {
        fpscr->csr = fpscr->host_rounding | XL_HOST_DEFAULT;
        XL_CLEAR_HOST_FLAGS(fpscr->csr);
    }
}

/* VSCR[NJ]: whether vector operations flush denormals. */
XL_INLINE bool xl_non_java(const PPCFPSCRRegister *fpscr)
{
    return !fpscr->host_no_flush;
}

/* Takes effect at once, and leaves the host in the mode it was in. */
XL_INLINE void xl_set_non_java(PPCFPSCRRegister *fpscr, bool non_java)
{
    fpscr->host_no_flush = non_java ? 0 : (uint32_t)XL_HOST_FLUSH;
    if (fpscr->mode == XL_MODE_VECTOR) {
        xl_switch_mode(fpscr, XL_MODE_VECTOR);
    }
}

XL_INLINE uint32_t xl_host_rounding(uint32_t rounding)
{
    return ((uint32_t)XL_HOST_ROUNDINGS >> 2 * rounding & 3) << XL_HOST_ROUNDING_SHIFT;
}

XL_INLINE uint32_t xl_guest_rounding(uint32_t control)
{
    uint32_t rounding = PPC_ROUND_NEAREST;
    while (xl_host_rounding(rounding) != (control & 3U << XL_HOST_ROUNDING_SHIFT)) {
        rounding++;
    }
    return rounding;
}

/* Sets FPSCR[RN] from the low bits of `value`. Leaves the host in the mode it was in. */
XL_INLINE void xl_set_rounding(PPCFPSCRRegister *fpscr, uint32_t value)
{
    fpscr->guest = (fpscr->guest & ~(uint32_t)PPC_ROUND_MASK) | (value & PPC_ROUND_MASK);
    fpscr->host_rounding = xl_host_rounding(value & PPC_ROUND_MASK);
    if (fpscr->mode == XL_MODE_SCALAR) {
        xl_stop_collecting(fpscr);
        xl_switch_mode(fpscr, XL_MODE_SCALAR);
    }
}

/* Initialises `fpscr` for this thread: no status, NJ set, and the host's rounding mode, which is
 * returned in the guest's numbering. */
XL_INLINE uint32_t xl_load_fpscr_from_host(PPCFPSCRRegister *fpscr)
{
    __builtin_memset(fpscr, 0, sizeof *fpscr);
    XL_READ_HOST_CONTROL(fpscr->csr);
    fpscr->guest = xl_guest_rounding(fpscr->csr);
    fpscr->host_rounding = xl_host_rounding(fpscr->guest);
    if ((fpscr->csr & ~(uint32_t)XL_HOST_FLAGS) == (fpscr->host_rounding | XL_HOST_DEFAULT)) {
        fpscr->mode = XL_MODE_SCALAR;
        xl_start_collecting(fpscr);
    }
    return fpscr->guest;
}

#ifdef __cplusplus
inline uint32_t PPCFPSCRRegister::loadFromHost() noexcept
{
    return xl_load_fpscr_from_host(this);
}

inline void PPCFPSCRRegister::storeFromGuest(uint32_t value) noexcept
{
    xl_set_rounding(this, value);
    if (mode == XL_MODE_UNKNOWN) {
        xl_switch_mode(this, XL_MODE_SCALAR);
    }
}

inline void PPCFPSCRRegister::enableFlushMode() noexcept
{
    xl_enter_vector_mode(this);
}

inline void PPCFPSCRRegister::disableFlushMode() noexcept
{
    xl_enter_scalar_mode(this);
}

inline void PPCFPSCRRegister::enableFlushModeUnconditional() noexcept
{
    xl_stop_collecting(this);
    xl_switch_mode(this, XL_MODE_VECTOR);
}

inline void PPCFPSCRRegister::disableFlushModeUnconditional() noexcept
{
    xl_stop_collecting(this);
    xl_switch_mode(this, XL_MODE_SCALAR);
}
#endif
