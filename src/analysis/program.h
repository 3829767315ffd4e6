/* The frozen function graph that analysis ends in, and that every later stage reads. */
#pragma once
#include "config/config.h"
#include "image/image.h"
#include "ppc/instruction.h"

/* Who says that a function starts here, weakest first. */
typedef enum {
    AUTHORITY_GAP_FILL,
    AUTHORITY_POINTER,
    AUTHORITY_DISCOVERED,
    AUTHORITY_VTABLE,
    AUTHORITY_SYMBOL,
    AUTHORITY_HELPER,
    AUTHORITY_PDATA,
    AUTHORITY_CONFIG,
    AUTHORITY_IMPORT,
    AUTHORITY_COUNT
} Authority;

/* What was seen that makes an address a function. */
typedef enum {
    EVIDENCE_GAP,             /* Well-formed code that nothing names */
    EVIDENCE_DATA_POINTER,    /* The word at `source` */
    EVIDENCE_CODE_POINTER,    /* The constant that the instruction at `source` completes */
    EVIDENCE_TAIL_CALL,       /* The branch at `source` */
    EVIDENCE_CALL,            /* The call at `source` */
    EVIDENCE_EXCEPTION_TABLE, /* The table entry at `source` */
    EVIDENCE_VTABLE,          /* The slot at `source` */
    EVIDENCE_SYMBOL,
    EVIDENCE_EXPORT,
    EVIDENCE_ENTRY_POINT,
    EVIDENCE_LADDER,
    EVIDENCE_PDATA,
    EVIDENCE_CONFIG,
    EVIDENCE_IMPORT,
    EVIDENCE_COUNT
} EvidenceKind;

typedef struct {
    EvidenceKind kind;
    uint32_t source; /* 0 where the kind has none */
} Evidence;

typedef enum {
    FUNCTION_ORDINARY,
    FUNCTION_IMPORT, /* A thunk: it has no blocks, and host code supplies it */
    FUNCTION_LADDER, /* A rung of a save or restore ladder: one block, straight to a blr */
    FUNCTION_SETJMP,
    FUNCTION_LONGJMP,
} FunctionKind;

/* The instructions from `start` up to `end`. Control enters only at `start`; calls may sit in the
 * middle, any other branch is last. Every word is a valid instruction, unless an error says so. */
typedef struct {
    uint32_t start, end;
    bool is_dead_end; /* Control never runs off its end, whatever lies there: it ends in a call or
                         trap that the compiler knew would not come back */
} Block;

/* Where control goes from a branch, or from running off the end of a block, to address T:
 *  - with the link bit: a call of the function at T. If T is the next instruction and no function
 *    starts there, only LR is set. After a call that never returns, control goes nowhere;
 *  - otherwise, if a block of this function starts at T: there;
 *  - otherwise, if a function starts at T: a tail call;
 *  - otherwise nowhere: the program stops there, naming the address.
 * Blocks may belong to several functions and may lie below the entry. */
typedef struct {
    uint32_t address;
    uint32_t size;
    const char *name;        /* A unique identifier: sub_82001000, _xstart, __imp__DbgPrint, ... */
    const char *description; /* A symbol or class name for comments, or null. Any text. */
    Authority authority;
    Evidence evidence; /* The strongest */
    FunctionKind kind;
    bool address_taken; /* Code, ordinary data or an export holds its address */
    bool is_funclet;    /* An exception table names it, or it shares its parent's registers */
    uint32_t parent;    /* The function whose exception table that is, or 0 */
    /* A label of another function, which is one too because the program holds its address. */
    bool is_label;
    bool is_return_address; /* A call in another function comes back here */
    bool never_returns;
    /* It may leave with another fiber's r1 and LR. Of an import: it is the one that sets r1. */
    bool switches_fibers;
    /* A linker's jump stub: it only builds `forwards_to` and goes there. One that leads to setjmp
     * or a ladder may do more on the way, and its last branch may have a BranchGuess. */
    bool is_stub;
    /* The function that a jump stub or a lone b leads to, or 0. Chains of these are short. */
    uint32_t forwards_to;
    const ImageImport *import;
    ARRAY(Block) blocks; /* Sorted; one starts at `address` */
    /* Sorted: where the function goes on after catching an exception. A block starts at each. */
    Uint32Array resume_points;
    const ImageUnwindRecord *handler; /* Null unless it has an exception handler */
} Function;

typedef enum {
    TABLE_ABSOLUTE,     /* Words that are addresses */
    TABLE_RELATIVE,     /* Words added to a base, as in position-independent code */
    TABLE_BYTE,         /* Bytes added to a base */
    TABLE_SHIFTED_BYTE, /* Bytes, scaled and added to a base */
    TABLE_HALFWORD,     /* Halfwords added to a base */
    TABLE_COMPUTED,     /* No entries: the scaled index itself is added to a base */
    TABLE_LABELS,       /* No index: any label of the function whose address is taken */
    TABLE_CONFIGURED,
} TableShape;

enum { NO_INDEX_REGISTER = 32 };

