/* What every function does to registers and to the stack, and how it is called. The folder
 * interprocedural/ works this out; the passes read it wherever a function calls another. */
#pragma once
#include "cfg/body.h"
#include "ir/passes.h"
#include "ir/types.h"
#include "ppc/float_mode.h"

/* What running some code does to the registers, as its caller sees it. */
typedef struct {
    RegisterSet live_in;   /* It reads the incoming value */
    RegisterSet forwarded; /* It hands the incoming value to an indirect target or to host code */
    RegisterSet clobbered; /* May differ on return */
    RegisterSet surviving; /* The incoming value may still be there on return */
    uint32_t clobbered_words; /* The general registers whose low word may differ */
    int32_t stack_change;     /* If r1 is clobbered: by how much, or STACK_CHANGE_UNKNOWN */
} Effects;

enum { STACK_CHANGE_UNKNOWN = INT32_MIN };

/* The bytes from `start` up to `end`. Empty if those are equal. */
typedef struct {
    int32_t start, end;
} Span;

/* What a function and its callees may touch of the frames of its callers. */
typedef struct {
    Span reads, writes; /* From r1 on entry */
    Span chain_reads;   /* From any address that the back chain leads to */
    bool reads_all, writes_all;
    bool reaches_locals;   /* Any of its caller's, by a pointer or through code that is not known */
    bool touches_below;    /* It uses the stack below r1, as any function with a frame does */
    bool calls_indirectly; /* With the r1 that it was given, so the target sees the same frames */
    /* Of the general registers that it forwards, those that an indirect target may read. The rest
     * go only to host code or into a buffer of setjmp. */
    uint32_t read_by_targets;
} StackAccess;

/* Why a function has to keep its saved registers on the stack. */
typedef enum {
    LITERAL_NOT,
    LITERAL_BY_REQUEST,
    LITERAL_WALKS_STACK,
    LITERAL_LEAKS_STACK_POINTER,
    LITERAL_POINTS_AT_SAVE,
    LITERAL_LOSES_STACK_POINTER,
    LITERAL_OBSERVED_BY_CALLEE,
    LITERAL_COLLECTOR,
} LiteralReason;

/* Things that a function or anything it calls may do. */
typedef enum {
    REACHES_HOST = 1 << 0,
    REACHES_SCALAR_MODE = 1 << 1,
    REACHES_VECTOR_MODE = 1 << 2,
    REACHES_MODE_SETTING = 1 << 3, /* Changes the rounding mode or VSCR[NJ] */
    REACHES_HOOK = 1 << 4,         /* A place where a port may have put its own code */
} Reach;

#define REACHES_ANYTHING \
    (REACHES_HOST | REACHES_SCALAR_MODE | REACHES_VECTOR_MODE | REACHES_MODE_SETTING | REACHES_HOOK)

/* How generated code enters and leaves a function. */
typedef struct {
    bool by_value; /* Otherwise it is a plain PPCFunc, with no parameters and no result */
    RegisterSet parameters;
    uint32_t words;      /* The general registers among them and the result that are IR_I32 */
    PpcRegister result;  /* Or PPC_NO_REGISTER */
    RegisterSet outputs; /* Left in the context, or the result, on return */
    FloatMode entry_mode;
} Signature;

typedef struct {
    Body body;
    Effects effects;
    StackAccess stack;
    Signature signature;
    RegisterSet live_out; /* It clobbers these, and some caller reads them afterwards */
    RegisterSet borrowed; /* It preserves these, but may use their places in the context */
    /* Registers whose save slots other code may read, and may write. r1 stands for the slots that
     * hold a stack pointer, and cr2_lt for that of the condition register. */
    RegisterSet stored_saves, untrusted_saves;
    unsigned reach; /* Reach */
    LiteralReason literal_reason;
    uint32_t literal_address; /* Of the instruction or the function that the reason is about */
    /* If not 0, its entry checks that an indirect caller has this many bytes for arguments at r1.
     * No caller has NO_CALLER_FITS. */
    uint16_t required_area;
    bool overridable;
    bool is_copyable; /* Nothing needs its callers to really call it */
    bool tracks_float_status;
    bool in_tail_cycle;
    bool calls_entry;         /* A stub that no guest code reaches: it jumps to the plain PPCFunc */
    bool has_unaligned_stack; /* It may be entered with an r1 that is no multiple of 16 */
} Summary;

