/* Threads and fibers. A signal stops a thread, and the same signal lets it go on. */
#ifndef _WIN32
#include "posix.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "xenolith/integer.h"

#ifdef SIGRTMIN
#define STOP_SIGNAL SIGRTMIN
#else
#define STOP_SIGNAL SIGUSR2
#endif

typedef struct {
    void (*body)(void *);
    void *argument;
} Start;

static void *run_thread(void *pointer)
{
    Start start = *(Start *)pointer;
    free(pointer);
    start.body(start.argument);
    return NULL;
}

bool xl_host_start_thread(void (*body)(void *), void *argument, size_t stack_size)
{
    Start *start = xl_allocated(malloc(sizeof *start));
    *start = (Start){body, argument};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (stack_size) {
        pthread_attr_setstacksize(&attributes, stack_size);
    }
    pthread_t thread;
    int error = pthread_create(&thread, &attributes, run_thread, start);
    pthread_attr_destroy(&attributes);
    if (error) {
        free(start);
        errno = error;
    }
    return !error;
}

void xl_host_yield(void)
{
    sched_yield();
}

void xl_lock(HostLock *lock)
{
    pthread_mutex_lock(lock);
}

void xl_unlock(HostLock *lock)
{
    pthread_mutex_unlock(lock);
}

struct HostAlarm {
    pthread_cond_t condition;
};

HostAlarm *xl_create_alarm(void)
{
    HostAlarm *alarm = xl_allocated(malloc(sizeof *alarm));
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&alarm->condition, &attributes);
    return alarm;
}

void xl_destroy_alarm(HostAlarm *alarm)
{
    pthread_cond_destroy(&alarm->condition);
    free(alarm);
}

void xl_sleep(HostAlarm *alarm, HostLock *lock, uint64_t deadline)
{
    if (deadline == NEVER) {
        pthread_cond_wait(&alarm->condition, lock);
        return;
    }
#ifdef __APPLE__
    uint64_t now = xl_now();
    struct timespec interval = to_timespec(MAXIMUM(deadline, now) - now);
    pthread_cond_timedwait_relative_np(&alarm->condition, lock, &interval);
#else
    struct timespec until = to_timespec(deadline);
    pthread_cond_timedwait(&alarm->condition, lock, &until);
#endif
}

void xl_wake(HostAlarm *alarm)
{
    pthread_cond_signal(&alarm->condition);
}

struct HostThread {
    pthread_t id;
    StopState *state;
    _Atomic uint32_t request, answered_request;
    volatile bool is_parked;
};

static _Thread_local HostThread this_thread;

/* The signal is blocked but in sigsuspend, so none comes between a test and the wait. */
static void park(HostThread *thread)
{
    sigset_t others;
    pthread_sigmask(SIG_SETMASK, NULL, &others);
    sigdelset(&others, STOP_SIGNAL);
    thread->is_parked = true;
    for (uint32_t request; request = thread->request, *thread->state->suspend_count;) {
        thread->answered_request = request;
        sigsuspend(&others);
    }
    thread->is_parked = false;
}

static void answer(int signal)
{
    (void)signal;
    int error = errno;
    HostThread *thread = &this_thread;
    if (!thread->state->in_guest) {
        thread->state->must_stop = true;
        thread->answered_request = thread->request;
    } else if (!thread->is_parked && !xenolith_holds_global_lock()) {
        park(thread);
    }
    errno = error;
}

HostThread *xl_host_allow_stopping(StopState *state)
{
    this_thread.id = pthread_self();
    this_thread.state = state;
    return &this_thread;
}

void xl_host_forbid_stopping(HostThread *thread)
{
    (void)thread;
}

void xl_host_request_stop(HostThread *thread)
{
    sigaction(STOP_SIGNAL, &(struct sigaction){.sa_handler = answer, .sa_flags = SA_RESTART}, NULL);
    thread->request++;
}

bool xl_host_try_stopping(HostThread *thread)
{
    bool has_answered = thread->answered_request == thread->request;
    if (!has_answered) {
        pthread_kill(thread->id, STOP_SIGNAL);
    }
    return has_answered;
}

void xl_host_resume(HostThread *thread)
{
    if (thread->request) { /* Else nothing handles the signal */
        pthread_kill(thread->id, STOP_SIGNAL);
    }
}

/* ThreadSanitizer must be told of each switch. */
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define XL_HAS_THREAD_SANITIZER
#endif
#endif
#if defined(XL_HAS_THREAD_SANITIZER) || defined(__SANITIZE_THREAD__)
void *__tsan_get_current_fiber(void);
void *__tsan_create_fiber(unsigned flags);
void __tsan_destroy_fiber(void *fiber);
void __tsan_switch_to_fiber(void *fiber, unsigned flags);
#define TELL_SANITIZER(statement) statement
#else
#define TELL_SANITIZER(statement)
#endif

struct HostFiber {
    ucontext_t context;
    stack_t stack;
    void *sanitizer;
};

HostFiber *xl_host_own_fiber(void)
{
    static _Thread_local HostFiber own;
    TELL_SANITIZER(own.sanitizer = __tsan_get_current_fiber());
    return &own;
}

HostFiber *xl_host_create_fiber(void (*body)(void), size_t stack_size)
{
    enum { GUARD_SIZE = 0x10000 };
    void *stack = mmap(NULL, stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, GUARD_SIZE, PROT_NONE) != 0) {
        return NULL;
    }
    HostFiber *fiber = xl_allocated(calloc(1, sizeof *fiber));
    getcontext(&fiber->context);
    fiber->context.uc_stack = fiber->stack = (stack_t){.ss_sp = stack, .ss_size = stack_size};
    makecontext(&fiber->context, body, 0);
    TELL_SANITIZER(fiber->sanitizer = __tsan_create_fiber(0));
    return fiber;
}

void xl_host_destroy_fiber(HostFiber *fiber)
{
    TELL_SANITIZER(__tsan_destroy_fiber(fiber->sanitizer));
    munmap(fiber->stack.ss_sp, fiber->stack.ss_size);
    free(fiber);
}

void xl_host_switch_fiber(HostFiber *running, HostFiber *target)
{
    TELL_SANITIZER(__tsan_switch_to_fiber(target->sanitizer, 0));
    swapcontext(&running->context, &target->context);
}
#endif
