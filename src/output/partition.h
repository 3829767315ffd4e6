/* Which file each function goes to. A file holds a range of addresses, so a function that comes or
 * goes moves no other, and codegen.partition.json keeps the ranges from run to run. The functions
 * that a profile has seen leave their ranges for files of their own. */
#pragma once
#include "ir/summary.h"
#include "output/output.h"

typedef struct {
    Uint32Array functions; /* Indices */
    bool is_hot;
} PartitionFile;

/* By file number. Never empty, though a file may be. */
typedef ARRAY(PartitionFile) Partition;

/* Starts from the folder's stored ranges, and adds the resulting ones to the output. */
Partition partition_functions(Arena *arena, Output *output, const Summaries *summaries);
