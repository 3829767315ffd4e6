/* The host's setjmp and longjmp, made to do on every system what they do on Linux: run no
 * destructors, and leave the float mode and the signal mask alone. */
#pragma once
#include <setjmp.h>

#include "fpscr.h"

#if defined(_WIN32) || defined(__APPLE__)
/* longjmp puts back the control register that setjmp saw, so the jump carries the current one. */
enum { XL_JUMPED = 1 << 30 };

XL_INLINE int xl_jump_value(void)
{
    uint32_t control;
    XL_READ_HOST_CONTROL(control);
    return (int)(control | XL_JUMPED);
}

XL_INLINE bool xl_has_jumped(int value)
{
    if (value) {
        uint32_t control = (uint32_t)value ^ XL_JUMPED;
        XL_WRITE_HOST_CONTROL(control);
    }
    return value;
}
#endif

#if defined(_WIN32)
#define XL_HOST_SETJMP(buffer) xl_has_jumped(setjmp(buffer))
/* Without a frame to go to, Windows does not unwind. */
#define XL_HOST_LONGJMP(buffer) \
    (__builtin_memset(buffer, 0, sizeof(void *)), longjmp(buffer, xl_jump_value()))
#elif defined(__APPLE__)
#define XL_HOST_SETJMP(buffer) xl_has_jumped(_setjmp(buffer))
#define XL_HOST_LONGJMP(buffer) _longjmp(buffer, xl_jump_value())
#else
#define XL_HOST_SETJMP(buffer) setjmp(buffer)
#define XL_HOST_LONGJMP(buffer) longjmp(buffer, 1)
#endif
