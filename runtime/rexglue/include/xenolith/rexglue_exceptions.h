/* Guest exceptions on the ReXGlue SDK, whose own routines for them do nothing. */
#pragma once
#include <algorithm>
#include <csignal>

#include "rexglue_handlers.h"

#if XL_SDK_KERNEL_IS_KNOWN
#include <rex/exception_handler.h>
#include <rex/runtime.h>
#include <rex/system/kernel_state.h>
#include <rex/system/xthread.h>
#endif

#define XL_EXCEPTION_ROUTINES(each)                                                      \
    each(RtlRaiseException) each(RtlRaiseStatus) each(RtlUnwind) each(RtlCaptureContext) \
        each(__C_specific_handler)

/* What the executable shares with its modules, each of which is a shared library. */
struct XlExecutable {
    XlUnwinding *(*locate_unwinding)();
    XlThreadState *(*locate_thread_state)();
    decltype(xenolith_switch_fiber) *switch_fiber;
    void (*forget_fibers)(uint32_t start, uint32_t size);
    uint64_t *line_states;
    struct XlTitleCode *(*share_code)();
#define XL_MEMBER(name) PPCFunc *routine_##name;
    XL_EXCEPTION_ROUTINES(XL_MEMBER)
#undef XL_MEMBER
};

#ifdef XL_IS_SEPARATE_MODULE
static const XlExecutable *xl_executable;

