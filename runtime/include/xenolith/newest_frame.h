/* xl_newest_frame, the head of this thread's chain of frames.
 *
 * A fiber may go on in another thread, but compilers take the address of a thread-local variable to
 * stay the same all through a function. So it is found anew each time. */
#pragma once
#include "compiler.h"

/* What an exception or a longjmp can go back to. It belongs to a fiber, and starts as zeros. */
typedef struct {
    struct XlJump *newest_jump;
    struct XlFrame *newest_frame;
} XlUnwinding;

#if defined(XL_IS_SEPARATE_MODULE)
/* A shared library uses the executable's. */
XL_EXTERN_C XL_HIDDEN XlUnwinding *(*xl_locate_unwinding)(void);
#define XL_DEFINE_NEWEST_FRAME() XlUnwinding *(*xl_locate_unwinding)(void)
#elif defined(_WIN32) && defined(__x86_64__)
/* Written out also because GCC would only emulate the variable, at several times the cost. */
#define XL_DEFINE_NEWEST_FRAME()                  \
    __asm__(".section .tls$,\"dw\"\n.p2align 3\n" \
            ".globl xl_unwinding\nxl_unwinding: .quad 0, 0, 0\n.text")

XL_INLINE XlUnwinding *xl_locate_unwinding(void)
{
    XlUnwinding *place;
    uint64_t index;
    __asm__ volatile("movl _tls_index(%%rip), %k1\n"
                     "movq %%gs:0x58, %0\n"
                     "movq (%0,%1,8), %0\n"
                     "leaq xl_unwinding@secrel32(%0), %0"
                     : "=r"(place), "=r"(index));
    return place;
}
#else
XL_EXTERN_C __thread XlUnwinding xl_unwinding;
#define XL_DEFINE_NEWEST_FRAME() __thread XlUnwinding xl_unwinding

#if defined(__ELF__) && defined(__x86_64__)
/* In an executable, each access goes through the segment register. */
#define xl_locate_unwinding() (&xl_unwinding)
#else
static __attribute__((noinline, unused)) XlUnwinding *xl_locate_unwinding(void)
{
    __asm__ volatile("");
    return &xl_unwinding;
}
#endif
#endif

/* Host code that switches fibers must switch this too, with xl_trade_unwinding. */
#define xl_newest_frame (xl_locate_unwinding()->newest_frame)
