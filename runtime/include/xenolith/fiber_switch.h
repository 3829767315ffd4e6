/* The guest keeps its fibers in structures of its own. All that shows of one is the stack pointer
 * and the return address that it was left with; a pair that was never left starts a new fiber.
 *
 * This defines xenolith_switch_fiber, for one file of a runtime to include. That file first
 * supplies HostFiber and its four functions, HOST_STACK_SIZE, XL_LOCK_FIBERS, XL_UNLOCK_FIBERS and
 * xl_set_in_kernel. */
#pragma once
#include <stdlib.h>

#include "jump.h"

enum { BUCKET_BITS = 12 };

typedef struct Fiber {
    HostFiber *host;
    bool is_created; /* Unlike the one that a thread starts with */
    XlUnwinding unwinding;
    uint32_t stack_pointer, link;
    struct Fiber *next; /* In its bucket */

    /* From the fiber that resumes it. */
    PPCContext *context;
    uint8_t *base;
    uint32_t float_mode; /* It stays with the thread */
    struct Fiber *previous;
    void (*last)(void);
} Fiber;

typedef struct {
    Fiber own, *running;
} ThreadFibers;

static Fiber *suspended[1 << BUCKET_BITS];

/* A fiber may wake on another thread, so the compiler must not keep this address. */
static __attribute__((noinline)) ThreadFibers *thread_fibers(void)
{
    static XL_THREAD_LOCAL ThreadFibers fibers;
    __asm__ volatile("");
    if (!fibers.running) {
        fibers.running = &fibers.own;
    }
    return &fibers;
}

/* Needs the lock. Gives the end of the bucket if there is no such fiber. */
static Fiber **link_to(uint32_t stack_pointer)
{
    Fiber **link = &suspended[stack_pointer * 0x9E3779B1U >> (32 - BUCKET_BITS)];
    while (*link && (*link)->stack_pointer != stack_pointer) {
        link = &(*link)->next;
    }
    return link;
}

static void destroy(Fiber *fiber)
{
    if (fiber && fiber->is_created) {
        xl_release_unwinding(&fiber->unwinding);
        xl_host_destroy_fiber(fiber->host);
        free(fiber);
    }
}

/* Returns the fiber that was suspended there, if any, and puts `fiber` in its place unless null. */
static Fiber *exchange(uint32_t stack_pointer, Fiber *fiber)
{
    XL_LOCK_FIBERS();
    Fiber **link = link_to(stack_pointer), *found = *link;
    *link = found ? found->next : NULL;
    if (fiber) {
        fiber->next = *link;
        *link = fiber;
    }
    XL_UNLOCK_FIBERS();
    return found;
}

/* Only now has the previous fiber stopped using its stack, so that others may resume it. */
static void arrive(Fiber *fiber)
{
    if (fiber->last) {
        destroy(fiber->previous);
        fiber->last();
        __builtin_unreachable();
    }
    XL_WRITE_HOST_CONTROL(fiber->float_mode);
    xl_enter_context(fiber->context);
    /* A kernel may call the guest back on the thread's first context, and so below this. */
    fiber->previous->context->r1.u64 = fiber->previous->stack_pointer;
    /* One that waited at the same place has lost its guest stack to this one. */
    destroy(exchange(fiber->previous->stack_pointer, fiber->previous));
}

static void start_fiber(void)
{
    Fiber *fiber = thread_fibers()->running;
    PPCContext context = *fiber->previous->context;
    uint32_t function = (uint32_t)context.lr & ~3U;
    uint8_t *base = fiber->previous->base;
    fiber->context = &context;
    arrive(fiber);
    xl_set_in_kernel(false);
    xenolith_find_function(function)(XL_PASS(context), base);
    xenolith_stop("the fiber that started at 0x%08X returned, with nowhere to go", function);
}

static Fiber *create_fiber(const PPCContext *context)
{
    uint32_t function = (uint32_t)context->lr & ~3U;
    if (!xenolith_find_function(function)) {
        xenolith_stop(
            "the guest switches to 0x%08X with r1 = 0x%08X, where no fiber waits and no "
            "function starts\n  if a new fiber starts there, add it to `functions` in the "
            "configuration: { address = 0x%08X },",
            function, context->r1.u32, function);
    }
    HostFiber *host = xl_host_create_fiber(start_fiber, HOST_STACK_SIZE);
    Fiber *fiber = (Fiber *)calloc(1, sizeof *fiber);
    if (!host || !fiber) {
        xenolith_stop("the host has no room for the stack of another fiber");
    }
    fiber->host = host;
    fiber->is_created = true;
    return fiber;
}

static void resume(Fiber *target)
{
    ThreadFibers *fibers = thread_fibers();
    Fiber *fiber = fibers->running;
    target->previous = fiber;
    fibers->running = target;
    xl_trade_unwinding(&fiber->unwinding);
    xl_trade_unwinding(&target->unwinding);
    XL_READ_HOST_CONTROL(target->float_mode);
    if (!fiber->host) {
        fiber->host = xl_host_own_fiber();
    }
    xl_host_switch_fiber(fiber->host, target->host);
    arrive(fiber);
}

XL_C_FUNCTION void xenolith_switch_fiber(PPCContext *context, uint8_t *base, uint32_t stack_pointer,
                                         uint32_t link)
{
    if (context->r1.u32 == stack_pointer && (uint32_t)context->lr == link) {
        return;
    }
    xl_set_in_kernel(true);
    Fiber *fiber = thread_fibers()->running, *target = exchange(context->r1.u32, NULL);
    fiber->stack_pointer = stack_pointer;
    fiber->link = link;
    fiber->context = context;
    fiber->base = base;
    if (target && target->link == (uint32_t)context->lr) {
        *target->context = *context;
    } else {
        destroy(target);
        target = create_fiber(context);
    }
    resume(target);
    xl_set_in_kernel(false);
}

/* Frees the fibers that wait in that part of guest memory. */
XL_C_FUNCTION void xl_forget_fibers(uint32_t start, uint32_t size)
{
    XL_LOCK_FIBERS();
    for (size_t bucket = 0; bucket < 1 << BUCKET_BITS; bucket++) {
        for (Fiber **link = &suspended[bucket]; *link;) {
            Fiber *fiber = *link;
            if (fiber->is_created && fiber->stack_pointer - start < size) {
                *link = fiber->next;
                destroy(fiber);
            } else {
                link = &fiber->next;
            }
        }
    }
    XL_UNLOCK_FIBERS();
}
