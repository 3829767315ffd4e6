/* Starting and ending threads, and their stacks and settings. */
#include "guest_threads.h"

#include "../memory/address_space.h"
#include "../process/crash.h"
#include "../process/modules.h"
#include "fibers.h"
#include "waits.h"

/* The fields of KPCR, KTHREAD and KPROCESS that code outside the kernel reads. */
enum {
    PCR_TLS = 0,
    PCR_SELF = 0x30,
    PCR_STACK_BASE = 0x70,
    PCR_STACK_LIMIT = 0x74,
    PCR_THREAD = 0x100,
    PCR_PROCESSOR = 0x10C,
    PCR_PRCB = 0x2A8,
    PCR_SIZE = 0x300,
    THREAD_STACK_BASE = 0x5C,
    THREAD_STACK_LIMIT = 0x60,
    THREAD_TLS = 0x68,
    THREAD_FPU_EXCEPTIONS = 0x71,
    THREAD_PROCESS_TYPE = 0x73,
    THREAD_PROCESS = 0x84,
    THREAD_PROCESSOR = 0xBF,
    THREAD_STACK_ALLOCATION = 0xD0,
    THREAD_EXIT_STATUS = 0x140,
    THREAD_ID = 0x14C,
    PROCESS_STACK_SIZE = 0x1C,
    PROCESS_SIZE = 0x60,
};

enum { DEFAULT_STACK_SIZE = 0x40000, PROCESSOR_COUNT = 6, PROCESS_TITLE = 1 };
/* What a callee may use above its stack pointer. */
enum { CALLER_FRAME = 0x100 };
/* Host frames can be many times the size of the guest's. Only what is touched takes memory. */
enum { HOST_STACK_FACTOR = 64, HOST_STACK_MINIMUM = 32 << 20, HOST_STACK_MAXIMUM = 1 << 30 };

static _Thread_local Thread *current;

/* Needs the objects locked. */
static struct {
    uint32_t last_id, running;
    Address process;
    bool own_process; /* xenolith_run was called, so the process ends with the last of them */
} threads;

static void destroy_thread(void *host)
{
    Thread *thread = host;
    xl_discard_apcs(thread);
    xl_destroy_alarm(thread->alarm);
    free(thread->allocation);
}

/* Leaves an uncommitted page below it, so that an overflow faults. 0 if there is no room. */
static Address allocate_stack(uint32_t size)
{
    if (size > DEVICES_START - STACKS_START) {
        return 0;
    }
    Address guard = xl_reserve((ReservationRequest){STACKS_START, DEVICES_START, size + LARGE_PAGE,
                                                    LARGE_PAGE, PAGE_READWRITE, false});
    if (guard) {
        xl_protect(guard + LARGE_PAGE, size, PAGE_READWRITE);
    }
    return guard ? guard + LARGE_PAGE : 0;
}

/* Takes any address in it. */
static bool release_stack(Address inside)
{
    Reservation stack;
    if (inside < STACKS_START || inside >= DEVICES_START || !xl_find_reservation(inside, &stack)) {
        return false;
    }
    xl_forget_fibers(stack.start, stack.size);
    return xl_release(stack.start);
}

static uint32_t default_stack_size(void)
{
    return xenolith_program.stack_size ? xenolith_program.stack_size : DEFAULT_STACK_SIZE;
}

static void record_stack(const Thread *thread, Address allocation, Address top, Address limit)
{
    store32(thread->control_region + PCR_STACK_BASE, top);
    store32(thread->control_region + PCR_STACK_LIMIT, limit);
    store32(thread->object->body + THREAD_STACK_ALLOCATION, allocation);
    store32(thread->object->body + THREAD_STACK_BASE, top);
    store32(thread->object->body + THREAD_STACK_LIMIT, limit);
}

static Address title_process(void)
{
    if (!threads.process) {
        threads.process = xenolith_allocate(PROCESS_SIZE);
        store32(threads.process + PROCESS_STACK_SIZE, default_stack_size());
    }
    return threads.process;
}

