/* The kernel's side of exceptions: offering one to each frame's handler, unwinding, and __try.
 * The handlers of C++ are the guest's own, so what they are given is laid out as on the console. */
#define XL_WHOLE_CONTEXT
#include "xenolith/frames.h"

#include <string.h>

#include "xenolith/generated.h"

XL_DEFINE_NEWEST_FRAME();

/* CONTEXT */
enum {
    XL_STATE_ADDRESS = 8,
    XL_STATE_LINK = 12,
    XL_STATE_GENERAL = 24,
    XL_STATE_FPSCR = 288,
    XL_STATE_SIZE = 2624,
};

/* DISPATCHER_CONTEXT, and what a handler answers. */
enum {
    XL_DISPATCH_PLACE = 0,
    XL_DISPATCH_ENTRY = 4,
    XL_DISPATCH_FRAME = 8,
    XL_DISPATCH_STATE = 12
};
enum { XL_CONTINUE_EXECUTION, XL_CONTINUE_SEARCH, XL_NESTED_EXCEPTION, XL_COLLIDED_UNWIND };

/* What a routine here keeps on the guest's stack, from its stack pointer up. The first part is
 * for callees' arguments, and the last is what a leaf may be using below the caller's pointer. */
enum {
    XL_WORK_DISPATCH = 0x60,
    XL_WORK_POINTERS = 0x70,
    XL_WORK_RECORD = 0x80,
    XL_WORK_STATE = XL_WORK_RECORD + (int)XL_RECORD_SIZE,
    XL_WORK_END = XL_WORK_STATE + (int)XL_STATE_SIZE,
    XL_WORK_SIZE = XL_WORK_END + 0x200,
};

/* A routine's own guest frame, for calls of handlers. They run on the caller's context, since a
 * kernel that calls back into the guest may take the stack pointer from there. */
typedef struct {
    PPCContext saved, *context;
    uint8_t *base;
    uint32_t stack;
    uint32_t record;
} XlWork;

static void xl_begin_work(XlWork *work, PPCContext *context, uint8_t *base, uint32_t top)
{
    work->saved = *context;
    work->context = context;
    work->base = base;
    work->stack = (top - XL_WORK_SIZE) & ~15U;
    work->record = work->stack + XL_WORK_RECORD;
    memset(XL_HOST_ADDRESS(work->stack), 0, XL_WORK_END);
    PPC_STORE_U32(work->stack, top);
}

static uint32_t xl_call_guest(XlWork *work, uint32_t function, uint32_t place)
{
    work->context->r1.u64 = work->stack;
    work->context->lr = 0; /* A handler that checks its caller would take the last call for that. */
    xl_resolve(XL_PASS(*work->context), work->base, function, place)(XL_PASS(*work->context),
                                                                     work->base);
    return work->context->r3.u32;
}

/* Handlers get the addresses and the float status. The other registers are in host variables. */
static void xl_store_state(PPCContext *context, uint8_t *base, uint32_t state, uint32_t stack,
                           uint32_t address)
{
    PPC_STORE_U32(state + XL_STATE_ADDRESS, address);
    PPC_STORE_U32(state + XL_STATE_LINK, address);
    PPC_STORE_U64(state + XL_STATE_GENERAL + 8 * 1, stack);
    PPC_STORE_U64(state + XL_STATE_GENERAL + 8 * 2, context->r2.u64);
    PPC_STORE_U64(state + XL_STATE_GENERAL + 8 * 13, context->r13.u64);
    PPC_STORE_U64(state + XL_STATE_FPSCR, xl_read_fpscr(context));
}

static uint32_t xl_stack_of(const XlFrame *frame)
{
    return frame->snapshot ? (uint32_t)frame->snapshot->general[1] : frame->establisher;
}

static bool xl_is_live(const XlFrame *frame)
{
    return frame->place && !frame->is_unwound;
}

/* The frame with that establisher, or null. */
static XlFrame *xl_find_frame(uint32_t establisher)
{
    XlFrame *frame = xl_newest_frame;
    while (frame && !(xl_is_live(frame) && frame->establisher == establisher)) {
        frame = frame->older;
    }
    return frame;
}

