/* Events, semaphores, mutants and timers. Ke* calls take an object's address, Nt* calls a handle.
 */
#include "guest_threads.h"
#include "waits.h"

static void initialize_event(Address event, uint32_t type, uint32_t signalled)
{
    xl_initialize_header(event, type ? TYPE_SYNCHRONIZATION_EVENT : TYPE_NOTIFICATION_EVENT,
                         (uint8_t)signalled != 0);
}

static Status create_event(Address handle_pointer, Address attributes, uint32_t type,
                           uint32_t signalled)
{
    Object *event = xl_create_object(OBJECT_EVENT);
    initialize_event(event->body, type, signalled);
    return xl_publish(event, attributes, handle_pointer);
}

uint32_t xl_set_event(Address event)
{
    return xl_set_signal(event, 1);
}

uint32_t xl_reset_event(Address event)
{
    return xl_set_signal(event, 0);
}

static uint32_t pulse_event(Address event)
{
    xl_lock_objects();
    uint32_t previous = xl_set_event(event);
    xl_reset_event(event);
    xl_unlock_objects();
    return previous;
}

static Status set_event_handle(Handle handle, Address previous)
{
    return xl_apply_to_handle(handle, OBJECT_EVENT, xl_set_event, previous);
}

static Status clear_event_handle(Handle handle)
{
    return xl_apply_to_handle(handle, OBJECT_EVENT, xl_reset_event, 0);
}

static Status pulse_event_handle(Handle handle, Address previous)
{
    return xl_apply_to_handle(handle, OBJECT_EVENT, pulse_event, previous);
}

static void initialize_semaphore(Address semaphore, uint32_t count, uint32_t limit)
{
    xl_initialize_header(semaphore, TYPE_SEMAPHORE, count);
    store32(semaphore + SEMAPHORE_LIMIT, limit);
}

static Status create_semaphore(Address handle_pointer, Address attributes, uint32_t count,
                               uint32_t limit)
{
    if ((int32_t)limit <= 0 || count > limit) {
        return STATUS_INVALID_PARAMETER;
    }
    Object *semaphore = xl_create_object(OBJECT_SEMAPHORE);
    initialize_semaphore(semaphore->body, count, limit);
    return xl_publish(semaphore, attributes, handle_pointer);
}

/* Returns the old count, or a failure. */
static int32_t add_to_semaphore(Address semaphore, uint32_t amount)
{
    xl_lock_objects();
    uint32_t count = load32(semaphore + HEADER_SIGNAL);
    bool fits = amount <= load32(semaphore + SEMAPHORE_LIMIT) - count;
    if (fits) {
        xl_set_signal(semaphore, count + amount);
    }
    xl_unlock_objects();
    return fits ? (int32_t)count : STATUS_SEMAPHORE_LIMIT_EXCEEDED;
}

static int32_t release_semaphore(Address semaphore, uint32_t boost, uint32_t amount)
{
    (void)boost;
    int32_t previous = add_to_semaphore(semaphore, amount);
    if (previous < 0) {
        xl_refuse("the semaphore at 0x%08X would pass its limit", semaphore);
    }
    return previous;
}

static Status release_semaphore_handle(Handle handle, uint32_t amount, Address previous_pointer)
{
    Object *semaphore;
    Status status = (int32_t)amount > 0 ? xl_reference(handle, OBJECT_SEMAPHORE, &semaphore)
                                        : STATUS_INVALID_PARAMETER;
    if (status < 0) {
        return status;
    }
    int32_t previous = add_to_semaphore(semaphore->body, amount);
    xl_dereference(semaphore);
    if (previous < 0) {
        return previous;
    }
    store_optional(previous_pointer, (uint32_t)previous);
    return STATUS_SUCCESS;
}

static Status create_mutant(Address handle_pointer, Address attributes, uint32_t owned)
{
    Address owner = (uint8_t)owned ? xl_current_thread()->object->body : 0;
    xl_lock_objects();
    Object *mutant = xl_create_object(OBJECT_MUTANT);
    xl_initialize_header(mutant->body, TYPE_MUTANT, !owner);
    store32(mutant->body + MUTANT_OWNER, owner);
    xl_unlock_objects();
    return xl_publish(mutant, attributes, handle_pointer);
}