static void set_affinity(Thread *thread, uint32_t affinity)
{
    thread->affinity = affinity;
    uint8_t processor = (uint8_t)__builtin_ctz(affinity);
    store8(thread->object->body + THREAD_PROCESSOR, processor);
    if (thread->control_region) {
        store8(thread->control_region + PCR_PROCESSOR, processor);
    }
}

static void fill_guest_structures(Thread *thread)
{
    const XenolithProgram *program = &xenolith_program;
    Address region = xenolith_allocate(PCR_SIZE + program->tls_data_size);
    Address tls = region + PCR_SIZE, body = thread->object->body;
    Address top = thread->stack + thread->stack_size;
    memcpy(host_pointer(tls), host_pointer(program->tls_data_address),
           MINIMUM(program->tls_raw_data_size, program->tls_data_size));
    store32(region + PCR_TLS, tls);
    store64(region + PCR_SELF, region);
    store32(region + PCR_THREAD, body);
    store32(region + PCR_PRCB, region + PCR_THREAD);
    xl_initialize_header(body, TYPE_THREAD, 0);
    store32(body + THREAD_PROCESS, title_process());
    store32(body + THREAD_TLS, tls);
    store8(body + THREAD_PROCESS_TYPE, PROCESS_TITLE);
    store32(body + THREAD_EXIT_STATUS, STATUS_PENDING);
    store32(body + THREAD_ID, ++threads.last_id);
    thread->control_region = region;
    record_stack(thread, top, top, thread->stack);
    thread->context.r1.u64 = top - CALLER_FRAME;
    thread->context.r13.u64 = region;
}

/* The thread holds the one reference to its object. Null if its stack does not fit. */
static Thread *create_thread(uint32_t stack_size)
{
    if (!stack_size) {
        stack_size = default_stack_size();
    }
    stack_size = (uint32_t)round_up(MINIMUM(stack_size, DEVICES_START), LARGE_PAGE);
    Address stack = allocate_stack(stack_size);
    if (!stack) {
        return NULL;
    }
    void *allocation = xl_allocated(malloc(sizeof(Thread) + _Alignof(Thread)));
    Thread *thread = (Thread *)round_up((uintptr_t)allocation, _Alignof(Thread));
    *thread = (Thread){.allocation = allocation,
                       .stack = stack,
                       .stack_size = stack_size,
                       .alarm = xl_create_alarm(),
                       .affinity = 1};

    xl_lock_objects();
    thread->object = xl_create_object(OBJECT_THREAD);
    thread->object->host = thread;
    thread->object->destroy = destroy_thread;
    fill_guest_structures(thread);
    threads.running++;
    xl_unlock_objects();
    return thread;
}

static Thread *create_required_thread(void)
{
    Thread *thread = create_thread(0);
    if (!thread) {
        xenolith_stop("guest memory has no room for a stack of %u bytes",
                      xenolith_program.stack_size);
    }
    return thread;
}

static void become(Thread *thread)
{
    current = thread;
    xl_load_fpscr_from_host(&thread->context.fpscr);
    xl_watch_thread(thread->stack);
    xl_allow_suspension(thread);
}

Thread *xl_current_thread(void)
{
    if (!current) {
        become(create_required_thread());
    }
    return current;
}

PPCContext *xenolith_context(void)
{
    return &xl_current_thread()->context;
}

static void finish(Thread *thread)
{
    xl_unwatch_thread();
    xl_lock_objects();
    if (--threads.running == 0 && threads.own_process) {
        xl_exit(thread->exit_status);
    }
    xl_host_forbid_stopping(thread->host);
    thread->host = NULL;
    release_stack(thread->stack);
    xenolith_free(thread->control_region);
    thread->control_region = 0;
    store32(thread->object->body + THREAD_EXIT_STATUS, thread->exit_status);
    xl_abandon_mutants(thread->object->body);
    xl_set_signal(thread->object->body, 1);
    xl_dereference(thread->object);
    xl_unlock_objects();
}

