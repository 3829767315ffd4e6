/* Kernel objects and their handles. What a wait looks at lies in guest memory, as on the console,
 * because guests also embed events and semaphores in their own data. */
#pragma once
#include "../host/host.h"
#include "../list.h"
#include "../text/names.h"

/* DISPATCHER_HEADER, and what follows it in each type. */
enum {
    HEADER_TYPE = 0,
    HEADER_SIGNAL = 4,
    HEADER_WAIT_LIST = 8,
    SEMAPHORE_LIMIT = 0x10,
    MUTANT_OWNER = 0x18,
    MUTANT_ABANDONED = 0x1C,
    TIMER_DUE = 0x10, /* Here in xl_now's terms; 0 while the timer is not set */
    TIMER_PERIOD = 0x24,
};

typedef enum {
    TYPE_NOTIFICATION_EVENT = 0,
    TYPE_SYNCHRONIZATION_EVENT = 1,
    TYPE_MUTANT = 2,
    TYPE_QUEUE = 4, /* Counts like a semaphore */
    TYPE_SEMAPHORE = 5,
    TYPE_THREAD = 6,
    TYPE_NOTIFICATION_TIMER = 8,
    TYPE_SYNCHRONIZATION_TIMER = 9,
} DispatcherType;

typedef enum {
    OBJECT_ANY,
    OBJECT_EVENT,
    OBJECT_SEMAPHORE,
    OBJECT_MUTANT,
    OBJECT_TIMER,
    OBJECT_THREAD,
    OBJECT_FILE,
    OBJECT_PORT,
    OBJECT_KIND_COUNT
} ObjectKind;

typedef struct {
    ObjectKind kind;
    Address body; /* Starts with a dispatcher header */
    uint32_t references;
    Name name;                   /* Its text may be null */
    void *host;                  /* What the kind keeps outside guest memory */
    void (*destroy)(void *host); /* Runs with the objects locked */
    ListLink link;               /* Among the live ones of its kind, or among the free ones */
} Object;

/* One lock covers objects, handles, signal states and waiting threads. A thread that holds it may
 * take it again, except to wait. */
void xl_lock_objects(void);
void xl_unlock_objects(void);
/* As xl_sleep, with that lock. */
void xl_sleep_unlocked(HostAlarm *alarm, uint64_t deadline);

/* Has one reference, and a zeroed body. */
Object *xl_create_object(ObjectKind kind);
void xl_dereference(Object *object);
/* The next live object of the kind after `previous`, which may be null. Needs the lock. */
Object *xl_next_object(const Object *previous, ObjectKind kind);
/* The object whose body is at the address, or null. Takes no reference. */
Object *xl_object_at(Address body);

/* The handle takes a reference of its own. */
Handle xl_create_handle(Object *object);
/* On success the caller owns a reference. */
Status xl_reference(Handle handle, ObjectKind kind, Object **object);
/* Calls `operation` on the object's body, and stores what it returns at `result` unless null. */
Status xl_apply_to_handle(Handle handle, ObjectKind kind, uint32_t (*operation)(Address body),
                          Address result);
/* Gives up the caller's reference to a new object for a handle to it, or, if `attributes` names an
 * object that exists, for a handle to that one. */
Status xl_publish(Object *object, Address attributes, Address handle_pointer);

void xl_initialize_header(Address header, DispatcherType type, uint32_t signal);
