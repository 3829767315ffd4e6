/* Threads and fibers. */
#ifdef _WIN32
#include "windows_api.h"

#include <malloc.h>
#include <process.h>

#include "xenolith/integer.h"

_Static_assert(sizeof(SRWLOCK) == sizeof(void *), "HostLock holds one");

typedef struct {
    void (*body)(void *);
    void *argument;
} Start;

static unsigned WINAPI run_thread(void *pointer)
{
    Start start = *(Start *)pointer;
    free(pointer);
    start.body(start.argument);
    if (IsThreadAFiber()) {
        ConvertFiberToThread();
    }
    return 0;
}

bool xl_host_start_thread(void (*body)(void *), void *argument, size_t stack_size)
{
    Start *start = xl_allocated(malloc(sizeof *start));
    *start = (Start){body, argument};
    uintptr_t thread = _beginthreadex(NULL, (unsigned)stack_size, run_thread, start,
                                      STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) {
        free(start);
        return false;
    }
    CloseHandle((HANDLE)thread);
    return true;
}

void xl_host_yield(void)
{
    SwitchToThread();
}

static SRWLOCK *exclusive_part(HostLock *lock)
{
    return (SRWLOCK *)&lock->exclusive;
}

static void set_owner(HostLock *lock, uint32_t owner)
{
    __atomic_store_n(&lock->owner, owner, __ATOMIC_RELAXED);
}

void xl_lock(HostLock *lock)
{
    uint32_t thread = GetCurrentThreadId();
    if (__atomic_load_n(&lock->owner, __ATOMIC_RELAXED) != thread) {
        AcquireSRWLockExclusive(exclusive_part(lock));
        set_owner(lock, thread);
    } else {
        lock->depth++;
    }
}

void xl_unlock(HostLock *lock)
{
    if (lock->depth) {
        lock->depth--;
    } else {
        set_owner(lock, 0);
        ReleaseSRWLockExclusive(exclusive_part(lock));
    }
}

/* A condition variable is the quickest to wake, but times out only at a tick of the system's clock,
 * 64 times a second. So a sleep with a deadline is a wait for a timer, which waking makes due. */
struct HostAlarm {
    CONDITION_VARIABLE condition;
    HANDLE timer;
    bool has_deadline;
};

HostAlarm *xl_create_alarm(void)
{
    enum { HIGH_RESOLUTION = 2 };
    HostAlarm *alarm = xl_allocated(calloc(1, sizeof *alarm));
    InitializeConditionVariable(&alarm->condition);
    alarm->timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (!alarm->timer) {
        xenolith_stop("cannot create a timer: %s", xl_host_error_text());
    }
    return alarm;
}

void xl_destroy_alarm(HostAlarm *alarm)
{
    CloseHandle(alarm->timer);
    free(alarm);
}

static void set_timer(HostAlarm *alarm, uint64_t interval)
{
    LARGE_INTEGER due = {.QuadPart = -(int64_t)MINIMUM(interval, INT64_MAX / 2)};
    SetWaitableTimer(alarm->timer, &due, 0, NULL, NULL, FALSE);
}

void xl_sleep(HostAlarm *alarm, HostLock *lock, uint64_t deadline)
{
    alarm->has_deadline = deadline != NEVER;
    if (alarm->has_deadline) {
        uint64_t now = xl_now();
        set_timer(alarm, MAXIMUM(deadline, now) - now);
        xl_unlock(lock);
        WaitForSingleObject(alarm->timer, INFINITE);
        xl_lock(lock);
        alarm->has_deadline = false;
    } else {
        set_owner(lock, 0);
        SleepConditionVariableSRW(&alarm->condition, exclusive_part(lock), INFINITE, 0);
        set_owner(lock, GetCurrentThreadId());
    }
}

void xl_wake(HostAlarm *alarm)
{
    if (alarm->has_deadline) {
        set_timer(alarm, 0);
    } else {
        WakeConditionVariable(&alarm->condition);
    }
}

struct HostThread {
    HANDLE handle;
    StopState *state;
    const volatile uint32_t *global_lock_depth;
    bool stands_still;
};

HostThread *xl_host_allow_stopping(StopState *state)
{
    HANDLE handle =
        OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT, FALSE, GetCurrentThreadId());
    if (!handle) {
        xenolith_stop("cannot open a thread: %s", xl_host_error_text());
    }
    HostThread *thread = xl_allocated(malloc(sizeof *thread));
    *thread = (HostThread){handle, state, xl_locate_global_lock_depth(), false};
    return thread;
}

void xl_host_forbid_stopping(HostThread *thread)
{
    CloseHandle(thread->handle);
    free(thread);
}

void xl_host_request_stop(HostThread *thread)
{
    (void)thread;
}

static void suspend(HANDLE thread)
{
    /* Guest code allocates in setjmp, and all threads share the lock of the heap. */
    HANDLE heap = (HANDLE)_get_heap_handle();
    HeapLock(heap);
    SuspendThread(thread);
    /* That was only a request. This waits for it to take effect. */
    GetThreadContext(thread, &(CONTEXT){.ContextFlags = CONTEXT_CONTROL});
    HeapUnlock(heap);
}

bool xl_host_try_stopping(HostThread *thread)
{
    if (thread->stands_still) {
        return true;
    }
    suspend(thread->handle);
    bool in_guest = thread->state->in_guest;
    thread->state->must_stop |= !in_guest;
    thread->stands_still = in_guest && !*thread->global_lock_depth;
    if (!thread->stands_still) {
        ResumeThread(thread->handle);
    }
    return thread->stands_still || !in_guest;
}

void xl_host_resume(HostThread *thread)
{
    if (thread->stands_still) {
        thread->stands_still = false;
        ResumeThread(thread->handle);
    }
}

/* A HostFiber is the system's own. */

HostFiber *xl_host_own_fiber(void)
{
    return IsThreadAFiber() ? GetCurrentFiber()
                            : xl_allocated(ConvertThreadToFiberEx(NULL, FIBER_FLAG_FLOAT_SWITCH));
}

static void WINAPI run_fiber(void *body)
{
    xl_host_begin_thread(); /* Here the room for handlers belongs to each stack */
    ((void (*)(void))body)();
}

HostFiber *xl_host_create_fiber(void (*body)(void), size_t stack_size)
{
    return CreateFiberEx(0, stack_size, FIBER_FLAG_FLOAT_SWITCH, run_fiber, (void *)body);
}

void xl_host_destroy_fiber(HostFiber *fiber)
{
    DeleteFiber(fiber);
}

void xl_host_switch_fiber(HostFiber *running, HostFiber *target)
{
    (void)running;
    SwitchToFiber(target);
}
#endif
