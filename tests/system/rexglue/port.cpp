/* A port's own code, written only against what ReXGlue documents. */
#include "generated/default/game_init.h"

#include <cstring>
#include <rex/thread/mutex.h>
#include <thread>

REX_EXTERN(show)
{
    std::printf("%X\n", ctx.r3.u32);
}

DECLARE_REX_FUNC(twice);
REX_EXTERN(twice)
{
    __imp__twice(ctx, base);
    ctx.r3.u64 += 0x100;
}

void AddSeven(PPCRegister &value)
{
    value.u64 += 7;
}

/* Calls r3 with a context that has only what the SDK's call frames copy. */
REX_EXTERN(call_through_host)
{
    PPCContext &outer = ctx, blank;
    std::memset((void *)&blank, 0xFF, sizeof blank);
    blank.r1 = outer.r1;
    blank.r13 = outer.r13;
    blank.fpscr = outer.fpscr;
    [base, target = outer.r3.u32](PPCContext &ctx) { REX_CALL_INDIRECT_FUNC(target); }(blank);
    outer.fpscr = blank.fpscr;
}

REX_EXTERN(call_on_thread)
{
    PPCContext other = ctx;
    std::thread([base, &ctx = other] { REX_CALL_INDIRECT_FUNC(ctx.r3.u32); }).join();
}

REX_EXTERN(is_locked)
{
    std::thread([&] {
        ctx.r3.u64 =
            !std::unique_lock(rex::thread::global_critical_region::mutex(), std::try_to_lock);
    }).join();
}

REX_EXTERN(peek)
{
    uint32_t address = ctx.r3.u32;
    ctx.r3.u64 = REX_LOAD_U32(address) + (REX_RAW_ADDR(address) - base - address);
}
