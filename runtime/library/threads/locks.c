/* Critical sections and spin locks, neither of which takes a host lock unless it has to wait, and
 * the deferred calls that a raised level holds back. */
#include "guest_threads.h"

#include "waits.h"

/* RTL_CRITICAL_SECTION starts with the event that contenders wait for. CONTENDERS is -1 while the
 * section is free, and rises with each entry. */
enum { SECTION_CONTENDERS = 0x10, SECTION_DEPTH = 0x14, SECTION_OWNER = 0x18 };
#define SECTION_FREE UINT32_MAX
enum { PCR_IRQL = 0x18, DISPATCH_LEVEL = 2 };
/* KDPC. Its two links hold the next in the queue, and the KTHREAD that has it queued. */
enum { DPC_TYPE = 19, DPC_NEXT = 4, DPC_THREAD = 8, DPC_ROUTINE = 0xC, DPC_CONTEXT = 0x10 };
enum { DPC_ARGUMENTS = 0x14 };

static uint32_t load_shared(Address address)
{
    return __builtin_bswap32(__atomic_load_n((uint32_t *)host_pointer(address), __ATOMIC_RELAXED));
}

static void store_shared(Address address, uint32_t value)
{
    __atomic_store_n((uint32_t *)host_pointer(address), __builtin_bswap32(value), __ATOMIC_RELEASE);
}

