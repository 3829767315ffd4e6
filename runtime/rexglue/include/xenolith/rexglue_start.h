/* What happens before a binary's entry point runs, and after a module's has run for the last time.
 */
#pragma once
#include "rexglue_exceptions.h"
#include "rexglue_imports.h"
#include "rexglue_own_fibers.h"

#ifdef XL_IS_SEPARATE_MODULE
XlThreadState *xl_locate_thread_state()
{
    return xl_executable->locate_thread_state();
}

static XlTitleCode *xl_share_code()
{
    return xl_executable->share_code();
}

void xl_meet_executable()
{
    PPCContext context = {};
    xl_resolve_elsewhere(context, XL_MEETING_ADDRESS)(context, nullptr);
    xl_executable = (const XlExecutable *)(uintptr_t)context.r3.u64;
    xl_locate_unwinding = xl_executable->locate_unwinding;
    xl_line_states = xl_executable->line_states;
    xl_enlist_code(xl_share_code());
}
#else
/* The function table is the one thing that a module can reach on every system, whatever the
 * executable exports. */
PPC_FUNC(xl_meet_module)
{
#define XL_ADDRESS(name) xl_##name,
    static const XlExecutable executable = {[] { return xl_locate_unwinding(); },
                                            [] { return &xl_thread_state; },
                                            xenolith_switch_fiber,
                                            xl_forget_fibers,
                                            xl_line_states,
                                            xl_share_code,
                                            XL_EXCEPTION_ROUTINES(XL_ADDRESS)};
#undef XL_ADDRESS
    ctx.r3.u64 = (uintptr_t)&executable;
}

[[maybe_unused]] static void xl_enter_executable(PPCFunc *entry, PPCContext &context, uint8_t *base)
{
    /* The SDK starts at the very top of the stack, but a function may write to its caller's frame.
     */
    enum { FIRST_FRAME_SIZE = 0x100 };
    context.r1.u64 -= FIRST_FRAME_SIZE;
    PPC_STORE_U32(context.r1.u32, 0);
    xl_catch_faults(base);
    xl_bind_imports(context, base);
    xl_open_code(base);
    entry(context, base);
    xl_check_code(0, UINT32_MAX);
}
#endif

[[maybe_unused]] static void xl_enter_module(PPCFunc *entry, PPCContext &context, uint8_t *base)
{
    enum { PROCESS_DETACH, PROCESS_ATTACH };
    uint32_t reason = context.r4.u32;
    if (reason == PROCESS_ATTACH) {
        xl_bind_imports(context, base);
        xl_open_code(base);
    }
    entry(context, base);
    if (reason == PROCESS_DETACH || (reason == PROCESS_ATTACH && !context.r3.u32)) {
        xl_check_code(0, UINT32_MAX);
        xl_withdraw_code();
        xl_release_imports(context, base);
    }
}

XL_HIDDEN void xl_check_image(uint8_t *base);

#define XL_ENTRY_POINT(name, enter) \
    PPC_FUNC(name);                 \
    PPC_FUNC(xl_entry_point)        \
    {                               \
        xl_check_image(base);       \
        enter(name, ctx, base);     \
    }
