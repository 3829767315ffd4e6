/* Each guest thread is a host thread, with a guest stack, a control region in r13 and a KTHREAD. */
#pragma once
#include "objects.h"

#include "xenolith/host_jump.h"

enum { TLS_SLOT_LIMIT = 2048 };

/* A call that waits for its thread to enter an alertable wait. */
typedef struct Apc {
    Address routine;
    uint32_t arguments[3];
    struct Apc *next;
} Apc;

typedef struct Thread {
    PPCContext context;
    void *allocation; /* That holds it: not every host has aligned_alloc */
    Object *object;
    Address stack, control_region;
    uint32_t stack_size;
    Address routine;
    uint32_t arguments[2];
    bool is_main;
    bool can_terminate; /* `termination` is set: the runtime started this thread */
    jmp_buf termination;
    uint32_t exit_status;
    uint32_t tls_slots[TLS_SLOT_LIMIT];

    _Atomic uint32_t suspend_count;
    _Atomic Address first_dpc;

    /* These need the objects locked. */
    HostAlarm *alarm;
    HostThread *host; /* Null before it starts and after it ends */
    uint32_t affinity;
    int32_t priority;
    Apc *first_apc, *last_apc;
    List completions; /* Of the timers that queue an APC for it */
} Thread;

Thread *xl_current_thread(void);
/* Returns with the objects locked, or stops the program if no thread has that KTHREAD. */
Thread *xl_lock_thread(Address body);
/* For the current thread. If it was created suspended, it waits on first leaving the kernel. */
void xl_allow_suspension(Thread *thread);
_Noreturn void xl_terminate_thread(uint32_t status);
/* Detached. A stack size of 0 is the host's default. */
void xl_start_host_thread(void (*body)(void *), void *argument, size_t stack_size);

void xl_queue_apc(Thread *thread, Apc apc);
/* Runs those of the current thread. */
void xl_deliver_apcs(void);
void xl_discard_apcs(Thread *thread);
