/* What happens, unless host code says otherwise, when the guest needs something from its host. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "xenolith/frames.h"
#include "xenolith/profile.h"

#ifdef _WIN32
XL_EXTERN_C int xl_terminate(intptr_t process, unsigned status) __asm__("TerminateProcess");
XL_EXTERN_C int xl_has_debugger(void) __asm__("IsDebuggerPresent");
XL_EXTERN_C void xl_call_debugger(void) __asm__("DebugBreak");
#endif

static void xl_trap_if_debugged(void)
{
#ifdef _WIN32
    if (xl_has_debugger()) {
        xl_call_debugger();
    }
#else /* A debugger is told even of a signal that the process ignores. */
    signal(SIGTRAP, SIG_IGN);
    raise(SIGTRAP);
#endif
}

XL_C_FUNCTION void xl_end_process(int status)
{
#ifdef XL_RECORDS_PROFILE
    xenolith_save_profile();
#endif
#ifdef _WIN32 /* _Exit would run the destructors of DLLs, which may wait for a dead thread. */
    enum { XL_THIS_PROCESS = -1 };
    xl_terminate(XL_THIS_PROCESS, (unsigned)status);
#endif
    _Exit(status);
}

XL_REPLACEABLE(void, xenolith_print_backtrace, (void))
{
}

XL_REPLACEABLE(void, xenolith_stop, (const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    fflush(NULL);
    fputs("xenolith: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    xenolith_print_backtrace();
    fflush(stderr);
    xl_trap_if_debugged();
    xl_end_process(1);
}

XL_REPLACEABLE(void, xenolith_trap,
               (PPCContext * context, uint8_t *base, uint32_t address, uint32_t word))
{
    xl_poll_code();
    switch (word ^ XL_DEBUG_TRAP) {
    case XL_DEBUG_PRINT:
    case XL_DEBUG_PRINT_ALWAYS:
        for (uint32_t index = 0; index < context->r4.u16; index++) {
            putchar(base[(uint32_t)(context->r3.u32 + index)]);
        }
        fflush(stdout);
        return;
    case XL_DEBUG_LOAD_SYMBOLS:
    case XL_DEBUG_UNLOAD_SYMBOLS:
    case XL_DEBUG_NOTIFY:
        return;
    case XL_DEBUG_BREAK:
        xenolith_stop("the guest broke into the debugger at 0x%08X", address);
    default:
        xenolith_stop("the guest trapped at 0x%08X (instruction 0x%08X)", address, word);
    }
}

XL_REPLACEABLE(void, xenolith_system_instruction,
               (PPCContext * context, uint8_t *base, uint32_t address, uint32_t word))
{
    (void)context;
    (void)base;
    xenolith_stop("the system instruction 0x%08X at 0x%08X needs the console's hardware or "
                  "hypervisor; define xenolith_system_instruction to handle it",
                  word, address);
}

static bool xl_is_loaded_code(uint32_t address)
{
    bool is_code = address - xenolith_program.code_base < xenolith_program.code_size;
    for (uint32_t index = 1; index < xenolith_program.module_count; index++) {
        const XenolithModule *module = &xenolith_program.modules[index];
        is_code |=
            module->base && address - module->program->code_base < module->program->code_size;
    }
    return is_code && address % 4 == 0;
}

XL_REPLACEABLE(PPCFunc *, xenolith_missing_function, (uint32_t target, uint32_t address))
{
    PPCFunc *function = xenolith_find_function(target);
    if (function) {
        return function;
    }
    if (!xl_is_loaded_code(target)) {
        xenolith_stop("the indirect branch at 0x%08X leads to 0x%08X, which is not code", address,
                      target);
    }
    xenolith_stop("the indirect branch at 0x%08X leads to 0x%08X, where no function was found\n"
                  "  add it to `functions` in the configuration: { address = 0x%08X },",
                  address, target, target);
}

XL_REPLACEABLE(void, xenolith_switch_fiber,
               (PPCContext * context, uint8_t *base, uint32_t stack_pointer, uint32_t link))
{
    (void)base;
    if (context->r1.u32 != stack_pointer || (uint32_t)context->lr != link) {
        xenolith_stop("the guest switches to a fiber at 0x%08X; link the runtime library, or "
                      "define xenolith_switch_fiber",
                      (uint32_t)context->lr);
    }
}

XL_REPLACEABLE(void, xenolith_call_import,
               (PPCContext * context, uint8_t *base, const XenolithImport *import))
{
    PPCFunc *binding = import->binding ? import->binding : xl_exception_routine(import->name);
    if (!binding) {
        xenolith_stop("the import %s (%s, ordinal %u), called from 0x%08X, is not implemented\n"
                      "  host code can supply it: PPC_FUNC(__imp__%s) { ... }",
                      import->name, import->library, import->ordinal, (uint32_t)context->lr - 4,
                      import->name);
    }
    binding(XL_PASS(*context), base);
}
