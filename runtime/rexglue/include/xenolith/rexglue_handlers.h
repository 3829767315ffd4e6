/* The handlers of generated code, on the ReXGlue SDK. One source file of each binary includes it.
 */
#pragma once
#include <cstdarg>
#include <cstdio>
#include <string>

#include <rex/chrono/clock.h>
#include <rex/logging.h>
#include <rex/system/mmio_handler.h>
#include <rex/thread/mutex.h>

#include "generated.h"

#include "frames.h"

__thread XlThreadState xl_thread_state;

XL_C_FUNCTION XL_WEAK void xenolith_stop(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    REX_FATAL("xenolith: {}", message);
}

/* Ports depend on the guest going on after any trap, as it does in ReXGlue's own output. */
XL_C_FUNCTION XL_WEAK void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t address,
                                         uint32_t word)
{
    uint32_t service = word ^ XL_DEBUG_TRAP;
    if (service == XL_DEBUG_PRINT || service == XL_DEBUG_PRINT_ALWAYS) {
        std::string text((const char *)XL_HOST_ADDRESS(context->r3.u32), context->r4.u16);
        REXCPU_DEBUG("the guest prints: {}", text);
    } else if (service < XL_DEBUG_LOAD_SYMBOLS || service > XL_DEBUG_NOTIFY) {
        REXCPU_WARN("the guest trapped at 0x{:08X} (instruction 0x{:08X})", address, word);
    }
}

XL_C_FUNCTION XL_WEAK void xenolith_system_instruction(PPCContext *, uint8_t *, uint32_t address,
                                                       uint32_t word)
{
    xenolith_stop("the system instruction 0x%08X at 0x%08X has no counterpart in the SDK; define "
                  "xenolith_system_instruction to handle it",
                  word, address);
}

XL_C_FUNCTION XL_NORETURN void xl_shifted_stack(uint32_t stack)
{
    xenolith_stop("the guest has a stack at 0x%08X, where the SDK shifts memory on this system; "
                  "compile with XENOLITH_SHIFTED_STACKS defined",
                  stack);
}

XL_C_FUNCTION bool xl_read_register(uint32_t address, uint32_t *value)
{
    return rex::runtime::MMIOHandler::global_handler()->CheckLoad(address, value);
}

XL_C_FUNCTION bool xl_write_register(uint32_t address, uint32_t value)
{
    return rex::runtime::MMIOHandler::global_handler()->CheckStore(address, value);
}

XL_C_FUNCTION XL_WEAK uint64_t xenolith_time_base(void)
{
    return rex::chrono::Clock::QueryGuestTickCount();
}

/* The SDK takes the same lock to deliver an interrupt. */
XL_C_FUNCTION XL_WEAK void xenolith_enter_global_lock(void)
{
    rex::thread::global_critical_region::mutex().lock();
    xl_thread_state.lock_depth++;
}

XL_C_FUNCTION XL_WEAK void xenolith_leave_global_lock(void)
{
    if (xl_thread_state.lock_depth != 0) {
        xl_thread_state.lock_depth--;
        rex::thread::global_critical_region::mutex().unlock();
    }
}

XL_C_FUNCTION XL_WEAK bool xenolith_holds_global_lock(void)
{
    return xl_thread_state.lock_depth != 0;
}

/* For what one binary imports from another: the SDK's loader binds no such thing. */
#define XL_UNBOUND_IMPORT(name, library, ordinal)                                                 \
    PPC_FUNC(name);                                                                               \
    PPC_WEAK_FUNC(name)                                                                           \
    {                                                                                             \
        xenolith_stop("ordinal %d of %s, called from 0x%08X, is not implemented; define it with " \
                      "REX_HOOK_RAW(%s)",                                                         \
                      ordinal, library, (uint32_t)ctx.lr - 4, #name);                             \
    }

/* With this SDK no function keeps a record of its frame, so longjmp has none to unwind. */
XL_DEFINE_NEWEST_FRAME();

XL_C_FUNCTION void xl_unwind_for_jump(PPCContext *, uint8_t *, XlFrame *, uint32_t, uint32_t)
{
}
