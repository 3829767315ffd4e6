/* Guest exceptions. Guest registers live in host variables, so no table could unwind a guest
 * frame. Instead each function with a handler keeps a record on the host's stack while it runs. */
#pragma once
#include "host_jump.h"
#include "newest_frame.h"
#include "program.h"
#include "vector_type.h"

/* For a function that can go on after an exception: its preserved registers, by number. Generated
 * code keeps up to date those that anything reads afterwards. */
typedef struct {
    uint64_t general[32], link;
    double floats[32];
    uint8_t conditions[32];
    XlVector vectors[128];
    jmp_buf host;
} XlSnapshot;

typedef struct XlFrame {
    struct XlFrame *older;
    PPCContext *context;
    XlSnapshot *snapshot; /* Null if the function has no resume point */
    uint32_t entry;       /* Of its .pdata record; 0 marks where a fault is being handled */
    uint32_t establisher; /* The stack pointer on entry, by which handlers know the frame */
    /* The call that it is in, or else an address that the handler's tables treat as they do the
     * current one. 0 during the prologue. */
    volatile uint32_t place;
    uint32_t next_scope; /* The scopes of __try before this one have been left by unwinding */
    bool is_unwound;     /* It stays on the stack while a catch block runs, but is finished */
} XlFrame;

/* The handler of a fault must see memory as the program has it at that point. */
#define XL_FRAME_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

XL_INLINE void xl_enter_frame(XlFrame *frame, PPCContext *context, uint32_t entry, uint32_t stack)
{
    XlFrame **newest = &xl_newest_frame;
    frame->older = *newest;
    frame->context = context;
    frame->snapshot = 0;
    frame->entry = entry;
    frame->establisher = stack;
    frame->place = 0;
    frame->next_scope = 0;
    frame->is_unwound = false;
    XL_FRAME_FENCE();
    *newest = frame;
    XL_FRAME_FENCE();
}

XL_INLINE void xl_note_place(XlFrame *frame, uint32_t address)
{
    XL_FRAME_FENCE();
    frame->place = address;
    XL_FRAME_FENCE();
}

/* These are for the body of a function that declares `xl_frame`, and perhaps `xl_snapshot`. */
#define XL_ENTER_FRAME(entry, stack) xl_enter_frame(&xl_frame, &CTX, entry, stack)
#define XL_LEAVE_FRAME() (XL_FRAME_FENCE(), xl_newest_frame = xl_frame.older)
#define XL_PLACE(address) xl_note_place(&xl_frame, address)
#define XL_ATTACH_SNAPSHOT() (xl_frame.snapshot = &xl_snapshot)
#define XL_CAPTURE_CONTEXT() xl_capture_context(&xl_snapshot, &CTX)
#define XL_CAPTURED (*(volatile XlSnapshot *)&xl_snapshot)
#define XL_CAPTURE_GENERAL(number, value) XL_CAPTURED.general[number] = value
#define XL_CAPTURE_LINK(number, value) XL_CAPTURED.link = value
#define XL_CAPTURE_FLOAT(number, value) XL_CAPTURED.floats[number] = value
#define XL_CAPTURE_CONDITION(number, value) XL_CAPTURED.conditions[number] = value
#define XL_CAPTURE_VECTOR(number, value) XL_CAPTURED.vectors[number] = value
/* True the second time, with the registers in the context and the resume point in CTR. */
#define XL_RESUMES() XL_HOST_SETJMP(xl_snapshot.host)

XL_EXTERN_C void xl_capture_context(XlSnapshot *snapshot, const PPCContext *context);
/* For code that loads r1 and LR and branches. Returns unless that resumes a recorded frame. */
XL_EXTERN_C void xl_try_resuming(PPCContext *context, uint32_t stack, uint32_t target);
XL_EXTERN_C XL_COLD XL_NORETURN void xl_unknown_resume_point(PPCContext *context);

/* EXCEPTION_RECORD, and its flags. */
enum {
    XL_RECORD_CODE = 0,
    XL_RECORD_FLAGS = 4,
    XL_RECORD_ADDRESS = 12,
    XL_RECORD_PARAMETER_COUNT = 16,
    XL_RECORD_PARAMETERS = 20,
    XL_RECORD_SIZE = 80,
    XL_NONCONTINUABLE = 1,
    XL_UNWINDING = 2,
    XL_TARGET_UNWIND = 0x20,
    XL_ANY_UNWINDING = 0x66,
};

enum { XL_SET_THREAD_NAME = 0x406D1388 }; /* The code of an exception */

/* The default for one of the kernel's exception routines, or null for any other name. */
XL_EXTERN_C PPCFunc *xl_exception_routine(const char *name);

/* For longjmp: runs the cleanups between here and `target`, an address in a function whose stack
 * pointer is `stack`. `kept` was the newest frame there. */
XL_EXTERN_C void xl_unwind_for_jump(PPCContext *context, uint8_t *base, XlFrame *kept,
                                    uint32_t stack, uint32_t target);

typedef struct {
    uint32_t code; /* An NTSTATUS */
    uint32_t address;
    bool is_write;
    /* Guest memory for the handlers to run in, below this thread's stack. The stack pointer of the
     * function that faulted is in some host register, so its own stack cannot be used. */
    uint32_t stack, stack_size;
} XenolithFault;

/* Offers a fault to the guest's handlers; call it from the signal handler, with the signal
 * unblocked. Does not return if one catches it. True if the access is to be tried again. */
XL_EXTERN_C bool xenolith_raise_fault(uint8_t *base, const XenolithFault *fault);
