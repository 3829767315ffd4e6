/* Which file each function goes to. A file holds a range of addresses, so a function that comes or
 * goes moves no other, and codegen.partition.json keeps the ranges from run to run. */
#pragma once
#include "ir/summary.h"
#include "output/output.h"

/* Function indices. */
typedef struct {
    uint32_t first, end;
} FunctionRange;

/* By file number. Never empty, though a range may be. */
typedef ARRAY(FunctionRange) Partition;

/* Starts from the folder's stored ranges, and adds the resulting ones to the output. */
Partition partition_functions(Arena *arena, Output *output, const Summaries *summaries);
