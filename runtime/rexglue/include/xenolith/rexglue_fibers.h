/* The SDK's fibers know nothing of our frames and jump buffers, so guest code switches and deletes
 * them through these. */
#pragma once
#include <mutex>
#include <unordered_map>

#include "rexglue_handlers.h"

/* The jump buffers of each fiber that waits, to be freed if it never runs again. */
struct XlWaitingFibers {
    std::mutex lock;
    std::unordered_map<uint32_t, XlJump *> jumps;
};

[[maybe_unused]] static XlJump *xl_exchange_waiting_jumps(uint32_t fiber, XlJump *jumps)
{
    static XlWaitingFibers *const fibers = new XlWaitingFibers;
    std::lock_guard guard(fibers->lock);
    auto old = fibers->jumps.extract(fiber);
    if (jumps) {
        fibers->jumps[fiber] = jumps;
    }
    return old ? old.mapped() : nullptr;
}

[[maybe_unused]] static uint32_t xl_running_fiber(const PPCContext &context, uint8_t *base)
{
    enum { THREAD_FIELD = 0x100, FIBER_FIELD = 0x164 };
    return PPC_LOAD_U32(PPC_LOAD_U32(context.r13.u32 + THREAD_FIELD) + FIBER_FIELD);
}

/* Not inlined, as the fiber may come back on another thread. */
[[maybe_unused, gnu::noinline]] static void xl_adopt_unwinding(XlUnwinding *unwinding)
{
    xl_trade_unwinding(unwinding);
}

[[maybe_unused]] static void xl_switch_to_fiber(PPCFunc *routine, PPCContext &context,
                                                uint8_t *base)
{
    XlUnwinding unwinding = {};
    xl_adopt_unwinding(&unwinding);
    uint32_t fiber = unwinding.newest_jump ? xl_running_fiber(context, base) : 0;
    if (fiber) {
        xl_exchange_waiting_jumps(fiber, unwinding.newest_jump);
    }
    /* The SDK keeps the other preserved registers. */
    PPCCRRegister conditions[] = {context.cr2, context.cr3, context.cr4};
    uint64_t link = context.lr;
    routine(context, base);
    context.cr2 = conditions[0];
    context.cr3 = conditions[1];
    context.cr4 = conditions[2];
    context.lr = link;
    if (fiber) {
        xl_exchange_waiting_jumps(fiber, nullptr);
    }
    xl_adopt_unwinding(&unwinding);
    xl_release_unwinding(&unwinding); /* What a fiber left by returning from its function */
}

[[maybe_unused]] static void xl_delete_fiber(PPCFunc *routine, PPCContext &context, uint8_t *base)
{
    XlUnwinding unwinding = {xl_exchange_waiting_jumps(context.r3.u32, nullptr), nullptr};
    xl_release_unwinding(&unwinding);
    routine(context, base);
}

/* Defines what guest code calls in place of one of the SDK's routines. */
#define XL_AROUND(callee, routine, wrapper) \
    PPC_FUNC(routine);                      \
    PPC_FUNC(callee)                        \
    {                                       \
        wrapper(routine, ctx, base);        \
    }
