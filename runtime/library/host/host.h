/* What the library needs from the operating system, files aside. host/posix_*.c and
 * host/windows_*.c each supply all of it, and compile to nothing on the other's host. */
#pragma once
#include "../kernel.h"
#include "xenolith/host_symbols.h"

#ifdef _WIN32
typedef struct {
    void *exclusive;
    uint32_t owner, depth;
} HostLock;
#define HOST_LOCK_INITIALIZER {0}
#define HOST_SEPARATORS "/\\"
#else
#include <pthread.h>
typedef pthread_mutex_t HostLock;
#ifdef __APPLE__
#define HOST_LOCK_INITIALIZER PTHREAD_RECURSIVE_MUTEX_INITIALIZER
#else
#define HOST_LOCK_INITIALIZER PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP
#endif
#define HOST_SEPARATORS "/"
#endif

/* The process */

/* Those that `main` got, in UTF-8. */
char **xl_host_arguments(int *count, char **arguments);
/* From here on, standard output and standard error get exactly the bytes that are written. */
void xl_host_use_binary_output(void);
/* Lets the process have as many open files as the system allows. */
void xl_host_allow_many_files(void);
/* Why the last call of the system on this thread failed. */
const char *xl_host_error_text(void);

/* Memory */

typedef enum { HOST_UNCOMMITTED, HOST_NO_ACCESS, HOST_READ_ONLY, HOST_READ_WRITE } HostAccess;

typedef struct {
    uint8_t *base;
    uint32_t page_size;
    bool has_small_view;
    uint32_t run_limit; /* How many runs of pages with the same access the guest may have */
} HostSpace;

/* The function table's slot for a wild target can lie this far past the guest's 4 GiB. */
#define ZEROS_SIZE (2 * PPC_MEMORY_SIZE)
/* Generated code does not wrap a displacement into the null page, so it faults here instead. */
#define END_GUARD 0x10000

/* Uncommitted addresses, the views of physical memory, and then ZEROS_SIZE bytes that read as 0,
 * but for the guard at their start.
 * The base is null on failure. */
HostSpace xl_host_map_space(void);
/* For whole host pages below the views. Pages that become uncommitted lose their data. */
bool xl_host_protect(uint8_t *start, size_t size, HostAccess access);
void xl_host_clear_physical(uint32_t offset, uint32_t size);

/* Time, in ticks of 100 ns */

enum { TICKS_PER_MILLISECOND = 10000, TICKS_PER_SECOND = 10000000 };
#define NEVER UINT64_MAX

/* On a clock that never jumps. */
uint64_t xl_now(void);
/* Since 1601. */
uint64_t xl_system_time(void);

/* Threads */

/* Detached. A stack size of 0 is the host's default. */
bool xl_host_start_thread(void (*body)(void *), void *argument, size_t stack_size);
void xl_host_yield(void);

/* A thread that holds a lock may take it again, except to sleep. */
void xl_lock(HostLock *lock);
void xl_unlock(HostLock *lock);

/* What one thread sleeps on. Sleeping and waking both need the same lock. */
typedef struct HostAlarm HostAlarm;
HostAlarm *xl_create_alarm(void);
void xl_destroy_alarm(HostAlarm *alarm);
/* Unlocks until it is woken or xl_now reaches the deadline. It may also return early. */
void xl_sleep(HostAlarm *alarm, HostLock *lock, uint64_t deadline);
void xl_wake(HostAlarm *alarm);

/* Stopping another thread. All these calls need one and the same lock. */

typedef struct {
    const _Atomic uint32_t *suspend_count;
    /* Others may use these only while the thread stands still. */
    volatile bool in_guest, must_stop;
} StopState;

typedef struct HostThread HostThread;
/* For the calling thread, which must also be the one to end it. */
HostThread *xl_host_allow_stopping(StopState *state);
void xl_host_forbid_stopping(HostThread *thread);
/* Call it after raising the count. */
void xl_host_request_stop(HostThread *thread);
/* True once the thread stands still in guest code, with interrupts on, or was found outside guest
 * code and has got `must_stop`. Until then, try again a little later. */
bool xl_host_try_stopping(HostThread *thread);
/* The count has come back to 0. */
void xl_host_resume(HostThread *thread);

/* Fibers */

typedef struct HostFiber HostFiber;
/* For the stack that this thread started with. It lasts as long as the thread. */
HostFiber *xl_host_own_fiber(void);
/* Null if there is no room. `body` must not return. Only what it touches takes memory. */
HostFiber *xl_host_create_fiber(void (*body)(void), size_t stack_size);
void xl_host_destroy_fiber(HostFiber *fiber);
void xl_host_switch_fiber(HostFiber *running, HostFiber *target);

/* Faults */

typedef struct {
    const char *name;           /* As the host calls it */
    const void *address;        /* Of the access, or else of the instruction */
    bool may_be_stack_overflow; /* Of the host's stack */
    uintptr_t instruction;
} HostFault;

/* Both run on the thread that faulted. */
typedef struct {
    /* For a bad access to guest memory. Returns to try it again, and may leave by longjmp. */
    void (*in_guest_memory)(Address address, bool is_write, uintptr_t instruction);
    /* For any other fault. It must not return. */
    void (*elsewhere)(const HostFault *fault);
} FaultHandlers;

#define FAULT_SPAN (PPC_MEMORY_SIZE + END_GUARD)

enum { FAULT_STACK_SIZE = 1 << 18 };

void xl_host_catch_faults(FaultHandlers handlers);
/* Between these, the handlers have room to run even when this thread's stack is full. */
void xl_host_begin_thread(void);
void xl_host_end_thread(void);
