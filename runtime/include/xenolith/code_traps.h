/* Stops a guest at the very store that changes its code, so that it cannot undo the change unseen.
 * The page stays read-only on the host. A store to it faults, is then run as a single step with the
 * page open, and the page is compared. One file of a runtime's executable includes this.
 *
 * Other hosts have no single step, and leave it all to the comparisons of code_watch.h. */
#pragma once
#include "integer.h"
#include "program.h"

#if defined(__x86_64__) && (defined(__linux__) || defined(_WIN32))
enum { XL_TRAP_PAGE = 0x1000, XL_SINGLE_STEP = 0x100 };
/* A step takes microseconds, so a page that also holds busy data is soon left open. */
enum { XL_UNTRAPPED, XL_LEFT_OPEN, XL_MOST_STEPS = 1000 };

static uint8_t *xl_trapped_base;
static uint16_t xl_steps_left[(1ULL << 32) / XL_TRAP_PAGE];
/* The pages that this thread has opened for its step, plus 1. One store may reach two. */
static __thread uint32_t xl_opened_pages[2];

static void xl_open_trapped_page(uint32_t page, bool is_open);
static void xl_install_traps(void);

static uint16_t xl_count_steps(uint32_t page)
{
    return __atomic_load_n(&xl_steps_left[page], __ATOMIC_RELAXED);
}

static void xl_allow_steps(uint32_t page, uint16_t count)
{
    __atomic_store_n(&xl_steps_left[page], count, __ATOMIC_RELAXED);
}

/* Tells whether the store that faulted is to be run again, as a single step. */
static bool xl_begin_step(const void *place)
{
    uint64_t page = ((uintptr_t)place - (uintptr_t)xl_trapped_base) / XL_TRAP_PAGE;
    if (page >= sizeof xl_steps_left / sizeof *xl_steps_left ||
        xl_count_steps((uint32_t)page) == XL_UNTRAPPED) {
        return false;
    }
    xl_opened_pages[xl_opened_pages[0] && xl_opened_pages[0] != page + 1] = (uint32_t)page + 1;
    xl_open_trapped_page((uint32_t)page, true);
    return true;
}

/* Tells whether the step was ours. */
static bool xl_end_step(void)
{
    bool is_ours = xl_opened_pages[0];
    for (int index = 0; index < 2 && xl_opened_pages[index]; index++) {
        uint32_t page = xl_opened_pages[index] - 1;
        xl_opened_pages[index] = 0;
        xl_check_code(page * XL_TRAP_PAGE, 1);
        uint16_t count = xl_count_steps(page);
        if (count > XL_LEFT_OPEN) {
            xl_allow_steps(page, count - 1);
            xl_open_trapped_page(page, false);
        }
    }
    return is_ours;
}

#ifdef _WIN32
/* The starts of EXCEPTION_RECORD and CONTEXT, and EXCEPTION_POINTERS. */
typedef struct {
    const struct {
        uint32_t code, unused[7];
        uintptr_t access;
        const void *place;
    } *record;
    struct {
        uint32_t unused[17], flags;
    } *context;
} XlHostException;

/* Under names of our own, as <windows.h> would take thousands that a guest function may have. */
XL_EXTERN_C int xl_protect_host_pages(void *start, size_t size, uint32_t protection,
                                      uint32_t *previous) __asm__("VirtualProtect");
XL_EXTERN_C void *
xl_add_host_handler(uint32_t is_first,
                    int32_t (*handler)(XlHostException *)) __asm__("AddVectoredExceptionHandler");

static void xl_open_trapped_page(uint32_t page, bool is_open)
{
    enum { READ_ONLY = 2, READ_WRITE = 4 };
    uint32_t previous;
    xl_protect_host_pages(xl_trapped_base + (size_t)page * XL_TRAP_PAGE, XL_TRAP_PAGE,
                          is_open ? READ_WRITE : READ_ONLY, &previous);
}

