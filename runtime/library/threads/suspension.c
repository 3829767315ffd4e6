/* The host stops a thread wherever it is in guest code. In the kernel it may hold a lock, so there
 * it only promises to stop on its way out. */
#include "guest_threads.h"

enum { RETRY_INTERVAL = TICKS_PER_MILLISECOND / 20 };

static _Thread_local struct {
    Thread *thread;
    StopState state;
} self;

static void wait_until_resumed(Thread *thread)
{
    xl_lock_objects();
    while (thread->suspend_count) {
        xl_sleep_unlocked(thread->alarm, NEVER);
    }
    xl_unlock_objects();
}

bool xl_set_in_kernel(bool in_kernel)
{
    StopState *state = &self.state;
    bool was_in_kernel = !state->in_guest;
    state->in_guest = !in_kernel;
    while (!in_kernel && state->must_stop) {
        state->in_guest = false;
        state->must_stop = false;
        if (self.thread->suspend_count) {
            wait_until_resumed(self.thread);
        }
        state->in_guest = true;
    }
    return was_in_kernel;
}

void xl_allow_suspension(Thread *thread)
{
    self.thread = thread;
    self.state.suspend_count = &thread->suspend_count;
    self.state.must_stop = true;
    xl_lock_objects();
    thread->host = xl_host_allow_stopping(&self.state);
    xl_unlock_objects();
}

/* Needs the objects locked once. */
static void stop_other(Thread *thread)
{
    thread->object->references++;
    xl_host_request_stop(thread->host);
    while (thread->host && thread->suspend_count && !xl_host_try_stopping(thread->host)) {
        xl_sleep_unlocked(xl_current_thread()->alarm, xl_now() + RETRY_INTERVAL);
    }
    xl_dereference(thread->object);
}

static uint32_t suspend(Address body)
{
    Thread *thread = xl_lock_thread(body);
    uint32_t previous = thread->suspend_count++;
    if (thread == self.thread) {
        self.state.must_stop = true;
    } else if (thread->host && !thread->routine) {
        xl_refuse("that thread belongs to the host");
    } else if (thread->host) {
        stop_other(thread);
    }
    xl_unlock_objects();
    return previous;
}

static uint32_t resume(Address body)
{
    Thread *thread = xl_lock_thread(body);
    uint32_t previous = thread->suspend_count;
    if (previous && --thread->suspend_count == 0 && thread->host) {
        xl_host_resume(thread->host);
        xl_wake(thread->alarm);
    }
    xl_unlock_objects();
    return previous;
}

static Status suspend_handle(Handle handle, Address previous)
{
    return xl_apply_to_handle(handle, OBJECT_THREAD, suspend, previous);
}

static Status resume_handle(Handle handle, Address previous)
{
    return xl_apply_to_handle(handle, OBJECT_THREAD, resume, previous);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)   \
    FUNCTION(KeSuspendThread, suspend, 1)        \
    FUNCTION(KeResumeThread, resume, 1)          \
    FUNCTION(NtSuspendThread, suspend_handle, 2) \
    FUNCTION(NtResumeThread, resume_handle, 2)
KERNEL_FAMILY(suspension, EXPORTS);
