/* Calls that are queued for a thread, and run when it waits alertably. */
#include "guest_threads.h"

void xl_discard_apcs(Thread *thread)
{
    while (thread->first_apc) {
        Apc *apc = thread->first_apc;
        thread->first_apc = apc->next;
        free(apc);
    }
}

void xl_queue_apc(Thread *thread, Apc apc)
{
    Apc *queued = xl_allocated(malloc(sizeof apc));
    *queued = apc;
    xl_lock_objects();
    *(thread->first_apc ? &thread->last_apc->next : &thread->first_apc) = queued;
    thread->last_apc = queued;
    xl_wake(thread->alarm);
    xl_unlock_objects();
}

void xl_deliver_apcs(void)
{
    Thread *thread = xl_current_thread();
    xl_lock_objects();
    while (thread->first_apc) {
        Apc apc = *thread->first_apc;
        free(thread->first_apc);
        thread->first_apc = apc.next;
        xl_unlock_objects();
        xenolith_call(xl_caller, apc.routine, apc.arguments, COUNT_OF(apc.arguments));
        xl_lock_objects();
    }
    xl_unlock_objects();
}

static Status queue_apc(Handle handle, Address routine, uint32_t first, uint32_t second,
                        uint32_t third)
{
    Object *object;
    Status status = xl_reference(handle, OBJECT_THREAD, &object);
    if (status >= 0) {
        xl_queue_apc(object->host, (Apc){routine, {first, second, third}, NULL});
        xl_dereference(object);
    }
    return status;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE) FUNCTION(NtQueueApcThread, queue_apc, 5)
KERNEL_FAMILY(apc, EXPORTS);