static uint32_t xl_call_handler(XlWork *work, const XlFrame *frame)
{
    uint8_t *base = work->base;
    uint32_t dispatch = work->stack + XL_WORK_DISPATCH, state = work->stack + XL_WORK_STATE;
    PPC_STORE_U32(dispatch + XL_DISPATCH_PLACE, frame->place);
    PPC_STORE_U32(dispatch + XL_DISPATCH_ENTRY, frame->entry);
    PPC_STORE_U32(dispatch + XL_DISPATCH_FRAME, frame->establisher);
    PPC_STORE_U32(dispatch + XL_DISPATCH_STATE, state);
    work->context->r3.u64 = work->record;
    work->context->r4.u64 = frame->establisher;
    work->context->r5.u64 = state;
    work->context->r6.u64 = dispatch;
    uint32_t function = PPC_LOAD_U32(frame->entry);
    uint32_t answer = xl_call_guest(work, PPC_LOAD_U32(function - 8), frame->place);
    if (answer > XL_COLLIDED_UNWIND) {
        xenolith_stop("the exception handler of the function at 0x%08X gave the invalid answer %u",
                      function, answer);
    }
    return answer;
}

/* True if a handler has dealt with the cause and wants the program to go on where it was. */
static bool xl_dispatch(XlWork *work, uint32_t stack)
{
    uint8_t *base = work->base;
    uint32_t state = work->stack + XL_WORK_STATE;
    uint32_t address = PPC_LOAD_U32(work->record + XL_RECORD_ADDRESS);
    uint8_t original[XL_STATE_SIZE];
    xl_store_state(work->context, base, state, stack, address);
    memcpy(original, XL_HOST_ADDRESS(state), sizeof original);
    for (const XlFrame *frame = xl_newest_frame; frame; frame = frame->older) {
        if (!xl_is_live(frame) || xl_call_handler(work, frame) != XL_CONTINUE_EXECUTION) {
            continue;
        }
        const char *obstacle = PPC_LOAD_U32(work->record + XL_RECORD_FLAGS) & XL_NONCONTINUABLE
                                   ? "which is not continuable"
                               : memcmp(original, XL_HOST_ADDRESS(state), sizeof original) != 0
                                   ? "with changed registers, which is not supported"
                                   : NULL;
        if (obstacle) {
            xenolith_stop("a handler continues after the exception 0x%08X at 0x%08X, %s",
                          PPC_LOAD_U32(work->record + XL_RECORD_CODE), address, obstacle);
        }
        return true;
    }
    return false;
}

/* An older dispatch has marked the frames that it unwound, so a handler that reports a collision
 * with it has nothing to add. */
static void xl_unwind_frame(XlWork *work, XlFrame *frame, bool is_target, uint32_t target)
{
    uint8_t *base = work->base;
    uint32_t flags = PPC_LOAD_U32(work->record + XL_RECORD_FLAGS) | XL_UNWINDING;
    PPC_STORE_U32(work->record + XL_RECORD_FLAGS, is_target ? flags | XL_TARGET_UNWIND : flags);
    xl_store_state(work->context, base, work->stack + XL_WORK_STATE, xl_stack_of(frame), target);
    xl_call_handler(work, frame);
    PPC_STORE_U32(work->record + XL_RECORD_FLAGS, flags);
    frame->is_unwound = !is_target;
    frame->next_scope = 0;
}

/* Unwinds the frames newer than `kept`. Without a record, handlers see STATUS_UNWIND. */
static void xl_unwind_to(XlWork *work, const XlFrame *kept, uint32_t record, uint32_t target)
{
    uint8_t *base = work->base;
    PPC_STORE_U32(work->record + XL_RECORD_CODE, 0xC0000027);
    work->record = record ? record : work->record;
    for (XlFrame *frame = xl_newest_frame; frame != kept; frame = frame->older) {
        if (xl_is_live(frame)) {
            xl_unwind_frame(work, frame, false, target);
        }
    }
}

