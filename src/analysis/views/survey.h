/* Views of a finished Program for people: what each byte is, who calls whom, and why. Writing
 * code needs none of this, so it is worked out only on request. */
#pragma once
#include "analysis/program.h"

#define NO_FUNCTION UINT32_MAX

typedef enum { REGION_CODE, REGION_DATA, REGION_PADDING, REGION_UNKNOWN } RegionKind;

typedef struct {
    uint32_t address, size;
    RegionKind kind;
    /* For code, the index of its function, otherwise NO_FUNCTION. Shared code goes to the function
     * whose entry is nearest below it. */
    uint32_t function;
} Region;

typedef enum {
    REFERENCE_CALL,
    REFERENCE_TAIL_CALL,
    REFERENCE_BRANCH,
    REFERENCE_CASE
} ReferenceKind;

/* A direct branch or a jump table entry. */
typedef struct {
    uint32_t target, source;
    ReferenceKind kind;
} Reference;

/* Indices into the program's functions, sorted, each once. Tail calls count. A call through jump
 * stubs has their last target as its callee, and is among the callers of each of them. */
typedef struct {
    Uint32Array callers, callees;
} Neighbours;

typedef struct {
    const Program *program;
    ARRAY(Region) regions;        /* Sorted; they cover the executable sections exactly */
    ARRAY(Reference) references;  /* Sorted by target, then source */
    const Neighbours *neighbours; /* One for each function */
} Survey;

const Survey *survey_program(Arena *arena, const Program *program);

/* Null outside the executable sections. */
const Region *survey_region_at(const Survey *survey, uint32_t address);

/* One link in a chain of evidence: a sentence about an address, without a full stop. */
typedef struct {
    uint32_t address;
    const char *text;
} Reason;
typedef ARRAY(Reason) ReasonArray;

/* What the address is, then why, link by link, back to something that the file itself states.
 * Never empty. A very long chain is cut short, and its last link says so. */
ReasonArray survey_explain(Arena *arena, const Survey *survey, uint32_t address);

/* The manual entries that analysis finds just the same without any of them. */
typedef struct {
    /* One for each of the configuration's functions, switch tables and data ranges */
    const bool *functions, *switch_tables, *data_ranges;
    bool setjmp_address, longjmp_address;
} Redundancy;

/* Runs a second analysis if there are manual entries. A function's entry is judged by its address
 * and size; it may still be wanted for its name. */
Redundancy find_redundant_entries(Arena *arena, const Program *program);

/* Lower-case words: "gap_fill", "pdata"; "absolute", "shifted_byte"; "switch", "tail_call". */
const char *authority_name(Authority authority);
const char *table_shape_name(TableShape shape);
const char *computed_branch_name(ComputedBranchKind kind);