enum { NO_CALLER_FITS = UINT16_MAX };

/* Whether the check is in this function, and not in an entry that calls it. */
static inline bool summary_checks_caller(const Summary *summary)
{
    return summary->required_area && !summary->signature.by_value;
}

/* The possible targets of an indirect branch. */
typedef enum {
    TARGETS_OF_CALL, /* Whole functions whose address is taken */
    TARGETS_OF_LINK, /* For blrl, with which the C library calls funclets: those too */
    TARGETS_OF_JUMP, /* For a jump with the frame open: also labels that pop a frame */
    TARGETS_COUNT
} Targets;

/* A call that may lead to any of TARGETS_OF_CALL, and counts on that. */
typedef struct {
    uint32_t return_address;
    uint32_t argument_area; /* The bytes at r1 that hold nothing which the caller has optimised */
} IndirectCaller;

typedef struct {
    const Program *program;
    const PassSelection *passes;
    Summary *items; /* One for each function, then one for each kind of Targets */
    /* Registers that the context holds at every call and return, because host code may look. */
    RegisterSet in_context;
    ARRAY(IndirectCaller) indirect_callers; /* Sorted. Empty if no entry checks its caller. */
    bool has_host_code;       /* Or only the runtime's, which is known to take no vectors */
    bool shows_hidden_stores; /* For verify */
    bool is_small;            /* It can afford a proof wherever a large program has a check */
    bool is_32_bit;           /* No instruction can tell what the upper word of a register holds */
    bool has_wide_link;       /* Some function hands another an LR with an upper word */
} Summaries;

/* The summary of what a block's site calls, or null if that is the host's or there is no site. */
Summary *site_callee(const Summaries *summaries, const BasicBlock *block);
Effects site_effects(const Summaries *summaries, const BasicBlock *block);
unsigned site_reach(const Summaries *summaries, const BasicBlock *block);

/* Whether it may run code of which not every access to the stack is known. */
bool site_is_opaque(const Summaries *summaries, const BasicBlock *block);

/* Registers that the site gets and gives back only as far as its function has them at hand. They
 * stay out of the summaries, so that a check before a division does not burden every caller. */
RegisterSet site_shown_registers(const Summaries *summaries, const BasicBlock *block);

/* Whether callers see the function as they see an import, whatever its code does. */
static inline bool acts_as_import(const Function *function)
{
    return function->kind == FUNCTION_IMPORT || function->switches_fibers;
}

/* What host code may take for its arguments. */
RegisterSet host_arguments(const Summaries *summaries);

/* Those that its arguments name. */
RegisterSet hook_registers(const ConfigHook *hook);

/* What the context holds at the calls and returns of a function. */
RegisterSet registers_in_context(const Summaries *summaries, const Function *function);

IrType ir_register_type(PpcRegister member);
/* The type in which a parameter or the result travels; IR_VOID for PPC_NO_REGISTER. */
IrType signature_type(const Signature *signature, PpcRegister member);

/* What generated code must do around a site. */
typedef struct {
    Signature signature;
    RegisterSet live_in;   /* Guest code may read it, whether passed by value or stored */
    RegisterSet stored;    /* Must be in the context before */
    RegisterSet clobbered; /* Afterwards in the context or the result if an output, else garbage */
    RegisterSet surviving; /* Outputs that may be the incoming value, which must then be there */
    RegisterSet disturbed; /* Not clobbered, but their place in the context may be overwritten */
    unsigned reach;
    bool is_guaranteed_tail;
} Transfer;