XL_C_FUNCTION void xl_capture_context(XlSnapshot *snapshot, const PPCContext *context)
{
    const char *registers = (const char *)context;
    memcpy(snapshot->general + 14, registers + offsetof(PPCContext, r14), 18 * sizeof(uint64_t));
    memcpy(snapshot->floats + 14, registers + offsetof(PPCContext, f14), 18 * sizeof(double));
    memcpy(snapshot->conditions + 8, registers + offsetof(PPCContext, cr2), 12);
    memcpy(snapshot->vectors + 14, registers + offsetof(PPCContext, v14), 18 * sizeof(XlVector));
    memcpy(snapshot->vectors + 64, registers + offsetof(PPCContext, v64), 64 * sizeof(XlVector));
    snapshot->link = context->lr;
}

static void xl_restore_context(PPCContext *context, const XlSnapshot *snapshot)
{
    char *registers = (char *)context;
    memcpy(registers + offsetof(PPCContext, r14), snapshot->general + 14, 18 * sizeof(uint64_t));
    memcpy(registers + offsetof(PPCContext, f14), snapshot->floats + 14, 18 * sizeof(double));
    memcpy(registers + offsetof(PPCContext, cr2), snapshot->conditions + 8, 12);
    memcpy(registers + offsetof(PPCContext, v14), snapshot->vectors + 14, 18 * sizeof(XlVector));
    memcpy(registers + offsetof(PPCContext, v64), snapshot->vectors + 64, 64 * sizeof(XlVector));
    context->lr = snapshot->link;
    context->r1.u64 = snapshot->general[1];
}

/* What belongs to the thread, not to a frame, stays as the handlers left it. */
static void xl_hand_back(PPCContext *context, const PPCContext *current)
{
    context->fpscr = current->fpscr;
    context->msr = current->msr;
}

static void xl_end_work(XlWork *work)
{
    xl_hand_back(&work->saved, work->context);
    *work->context = work->saved;
}

static XL_NORETURN void xl_resume(XlFrame *frame, const PPCContext *current, uint32_t target,
                                  uint32_t result)
{
    if (!frame->snapshot) {
        xenolith_stop("unwinding is to resume at 0x%08X, in a function with no known resume point",
                      target);
    }
    xl_hand_back(frame->context, current);
    xl_restore_context(frame->context, frame->snapshot);
    frame->context->r3.u64 = result;
    frame->context->ctr.u64 = target;
    xl_newest_frame = frame;
    XL_HOST_LONGJMP(frame->snapshot->host);
}

XL_C_FUNCTION void xl_try_resuming(PPCContext *context, uint32_t stack, uint32_t target)
{
    for (XlFrame *frame = xl_newest_frame; frame; frame = frame->older) {
        if (xl_is_live(frame) && frame->snapshot && xl_stack_of(frame) == stack) {
            xl_resume(frame, context, target, target);
        }
    }
}

XL_C_FUNCTION XL_NORETURN void xl_unknown_resume_point(PPCContext *context)
{
    xenolith_stop("unwinding is to resume at 0x%08X, which is not a known resume point",
                  context->ctr.u32);
}

/* Returns only if the target's handler has put the caller's own state in place of the target's:
 * that is how C++ gets to run a catch block while the thrown object is still on the stack. */
static void xl_unwind(PPCContext *context, uint8_t *base, uint32_t establisher, uint32_t target,
                      uint32_t record, uint32_t result)
{
    XlFrame *frame = xl_find_frame(establisher);
    if (!frame) {
        xenolith_stop("RtlUnwind is to resume at 0x%08X, but no running function with a handler "
                      "has the frame 0x%08X",
                      target, establisher);
    }
    XlWork work;
    xl_begin_work(&work, context, base, context->r1.u32);
    xl_unwind_to(&work, frame, record, target);
    xl_unwind_frame(&work, frame, true, target);
    uint32_t stack = (uint32_t)PPC_LOAD_U64(work.stack + XL_WORK_STATE + XL_STATE_GENERAL + 8);
    if (stack != work.saved.r1.u32 || target != (uint32_t)work.saved.lr) {
        xl_resume(frame, context, target, result);
    }
    xl_end_work(&work);
    context->r3.u64 = result;
}

XL_C_FUNCTION void xl_unwind_for_jump(PPCContext *context, uint8_t *base, XlFrame *kept,
                                      uint32_t stack, uint32_t target)
{
    XlWork work;
    xl_begin_work(&work, context, base, context->r1.u32);
    xl_unwind_to(&work, kept, 0, target);
    /* The back chain tells whether that frame is of the very function that called setjmp. */
    if (kept && xl_is_live(kept) && kept->establisher == PPC_LOAD_U32(stack)) {
        xl_unwind_frame(&work, kept, true, target);
    }
    xl_end_work(&work);
}

