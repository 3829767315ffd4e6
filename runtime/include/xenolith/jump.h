/* The guest's setjmp and longjmp, on the host's. */
#pragma once
#include "host_jump.h"
#include "newest_frame.h"
#include "program.h"

/* Has the guest's `routine` fill the `size` bytes of the buffer at r3, remembers the registers for
 * that buffer, and sets r3 to 0. If there is a `hook` and the word there is not 0, a jump to this
 * buffer runs the cleanups of the frames that it leaves. */
XL_EXTERN_C jmp_buf *xl_prepare_jump(PPCContext *context, uint8_t *base, PPCFunc *routine,
                                     uint32_t size, uint32_t hook);
/* Resumes at the setjmp of the guest buffer at r3, which then gives r4. */
XL_EXTERN_C XL_NORETURN void xl_longjmp(PPCContext *context, uint8_t *base);

/* Exchanges a fiber's for that of this thread. */
XL_EXTERN_C void xl_trade_unwinding(XlUnwinding *unwinding);
XL_EXTERN_C void xl_release_unwinding(XlUnwinding *unwinding);

/* The caller has put every live register in the context, and reads them all back. */
#define XL_SETJMP(...) (void)XL_HOST_SETJMP(*xl_prepare_jump(__VA_ARGS__))
