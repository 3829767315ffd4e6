/* The steps of analysis, in the order in which analyze() takes them; private to analysis. */
#pragma once
#include "analysis/graph.h"

/* Register: everything that the file and the user state. Ensures that the extents are final. */
void register_entries(CodeGraph *graph);
void register_hints(CodeGraph *graph);
void register_eh_frame(CodeGraph *graph);
void register_ladders(CodeGraph *graph);
void register_linker_map(CodeGraph *graph);
void register_exception_tables(CodeGraph *graph);
void register_vtables(CodeGraph *graph);

/* Scan: notes each word of data that may be the address of code. */
void scan_for_pointers(CodeGraph *graph);
/* The same for the words of executable sections that are not code. Needs gap fill. */
void scan_gaps_for_pointers(CodeGraph *graph);
/* Adds the words with low bits set that are unlikely to be numbers. Needs all code explored. */
void add_tagged_pointers(CodeGraph *graph);
/* The same for addresses at unaligned places. */
void add_packed_pointers(CodeGraph *graph);

/* Discover: explores from each registered entry. */
void discover_registered(CodeGraph *graph);
/* Explores all that an address leads to, as a part of `function`. */
void discover_from(CodeGraph *graph, uint32_t address, uint32_t function, bool frame_is_open);
/* Reads the jump tables again, now that more ways into them are known. */
void discover_late_cases(CodeGraph *graph);
/* Notes what a branch through CTR does on the path by which discovery has come to it. */
void guess_branch(CodeGraph *graph, PpcInstruction instruction, uint32_t address,
                  const struct Tracker *tracker);
/* Whether the instruction sets FPSCR[OE] or FPSCR[UE]. */
bool surely_enables_scaling(const CodeGraph *graph, PpcInstruction instruction, uint32_t address,
                            const struct Tracker *tracker);

/* Gap fill: explores the code that nothing leads to, or only a pointer. */
void fill_gaps(CodeGraph *graph);
/* Why the configuration says that this word is code, or null. */
const Hint *hint_to_explore(const CodeGraph *graph, uint32_t address);
/* Explores what is left of each function that has a branch which may lead anywhere. */
void explore_unread_cases(CodeGraph *graph);
/* Finds and explores the interpreters whose handlers lie in no one function. */
void find_threaded_code(CodeGraph *graph);

/* Merge: settles which addresses are functions, and then gives each its blocks. */
void merge_entries(CodeGraph *graph);
/* Steps of merge_entries. */
void drop_table_pointers(CodeGraph *graph);
void add_pointed_entries(CodeGraph *graph);
void settle_destinations(CodeGraph *graph);
void add_callable_labels(CodeGraph *graph);
/* Makes callable what an address of code plus an unknown offset may lead to. */
void add_offset_labels(CodeGraph *graph);
void add_threaded_labels(CodeGraph *graph);
void add_configured_entries(CodeGraph *graph);
/* Between the two: settles which functions only lead to another. See stubs.h. */
void link_forwarders(CodeGraph *graph);
void merge_bodies(CodeGraph *graph);
void find_setjmp(CodeGraph *graph);
/* Keeps the guesses that generated code needs, and finds the stubs that rest on them. */
void settle_guesses(CodeGraph *graph);
/* Marks the routines that trade r1 and LR for those of another fiber. */
void find_fiber_switches(CodeGraph *graph);
/* Names the functions and puts them, and the tables, into the program. */
void seal_program(CodeGraph *graph);
void attach_handlers(CodeGraph *graph);

/* Validate: reports what is wrong with the sealed program. */
void validate_program(CodeGraph *graph);