static void xl_raise(PPCContext *context, uint8_t *base, XlWork *work)
{
    uint32_t code = PPC_LOAD_U32(work->record + XL_RECORD_CODE), address = (uint32_t)context->lr;
    PPC_STORE_U32(work->record + XL_RECORD_ADDRESS, address);
    /* A thread's name is meant for a debugger, which would resume the program. */
    if (!xl_dispatch(work, context->r1.u32) && code != XL_SET_THREAD_NAME) {
        xenolith_stop("nothing handles the exception 0x%08X%s, raised at 0x%08X", code,
                      code == 0xE06D7363 ? " (a C++ throw)" : "", address - 4);
    }
    xl_end_work(work);
}

static void xl_raise_exception(XL_PLAIN)
{
    XlWork work;
    xl_begin_work(&work, &CTX, base, CTX.r1.u32);
    work.record = CTX.r3.u32;
    xl_raise(&CTX, base, &work);
}

static void xl_raise_status(XL_PLAIN)
{
    XlWork work;
    xl_begin_work(&work, &CTX, base, CTX.r1.u32);
    PPC_STORE_U32(work.record + XL_RECORD_CODE, CTX.r3.u32);
    PPC_STORE_U32(work.record + XL_RECORD_FLAGS, XL_NONCONTINUABLE);
    xl_raise(&CTX, base, &work);
}

static void xl_unwind_routine(XL_PLAIN)
{
    xl_unwind(&CTX, base, CTX.r3.u32, CTX.r4.u32, CTX.r5.u32, CTX.r6.u32);
}

static void xl_capture_routine(XL_PLAIN)
{
    memset(XL_HOST_ADDRESS(CTX.r3.u32), 0, XL_STATE_SIZE);
    xl_store_state(&CTX, base, CTX.r3.u32, CTX.r1.u32, (uint32_t)CTX.lr);
}

/* One __try. `action` is a filter, or 1 for one that always catches; or if there is no `target`,
 * the __finally block. */
typedef struct {
    uint32_t start, end, action, target;
} XlScope;

static XlScope xl_load_scope(uint8_t *base, uint32_t table, uint32_t index)
{
    uint32_t address = table + 4 + 16 * index;
    XlScope scope = {PPC_LOAD_U32(address), PPC_LOAD_U32(address + 4), PPC_LOAD_U32(address + 8),
                     PPC_LOAD_U32(address + 12)};
    return scope;
}

static bool xl_is_in_scope(XlScope scope, uint32_t address)
{
    return address >= scope.start && address < scope.end;
}

static int32_t xl_call_funclet(XlWork *work, const XlFrame *frame, XlScope scope, uint32_t argument)
{
    work->context->r3.u64 = argument;
    work->context->r12.u64 = frame->establisher;
    return (int32_t)xl_call_guest(work, scope.action, frame->place);
}

static uint32_t xl_try_filters(XlWork *work, const XlFrame *frame, uint32_t table, uint32_t state)
{
    uint8_t *base = work->base;
    uint32_t pointers = work->stack + XL_WORK_POINTERS;
    PPC_STORE_U32(pointers, work->record);
    PPC_STORE_U32(pointers + 4, state);
    for (uint32_t index = frame->next_scope; index < PPC_LOAD_U32(table); index++) {
        XlScope scope = xl_load_scope(base, table, index);
        if (!scope.target || !xl_is_in_scope(scope, frame->place)) {
            continue;
        }
        int32_t verdict = scope.action == 1 ? 1 : xl_call_funclet(work, frame, scope, pointers);
        if (verdict < 0) {
            return XL_CONTINUE_EXECUTION;
        }
        if (verdict > 0) {
            work->context->r1.u64 = work->stack;
            xl_unwind(work->context, base, frame->establisher, scope.target, work->record,
                      PPC_LOAD_U32(work->record + XL_RECORD_CODE));
        }
    }
    return XL_CONTINUE_SEARCH;
}

