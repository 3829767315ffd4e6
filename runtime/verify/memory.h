/* Guest memory, made up as it is touched. The reference runs first and records its writes at each
 * event; the subject then runs on the same contents and is checked against the records. */
#pragma once
#include "values.h"

typedef struct {
    uint32_t address; /* Of the word */
    uint32_t reference, subject;
} MemoryDifference;

void memory_start_reference(const State *state);
void memory_start_subject(void);

/* From here on, the two builds may have left different things below the stack pointer. */
void memory_pop_frame(uint32_t stack_pointer);

/* Returns the count of records so far, by which memory_matches knows this moment. */
uint32_t memory_record(void);
bool memory_matches(uint32_t record_count, uint32_t stack_pointer, MemoryDifference *difference);
