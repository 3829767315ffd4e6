/* Whoever signals an object also completes the waits that it satisfies, oldest first. So a pulse,
 * or a set followed at once by a reset, is never missed. */
#include "waits.h"

#include "guest_threads.h"

enum { WAIT_LIMIT = 64, WAIT_ALL = 0, BUCKET_BITS = 14 };

typedef struct {
    Address headers[WAIT_LIMIT];
    uint32_t count;
    bool for_all, alertable;
    uint64_t deadline;
    Thread *thread;
    Status status; /* STATUS_PENDING until it ends */
} Wait;

/* Puts a wait into the bucket of one of its objects. */
typedef struct {
    ListLink link;
    Wait *wait;
} Waiter;

/* What a timer's object keeps on the host. */
typedef struct {
    Object *timer, *thread; /* It holds a reference to the thread */
    Address routine;
    uint32_t argument;
    ListLink link; /* Among those of the thread */
} Completion;

/* Has the waits for the object, oldest first, and may have others. Needs the objects locked. */
static List *bucket_of(Address header)
{
    static List buckets[1 << BUCKET_BITS];
    return &buckets[header * 0x9E3779B1U >> (32 - BUCKET_BITS)];
}

static bool is_timer(Address header)
{
    uint8_t type = load8(header + HEADER_TYPE);
    return type == TYPE_NOTIFICATION_TIMER || type == TYPE_SYNCHRONIZATION_TIMER;
}

static bool is_available(Address header, Address thread)
{
    return (int32_t)load32(header + HEADER_SIGNAL) > 0 ||
           (load8(header + HEADER_TYPE) == TYPE_MUTANT && load32(header + MUTANT_OWNER) == thread);
}

/* Returns STATUS_ABANDONED or STATUS_SUCCESS. */
static Status acquire(Address header, Address thread)
{
    uint8_t type = load8(header + HEADER_TYPE);
    if (type == TYPE_SYNCHRONIZATION_EVENT || type == TYPE_SYNCHRONIZATION_TIMER) {
        store32(header + HEADER_SIGNAL, 0);
    } else if (type == TYPE_SEMAPHORE || type == TYPE_QUEUE || type == TYPE_MUTANT) {
        store32(header + HEADER_SIGNAL, load32(header + HEADER_SIGNAL) - 1);
    }
    if (type != TYPE_MUTANT) {
        return STATUS_SUCCESS;
    }
    bool abandoned = load8(header + MUTANT_ABANDONED);
    store8(header + MUTANT_ABANDONED, false);
    store32(header + MUTANT_OWNER, thread);
    return abandoned ? STATUS_ABANDONED : STATUS_SUCCESS;
}

static Status try_to_satisfy(const Wait *wait)
{
    Address thread = wait->thread->object->body;
    for (uint32_t index = 0; index < wait->count; index++) {
        bool available = is_available(wait->headers[index], thread);
        if (available && !wait->for_all) {
            return acquire(wait->headers[index], thread) + (Status)index;
        }
        if (!available && wait->for_all) {
            return STATUS_PENDING;
        }
    }
    if (!wait->for_all) {
        return STATUS_PENDING;
    }
    Status status = STATUS_SUCCESS;
    for (uint32_t index = 0; index < wait->count; index++) {
        status |= acquire(wait->headers[index], thread);
    }
    return status;
}

uint32_t xl_set_signal(Address header, uint32_t signal)
{
    xl_lock_objects();
    uint32_t previous = load32(header + HEADER_SIGNAL);
    store32(header + HEADER_SIGNAL, signal);
    for (ListLink *link = bucket_of(header)->first;
         link && (int32_t)load32(header + HEADER_SIGNAL) > 0; link = link->next) {
        Wait *wait = LIST_ITEM(link, Waiter, link)->wait;
        if (wait->status == STATUS_PENDING) {
            wait->status = try_to_satisfy(wait);
            if (wait->status != STATUS_PENDING) {
                xl_wake(wait->thread->alarm);
            }
        }
    }
    xl_unlock_objects();
    return previous;
}

