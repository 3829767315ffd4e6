#include "crash.h"

#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>

#include "address_space.h"
#include "loader.h"
#include "xenolith/frames.h"
#include "xenolith/jump.h"

enum { SIGNAL_STACK_SIZE = 1 << 18, HANDLER_STACK_SIZE = 1 << 18 };

static _Thread_local struct {
    Address stack_limit;
    void *signal_stack;
    Address handler_stack; /* For the guest's handlers, from the first fault on */
} watched;

static bool is_stack_overflow(Address address)
{
    return address < watched.stack_limit && watched.stack_limit - address <= LARGE_PAGE;
}

static const char *explain(Address address)
{
    if (address < SMALL_PAGES_START) {
        return "a null pointer";
    }
    if (is_stack_overflow(address)) {
        return "the stack overflowed";
    }
    if (xl_device_at(address)) {
        return "a device register, in an access that was taken for one to memory\n"
               "  list the instruction, which is in the first function below, under [mmio.gpu] or "
               "[mmio.apu]";
    }
    if (address - DEVICES_START < HUGE_PAGE) {
        return "a device register, which nothing handles";
    }
    return xl_read_only_owner(address) ? "a write to a read-only section"
                                       : "the page is not committed, or forbids the access";
}

static bool is_write(const ucontext_t *state)
{
#ifdef __x86_64__
    return state->uc_mcontext.gregs[REG_ERR] & 2;
#else
    /* Records of a tag and a size follow the registers; one has the syndrome of the fault. */
    enum { SYNDROME_TAG = 0x45535201, SYNDROME_WRITE = 1 << 6 };
    const uint32_t *record = (const uint32_t *)state->uc_mcontext.__reserved;
    while (record[0] && record[0] != SYNDROME_TAG) {
        record += record[1] / sizeof *record;
    }
    return record[0] && record[2] & SYNDROME_WRITE;
#endif
}

/* True if the access is to be tried again. A device register would not fault on the console, so
 * the guest does not get to hide that. */
static bool offer_to_guest(Address address, const ucontext_t *state)
{
    if (!xl_newest_frame || address - DEVICES_START < HUGE_PAGE) {
        return false;
    }
    if (!watched.handler_stack) {
        watched.handler_stack = xenolith_allocate(HANDLER_STACK_SIZE);
    }
    XenolithFault fault = {is_stack_overflow(address) ? 0xC00000FD : 0xC0000005, address,
                           is_write(state), watched.handler_stack, HANDLER_STACK_SIZE};
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, &state->uc_sigmask, &blocked);
    bool retries = xenolith_raise_fault(xl_base, &fault);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    return retries;
}

/* The thread's own access raised the signal, so this need not keep to what a handler may call. */
static void report(int signal, siginfo_t *information, void *machine_state)
{
    uintptr_t offset = (uintptr_t)information->si_addr - (uintptr_t)xl_base;
    if ((signal != SIGSEGV && signal != SIGBUS) || offset >= PPC_MEMORY_SIZE + LARGE_PAGE) {
        xenolith_stop("%s at host address %p, outside guest memory%s", strsignal(signal),
                      information->si_addr,
                      signal == SIGSEGV ? "; endless recursion in the guest can cause this" : "");
    }
    Address address = (Address)offset;
    const XenolithImport *import = xl_missing_variable_at(address);
    if (import) {
        xenolith_stop("the imported variable %s (%s, ordinal %u) is not implemented", import->name,
                      import->library, import->ordinal);
    }
    if (offer_to_guest(address, machine_state)) {
        return;
    }
    xenolith_stop("the guest crashed on an access to 0x%08X: %s", address, explain(address));
}

void xl_install_crash_report(void)
{
    /* The first use loads a library, which a crashed process may not manage. */
    void *frame;
    backtrace(&frame, 1);

    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        sigaction(signals[index], &action, NULL);
    }
}

void xl_watch_stack(Address stack_limit)
{
    watched.stack_limit = stack_limit;
}

void xl_watch_thread(Address stack_limit)
{
    xl_watch_stack(stack_limit);
    watched.signal_stack = xl_allocated(malloc(SIGNAL_STACK_SIZE));
    sigaltstack(&(stack_t){.ss_sp = watched.signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

void xl_unwatch_thread(void)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(watched.signal_stack);
    XlUnwinding left = {0}; /* A thread may end in the middle of its functions. */
    xl_trade_unwinding(&left);
    xl_release_unwinding(&left);
    if (watched.handler_stack) {
        xenolith_free(watched.handler_stack);
        watched.handler_stack = 0;
    }
}
