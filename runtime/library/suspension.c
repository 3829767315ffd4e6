/* A signal stops a thread wherever it is in guest code. In the kernel it may hold a lock, so there
 * it only promises to stop on its way out. */
#include "guest_threads.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "xenolith/integer.h"

enum { RETRY_MICROSECONDS = 50 };

static _Thread_local struct {
    Thread *thread;
    volatile sig_atomic_t in_guest, must_stop;
} self;

static void wait_until_resumed(Thread *thread)
{
    for (uint32_t request; request = thread->stop_requests, thread->suspend_count;) {
        thread->answered_request = request;
        sem_wait(&thread->suspension_changed);
    }
    sem_post(&thread->suspension_changed); /* The signal may have interrupted this very wait. */
}

static void answer(int signal)
{
    (void)signal;
    int error = errno;
    if (!self.in_guest) {
        self.must_stop = true;
        self.thread->answered_request = self.thread->stop_requests;
    } else if (!xenolith_holds_global_lock()) {
        wait_until_resumed(self.thread);
    }
    errno = error;
}

bool xl_set_in_kernel(bool in_kernel)
{
    bool was_in_kernel = !self.in_guest;
    self.in_guest = !in_kernel;
    if (!in_kernel && self.must_stop) {
        self.must_stop = false;
        wait_until_resumed(self.thread);
    }
    return was_in_kernel;
}

void xl_allow_suspension(Thread *thread)
{
    self.thread = thread;
    self.must_stop = true;
    xl_lock_objects();
    thread->host = pthread_self();
    thread->is_running = true;
    xl_unlock_objects();
}

/* Needs the objects locked once. A thread with interrupts off does not answer, so it asks again. */
static void stop_other(Thread *thread)
{
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = answer, .sa_flags = SA_RESTART}, NULL);
    thread->object->references++;
    for (uint32_t request = ++thread->stop_requests;
         thread->is_running && thread->suspend_count &&
         (int32_t)(request - thread->answered_request) > 0;) {
        pthread_kill(thread->host, SIGRTMIN);
        sem_post(&thread->suspension_changed);
        xl_unlock_objects();
        usleep(RETRY_MICROSECONDS);
        xl_lock_objects();
    }
    xl_dereference(thread->object);
}

static uint32_t suspend(Address body)
{
    Thread *thread = xl_lock_thread(body);
    uint32_t previous = thread->suspend_count++;
    if (thread == self.thread) {
        self.must_stop = true;
    } else if (thread->is_running && !thread->routine) {
        xl_refuse("that thread belongs to the host");
    } else {
        stop_other(thread);
    }
    xl_unlock_objects();
    return previous;
}

static uint32_t resume(Address body)
{
    Thread *thread = xl_lock_thread(body);
    uint32_t previous = thread->suspend_count;
    if (previous) {
        thread->suspend_count--;
        sem_post(&thread->suspension_changed);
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