static void run_thread(void *argument)
{
    /* A new host thread has the float mode of the one that started it. */
    xl_switch_mode(&((Thread *)argument)->context.fpscr, XL_MODE_SCALAR);
    become(argument);
    current->can_terminate = true;
    if (!XL_HOST_SETJMP(current->termination)) {
        if (current->is_main) {
            xl_load_imported_modules(&xenolith_program);
        }
        current->exit_status = xenolith_call(&current->context, current->routine,
                                             current->arguments, COUNT_OF(current->arguments));
        if (xl_current_thread() != argument) {
            xenolith_stop("a thread's routine returned on another thread");
        }
        if (current->is_main) {
            xl_exit(current->exit_status);
        }
    }
    finish(current);
}

void xl_start_host_thread(void (*body)(void *), void *argument, size_t stack_size)
{
    if (!xl_host_start_thread(body, argument, stack_size)) {
        xenolith_stop("cannot start a thread: %s", xl_host_error_text());
    }
}

static void start(Thread *thread)
{
    size_t size = (size_t)thread->stack_size * HOST_STACK_FACTOR + HOST_STACK_MINIMUM;
    xl_start_host_thread(run_thread, thread, MINIMUM(size, HOST_STACK_MAXIMUM));
}

void xenolith_run(void)
{
    if (xenolith_program.is_library || !xenolith_program.entry_point) {
        xenolith_stop("%s is a library or has no entry point, so it cannot be run",
                      xenolith_program.name);
    }
    Thread *thread = create_required_thread();
    thread->routine = xenolith_program.entry_point;
    thread->is_main = true;
    xl_lock_objects();
    threads.own_process = true;
    start(thread);
    for (HostAlarm *alarm = xl_create_alarm();;) {
        xl_sleep_unlocked(alarm, NEVER);
    }
}

/* `startup`, where given, is the C runtime's wrapper, which calls `routine`. */
static Status create_guest_thread(Address handle_pointer, uint32_t stack_size, Address id_pointer,
                                  Address startup, Address routine, uint32_t argument,
                                  uint32_t flags)
{
    enum { CREATE_SUSPENDED = 1, RETURN_OBJECT = 0x80, AFFINITY_SHIFT = 24 };
    Thread *thread = create_thread(stack_size);
    if (!thread) {
        return STATUS_NO_MEMORY;
    }
    thread->routine = startup ? startup : routine;
    thread->arguments[0] = startup ? routine : argument;
    thread->arguments[1] = argument;
    xl_lock_objects();
    thread->suspend_count = flags & CREATE_SUSPENDED;
    if (flags >> AFFINITY_SHIFT) {
        set_affinity(thread, flags >> AFFINITY_SHIFT);
    }
    if (handle_pointer && flags & RETURN_OBJECT) {
        thread->object->references++;
        store32(handle_pointer, thread->object->body);
    } else if (handle_pointer) {
        store32(handle_pointer, xl_create_handle(thread->object));
    }
    store_optional(id_pointer, load32(thread->object->body + THREAD_ID));
    xl_unlock_objects();
    start(thread);
    return STATUS_SUCCESS;
}

static void unwind_thread(void)
{
    XL_HOST_LONGJMP(current->termination);
}

_Noreturn void xl_terminate_thread(uint32_t status)
{
    Thread *thread = xl_current_thread();
    if (!thread->can_terminate) {
        xl_refuse("this thread belongs to the host");
    }
    thread->exit_status = status;
    xl_leave_fiber(unwind_thread);
}

/* Returns its top, or 0. */
static Address create_stack(uint32_t size)
{
    size = (uint32_t)round_up(MINIMUM(MAXIMUM(size, 1), DEVICES_START), SMALL_PAGE);
    Address limit = allocate_stack(size);
    return limit ? limit + size : 0;
}