void xl_timer_changed(Address timer)
{
    for (ListLink *link = bucket_of(timer)->first; link; link = link->next) {
        xl_wake(LIST_ITEM(link, Waiter, link)->wait->thread->alarm);
    }
}

static void destroy_completion(void *host)
{
    Completion *completion = host;
    list_remove(&((Thread *)completion->thread->host)->completions, &completion->link);
    xl_dereference(completion->thread);
    free(completion);
}

void xl_set_completion(Object *timer, Address routine, uint32_t argument)
{
    if (timer->host) {
        destroy_completion(timer->host);
    }
    timer->host = NULL;
    timer->destroy = routine ? destroy_completion : NULL;
    if (routine) {
        Completion *completion = xl_allocated(malloc(sizeof *completion));
        Thread *thread = xl_current_thread();
        *completion = (Completion){timer, thread->object, routine, argument, {0}};
        completion->thread->references++;
        list_append(&thread->completions, &completion->link);
        timer->host = completion;
    }
}

static void queue_completion(Address timer)
{
    const Object *object = xl_object_at(timer);
    const Completion *completion = object ? object->host : NULL;
    if (completion) {
        uint64_t time = xl_system_time();
        xl_queue_apc(completion->thread->host,
                     (Apc){completion->routine,
                           {completion->argument, (uint32_t)time, (uint32_t)(time >> 32)},
                           NULL});
    }
}

void xl_update_timer(Address timer)
{
    uint64_t due = load64(timer + TIMER_DUE), now = xl_now();
    uint64_t period = (uint64_t)load32(timer + TIMER_PERIOD) * TICKS_PER_MILLISECOND;
    if (due && due <= now) {
        store64(timer + TIMER_DUE, period ? now + period - (now - due) % period : 0);
        xl_set_signal(timer, 1);
        queue_completion(timer);
    }
}

void xl_abandon_mutants(Address thread)
{
    for (Object *mutant = NULL; (mutant = xl_next_object(mutant, OBJECT_MUTANT));) {
        if (load32(mutant->body + MUTANT_OWNER) == thread) {
            store32(mutant->body + MUTANT_OWNER, 0);
            store8(mutant->body + MUTANT_ABANDONED, true);
            xl_set_signal(mutant->body, 1);
        }
    }
}

/* Returns when the timer is next due, if that is before `next`. */
static uint64_t watch_timer(Address timer, uint64_t next)
{
    xl_update_timer(timer);
    uint64_t due = load64(timer + TIMER_DUE);
    return due ? MINIMUM(next, due) : next;
}

/* No thread drives the timers: those who wait for one do. Returns when to look again. */
static uint64_t update_timers(const Wait *wait)
{
    uint64_t next = wait->deadline;
    for (uint32_t index = 0; index < wait->count; index++) {
        if (is_timer(wait->headers[index])) {
            next = watch_timer(wait->headers[index], next);
        }
    }
    for (ListLink *link = wait->alertable ? wait->thread->completions.first : NULL; link;
         link = link->next) {
        next = watch_timer(LIST_ITEM(link, Completion, link)->timer->body, next);
    }
    return next;
}

static Status perform(Wait *wait)
{
    Waiter waiters[WAIT_LIMIT];
    const uint32_t count = wait->count;
    wait->thread = xl_current_thread();
    xl_lock_objects();
    update_timers(wait);
    wait->status = try_to_satisfy(wait);
    for (uint32_t index = 0; index < count; index++) {
        waiters[index].wait = wait;
        list_append(bucket_of(wait->headers[index]), &waiters[index].link);
    }
    while (wait->status == STATUS_PENDING) {
        uint64_t next = update_timers(wait);
        if (wait->status != STATUS_PENDING) {
            break;
        }
        if (wait->alertable && wait->thread->first_apc) {
            wait->status = STATUS_USER_APC;
        } else if (xl_now() >= wait->deadline) {
            wait->status = STATUS_TIMEOUT;
        } else {
            xl_sleep_unlocked(wait->thread->alarm, next);
        }
    }
    for (uint32_t index = 0; index < count; index++) {
        list_remove(bucket_of(wait->headers[index]), &waiters[index].link);
    }
    xl_unlock_objects();
    if (wait->status == STATUS_USER_APC) {
        xl_deliver_apcs();
    }
    return wait->status;
}

