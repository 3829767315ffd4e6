/* Proves that a loop copies, fills, scans or compares memory. Such a loop carries nothing from one
 * iteration to the next but variables that move by a constant. So the host can do all iterations
 * but the last, which then leaves every register as it would have been. */
#pragma once
#include "ir/function.h"

enum { MOST_TERMS = 3, MOST_LOOP_BLOCKS = 6, MOST_COUNTERS = 3 };

/* A word, by the variables at the start of an iteration: the sum of the terms and the constant. */
typedef struct {
    struct {
        uint32_t variable, factor; /* Sorted; a factor of 0 ends them */
    } terms[MOST_TERMS];
    uint32_t constant;
} Linear;

/* The loop goes on while `low` and `high` are related so, and they near each other by `pace`. */
typedef struct {
    Linear low, high;
    IrOpcode relation; /* IR_LESS or IR_LESS_SIGNED, or IR_EQUAL for "not equal" */
    uint32_t pace;
} Counter;

typedef enum { SEARCH_NONE, SEARCH_BYTE, SEARCH_DIFFERENCE, SEARCH_STRING_DIFFERENCE } Search;
typedef enum { WORK_NONE, WORK_COPY, WORK_FILL } Work;

typedef struct {
    uint32_t blocks[MOST_LOOP_BLOCKS], block_count; /* In order, from its head */
    uint8_t types[IR_VARIABLE_LIMIT];               /* IrType, of the variables that it reads */
    int32_t steps[IR_VARIABLE_LIMIT];               /* What an iteration adds to each */
    bool leaves_early;                              /* It has an exit before its last block */
    Counter counters[MOST_COUNTERS];
    uint32_t counter_count;

    Search search;
    Linear searched, sought; /* An address, and a byte or the other address */

    Work work;
    int32_t stride;
    Linear target, source; /* The lowest addresses of the first iteration */
    /* A fill stores `source`, so many bytes at a time. If they are 8, it stores the whole of that
     * one variable, if any, plus the constant. */
    uint32_t fill_size;
    uint64_t fill_constant;
} Loop;

typedef ARRAY(Loop) LoopArray;

LoopArray loops_prove(const IrFunction *function);