static bool replace(Address address, uint32_t expected, uint32_t value)
{
    expected = __builtin_bswap32(expected);
    return __atomic_compare_exchange_n((uint32_t *)host_pointer(address), &expected,
                                       __builtin_bswap32(value), false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

/* Returns the sum. */
static uint32_t add_shared(Address address, int32_t amount)
{
    uint32_t value;
    do {
        value = load_shared(address);
    } while (!replace(address, value, value + (uint32_t)amount));
    return value + (uint32_t)amount;
}

static Status initialize_section(Address section)
{
    xl_initialize_header(section, TYPE_SYNCHRONIZATION_EVENT, 0);
    store32(section + SECTION_CONTENDERS, SECTION_FREE);
    store32(section + SECTION_DEPTH, 0);
    store32(section + SECTION_OWNER, 0);
    return STATUS_SUCCESS;
}

static Address this_thread(void)
{
    return xl_current_thread()->object->body;
}

static void take_section(Address section)
{
    store_shared(section + SECTION_OWNER, this_thread());
    store32(section + SECTION_DEPTH, load32(section + SECTION_DEPTH) + 1);
}

static bool owns(Address section)
{
    return load_shared(section + SECTION_OWNER) == this_thread();
}

static void enter_section(Address section)
{
    if (add_shared(section + SECTION_CONTENDERS, 1) != 0 && !owns(section)) {
        xl_wait_for(section, 0);
    }
    take_section(section);
}

static bool try_to_enter_section(Address section)
{
    if (owns(section)) {
        add_shared(section + SECTION_CONTENDERS, 1);
    } else if (!replace(section + SECTION_CONTENDERS, SECTION_FREE, 0)) {
        return false;
    }
    take_section(section);
    return true;
}

static void leave_section(Address section)
{
    uint32_t depth = load32(section + SECTION_DEPTH);
    if (!depth) {
        xl_refuse("no thread is in the critical section at 0x%08X", section);
    }
    store32(section + SECTION_DEPTH, depth - 1);
    if (depth == 1) {
        store_shared(section + SECTION_OWNER, 0);
    }
    if (add_shared(section + SECTION_CONTENDERS, -1) != SECTION_FREE && depth == 1) {
        xl_set_signal(section, 1);
    }
}

static void initialize_dpc(Address dpc, Address routine, uint32_t context)
{
    store32(dpc, DPC_TYPE << 16);
    store32(dpc + DPC_THREAD, 0);
    store32(dpc + DPC_ROUTINE, routine);
    store32(dpc + DPC_CONTEXT, context);
}

/* Makes what leads to `old` in the thread's queue lead to `new`. Needs the objects locked. */
static void relink_dpc(Thread *thread, Address old, Address new)
{
    Address before = thread->first_dpc;
    if (before == old) {
        thread->first_dpc = new;
        return;
    }
    while (load32(before + DPC_NEXT) != old) {
        before = load32(before + DPC_NEXT);
    }
    store32(before + DPC_NEXT, new);
}

static bool remove_dpc(Address dpc)
{
    xl_lock_objects();
    Address owner = load32(dpc + DPC_THREAD);
    if (owner) {
        relink_dpc(xl_lock_thread(owner), dpc, load32(dpc + DPC_NEXT));
        xl_unlock_objects();
        store32(dpc + DPC_THREAD, 0);
    }
    xl_unlock_objects();
    return owner;
}

static void run_dpcs(Thread *thread)
{
    xl_lock_objects();
    for (Address dpc; (dpc = thread->first_dpc);) {
        const uint32_t arguments[] = {dpc, load32(dpc + DPC_CONTEXT), load32(dpc + DPC_ARGUMENTS),
                                      load32(dpc + DPC_ARGUMENTS + 4)};
        remove_dpc(dpc);
        xl_unlock_objects();
        xenolith_call(xl_caller, load32(dpc + DPC_ROUTINE), arguments, COUNT_OF(arguments));
        xl_lock_objects();
    }
    xl_unlock_objects();
}

static uint32_t change_level(uint32_t level)
{
    Thread *thread = xl_current_thread();
    Address field = thread->control_region + PCR_IRQL;
    uint32_t previous = load8(field);
    if ((uint8_t)level < DISPATCH_LEVEL && thread->first_dpc) {
        store8(field, DISPATCH_LEVEL);
        run_dpcs(thread);
    }
    store8(field, (uint8_t)level);
    return previous;
}

static uint32_t raise_level(void)
{
    return change_level(DISPATCH_LEVEL);
}

/* Each thread stands for a processor, so the call runs on this one as soon as its level allows. */
static bool queue_dpc(Address dpc, uint32_t first, uint32_t second)
{
    Thread *thread = xl_current_thread();
    uint32_t level = raise_level();
    xl_lock_objects();
    bool is_new = !load32(dpc + DPC_THREAD);
    if (is_new) {
        store32(dpc + DPC_NEXT, 0);
        store32(dpc + DPC_THREAD, thread->object->body);
        store32(dpc + DPC_ARGUMENTS, first);
        store32(dpc + DPC_ARGUMENTS + 4, second);
        relink_dpc(thread, 0, dpc);
    }
    xl_unlock_objects();
    change_level(level);
    return is_new;
}

static bool try_to_lock(Address lock)
{
    return replace(lock, 0, xl_current_thread()->control_region);
}

/* Unlike on the console, the holder can lose its processor, so spinning yields. */
static void spin(Address lock)
{
    while (!try_to_lock(lock)) {
        xl_host_yield();
    }
}

static void unlock(Address lock)
{
    store_shared(lock, 0);
}

static uint32_t raise_and_spin(Address lock)
{
    spin(lock);
    return raise_level();
}

static void unlock_and_lower(Address lock, uint32_t level)
{
    unlock(lock);
    change_level(level);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                                \
    PROCEDURE(RtlInitializeCriticalSection, initialize_section, 1)            \
    FUNCTION(RtlInitializeCriticalSectionAndSpinCount, initialize_section, 1) \
    PROCEDURE(RtlEnterCriticalSection, enter_section, 1)                      \
    FUNCTION(RtlTryEnterCriticalSection, try_to_enter_section, 1)             \
    PROCEDURE(RtlLeaveCriticalSection, leave_section, 1)                      \
    FUNCTION(KfAcquireSpinLock, raise_and_spin, 1)                            \
    PROCEDURE(KfReleaseSpinLock, unlock_and_lower, 2)                         \
    PROCEDURE(KeAcquireSpinLockAtRaisedIrql, spin, 1)                         \
    FUNCTION(KeTryToAcquireSpinLockAtRaisedIrql, try_to_lock, 1)              \
    PROCEDURE(KeReleaseSpinLockFromRaisedIrql, unlock, 1)                     \
    FUNCTION(KeRaiseIrqlToDpcLevel, raise_level, 0)                           \
    PROCEDURE(KfLowerIrql, change_level, 1)                                   \
    PROCEDURE(KeInitializeDpc, initialize_dpc, 3)                             \
    FUNCTION(KeInsertQueueDpc, queue_dpc, 3)                                  \
    FUNCTION(KeRemoveQueueDpc, remove_dpc, 1)                                 \
    PROCEDURE(KeEnterCriticalRegion, ignore_hint, 0)                          \
    PROCEDURE(KeLeaveCriticalRegion, ignore_hint, 0)
KERNEL_FAMILY(lock, EXPORTS);
