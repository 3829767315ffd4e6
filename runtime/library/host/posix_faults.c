/* Faults, the call stack and the executable's symbols. */
#ifndef _WIN32
#include "posix.h"

#include <execinfo.h>
#include <signal.h>
#include <ucontext.h>
#ifdef __linux__
#include "xenolith/linux_symbols.h"
#endif

static FaultHandlers fault_handlers;
static _Thread_local void *signal_stack;

#if defined(__linux__) && defined(__aarch64__)
/* For an instruction that has accessed memory. */
static bool is_store(uint32_t instruction)
{
    enum { LOAD = 1 << 22, SIGNED = 1 << 23, VECTOR = 1 << 26 };
    bool is_atomic = (instruction & 0x3F200C00) == 0x38200000 ||
                     (instruction & 0x3FA07C00) == 0x08A07C00; /* The second is CAS */
    bool is_single_integer = (instruction & (0x38000000 | VECTOR)) == 0x38000000;
    return is_atomic || !(instruction & (is_single_integer ? LOAD | SIGNED : LOAD));
}
#endif

static bool is_write(const ucontext_t *state)
{
    enum { X86_WRITE = 1 << 1, ARM_WRITE = 1 << 6 };
#if defined(__APPLE__) && defined(__x86_64__)
    return state->uc_mcontext->__es.__err & X86_WRITE;
#elif defined(__APPLE__)
    return state->uc_mcontext->__es.__esr & ARM_WRITE;
#elif defined(__x86_64__)
    return state->uc_mcontext.gregs[REG_ERR] & X86_WRITE;
#else
    /* Records of a tag and a size follow the registers; one has the syndrome of the fault,
     * unless this is an emulator. */
    enum { SYNDROME_TAG = 0x45535201 };
    const uint32_t *record = (const uint32_t *)state->uc_mcontext.__reserved;
    while (record[0] && record[0] != SYNDROME_TAG) {
        record += record[1] / sizeof *record;
    }
    return record[0] ? record[2] & ARM_WRITE : is_store(*(const uint32_t *)state->uc_mcontext.pc);
#endif
}

#if defined(__APPLE__) && defined(__x86_64__)
#define INSTRUCTION_POINTER uc_mcontext->__ss.__rip
#define STACK_POINTER uc_mcontext->__ss.__rsp
#elif defined(__APPLE__)
#define INSTRUCTION_POINTER uc_mcontext->__ss.__pc
#define STACK_POINTER uc_mcontext->__ss.__sp
#elif defined(__x86_64__)
#define INSTRUCTION_POINTER uc_mcontext.gregs[REG_RIP]
#define STACK_POINTER uc_mcontext.gregs[REG_RSP]
#else
#define INSTRUCTION_POINTER uc_mcontext.pc
#define STACK_POINTER uc_mcontext.sp
#endif

static bool is_near_stack_pointer(const void *address, const ucontext_t *state)
{
    enum { LARGEST_FRAME = 1 << 20 };
    return (uintptr_t)address - (uintptr_t)state->STACK_POINTER + LARGEST_FRAME < 2 * LARGEST_FRAME;
}

/* The thread's own access raised the signal, so this need not keep to what a handler may call. */
static void on_signal(int signal, siginfo_t *information, void *state)
{
    uintptr_t offset = (uintptr_t)information->si_addr - (uintptr_t)xl_base;
    uintptr_t instruction = (uintptr_t)((ucontext_t *)state)->INSTRUCTION_POINTER;
    if ((signal == SIGSEGV || signal == SIGBUS) && offset < FAULT_SPAN) {
        /* The handler may fault in turn, or never come back. */
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)state)->uc_sigmask, NULL);
        fault_handlers.in_guest_memory((Address)offset, is_write(state), instruction);
    } else {
        fault_handlers.elsewhere(&(HostFault){
            strsignal(signal), information->si_addr,
            signal == SIGSEGV && is_near_stack_pointer(information->si_addr, state), instruction});
    }
}

void xl_host_catch_faults(FaultHandlers handlers)
{
    /* The first use loads a library, which a crashed process may not manage. */
    void *place;
    backtrace(&place, 1);

    fault_handlers = handlers;
    const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        sigaction(signals[index], &action, NULL);
    }
}

void xl_host_begin_thread(void)
{
    signal_stack = xl_allocated(malloc(FAULT_STACK_SIZE));
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = FAULT_STACK_SIZE}, NULL);
}

void xl_host_end_thread(void)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE, .ss_size = FAULT_STACK_SIZE}, NULL);
    free(signal_stack);
}

#ifndef __linux__
size_t xl_host_backtrace(void **places, size_t capacity)
{
    return (size_t)backtrace(places, (int)capacity);
}

XlHostBinary xl_host_open_binary(uintptr_t address)
{
    (void)address;
    return (XlHostBinary){0};
}
#endif
#endif
