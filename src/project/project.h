/* From an analysed program to a folder of sources that needs nothing else to compile. */
#pragma once
#include "analysis/program.h"
#include "base/text.h"
#include "summary/passes.h"

/* Starts as {0}. */
typedef struct {
    PassSelection passes;
    bool force; /* An instruction without a translation becomes a trap, not an error */
    /* If `dump` is not null, it gets the IR of the function at `dump_address` after each pass. */
    Text *dump;
    uint32_t dump_address;
} GenerateOptions;

/* Writes into the configuration's output folder. On an error, what was there is left as it was. */
bool project_generate(const Program *program, const GenerateOptions *options,
                      Diagnostics *diagnostics);