static Status delete_stack(Address top)
{
    return release_stack(top - 1) ? STATUS_SUCCESS : STATUS_MEMORY_NOT_ALLOCATED;
}

/* The caller's generated code changes the host's stack when it returns. */
static void set_stack(Address pointer, Address body, Address allocation, Address top, Address limit)
{
    (void)body;
    record_stack(xl_current_thread(), allocation, top, limit);
    xl_watch_stack(limit);
    xl_caller->r1.u64 = pointer;
}

uint32_t xenolith_interrupt(uint32_t function, const uint32_t *arguments, unsigned count)
{
    bool was_in_kernel = xl_set_in_kernel(true);
    Address top = create_stack(DEFAULT_STACK_SIZE);
    if (!top) {
        xenolith_stop("guest memory has no room for the stack of an interrupt");
    }
    PPCContext context = {.r1.u64 = top, .r13.u64 = xl_current_thread()->control_region};
    xl_load_fpscr_from_host(&context.fpscr);
    uint32_t result = xenolith_call(&context, function, arguments, count);
    delete_stack(top);
    xl_set_in_kernel(was_in_kernel);
    return result;
}

Thread *xl_lock_thread(Address body)
{
    xl_lock_objects();
    Object *object = xl_object_at(body);
    if (!object || object->kind != OBJECT_THREAD) {
        xl_refuse("0x%08X is not a thread", body);
    }
    return object->host;
}

static int32_t query_priority(Address body)
{
    int32_t priority = xl_lock_thread(body)->priority;
    xl_unlock_objects();
    return priority;
}

/* Priority and affinity are remembered for the guest; the host schedules as it sees fit. */
static int32_t change_priority(Address body, uint32_t priority)
{
    Thread *thread = xl_lock_thread(body);
    int32_t previous = thread->priority;
    thread->priority = (int32_t)priority;
    xl_unlock_objects();
    return previous;
}

static Status change_affinity(Address body, uint32_t affinity, Address previous)
{
    if (!affinity || affinity >> PROCESSOR_COUNT) {
        return STATUS_INVALID_PARAMETER;
    }
    Thread *thread = xl_lock_thread(body);
    store_optional(previous, thread->affinity);
    set_affinity(thread, affinity);
    xl_unlock_objects();
    return STATUS_SUCCESS;
}

static uint32_t process_type(void)
{
    return load8(xl_current_thread()->object->body + THREAD_PROCESS_TYPE);
}

static void set_process_type(uint32_t type)
{
    store8(xl_current_thread()->object->body + THREAD_PROCESS_TYPE, (uint8_t)type);
}

/* The C library calls this whenever it changes FPSCR. Generated code raises no such exception. */
static void enable_float_exceptions(uint32_t enable)
{
    store8(xl_current_thread()->object->body + THREAD_FPU_EXCEPTIONS, (uint8_t)enable);
}

static Status yield(void)
{
    xl_host_yield();
    return STATUS_SUCCESS;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                   \
    FUNCTION(ExCreateThread, create_guest_thread, 7)             \
    PROCEDURE(ExTerminateThread, xl_terminate_thread, 1)         \
    FUNCTION(MmCreateKernelStack, create_stack, 1)               \
    FUNCTION(MmDeleteKernelStack, delete_stack, 1)               \
    PROCEDURE(KeSetCurrentStackPointers, set_stack, 5)           \
    FUNCTION(KeQueryBasePriorityThread, query_priority, 1)       \
    FUNCTION(KeSetBasePriorityThread, change_priority, 2)        \
    FUNCTION(KeSetAffinityThread, change_affinity, 3)            \
    FUNCTION(KeGetCurrentProcessType, process_type, 0)           \
    PROCEDURE(KeSetCurrentProcessType, set_process_type, 1)      \
    PROCEDURE(KeEnableFpuExceptions, enable_float_exceptions, 1) \
    FUNCTION(NtYieldExecution, yield, 0)
KERNEL_FAMILY(thread, EXPORTS);
