/* A guest buffer holds only a serial number, so that it can be copied as programs expect; the
 * registers and the host's own buffer are kept here, for each thread. */
#include "xenolith/jump.h"

#include <stdlib.h>

#include "xenolith/frames.h"

#ifdef _WIN32
#include <malloc.h>
#define XL_NEW_ALIGNED(Type) (Type *)_aligned_malloc(sizeof(Type), __alignof__(Type))
#define XL_FREE_ALIGNED _aligned_free
#else
#define XL_NEW_ALIGNED(Type) (Type *)aligned_alloc(__alignof__(Type), sizeof(Type))
#define XL_FREE_ALIGNED free
#endif

/* For a host that has to be told that this thread will have buffers to release when it ends. */
#ifndef XL_WATCH_THREAD
#define XL_WATCH_THREAD() (void)0
#endif

typedef struct XlJump {
    PPCContext saved;
    jmp_buf host;
    PPCContext *context;
    XlFrame *frame;
    uint32_t serial;
    bool unwinds;
    struct XlJump *older;
} XlJump;

#define xl_newest_jump (xl_locate_unwinding()->newest_jump)

XL_C_FUNCTION void xl_trade_unwinding(XlUnwinding *unwinding)
{
    XlUnwinding old = *xl_locate_unwinding();
    *xl_locate_unwinding() = *unwinding;
    *unwinding = old;
}

XL_C_FUNCTION void xl_release_unwinding(XlUnwinding *unwinding)
{
    while (unwinding->newest_jump) {
        XlJump *jump = unwinding->newest_jump;
        unwinding->newest_jump = jump->older;
        XL_FREE_ALIGNED(jump);
    }
}

/* An entry is finished with once its frame is gone, or the same call fills the same buffer. */
static bool xl_is_superseded(const PPCContext *saved, const PPCContext *now)
{
    return saved->r1.u32 < now->r1.u32 ||
           (saved->r1.u32 == now->r1.u32 && saved->r3.u32 == now->r3.u32 && saved->lr == now->lr);
}

static void xl_drop_superseded_jumps(const PPCContext *now)
{
    for (XlJump **link = &xl_newest_jump; *link && (*link)->saved.r1.u32 <= now->r1.u32;) {
        XlJump *jump = *link;
        if (xl_is_superseded(&jump->saved, now)) {
            *link = jump->older;
            XL_FREE_ALIGNED(jump);
        } else {
            link = &jump->older;
        }
    }
}

XL_C_FUNCTION jmp_buf *xl_prepare_jump(PPCContext *context, uint8_t *base, uint32_t hook)
{
    XL_WATCH_THREAD();
    xl_drop_superseded_jumps(context);
    XlJump *jump = XL_NEW_ALIGNED(XlJump);
    if (!jump) {
        xenolith_stop("out of memory in setjmp");
    }
    jump->saved = *context;
    jump->context = context;
    jump->frame = xl_newest_frame;
    jump->unwinds = hook && PPC_LOAD_U32(hook);
    jump->serial = ++xl_locate_unwinding()->jump_count;
    jump->older = xl_newest_jump;
    xl_newest_jump = jump;
    PPC_STORE_U32(context->r3.u32, jump->serial);
    context->r3.u64 = 0;
    return &jump->host;
}

XL_C_FUNCTION void xl_longjmp(PPCContext *context, uint8_t *base)
{
    uint32_t serial = PPC_LOAD_U32(context->r3.u32);
    XlJump *jump = xl_newest_jump;
    while (jump && jump->serial != serial) {
        jump = jump->older;
    }
    if (!jump || jump->saved.r1.u32 < context->r1.u32) {
        xenolith_stop("longjmp to the buffer at 0x%08X, which no running function of this thread "
                      "has passed to setjmp",
                      context->r3.u32);
    }
    if (jump->unwinds) {
        xl_unwind_for_jump(context, base, jump->frame, jump->saved.r1.u32,
                           (uint32_t)jump->saved.lr);
    }
    xl_newest_frame = jump->frame;
    PPCFPSCRRegister fpscr = context->fpscr;
    uint64_t result = context->r4.u32 ? context->r4.u64 : 1;
    *jump->context = jump->saved;
    jump->context->fpscr = fpscr;
    jump->context->r3.u64 = result;
    XL_HOST_LONGJMP(jump->host);
}
