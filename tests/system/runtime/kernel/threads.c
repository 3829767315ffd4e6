#include "kernel.h"

Word ExCreateThread(), ExTerminateThread(), NtResumeThread(), NtQueueApcThread(),
    NtDuplicateObject();
Word NtWaitForSingleObjectEx(), NtWaitForMultipleObjectsEx(), KeWaitForSingleObject(),
    KeDelayExecutionThread(), NtSignalAndWaitForSingleObjectEx();
Word NtCreateEvent(), NtSetEvent(), NtClearEvent(), KeInitializeEvent(), KeSetEvent();
Word NtCreateSemaphore(), NtReleaseSemaphore(), NtCreateMutant(), NtReleaseMutant();
Word NtCreateTimer(), NtSetTimerEx(), NtCancelTimer();
Word KeTlsAlloc(), KeTlsFree(), KeTlsGetValue(), KeTlsSetValue();
Word RtlInitializeCriticalSection(), RtlEnterCriticalSection(), RtlTryEnterCriticalSection(),
    RtlLeaveCriticalSection();
Word KfAcquireSpinLock(), KfReleaseSpinLock(), ObReferenceObjectByHandle(), ObDereferenceObject();
Word NtSuspendThread(), KeRaiseIrqlToDpcLevel(), KfLowerIrql(), KeInitializeDpc(),
    KeInsertQueueDpc(), KeRemoveQueueDpc();
extern Word __imp_ExThreadObjectType;

enum { MANUAL = 0, AUTOMATIC = 1, ALL = 0, ANY = 1, SUSPENDED = 1, EXIT_STATUS = 0x140 / 4 };
static const Time at_once = 0, millisecond = -10000, hour = -36000000000LL;

static Word poll(Word handle)
{
    return NtWaitForSingleObjectEx(handle, 1, 0, &at_once);
}

static Word await(Word handle)
{
    return NtWaitForSingleObjectEx(handle, 1, 0, 0);
}

static Word spawn(Word (*routine)(Word), Word argument, Word flags)
{
    Word thread;
    CHECK(ExCreateThread(&thread, 0, 0, 0, routine, argument, flags), SUCCESS);
    return thread;
}

/* Returns its exit status. */
static Word join(Word thread)
{
    Word *object;
    CHECK(await(thread), SUCCESS);
    CHECK(ObReferenceObjectByHandle(thread, __imp_ExThreadObjectType, &object), SUCCESS);
    CHECK(NtClose(thread), SUCCESS);
    Word status = object[EXIT_STATUS];
    ObDereferenceObject(object);
    return status;
}

static Word set_embedded(Word event)
{
    return KeSetEvent(event, 0, 0);
}

void events(void)
{
    Word both[2], previous, same, copy, embedded[4];
    CHECK(NtCreateEvent(&both[0], named("gate"), MANUAL, 0), SUCCESS);
    CHECK(NtCreateEvent(&both[1], 0, AUTOMATIC, 1), SUCCESS);
    CHECK(NtWaitForMultipleObjectsEx(2, both, ALL, 1, 0, &millisecond), TIMEOUT);
    CHECK(NtWaitForMultipleObjectsEx(2, both, ANY, 1, 0, &at_once), 1);
    CHECK(poll(both[1]), TIMEOUT);

    CHECK(NtCreateEvent(&same, named("gate"), MANUAL, 0), 0x40000000);
    CHECK(NtSetEvent(same, &previous), SUCCESS);
    CHECK(previous, 0);
    CHECK(poll(both[0]), SUCCESS);
    CHECK(NtSignalAndWaitForSingleObjectEx(both[1], both[0], 1, 0, 0), SUCCESS);
    CHECK(NtWaitForMultipleObjectsEx(2, both, ALL, 1, 0, &at_once), SUCCESS);
    CHECK(NtClearEvent(same), SUCCESS);

    CHECK(NtDuplicateObject(both[1], &copy, 0), SUCCESS);
    CHECK(NtClose(both[1]), SUCCESS);
    CHECK(poll(both[1]), INVALID_HANDLE);
    CHECK(poll(copy), TIMEOUT);
    CHECK(NtReleaseSemaphore(copy, 1, 0), TYPE_MISMATCH);

    KeInitializeEvent(embedded, AUTOMATIC, 0);
    Word thread = spawn(set_embedded, (Word)embedded, 0);
    CHECK(KeWaitForSingleObject(embedded, 0, 0, 0, 0), SUCCESS);
    CHECK(join(thread), 0);
}

void semaphores(void)
{
    Word semaphore, previous;
    CHECK(NtCreateSemaphore(&semaphore, 0, 4, 3), INVALID_PARAMETER);
    CHECK(NtCreateSemaphore(&semaphore, 0, 0, 3), SUCCESS);
    Word first = spawn(await, semaphore, 0), second = spawn(await, semaphore, 0);
    CHECK(NtReleaseSemaphore(semaphore, 3, 0), SUCCESS);
    CHECK(join(first) | join(second), SUCCESS);
    CHECK(NtReleaseSemaphore(semaphore, 3, 0), 0xC0000047);
    CHECK(NtReleaseSemaphore(semaphore, 1, &previous), SUCCESS);
    CHECK(previous, 1);
}

