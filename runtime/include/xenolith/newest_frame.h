/* xl_newest_frame, the head of this thread's chain of frames.
 *
 * A fiber may go on in another thread, but compilers take the address of a thread-local variable to
 * stay the same all through a function. So it is found anew each time. */
#pragma once
#include "compiler.h"

#if defined(_WIN32) && defined(__x86_64__)
/* Written out also because GCC would only emulate the variable, at several times the cost. */
#define XL_DEFINE_NEWEST_FRAME()                  \
    __asm__(".section .tls$,\"dw\"\n.p2align 3\n" \
            ".globl xl_frame_chain\nxl_frame_chain: .quad 0\n.text")

XL_INLINE struct XlFrame **xl_locate_newest_frame(void)
{
    struct XlFrame **place;
    uint64_t index;
    __asm__ volatile("movl _tls_index(%%rip), %k1\n"
                     "movq %%gs:0x58, %0\n"
                     "movq (%0,%1,8), %0\n"
                     "leaq xl_frame_chain@secrel32(%0), %0"
                     : "=r"(place), "=r"(index));
    return place;
}
#else
XL_EXTERN_C __thread struct XlFrame *xl_frame_chain;
#define XL_DEFINE_NEWEST_FRAME() __thread struct XlFrame *xl_frame_chain

#if defined(__ELF__) && defined(__x86_64__)
/* In an executable, each access goes through the segment register. */
#define xl_locate_newest_frame() (&xl_frame_chain)
#else
static __attribute__((noinline, unused)) struct XlFrame **xl_locate_newest_frame(void)
{
    __asm__ volatile("");
    return &xl_frame_chain;
}
#endif
#endif

/* Host code that switches fibers must switch this too, with xl_trade_unwinding. */
#define xl_newest_frame (*xl_locate_newest_frame())
