/* Runs one function of both builds on one state. Whatever host code could see is an event; the
 * reference records its events, and the subject must repeat them. */
#pragma once
#include "values.h"

enum { MOST_ENTERED = 64, DESCRIPTION_SIZE = 300 };

typedef struct {
    bool returned, called_out; /* In both builds alike */
    uint32_t new_blocks;       /* Of the function itself, compared for the first time */
    uint32_t steps;            /* Instructions that the reference ran up to the difference */
    char difference[DESCRIPTION_SIZE]; /* Empty if there is none */
    /* If not null, what the reference had done before it that optimised code need not imitate. */
    const char *doubt;
    /* The first functions that ran, each once, and which of them were called indirectly. */
    struct {
        const VerifyFunction *function;
        bool is_indirect;
    } entered[MOST_ENTERED];
    uint32_t entered_count;
} Outcome;

/* `block_sizes` gets the instruction count of each block that has been compared. */
void run_prepare(uint32_t *block_sizes);
/* The outcome lasts until the next run. `budget` limits the reference's instructions. */
const Outcome *run_compare(const VerifyFunction *function, const State *state, uint32_t budget);

/* The reference just stops; for the subject, which has an event still to come, it differs. */
XL_NORETURN void run_abandon(const char *deed);
/* At a crash or a tick of host_supervise: the deed for which to abandon the run, or null. */
const char *run_judge(bool has_crashed);
void run_doubt(const char *deed);
/* As the current block began, which is when a variadic function stores its arguments. */