void mutants(void)
{
    Word mutant;
    CHECK(NtCreateMutant(&mutant, 0, 1), SUCCESS);
    CHECK(poll(mutant), SUCCESS);
    CHECK(NtReleaseMutant(mutant, 0), SUCCESS);
    CHECK(join(spawn(poll, mutant, 0)), TIMEOUT);
    CHECK(NtReleaseMutant(mutant, 0), SUCCESS);
    CHECK(NtReleaseMutant(mutant, 0), 0xC0000046);
    CHECK(join(spawn(await, mutant, 0)), SUCCESS);
    CHECK(await(mutant), ABANDONED);
}

void timers(void)
{
    Word timer;
    CHECK(NtCreateTimer(&timer, 0, AUTOMATIC), SUCCESS);
    CHECK(NtSetTimerEx(timer, &hour, 0, 1, 0, 0, 0, 0), SUCCESS);
    CHECK(poll(timer), TIMEOUT);
    Word waiter = spawn(await, timer, 0);
    CHECK(NtSetTimerEx(timer, &millisecond, 0, 1, 0, 0, 2, 0), SUCCESS);
    CHECK(join(waiter), SUCCESS);
    CHECK(await(timer), SUCCESS);
    CHECK(NtCancelTimer(timer, 0), SUCCESS);
    poll(timer);
    KeDelayExecutionThread(1, 0, &millisecond);
    CHECK(NtWaitForSingleObjectEx(timer, 1, 0, &millisecond), TIMEOUT);
}

static Word twice(Word number)
{
    return 2 * number;
}

static Word startup(Word (*routine)(Word), Word argument)
{
    ExTerminateThread(routine(argument) + 1);
    return 0;
}

void thread_life(void)
{
    Word thread = spawn(twice, 21, SUSPENDED), previous, id = 0;
    CHECK(NtWaitForSingleObjectEx(thread, 1, 0, &millisecond), TIMEOUT);
    CHECK(NtResumeThread(thread, &previous), SUCCESS);
    CHECK(previous, 1);
    CHECK(join(thread), 42);
    /* More than the stacks would have room for, were they not given back. */
    for (int round = 0; round < 40; round++) {
        CHECK(ExCreateThread(&thread, 8 << 20, &id, startup, twice, 5, 0), SUCCESS);
        CHECK(join(thread), 11);
    }
    CHECK(id != 0, 1);
}

__attribute__((section(".tls"), used)) static Word initial_local = 77;

static Word swap_locals(Word slot)
{
    Word *local;
    __asm__ volatile("lwz %0, 0(13)" : "=r"(local));
    Word found = KeTlsGetValue(slot) + *local;
    KeTlsSetValue(slot, 1000);
    *local = 5;
    return found;
}

void thread_storage(void)
{
    Word slot = KeTlsAlloc();
    CHECK(KeTlsAlloc() != slot, 1);
    CHECK(swap_locals(slot), 77);
    CHECK(join(spawn(swap_locals, slot, 0)), 77);
    CHECK(swap_locals(slot), 1005);
    CHECK(KeTlsFree(slot), 1);
    CHECK(KeTlsAlloc(), slot);
    CHECK(KeTlsGetValue(slot), 0);
}

enum { WORKERS = 4, ROUNDS = 20000 };
static Word section[7], spin_lock;
static volatile Word in_section, in_spin_lock;

static Word count(Word rounds)
{
    while (rounds--) {
        RtlEnterCriticalSection(section);
        RtlEnterCriticalSection(section);
        RtlLeaveCriticalSection(section);
        in_section++;
        RtlLeaveCriticalSection(section);
        Word level = KfAcquireSpinLock(&spin_lock);
        in_spin_lock++;
        KfReleaseSpinLock(&spin_lock, level);
    }
    return 0;
}

static Word try_to_enter(Word address)
{
    return RtlTryEnterCriticalSection(address);
}

void contention(void)
{
    Word workers[WORKERS];
    RtlInitializeCriticalSection(section);
    for (int index = 0; index < WORKERS; index++) {
        workers[index] = spawn(count, ROUNDS, 0);
    }
    CHECK(NtWaitForMultipleObjectsEx(WORKERS, workers, ALL, 1, 0, 0), SUCCESS);
    CHECK(in_section, WORKERS * ROUNDS);
    CHECK(in_spin_lock, WORKERS * ROUNDS);
    CHECK(try_to_enter((Word)section), 1);
    CHECK(join(spawn(try_to_enter, (Word)section, 0)), 0);
}

static void add_up(Word *sum, Word left, Word right)
{
    *sum += left + right;
}

static Word sleep_alertably(Word unused)
{
    return KeDelayExecutionThread(1, 1, &hour) + unused;
}

void apcs(void)
{
    static Word sum;
    Word thread = spawn(sleep_alertably, 0, 0);
    CHECK(NtQueueApcThread(thread, add_up, &sum, 30, 4), SUCCESS);
    CHECK(join(thread), USER_APC);
    CHECK(sum, 34);
}