/* A bctr, or a blr after an mtlr of a computed address, with the table that it seems to use. */
typedef struct {
    uint32_t address;
    Uint32Array targets; /* In index order, with repeats */
    TableShape shape;
    /* The rest is for people and other tools; an address is 0 where there is none. */
    uint32_t entries_address;
    uint32_t start_address;   /* The first instruction after the guard */
    uint32_t guard_address;   /* The conditional branch that bounds the index */
    uint32_t default_address; /* Where the guard leads otherwise */
    uint32_t index_register;  /* The general register that holds the index at the guard */
} JumpTable;

/* Such a branch with all the places that it may lead to directly. Each is a block or a tail call by
 * the rules above; any other goes through general dispatch. */
typedef struct {
    uint32_t address;
    Uint32Array destinations; /* Sorted and distinct */
    bool is_shared;           /* Other branches have this very list, which may be long */
    bool
        may_leave; /* Nothing shows that it stays in its function, so the rest is no mere default */
} Switch;

typedef enum {
    COMPUTED_SWITCH,    /* It has a jump table */
    COMPUTED_TAIL_CALL, /* Through a function pointer */
    COMPUTED_UNEXPLAINED,
} ComputedBranchKind;

/* A bctr without the link bit. */
typedef struct {
    uint32_t address;
    ComputedBranchKind kind;
} ComputedBranch;

typedef enum {
    GUESS_TARGET, /* It leads to `target`, which is or forwards to setjmp or a ladder */
    GUESS_LINK,   /* CTR is a copy of LR */
    /* LR is left from a call of the function's own, so this can be no tail call. No code would
     * notice if it put CTR in LR and were a blr. */
    GUESS_RETURN,
} GuessKind;

/* What a branch through CTR most likely does. */
typedef struct {
    uint32_t address, target;
    GuessKind kind;
} BranchGuess;

typedef enum {
    DATA_JUMP_TABLE,     /* `source` is the branch */
    DATA_HANDLER_RECORD, /* `source` is the function */
    DATA_CONFIGURED,
    DATA_READ, /* The instruction at `source` loads from it */
} DataKind;

/* Bytes of an executable section that are known not to be code. */
typedef struct {
    uint32_t address, size;
    DataKind kind;
    uint32_t source;
} DataRange;

typedef struct {
    const Image *image;
    const Config *config;
    const struct Profile *profile; /* Null until profile_attach, and without one */
    /* Each is sorted by address. */
    ARRAY(Function) functions;
    ARRAY(JumpTable) jump_tables;
    ARRAY(Switch) switches;
    ARRAY(ComputedBranch) computed_branches;
    ARRAY(BranchGuess) guesses;
    ARRAY(DataRange) data_ranges;
    /* Where a __try starts or ends, or the state of a C++ function changes. */
    Uint32Array handler_boundaries;
    /* Accesses whose misalignment an __except block is there to catch: those in its __try, and in
     * the leaves which that calls. */
    Uint32Array probed_accesses;
    Uint32Array return_addresses; /* Of the functions with `is_return_address` */
    bool has_handlers;            /* Some function has one */
    /* An instruction is certain to set FPSCR[OE] or FPSCR[UE], which any later one may feel. */
    bool scales_float_results;
} Program;

/* Always returns a graph; what is wrong with it is in `diagnostics`. Where a setting would mend a
 * problem, the diagnostic's hint ends in that line of TOML. */
const Program *analyze(Arena *arena, const Image *image, const Config *config,
                       Diagnostics *diagnostics);

/* The console's setjmp first tests a pointer, which is set in programs whose longjmp is to unwind.
 * Returns its address, or 0 if this one has none. */
uint32_t program_setjmp_hook(const Program *program, const Function *function);

/* How many bytes of its buffer the routine fills. */
uint32_t program_setjmp_size(const Program *program, const Function *function);

/* Whether it is a bl of a few instructions that return to an address of their own choosing. Those
 * are then part of the function, and their blr is one of its computed branches. */
bool call_is_jump(const Image *image, PpcInstruction instruction, uint32_t address);

/* The function that starts exactly there, or null. */
static inline const Function *program_function_at(const Program *program, uint32_t address)
{
    return ARRAY_FIND(&program->functions, address);
}

/* The first function from this one on that does not forward to another. */
static inline const Function *program_destination(const Program *program, const Function *function)
{
    while (function && function->forwards_to) {
        function = program_function_at(program, function->forwards_to);
    }
    return function;
}

/* A ladder and setjmp work only as part of their caller, so in every build a branch to a ladder, or
 * to what forwards to either, is no call of that function. */
static inline bool program_bypasses(const Program *program, const Function *function)
{
    FunctionKind kind = program_destination(program, function)->kind;
    return kind == FUNCTION_LADDER || (kind == FUNCTION_SETJMP && function->forwards_to);
}

static inline const JumpTable *program_jump_table_at(const Program *program, uint32_t address)
{
    return ARRAY_FIND(&program->jump_tables, address);
}
