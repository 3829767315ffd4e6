/* The handlers of generated code, on the ReXGlue SDK. One source file of each binary includes it.
 */
#pragma once
#define XL_WHOLE_CONTEXT
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

#include "rexglue_version.h"
#include XL_SDK_HEADERS

#include "generated.h"

#include "frames.h"
#include "jump.h"
#include "rexglue_report.h"

#ifndef XL_IS_SEPARATE_MODULE
__thread XlThreadState xl_thread_state;
#endif

XL_C_FUNCTION XL_WEAK void xenolith_stop(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    XL_SDK_FATAL((message + xl_describe_crash()).c_str());
}

/* Ports depend on the guest going on after any trap, as it does in ReXGlue's own output. */
XL_C_FUNCTION XL_WEAK void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t address,
                                         uint32_t word)
{
    xl_poll_code();
    uint32_t service = word ^ XL_DEBUG_TRAP;
    if (service == XL_DEBUG_PRINT || service == XL_DEBUG_PRINT_ALWAYS) {
        std::string text((const char *)XL_HOST_ADDRESS(context->r3.u32), context->r4.u16);
        XL_SDK_DEBUG(("the guest prints: " + text).c_str());
    } else if (service < XL_DEBUG_LOAD_SYMBOLS || service > XL_DEBUG_NOTIFY) {
        char text[64];
        std::snprintf(text, sizeof text, "the guest trapped at 0x%08X (instruction 0x%08X)",
                      address, word);
        XL_SDK_WARN(text);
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
    return XL_SDK_READ_REGISTER(address, value);
}

XL_C_FUNCTION bool xl_write_register(uint32_t address, uint32_t value)
{
    return XL_SDK_WRITE_REGISTER(address, value);
}

XL_C_FUNCTION XL_WEAK uint64_t xenolith_time_base(void)
{
    return XL_SDK_TIME_BASE();
}

XL_C_FUNCTION XL_WEAK void xenolith_enter_global_lock(void)
{
    XL_SDK_GLOBAL_LOCK().lock();
    xl_thread_state.lock_depth++;
}

XL_C_FUNCTION XL_WEAK void xenolith_leave_global_lock(void)
{
    if (xl_thread_state.lock_depth != 0) {
        xl_thread_state.lock_depth--;
        XL_SDK_GLOBAL_LOCK().unlock();
    }
}

XL_C_FUNCTION XL_WEAK bool xenolith_holds_global_lock(void)
{
    return xl_thread_state.lock_depth != 0;
}

/* Guest stacks that threads have finished with. The kernel may be gone when a thread ends, so they
 * are kept for the next. */
struct XlIdleStacks {
    std::mutex lock;
    std::vector<uint32_t> addresses;

    void put(uint32_t address)
    {
        std::lock_guard guard(lock);
        addresses.push_back(address);
    }

    /* 0 if there is none */
    uint32_t take()
    {
        std::lock_guard guard(lock);
        uint32_t address = addresses.empty() ? 0 : addresses.back();
        addresses.resize(addresses.size() - (address != 0));
        return address;
    }
};
static XlIdleStacks &xl_idle_stacks = *new XlIdleStacks;

/* What a thread gives back when it ends, which may be in the middle of its functions. */
struct XlThreadResources {
    uint32_t handler_stack = 0; /* For the guest's handlers, from the first fault on */

    ~XlThreadResources()
    {
        XlUnwinding left = {};
        xl_trade_unwinding(&left);
        xl_release_unwinding(&left);
        if (handler_stack) {
            xl_idle_stacks.put(handler_stack);
        }
    }
};
static thread_local XlThreadResources xl_thread_resources;
#define XL_WATCH_THREAD() (void)xl_thread_resources
