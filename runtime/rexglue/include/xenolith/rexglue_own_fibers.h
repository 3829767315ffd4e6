/* The fibers of a guest that switches them with its own code, on the SDK's host fibers. */
#pragma once
#include <utility>

#include "rexglue_exceptions.h"

#ifdef XL_IS_SEPARATE_MODULE
XL_C_FUNCTION void xenolith_switch_fiber(PPCContext *context, uint8_t *base, uint32_t stack_pointer,
                                         uint32_t link)
{
    xl_executable->switch_fiber(context, base, stack_pointer, link);
}
#define xl_forget_fibers xl_executable->forget_fibers
#elif XL_SDK_KERNEL_IS_KNOWN
#include <rex/thread/fiber.h>

using HostFiber = rex::thread::Fiber;
enum { HOST_STACK_SIZE = 1 << 20 }; /* The SDK commits all of it */

static HostFiber *xl_host_own_fiber()
{
    return rex::system::XThread::GetCurrentThread()->main_fiber();
}

static HostFiber *xl_host_create_fiber(void (*body)(), size_t stack_size)
{
    return HostFiber::Create(stack_size, [](void *start) { ((void (*)())start)(); }, (void *)body);
}

#define xl_host_destroy_fiber(fiber) (fiber)->Destroy()
#define xl_host_switch_fiber(running, target) HostFiber::SwitchTo(target)
#define xl_set_in_kernel(is_in_kernel) (void)0

static std::mutex xl_fiber_lock;
#define XL_LOCK_FIBERS() xl_fiber_lock.lock()
#define XL_UNLOCK_FIBERS() xl_fiber_lock.unlock()

XL_C_FUNCTION PPCFunc *xenolith_find_function(uint32_t address)
{
    return rex::Runtime::instance()->function_dispatcher()->GetFunction(address);
}

#include "fiber_switch.h"
#else
XL_C_FUNCTION void xenolith_switch_fiber(PPCContext *context, uint8_t *, uint32_t stack_pointer,
                                         uint32_t link)
{
    if (context->r1.u32 != stack_pointer || (uint32_t)context->lr != link) {
        xenolith_stop("with this version of the SDK, fibers need their routines under [shim]");
    }
}

static void xl_forget_fibers(uint32_t, uint32_t)
{
}
#endif

/* The SDK sets r1 in the thread's first context, but each further fiber has one of its own. */
[[maybe_unused]] static void xl_set_stack(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
#if XL_SDK_KERNEL_IS_KNOWN
    PPCContext *first = rex::system::XThread::GetCurrentThread()->thread_state()->context();
    if (first != &ctx) {
        PPCRegister kept = std::exchange(first->r1, ctx.r1);
        routine(ctx, base);
        ctx.r1 = std::exchange(first->r1, kept);
        return;
    }
#endif
    routine(ctx, base);
}

[[maybe_unused]] static void xl_delete_stack(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
    uint32_t top = ctx.r3.u32, limit = ctx.r4.u32;
    if (limit < top) {
        xl_forget_fibers(limit, top - limit);
    }
    routine(ctx, base);
}
