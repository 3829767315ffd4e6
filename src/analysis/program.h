/* The frozen function graph that analysis ends in, and that every later stage reads. */
#pragma once
#include "config/config.h"
#include "image/image.h"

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
    FunctionKind kind;
    bool address_taken; /* Code, ordinary data or an export holds its address */
    bool is_funclet;    /* An exception table names it, or it shares its parent's registers */
    bool never_returns;
    const ImageImport *import;
    ARRAY(Block) blocks; /* Sorted; one starts at `address` */
} Function;

/* A bctr, or a blr after an mtlr of a computed address, with the places it is known to lead. Each
 * target is a block or a tail call by the rules above; any other goes through general dispatch. */
typedef struct {
    uint32_t address;
    Uint32Array targets; /* In index order, with repeats */
} JumpTable;

typedef struct {
    const Image *image;
    const Config *config;
    /* Each is sorted by address. */
    ARRAY(Function) functions;
    ARRAY(JumpTable) jump_tables;
} Program;

/* Always returns a graph; what is wrong with it is in `diagnostics`. */
const Program *analyze(Arena *arena, const Image *image, const Config *config,
                       Diagnostics *diagnostics);

/* The function that starts exactly there, or null. */
static inline const Function *program_function_at(const Program *program, uint32_t address)
{
    return ARRAY_FIND(&program->functions, address);
}

static inline const JumpTable *program_jump_table_at(const Program *program, uint32_t address)
{
    return ARRAY_FIND(&program->jump_tables, address);
}
