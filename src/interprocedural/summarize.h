/* Works out every function's summary from its IR, over the whole call graph. */
#pragma once
#include "ir/function.h"

const Summaries *summarize(Arena *arena, const Program *program, const PassSelection *passes);

/* Whether host code can replace the function, which then has a weak name. */
bool summary_is_overridable(const Program *program, const Function *function);

/* For a function called by value, the summary of the PPCFunc through which others enter it. */
Summary summary_of_entry(Arena *arena, const Summaries *summaries, uint32_t index);

Transfer site_transfer(const Summaries *summaries, const Function *function, const Summary *caller,
                       const BasicBlock *block);

/* Gives each call of the function its Transfer. */
void plan_transfers(IrFunction *function);

/* Appends a line for each function that keeps its frame as the console has it, with the reason. */
void report_literal_functions(Text *text, const Summaries *summaries);
