/* The guest keeps its fibers in structures of its own. All that shows of one is the stack pointer
 * and the return address that it was left with; a pair that was never left starts a new fiber. */
#include "fibers.h"

#include "../host/host.h"
#include "xenolith/jump.h"

enum { HOST_STACK_SIZE = 32 << 20, BUCKET_BITS = 12 };

typedef struct Fiber {
    HostFiber *host;
    bool is_created; /* Unlike the one that a thread starts with */
    XlUnwinding unwinding;
    Address stack_pointer, link;
    struct Fiber *next; /* In its bucket */

    /* From the fiber that resumes it. */
    PPCContext *context;
    uint32_t float_mode; /* It stays with the thread */
    struct Fiber *previous;
    void (*last)(void);
} Fiber;

typedef struct {
    Fiber own, *running;
} ThreadFibers;

static HostLock lock = HOST_LOCK_INITIALIZER;
static Fiber *suspended[1 << BUCKET_BITS];

/* A fiber may wake on another thread, so the compiler must not keep this address. */
static __attribute__((noinline)) ThreadFibers *thread_fibers(void)
{
    static _Thread_local ThreadFibers fibers;
    __asm__ volatile("");
    if (!fibers.running) {
        fibers.running = &fibers.own;
    }
    return &fibers;
}

/* Needs the lock. Gives the end of the bucket if there is no such fiber. */
static Fiber **link_to(Address stack_pointer)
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
static Fiber *exchange(Address stack_pointer, Fiber *fiber)
{
    xl_lock(&lock);
    Fiber **link = link_to(stack_pointer), *found = *link;
    *link = found ? found->next : NULL;
    if (fiber) {
        fiber->next = *link;
        *link = fiber;
    }
    xl_unlock(&lock);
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
    /* One that waited at the same place has lost its guest stack to this one. */
    destroy(exchange(fiber->previous->stack_pointer, fiber->previous));
}

static void start_fiber(void)
{
    Fiber *fiber = thread_fibers()->running;
    PPCContext context = *fiber->previous->context;
    Address function = (Address)context.lr & ~3U;
    fiber->context = &context;
    arrive(fiber);
    xl_set_in_kernel(false);
    xenolith_find_function(function)(&context, xl_base);
    xenolith_stop("the fiber that started at 0x%08X returned, with nowhere to go", function);
}

static Fiber *create_fiber(const PPCContext *context)
{
    Address function = (Address)context->lr & ~3U;
    if (!xenolith_find_function(function)) {
        xenolith_stop(
            "the guest switches to 0x%08X with r1 = 0x%08X, where no fiber waits and no "
            "function starts\n  if a new fiber starts there, add it to `functions` in the "
            "configuration: { address = 0x%08X },",
            function, context->r1.u32, function);
    }
    Fiber *fiber = xl_allocated(calloc(1, sizeof *fiber));
    fiber->host = xl_host_create_fiber(start_fiber, HOST_STACK_SIZE);
    fiber->is_created = true;
    if (!fiber->host) {
        xenolith_stop("the host has no room for the stack of another fiber");
    }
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

void xenolith_switch_fiber(PPCContext *context, uint8_t *base, uint32_t stack_pointer,
                           uint32_t link)
{
    (void)base;
    if (context->r1.u32 == stack_pointer && (Address)context->lr == link) {
        return;
    }
    xl_set_in_kernel(true);
    Fiber *fiber = thread_fibers()->running, *target = exchange(context->r1.u32, NULL);
    fiber->stack_pointer = stack_pointer;
    fiber->link = link;
    fiber->context = context;
    if (target && target->link == (Address)context->lr) {
        *target->context = *context;
    } else {
        destroy(target);
        target = create_fiber(context);
    }
    resume(target);
    xl_set_in_kernel(false);
}

void xl_leave_fiber(void (*last)(void))
{
    ThreadFibers *fibers = thread_fibers();
    if (fibers->running == &fibers->own) {
        last();
    } else if (exchange(fibers->own.stack_pointer, NULL) == &fibers->own) {
        fibers->own.last = last;
        resume(&fibers->own);
    }
    xl_refuse("the fiber that this thread started with has moved to another thread");
}

void xl_forget_fibers(Address start, uint32_t size)
{
    xl_lock(&lock);
    for (size_t bucket = 0; bucket < COUNT_OF(suspended); bucket++) {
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
    xl_unlock(&lock);
}
