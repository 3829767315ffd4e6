/* The guest's own routine fills its buffer. The host's buffer and the registers are kept here, for
 * each thread, and found again by the contents of the guest's, which may have been copied. */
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
    uint64_t digest; /* Of the guest's buffer */
    uint32_t size;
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

/* If the routine stores nothing, there is only the buffer's address to go by. */
static uint64_t xl_digest_buffer(uint8_t *base, uint32_t buffer, uint32_t size)
{
    uint64_t digest = size ? 0 : buffer;
    for (uint32_t offset = 0; offset < size; offset += 4) {
        digest = (digest ^ digest >> 29 ^ PPC_LOAD_U32(buffer + offset)) * 0x9E3779B97F4A7C15U;
    }
    return digest;
}

XL_C_FUNCTION jmp_buf *xl_prepare_jump(PPCContext *context, uint8_t *base, PPCFunc *routine,
                                       uint32_t size, uint32_t hook)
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
    jump->older = xl_newest_jump;
    xl_newest_jump = jump;
    routine(XL_PASS(*context), base);
    jump->size = size;
    jump->digest = xl_digest_buffer(base, jump->saved.r3.u32, size);
    context->r3.u64 = 0;
    return &jump->host;
}

XL_C_FUNCTION void xl_longjmp(PPCContext *context, uint8_t *base)
{
    XlJump *jump = xl_newest_jump;
    for (uint64_t digest = 0, size = UINT64_MAX; jump; jump = jump->older) {
        digest = jump->size == size ? digest : xl_digest_buffer(base, context->r3.u32, jump->size);
        size = jump->size;
        if (jump->digest == digest) {
            break;
        }
    }
    if (!jump || jump->saved.r1.u32 < context->r1.u32) {
        xenolith_stop("longjmp to the buffer at 0x%08X, which no running function of this thread "
                      "has passed to setjmp, or which has been changed since",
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
