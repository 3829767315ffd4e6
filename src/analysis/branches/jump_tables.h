/* Decides what a computed branch is, and reads its table. */
#pragma once
#include "analysis/graph.h"

/* Sets the kind and the table of a dispatch from the paths that are known so far. A table whose
 * length no guard gives is better read late, when its neighbours are known: unless `may_guess` is
 * set, it is left alone and the result is false. */
bool resolve_dispatch(CodeGraph *graph, Dispatch *dispatch, bool may_guess);

/* Makes the branch what the configuration calls it. That takes nothing from its destinations. */
void show_as_configured(const CodeGraph *graph, Dispatch *dispatch);

/* Notes as pointers the addresses that a call may work out from an index, as into unrolled code. */
void add_computed_callees(CodeGraph *graph);

/* The configured table for the branch at that address, or null. */
const ConfigSwitchTable *configured_table_for(const CodeGraph *graph, uint32_t address);
/* The branch that a configured table is meant for, or 0 if there is none. */
uint32_t configured_table_branch(const Image *image, const ConfigSwitchTable *table);

/* The first unconditional branch from there on if it goes through a register, or else 0. */
uint32_t find_computed_branch(const CodeGraph *graph, uint32_t address);