static Wait describe(uint32_t count, bool for_all, uint32_t alertable, Address timeout)
{
    return (Wait){.count = count,
                  .for_all = for_all,
                  .alertable = (uint8_t)alertable,
                  .deadline = timeout ? xl_deadline((int64_t)load64(timeout)) : NEVER};
}

static Status wait_for_object(Address header, uint32_t reason, uint32_t mode, uint32_t alertable,
                              Address timeout)
{
    (void)reason, (void)mode;
    Wait wait = describe(1, false, alertable, timeout);
    wait.headers[0] = header;
    return perform(&wait);
}

Status xl_wait_for(Address header, Address timeout)
{
    return wait_for_object(header, 0, 0, false, timeout);
}

static Status wait_for_objects(uint32_t count, Address headers, uint32_t type, uint32_t reason,
                               uint32_t mode, uint32_t alertable, Address timeout)
{
    (void)reason, (void)mode;
    if (!count || count > WAIT_LIMIT) {
        return STATUS_INVALID_PARAMETER;
    }
    Wait wait = describe(count, type == WAIT_ALL, alertable, timeout);
    for (uint32_t index = 0; index < count; index++) {
        wait.headers[index] = load32(headers + 4 * index);
    }
    return perform(&wait);
}

/* The objects stay referenced, so that closing a handle does not disturb the wait. */
static Status perform_with_handles(Wait wait, const Handle *handles)
{
    Object *objects[WAIT_LIMIT];
    uint32_t held = 0;
    Status status = STATUS_SUCCESS;
    while (held < wait.count &&
           (status = xl_reference(handles[held], OBJECT_ANY, &objects[held])) >= 0) {
        wait.headers[held] = objects[held]->body;
        held++;
    }
    if (status >= 0) {
        status = perform(&wait);
    }
    while (held) {
        xl_dereference(objects[--held]);
    }
    return status;
}

Status xl_wait_for_handle(Handle handle, uint32_t alertable, Address timeout)
{
    return perform_with_handles(describe(1, false, alertable, timeout), &handle);
}

static Status wait_for_handle(Handle handle, uint32_t mode, uint32_t alertable, Address timeout)
{
    (void)mode;
    return xl_wait_for_handle(handle, alertable, timeout);
}

static Status wait_for_handles(uint32_t count, Address list, uint32_t type, uint32_t mode,
                               uint32_t alertable, Address timeout)
{
    (void)mode;
    if (!count || count > WAIT_LIMIT) {
        return STATUS_INVALID_PARAMETER;
    }
    Handle handles[WAIT_LIMIT];
    for (uint32_t index = 0; index < count; index++) {
        handles[index] = load32(list + 4 * index);
    }
    return perform_with_handles(describe(count, type == WAIT_ALL, alertable, timeout), handles);
}

static Status delay(uint32_t mode, uint32_t alertable, Address interval)
{
    (void)mode;
    if (interval && !load64(interval)) {
        xl_host_yield();
    }
    Wait wait = describe(0, false, alertable, interval);
    return perform(&wait) == STATUS_USER_APC ? STATUS_USER_APC : STATUS_SUCCESS;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                \
    FUNCTION(KeWaitForSingleObject, wait_for_object, 5)       \
    FUNCTION(KeWaitForMultipleObjects, wait_for_objects, 7)   \
    FUNCTION(NtWaitForSingleObjectEx, wait_for_handle, 4)     \
    FUNCTION(NtWaitForMultipleObjectsEx, wait_for_handles, 6) \
    FUNCTION(KeDelayExecutionThread, delay, 3)
KERNEL_FAMILY(wait, EXPORTS);
