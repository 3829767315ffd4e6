/* What every function reads and changes, worked out from its code over the whole call graph, and
 * from that, how it is called. See "Summaries" in docs/architecture.md. */
#pragma once
#include "ppc/float_mode.h"
#include "summary/body.h"
#include "summary/passes.h"

/* What running some code does to the registers, as its caller sees it. */
typedef struct {
    RegisterSet uses;    /* Guest code may read the incoming value */
    RegisterSet offered; /* Code that we cannot see may take the incoming value for an argument */
    RegisterSet changes; /* May differ on return */
    RegisterSet passes;  /* The incoming value may still be there on return */
} Behaviour;

/* Things that a function or anything it calls may do. */
typedef enum {
    REACHES_HOST = 1 << 0,
    REACHES_STACK_WALK = 1 << 1,
    REACHES_SCALAR_MODE = 1 << 2,
    REACHES_VECTOR_MODE = 1 << 3,
    REACHES_MODE_SETTING = 1 << 4, /* Changes the rounding mode or VSCR[NJ] */
} Reach;

/* How generated code enters and leaves a function. */
typedef struct {
    bool by_value; /* Otherwise it is a plain PPCFunc, with no parameters and no result */
    RegisterSet parameters;
    PpcRegister result;  /* Or PPC_NO_REGISTER */
    RegisterSet outputs; /* Left in the context, or the result, on return */
    FloatMode entry_mode;
} Convention;

typedef struct {
    Body body;
    Behaviour behaviour;
    Convention convention;
    unsigned reach;       /* Reach */
    RegisterSet restored; /* Saved and restored, with both steps dropped */
    RegisterSet demanded; /* Some caller reads it afterwards */
    FloatMode first_mode; /* Of its own first float operation */
    bool overridable;
    bool reads_float_status, tracks_float_status;
    bool keeps_link; /* Its STEP_SAVE_LINK steps run */
    bool in_tail_cycle;
    bool calls_entry;         /* A stub that no guest code reaches: it jumps to the plain PPCFunc */
    bool has_unaligned_stack; /* It may be entered with an r1 that is no multiple of 16 */
} Summary;

typedef enum {
    INDIRECT_ORDINARY, /* Functions whose address is taken */
    /* For blrl, and a bctr with the frame open: also funclets, and pieces that pop a frame. */
    INDIRECT_ANY,
    INDIRECT_KIND_COUNT
} IndirectKind;

typedef struct {
    const Program *program;
    const PassSelection *passes;
    /* One for each function, then one for all targets of each IndirectKind. */
    Summary *items;
    /* Registers that the context holds at every call and return, because host code may look. */
    RegisterSet resident;
    /* Saved registers that some indirect target reads. Every function leaves their places in the
     * context as it found them, so that one which only passes them along has nothing to do. */
    RegisterSet ambient;
    RegisterSet results; /* What host code may read after any function */
    /* A blrl keeps the context's copies of these as they were, unless it calls one of those. */
    RegisterSet guarded;
    Uint32Array unguarded;
    bool is_32_bit; /* No instruction can tell what the upper word of a register holds */
} Summaries;

const Summaries *summarize(Arena *arena, const Program *program, const PassSelection *passes);

/* Whether host code can replace the function, which then has a weak name. */
bool summary_is_overridable(const Program *program, const Function *function);

/* The summary of what a node's site calls, or null if that is the host's or there is no site. */
Summary *site_callee(const Summaries *summaries, const Node *node);
Behaviour site_behaviour(const Summaries *summaries, const Node *node);
unsigned site_reach(const Summaries *summaries, const Node *node);

/* Those that its arguments name. */
RegisterSet hook_registers(const ConfigHook *hook);

/* What generated code must do around a site. */
typedef struct {
    Convention convention;
    RegisterSet used;      /* Guest code may read it, whether passed by value or stored */
    RegisterSet stored;    /* Must be in the context before */
    RegisterSet changes;   /* Afterwards in the context or the result if an output, else garbage */
    RegisterSet carried;   /* Outputs that may be the incoming value, which must then be there */
    RegisterSet disturbed; /* Unchanged, but their place in the context may be overwritten */
    unsigned reach;
    bool is_guaranteed_tail;
} Transfer;

Transfer site_transfer(const Summaries *summaries, const Summary *caller, const Node *node);

/* For a function called by value, the summary of the PPCFunc through which others enter it. */
Summary summary_of_entry(Arena *arena, const Summaries *summaries, uint32_t index);