void suspension(void)
{
    Word event, previous;
    CHECK(NtCreateEvent(&event, 0, MANUAL, 0), SUCCESS);
    Word thread = spawn(await, event, 0);
    KeDelayExecutionThread(1, 0, &millisecond);
    CHECK(NtSuspendThread(thread, &previous), SUCCESS);
    CHECK(NtSuspendThread(thread, &previous), SUCCESS);
    CHECK(previous, 1);
    NtSetEvent(event, 0);
    CHECK(NtResumeThread(thread, 0), SUCCESS);
    CHECK(NtWaitForSingleObjectEx(thread, 1, 0, &millisecond), TIMEOUT);
    CHECK(NtResumeThread(thread, 0), SUCCESS);
    CHECK(join(thread), SUCCESS);
}

static volatile Word turns, must_end;

static Word spin(Word unused)
{
    while (!must_end) {
        turns++;
    }
    return unused;
}

void busy_suspension(void)
{
    Word thread = spawn(spin, 0, 0);
    for (int round = 0; round < 10; round++) {
        for (Word seen = turns; seen == turns;) {
            KeDelayExecutionThread(1, 0, &at_once);
        }
        CHECK(NtSuspendThread(thread, 0), SUCCESS);
        Word seen = turns;
        KeDelayExecutionThread(1, 0, &millisecond);
        CHECK(turns, seen);
        CHECK(NtResumeThread(thread, 0), SUCCESS);
    }
    must_end = 1;
    CHECK(join(thread), 0);
}

static volatile Word has_interrupts_off;

static Word spin_mostly_uninterrupted(Word unused)
{
    while (!must_end) {
        Word state;
        __asm__ volatile("mfmsr %0; mtmsrd 13, 1" : "=r"(state));
        has_interrupts_off = 1;
        for (int round = 0; round < 20; round++) {
            turns++;
        }
        has_interrupts_off = 0;
        __asm__ volatile("mtmsrd %0, 1" : : "r"(state));
        for (int round = 0; round < 100; round++) {
            turns++;
        }
    }
    return unused;
}

static Word call_the_kernel(Word unused)
{
    while (!must_end) {
        KeTlsFree(KeTlsAlloc());
        turns++;
    }
    return unused;
}

/* Neither thread can always stop where it is. */
void late_suspension(void)
{
    Word threads[] = {spawn(spin_mostly_uninterrupted, 0, 0), spawn(call_the_kernel, 0, 0)};
    for (int round = 0; round < 30; round++) {
        KeDelayExecutionThread(1, 0, &millisecond);
        CHECK(NtSuspendThread(threads[0], 0) | NtSuspendThread(threads[1], 0), SUCCESS);
        Word seen = turns;
        KeDelayExecutionThread(1, 0, &millisecond);
        CHECK(turns, seen);
        CHECK(has_interrupts_off, 0);
        CHECK(NtResumeThread(threads[0], 0) | NtResumeThread(threads[1], 0), SUCCESS);
    }
    must_end = 1;
    CHECK(join(threads[0]) | join(threads[1]), 0);
}

static void count_expiry(Word *expiries, Word time_low, Word time_high)
{
    (void)time_low;
    *expiries += time_high > 0x01D00000; /* After 2014 */
}

void timer_routines(void)
{
    Word timer, expiries = 0;
    CHECK(NtCreateTimer(&timer, 0, AUTOMATIC), SUCCESS);
    CHECK(NtSetTimerEx(timer, &millisecond, count_expiry, 1, &expiries, 0, 0, 0), SUCCESS);
    CHECK(await(timer), SUCCESS);
    CHECK(expiries, 0);
    CHECK(sleep_alertably(0), USER_APC);
    CHECK(expiries, 1);
    CHECK(NtSetTimerEx(timer, &millisecond, count_expiry, 1, &expiries, 0, 1, 0), SUCCESS);
    CHECK(sleep_alertably(0) & sleep_alertably(0), USER_APC);
    CHECK(expiries >= 3, 1);
    CHECK(NtClose(timer), SUCCESS);
    CHECK(KeDelayExecutionThread(1, 1, &millisecond), SUCCESS);
}

static void append_digit(Word *dpc, Word *number, Word left, Word right)
{
    (void)dpc;
    *number = 10 * *number + left + right;
}

void deferred_calls(void)
{
    Word calls[3][7], number = 0;
    for (int index = 0; index < 3; index++) {
        KeInitializeDpc(calls[index], append_digit, &number);
    }
    CHECK(KeInsertQueueDpc(calls[0], 4, 5), 1);
    CHECK(number, 9);
    Word level = KeRaiseIrqlToDpcLevel();
    for (int index = 0; index < 3; index++) {
        CHECK(KeInsertQueueDpc(calls[index], index, 1), 1);
    }
    CHECK(KeInsertQueueDpc(calls[0], 7, 0), 0);
    CHECK(KeRemoveQueueDpc(calls[1]), 1);
    CHECK(KeRemoveQueueDpc(calls[1]), 0);
    CHECK(number, 9);
    KfLowerIrql(level);
    CHECK(number, 913);
}