#define XL_DEFINE_ROUTINE(name)                   \
    PPC_FUNC(xl_##name)                           \
    {                                             \
        xl_executable->routine_##name(ctx, base); \
    }
#else
#if XL_SDK_KERNEL_IS_KNOWN
/* The SDK shows the name in its log, and passes it on to the host's debugger. */
static void xl_name_thread(uint8_t *base, uint32_t record)
{
    enum : uint32_t { NAME = XL_RECORD_PARAMETERS + 4, THREAD = NAME + 4, ITSELF = UINT32_MAX };
    uint32_t text = PPC_LOAD_U32(record + NAME), number = PPC_LOAD_U32(record + THREAD);
    if (PPC_LOAD_U32(record + XL_RECORD_CODE) != XL_SET_THREAD_NAME ||
        PPC_LOAD_U32(record + XL_RECORD_PARAMETER_COUNT) < 3 || !text) {
        return;
    }
    std::string name((const char *)XL_HOST_ADDRESS(text));
    std::ranges::replace_if(name, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
    if (number == ITSELF) {
        rex::system::XThread::GetCurrentThread()->set_name(name);
    } else if (auto thread = rex::Runtime::instance()->kernel_state()->GetThreadByID(number)) {
        thread->set_name(name);
    }
}
#else
#define xl_name_thread(base, record) (void)0
#endif

/* A port may define the weak name. No other file refers to it, since a linker for Windows would
 * then take the SDK's. */
#define XL_DEFINE_ROUTINE(name)                                         \
    PPC_FUNC(__imp__##name);                                            \
    PPC_WEAK_FUNC(__imp__##name)                                        \
    {                                                                   \
        static PPCFunc *const routine = xl_exception_routine(#name);    \
        if constexpr (std::string_view(#name) == "RtlRaiseException") { \
            xl_name_thread(base, ctx.r3.u32);                           \
        }                                                               \
        routine(ctx, base);                                             \
    }                                                                   \
    PPC_FUNC(xl_##name)                                                 \
    {                                                                   \
        __imp__##name(ctx, base);                                       \
    }
#endif
XL_EXCEPTION_ROUTINES(XL_DEFINE_ROUTINE)

#if !XL_SDK_KERNEL_IS_KNOWN
#define xl_catch_faults(base) (void)0
#elif !defined(XL_IS_SEPARATE_MODULE)
PPC_FUNC(__imp__MmCreateKernelStack);

static uint32_t xl_handler_stack(uint8_t *base, uint32_t size)
{
    uint32_t &stack = xl_thread_resources.handler_stack;
    stack = stack ? stack : xl_idle_stacks.take();
    if (!stack) {
        PPCContext context = *xl_newest_frame->context;
        context.r3.u64 = size;
        context.r4.u64 = 0;
        __imp__MmCreateKernelStack(context, base);
        stack = context.r3.u32 - size;
    }
    return stack;
}

static bool xl_is_stack_overflow(uint8_t *base, uint32_t address)
{
    enum { STACK_LIMIT_FIELD = 0x74, GUARD_SIZE = 0x10000 };
    uint32_t limit = PPC_LOAD_U32(xl_newest_frame->context->r13.u32 + STACK_LIMIT_FIELD);
    return address < limit && limit - address <= GUARD_SIZE;
}

/* True if the access is to be tried again. Does not return if the guest catches the fault. */
static bool xl_offer_to_guest(uint8_t *base, uint32_t address, bool is_write)
{
    enum { HANDLER_STACK_SIZE = 1 << 18 };
#ifndef _WIN32 /* The SDK's handler blocks the signal, and ours may never return to it. */
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
#endif
    XenolithFault fault = {xl_is_stack_overflow(base, address) ? 0xC00000FD : 0xC0000005, address,
                           is_write, xl_handler_stack(base, HANDLER_STACK_SIZE),
                           HANDLER_STACK_SIZE};
    XlFloatState interrupted = xl_thread_state.fpscr;
    bool continues = xenolith_raise_fault(base, &fault);
    xl_thread_state.fpscr = interrupted;
    return continues;
}

/* Gets the faults that are neither for a device nor for a page that the GPU watches. */
static bool xl_handle_fault(rex::arch::Exception *exception, void *memory)
{
    using Exception = rex::arch::Exception;
    /* After the SDK has shut down, its handler must give way to the one that was there before. */
    if (!rex::runtime::MMIOHandler::global_handler()) {
        rex::arch::ExceptionHandler::Uninstall(xl_handle_fault, memory);
        return true;
    }
    uint8_t *base = (uint8_t *)memory;
    uint64_t offset = exception->fault_address() - (uintptr_t)base;
    if (exception->code() != Exception::Code::kAccessViolation || offset > UINT32_MAX) {
#ifdef _WIN32
        return false;
#else /* The SDK would try the instruction again for ever. */
        xl_last_fault = {exception->pc(), false, 0};
        if (exception->code() != Exception::Code::kAccessViolation) {
            xenolith_stop("Illegal instruction at host address 0x%zx", (size_t)exception->pc());
        }
        xenolith_stop("Segmentation fault at host address 0x%zx, outside guest memory",
                      (size_t)exception->fault_address());
#endif
    }
    uint32_t address = (uint32_t)offset - xl_view_offset((uint32_t)offset);
    bool is_write =
        exception->access_violation_operation() == Exception::AccessViolationOperation::kWrite;
    if (is_write && !XL_OPENS_DATA_AT_START && xl_open_for_host(base, address, exception->pc())) {
        return true;
    }
    /* A device register would not fault on the console, so the guest does not get to hide that. */
    bool is_device = xl_is_device_address(address);
    if (!is_device && xl_newest_frame && xl_offer_to_guest(base, address, is_write)) {
        return true;
    }
    enum { NULL_PAGES = 0x10000 };
    const char *advice = address < NULL_PAGES ? ": a null pointer" : "";
    if (is_device) {
        advice = ", a device register; list the instruction under [mmio.gpu] or [mmio.apu]";
    }
#ifdef _WIN32 /* The system goes on to the port's crash report, or to a debugger. */
    REXCPU_WARN("the guest crashed on an access to 0x{:08X}{}", address, advice);
    return false;
#else         /* The SDK would try the access again for ever. */
    xl_last_fault = {exception->pc(), true, address};
    xl_faulted_memory = base;
    xenolith_stop("the guest crashed on an access to 0x%08X%s", address, advice);
#endif
}

/* The SDK's own handler is in place by now, and so comes first. */
static void xl_catch_faults(uint8_t *base)
{
    rex::arch::ExceptionHandler::Uninstall(xl_handle_fault, base);
    rex::arch::ExceptionHandler::Install(xl_handle_fault, base);
}
#endif
