/* Calls from the guest into the kernel, and from the host into the guest. */
#include "../kernel.h"

#include <stdarg.h>
#include <stdio.h>

#include "loader.h"
#include "xenolith/float_model.h"

_Thread_local PPCContext *xl_caller;
static _Thread_local const char *call_name = "the runtime";

void *xl_allocated(void *memory)
{
    if (!memory) {
        xenolith_stop("the host is out of memory");
    }
    return memory;
}

static PPCRegister *argument_register(PPCContext *context, unsigned index)
{
    return (PPCRegister *)context + 3 + index;
}

uint64_t xl_argument(unsigned index)
{
    return index < REGISTER_ARGUMENTS
               ? argument_register(xl_caller, index)->u64
               : load64(xl_caller->r1.u32 + STACK_ARGUMENTS + 8 * (index - REGISTER_ARGUMENTS));
}

static Address call_site(void)
{
    return xl_caller ? (Address)xl_caller->lr - 4 : 0;
}

void xl_trace(const char *format, ...)
{
    if (xl_options.trace_imports) {
        va_list arguments;
        va_start(arguments, format);
        vfprintf(stderr, format, arguments);
        va_end(arguments);
        fflush(stderr); /* Windows buffers it */
    }
}

/* Reading FPSCR stops a guest that should have had a scaled result, before that can be seen. */
static void check_float_results(PPCContext *context)
{
    if (context->fpscr.guest & (XL_FPSCR_OE | XL_FPSCR_UE)) {
        xl_read_fpscr(context);
    }
}

void xl_begin_call(PPCContext *context, const char *name, unsigned argument_count)
{
    xl_set_in_kernel(true);
    xl_poll_code();
    check_float_results(context);
    xl_caller = context;
    call_name = name;
    if (!xl_options.trace_imports) {
        return;
    }
    /* One write, so that the lines of threads do not mix. */
    char list[MOST_ARGUMENTS * sizeof ", 0xFFFFFFFF"] = "";
    for (unsigned index = 0; index < argument_count; index++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s0x%X", index ? ", " : "",
                 (uint32_t)xl_argument(index));
    }
    xl_trace("0x%08X: %s(%s)\n", call_site(), name, list);
}

void xl_return(PPCContext *context, uint64_t result)
{
    context->r3.u64 = result;
    if (xl_options.trace_imports) {
        xl_trace("0x%08X: %s returned 0x%X\n", call_site(), call_name, (uint32_t)result);
    }
}

void xl_refuse(const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    xenolith_stop("%s, called from 0x%08X: %s", call_name, call_site(), message);
}

uint32_t xenolith_call(PPCContext *caller, uint32_t function, const uint32_t *arguments,
                       unsigned count)
{
    /* Leaves alone what a leaf keeps below its stack pointer, and gives the callee its own place
     * for arguments. */
    enum { FRAME_SIZE = 0x200 };
    if (count > REGISTER_ARGUMENTS) {
        xenolith_stop("xenolith_call takes at most %d arguments", REGISTER_ARGUMENTS);
    }
    PPCContext context = {.r13 = caller->r13, .fpscr = caller->fpscr, .msr = caller->msr};
    context.r1.u64 = caller->r1.u32 - FRAME_SIZE;
    store32(context.r1.u32, caller->r1.u32);
    for (unsigned index = 0; index < count; index++) {
        argument_register(&context, index)->u64 = arguments[index];
    }
    PPCContext *outer_caller = xl_caller;
    const char *outer_name = call_name;
    bool was_in_kernel = xl_set_in_kernel(false);
    PPCContext *outer_context = xl_enter_context(&context);
    xl_function_at(function, call_site())(&context, xl_base);
    xl_enter_context(outer_context);
    xl_poll_code();
    check_float_results(&context);
    xl_set_in_kernel(was_in_kernel);
    xl_caller = outer_caller;
    call_name = outer_name;
    caller->fpscr = context.fpscr;
    return context.r3.u32;
}