static void xl_run_finally_blocks(XlWork *work, XlFrame *frame, uint32_t table, uint32_t state)
{
    uint8_t *base = work->base;
    bool is_target = PPC_LOAD_U32(work->record + XL_RECORD_FLAGS) & XL_TARGET_UNWIND;
    uint32_t target = PPC_LOAD_U32(state + XL_STATE_ADDRESS);
    for (uint32_t index = frame->next_scope; index < PPC_LOAD_U32(table); index++) {
        XlScope scope = xl_load_scope(base, table, index);
        if (!xl_is_in_scope(scope, frame->place)) {
            continue;
        }
        if (is_target && (xl_is_in_scope(scope, target) || scope.target == target)) {
            return;
        }
        if (!scope.target) {
            /* An exception out of the block must not run it again. */
            frame->next_scope = index + 1;
            xl_call_funclet(work, frame, scope, true);
        }
    }
}

static void xl_scope_handler(XL_PLAIN)
{
    XlFrame *frame = xl_find_frame(CTX.r4.u32);
    if (!frame) {
        xenolith_stop("__C_specific_handler was given the frame 0x%08X, which is not running",
                      CTX.r4.u32);
    }
    XlWork work;
    xl_begin_work(&work, &CTX, base, CTX.r1.u32);
    work.record = CTX.r3.u32;
    uint32_t table = PPC_LOAD_U32(PPC_LOAD_U32(frame->entry) - 4), answer = XL_CONTINUE_SEARCH;
    if (PPC_LOAD_U32(work.record + XL_RECORD_FLAGS) & XL_ANY_UNWINDING) {
        xl_run_finally_blocks(&work, frame, table, CTX.r5.u32);
    } else {
        answer = xl_try_filters(&work, frame, table, CTX.r5.u32);
    }
    xl_end_work(&work);
    CTX.r3.u64 = answer;
}

XL_C_FUNCTION PPCFunc *xl_exception_routine(const char *name)
{
    static const struct {
        const char *name;
        PPCFunc *function;
    } routines[] = {
        {"RtlRaiseException", xl_raise_exception},  {"RtlRaiseStatus", xl_raise_status},
        {"RtlUnwind", xl_unwind_routine},           {"RtlCaptureContext", xl_capture_routine},
        {"__C_specific_handler", xl_scope_handler},
    };
    for (size_t index = 0; index < sizeof routines / sizeof *routines; index++) {
        if (strcmp(routines[index].name, name) == 0) {
            return routines[index].function;
        }
    }
    return NULL;
}

XL_C_FUNCTION bool xenolith_raise_fault(uint8_t *base, const XenolithFault *fault)
{
    /* Handlers may fault in turn, so each fault has a part of the memory to itself. */
    enum { DEEPEST_NESTING = 4 };
    uint32_t depth = 0;
    for (const XlFrame *frame = xl_newest_frame; frame; frame = frame->older) {
        depth += !frame->entry;
    }
    const XlFrame *newest = xl_newest_frame;
    if (!newest || depth == DEEPEST_NESTING) {
        return false;
    }
    uint32_t top = fault->stack + fault->stack_size / DEEPEST_NESTING * (DEEPEST_NESTING - depth);
    XlWork work;
    /* The function that faulted expects even its scratch registers to stay. */
    PPCContext context = *newest->context;
    xl_begin_work(&work, &context, base, top);
    /* A signal handler starts in a float mode of the host's choosing. */
    XL_FLOAT_STATE(context)->collecting = false;
    xl_switch_mode(&XL_SPARE(context).fpscr, XL_MODE_SCALAR);
    XL_PUBLISH_ROUNDING(context);
    PPC_STORE_U32(work.record + XL_RECORD_CODE, fault->code);
    PPC_STORE_U32(work.record + XL_RECORD_ADDRESS, newest->place);
    PPC_STORE_U32(work.record + XL_RECORD_PARAMETER_COUNT, 2);
    PPC_STORE_U32(work.record + XL_RECORD_PARAMETERS, fault->is_write);
    PPC_STORE_U32(work.record + XL_RECORD_PARAMETERS + 4, fault->address);
    XlFrame mark;
    xl_enter_frame(&mark, &context, 0, top);
    bool continues = xl_dispatch(&work, xl_stack_of(newest));
    xl_newest_frame = mark.older;
    return continues;
}
