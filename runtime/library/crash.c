#include "crash.h"

#include <execinfo.h>
#include <signal.h>

#include "address_space.h"
#include "loader.h"

enum { SIGNAL_STACK_SIZE = 1 << 18 };

static _Thread_local struct {
    Address stack_limit;
    void *signal_stack;
} watched;

static bool is_read_only(Address address)
{
    for (uint32_t index = 0; index < xenolith_program.section_count; index++) {
        const XenolithSection *section = &xenolith_program.sections[index];
        if (address - section->address < section->size) {
            return !section->writable;
        }
    }
    return false;
}

static const char *explain(Address address)
{
    if (address < SMALL_PAGES_START) {
        return "a null pointer";
    }
    if (address < watched.stack_limit && watched.stack_limit - address <= LARGE_PAGE) {
        return "the stack overflowed";
    }
    if (address - DEVICES_START < HUGE_PAGE) {
        return "a device register, which nothing handles";
    }
    return is_read_only(address) ? "a write to a read-only section"
                                 : "the page is not committed, or forbids the access";
}

/* The process is about to end, so this need not keep to what a signal handler may call. */
static void report(int signal, siginfo_t *information, void *machine_state)
{
    (void)machine_state;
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

void xl_watch_thread(Address stack_limit)
{
    watched.stack_limit = stack_limit;
    watched.signal_stack = xl_allocated(malloc(SIGNAL_STACK_SIZE));
    sigaltstack(&(stack_t){.ss_sp = watched.signal_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

void xl_unwatch_thread(void)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(watched.signal_stack);
}
