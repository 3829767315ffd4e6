/* From settings to folders of sources that need nothing else to compile. */
#pragma once
#include "ir/passes.h"
#include "target/target.h"

/* Starts as {0}. */
typedef struct {
    PassSelection passes;
    bool force; /* Errors in the guest's code become warnings, and each bad site a trap */
    bool ignore_stamp;
    StringArray targets; /* The modules to generate; all if it is empty */
    /* If `dump` is not null, it gets the IR of the function at `dump_address` after each pass. */
    Text *dump;
    uint32_t dump_address;
    Text *literal_report; /* If not null, gets the functions that stay literal, and why */
    /* May be null. Called from several threads; `count` is 0 where there is nothing to count. */
    void (*report_progress)(const char *activity, uint32_t done, uint32_t count);
} GenerateOptions;

/* Loads the binaries, and analyses those whose folders are not up to date. False after an error. */
bool project_analyze(Arena *arena, const ConfigProject *project, const GenerateOptions *options,
                     Title *title, Diagnostics *diagnostics);

/* Writes the folder of each binary that has a program. After an error, all are as they were. */
bool project_write(const Title *title, const GenerateOptions *options, OutputCounts *counts,
                   Diagnostics *diagnostics);

/* Adds the binary's files to an open output, and seals that. */
void project_write_binary(Output *output, const Title *title, const Binary *binary,
                          const GenerateOptions *options);