static Status release_mutant_handle(Handle handle, Address previous)
{
    Object *mutant;
    Status status = xl_reference(handle, OBJECT_MUTANT, &mutant);
    if (status < 0) {
        return status;
    }
    Address thread = xl_current_thread()->object->body;
    xl_lock_objects();
    if (load32(mutant->body + MUTANT_OWNER) == thread) {
        uint32_t signal = load32(mutant->body + HEADER_SIGNAL) + 1;
        store32(mutant->body + MUTANT_OWNER, signal == 1 ? 0 : thread);
        store_optional(previous, xl_set_signal(mutant->body, signal));
    } else {
        status = STATUS_MUTANT_NOT_OWNED;
    }
    xl_dereference(mutant);
    xl_unlock_objects();
    return status;
}

static Status signal_and_wait(Handle signal, Handle wait, uint32_t mode, uint32_t alertable,
                              Address timeout)
{
    (void)mode;
    Status status = set_event_handle(signal, 0);
    if (status == STATUS_OBJECT_TYPE_MISMATCH) {
        status = release_semaphore_handle(signal, 1, 0);
    }
    if (status == STATUS_OBJECT_TYPE_MISMATCH) {
        status = release_mutant_handle(signal, 0);
    }
    return status < 0 ? status : xl_wait_for_handle(wait, alertable, timeout);
}

static Status create_timer(Address handle_pointer, Address attributes, uint32_t type)
{
    Object *timer = xl_create_object(OBJECT_TIMER);
    xl_initialize_header(timer->body, type ? TYPE_SYNCHRONIZATION_TIMER : TYPE_NOTIFICATION_TIMER,
                         0);
    return xl_publish(timer, attributes, handle_pointer);
}

typedef struct {
    uint64_t due; /* 0 cancels the timer, which keeps its state */
    uint32_t period;
    Address routine;
    uint32_t argument;
} Schedule;

/* `was_signalled` points to a byte. */
static Status schedule_timer(Handle handle, Schedule schedule, Address was_signalled)
{
    Object *timer;
    Status status = xl_reference(handle, OBJECT_TIMER, &timer);
    if (status < 0) {
        return status;
    }
    xl_lock_objects();
    xl_update_timer(timer->body);
    if (was_signalled) {
        store8(was_signalled, load32(timer->body + HEADER_SIGNAL) != 0);
    }
    store64(timer->body + TIMER_DUE, schedule.due);
    store32(timer->body + TIMER_PERIOD, schedule.period);
    xl_set_completion(timer, schedule.routine, schedule.argument);
    if (schedule.due) {
        xl_set_signal(timer->body, 0);
        xl_timer_changed(timer->body);
    }
    xl_dereference(timer);
    xl_unlock_objects();
    return STATUS_SUCCESS;
}

static Status set_timer(Handle handle, Address due, Address routine, uint32_t mode,
                        uint32_t argument, uint32_t resume, uint32_t period, Address was_signalled)
{
    (void)mode, (void)resume;
    Schedule schedule = {xl_deadline((int64_t)load64(due)), period, routine, argument};
    return schedule_timer(handle, schedule, was_signalled);
}

static Status cancel_timer(Handle handle, Address was_signalled)
{
    return schedule_timer(handle, (Schedule){0}, was_signalled);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                     \
    PROCEDURE(KeInitializeEvent, initialize_event, 3)              \
    FUNCTION(KeSetEvent, xl_set_event, 1)                          \
    FUNCTION(KeResetEvent, xl_reset_event, 1)                      \
    FUNCTION(KePulseEvent, pulse_event, 1)                         \
    FUNCTION(NtCreateEvent, create_event, 4)                       \
    FUNCTION(NtSetEvent, set_event_handle, 2)                      \
    FUNCTION(NtClearEvent, clear_event_handle, 1)                  \
    FUNCTION(NtPulseEvent, pulse_event_handle, 2)                  \
    PROCEDURE(KeInitializeSemaphore, initialize_semaphore, 3)      \
    FUNCTION(KeReleaseSemaphore, release_semaphore, 3)             \
    FUNCTION(NtCreateSemaphore, create_semaphore, 4)               \
    FUNCTION(NtReleaseSemaphore, release_semaphore_handle, 3)      \
    FUNCTION(NtCreateMutant, create_mutant, 3)                     \
    FUNCTION(NtReleaseMutant, release_mutant_handle, 2)            \
    FUNCTION(NtSignalAndWaitForSingleObjectEx, signal_and_wait, 5) \
    FUNCTION(NtCreateTimer, create_timer, 3)                       \
    FUNCTION(NtSetTimerEx, set_timer, 8)                           \
    FUNCTION(NtCancelTimer, cancel_timer, 2)
KERNEL_FAMILY(signal, EXPORTS);
