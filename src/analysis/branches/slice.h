/* Works out what a computed branch jumps to, by running the instructions before it on symbols.
 * Order, padding and the choice of registers make no difference. */
#pragma once
#include "analysis/graph.h"

typedef enum {
    SLICE_POINTER,  /* An argument, a result or something loaded: a function's address */
    SLICE_CONSTANT, /* `base` */
    SLICE_TABLE,    /* base + scale * entry; without entries, the index stands for the entry */
    SLICE_ENTRY,    /* The same with one entry */
    SLICE_OBSCURE,  /* Arithmetic that is none of these */
} SliceKind;

/* The target along one path to the branch. */
typedef struct {
    SliceKind kind;
    uint32_t base, scale;
    uint32_t entries_address, entry_size, stride;
    bool is_signed;
    bool is_read;    /* For the caller: its table has been dealt with */
    bool is_bounded; /* Nothing outside the table can pass the guard */
    bool may_be_negative;
    uint32_t count;  /* Exact if there is a guard, otherwise a limit */
    uint32_t fewest; /* A table that seems shorter has been misread */
    uint32_t guard_address, start_address, default_address, index_register;
} Slice;

enum { MOST_SLICES = 24 };

/* One slice for each of the known paths that differ in the guard or the table. Returns how many. */
uint32_t slice_branch(CodeGraph *graph, uint32_t address, Slice slices[MOST_SLICES]);
