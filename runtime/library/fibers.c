/* The guest keeps its fibers in structures of its own. All that shows of one is the stack pointer
 * and the return address that it was left with; a pair that was never left starts a new fiber. */
#include "fibers.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "address_space.h"
#include "xenolith/jump.h"

/* Null unless ThreadSanitizer, which must be told of each switch, is linked in. */
XL_WEAK void *__tsan_get_current_fiber(void);                     /* NOLINT */
XL_WEAK void *__tsan_create_fiber(unsigned flags);                /* NOLINT */
XL_WEAK void __tsan_destroy_fiber(void *fiber);                   /* NOLINT */
XL_WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags); /* NOLINT */

/* Only what is touched takes memory. */
enum { HOST_STACK_SIZE = 32 << 20, BUCKET_BITS = 12 };

typedef struct Fiber {
    ucontext_t host;
    uint8_t *host_stack; /* Null for the one that a thread starts with */
    void *sanitizer;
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

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Fiber *suspended[1 << BUCKET_BITS];

/* A fiber may wake on another thread, so the compiler must not keep this address. */
static __attribute__((noinline)) ThreadFibers *thread_fibers(void)
{
    static _Thread_local ThreadFibers fibers;
    __asm__ volatile("");
    if (!fibers.running) {
        fibers.running = &fibers.own;
        fibers.own.sanitizer = __tsan_get_current_fiber ? __tsan_get_current_fiber() : NULL;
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
    if (fiber && fiber->host_stack) {
        if (__tsan_destroy_fiber) {
            __tsan_destroy_fiber(fiber->sanitizer);
        }
        xl_release_unwinding(&fiber->unwinding);
        munmap(fiber->host_stack, HOST_STACK_SIZE);
        free(fiber);
    }
}

/* Returns the fiber that was suspended there, if any, and puts `fiber` in its place unless null. */
static Fiber *exchange(Address stack_pointer, Fiber *fiber)
{
    pthread_mutex_lock(&lock);
    Fiber **link = link_to(stack_pointer), *found = *link;
    *link = found ? found->next : NULL;
    if (fiber) {
        fiber->next = *link;
        *link = fiber;
    }
    pthread_mutex_unlock(&lock);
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
    fiber->host_stack = mmap(NULL, HOST_STACK_SIZE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (fiber->host_stack == MAP_FAILED || mprotect(fiber->host_stack, LARGE_PAGE, PROT_NONE)) {
        xenolith_stop("the host has no room for the stack of another fiber");
    }
    getcontext(&fiber->host);
    fiber->host.uc_stack = (stack_t){.ss_sp = fiber->host_stack, .ss_size = HOST_STACK_SIZE};
    makecontext(&fiber->host, start_fiber, 0);
    fiber->sanitizer = __tsan_create_fiber ? __tsan_create_fiber(0) : NULL;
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
    if (__tsan_switch_to_fiber) {
        __tsan_switch_to_fiber(target->sanitizer, 0);
    }
    swapcontext(&fiber->host, &target->host);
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
    pthread_mutex_lock(&lock);
    for (size_t bucket = 0; bucket < COUNT_OF(suspended); bucket++) {
        for (Fiber **link = &suspended[bucket]; *link;) {
            Fiber *fiber = *link;
            if (fiber->host_stack && fiber->stack_pointer - start < size) {
                *link = fiber->next;
                destroy(fiber);
            } else {
                link = &fiber->next;
            }
        }
    }
    pthread_mutex_unlock(&lock);
}