static int32_t xl_on_trap(XlHostException *exception)
{
    enum { GO_ON = -1, NOT_OURS, WRITE = 1 };
    const uint32_t access_violation = 0xC0000005, single_step = 0x80000004;
    if (exception->record->code == access_violation && exception->record->access == WRITE &&
        xl_begin_step(exception->record->place)) {
        exception->context->flags |= XL_SINGLE_STEP;
        return GO_ON;
    }
    if (exception->record->code == single_step && xl_end_step()) {
        exception->context->flags &= ~(uint32_t)XL_SINGLE_STEP;
        return GO_ON;
    }
    return NOT_OURS;
}

static void xl_install_traps(void)
{
    xl_add_host_handler(true, xl_on_trap);
}
#else
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

static struct sigaction xl_older_actions[2]; /* For SIGSEGV and SIGTRAP */

static void xl_open_trapped_page(uint32_t page, bool is_open)
{
    mprotect(xl_trapped_base + (size_t)page * XL_TRAP_PAGE, XL_TRAP_PAGE,
             is_open ? PROT_READ | PROT_WRITE : PROT_READ);
}

static void xl_on_trap(int signal, siginfo_t *information, void *state)
{
    enum { FLAGS = 17, ERROR_CODE = 19, WRITE = 1 << 1 }; /* Named only under _GNU_SOURCE */
    greg_t *registers = ((ucontext_t *)state)->uc_mcontext.gregs;
    const struct sigaction *older = &xl_older_actions[signal == SIGTRAP];
    if (signal == SIGSEGV && registers[ERROR_CODE] & WRITE && xl_begin_step(information->si_addr)) {
        registers[FLAGS] |= XL_SINGLE_STEP;
    } else if (signal == SIGTRAP && xl_end_step()) {
        registers[FLAGS] &= ~(greg_t)XL_SINGLE_STEP;
    } else if (older->sa_flags & SA_SIGINFO) {
        older->sa_sigaction(signal, information, state);
    } else {
        sigaction(signal, older, NULL);
        raise(signal);
    }
}

static void xl_install_traps(void)
{
    static struct sigaction action;
    action.sa_sigaction = xl_on_trap;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &xl_older_actions[0]);
    sigaction(SIGTRAP, &action, &xl_older_actions[1]);
}
#endif

/* Each of these is for the pages that the `size` bytes from `start` touch. */
#define XL_FOR_EACH_PAGE(page, start, size)                                      \
    for (uint32_t page = (start) / XL_TRAP_PAGE;                                 \
         (size) && (uint64_t)page * XL_TRAP_PAGE < (uint64_t)(start) + (size) && \
         page <= UINT32_MAX / XL_TRAP_PAGE;                                      \
         page++)

/* Call it once they are writable. It leaves out those that code_watch.h does not watch. */
static inline void xl_trap_stores(uint8_t *base, uint32_t start, uint32_t size)
{
    xenolith_enter_global_lock();
    XL_FOR_EACH_PAGE(page, start, size)
    {
        if (xl_is_watched(page * XL_TRAP_PAGE)) {
            if (!xl_trapped_base) {
                xl_trapped_base = base;
                xl_install_traps();
            }
            xl_allow_steps(page, XL_MOST_STEPS);
            xl_open_trapped_page(page, false);
        }
    }
    xenolith_leave_global_lock();
}

/* Call it before their protection is next set. */
static inline void xl_untrap_stores(uint32_t start, uint32_t size)
{
    XL_FOR_EACH_PAGE(page, start, xl_trapped_base ? size : 0)
    {
        if (xl_count_steps(page) != XL_UNTRAPPED) {
            xl_allow_steps(page, XL_UNTRAPPED);
        }
    }
}

/* For a system call that is to write there, which would fail where a store faults. */
static inline void xl_lift_traps(uint32_t start, uint32_t size)
{
    XL_FOR_EACH_PAGE(page, start, xl_trapped_base ? size : 0)
    {
        if (xl_count_steps(page) != XL_UNTRAPPED) {
            xl_allow_steps(page, XL_LEFT_OPEN);
            xl_open_trapped_page(page, true);
        }
    }
}
#else
static inline void xl_trap_stores(uint8_t *base, uint32_t start, uint32_t size)
{
    (void)base, (void)start, (void)size;
}

static inline void xl_untrap_stores(uint32_t start, uint32_t size)
{
    (void)start, (void)size;
}

static inline void xl_lift_traps(uint32_t start, uint32_t size)
{
    (void)start, (void)size;
}
#endif
