/* The steps of analysis, in the order in which analyze() takes them; private to analysis. */
#pragma once
#include "analysis/graph.h"

/* Register: everything that the file and the user state. Ensures that the extents are final. */
void register_entries(Graph *graph);
void register_hints(Graph *graph);
void register_eh_frame(Graph *graph);
void register_ladders(Graph *graph);
void register_linker_map(Graph *graph);
void register_exception_tables(Graph *graph);
void register_vtables(Graph *graph);

/* Scan: notes each word of data that may be the address of code. */
void scan_for_pointers(Graph *graph);
/* The same for the words of executable sections that are not code. Needs gap fill. */
void scan_gaps_for_pointers(Graph *graph);

/* Discover: explores from each registered entry. */
void discover_registered(Graph *graph);
/* Explores all that an address leads to, as a part of `function`. */
void discover_from(Graph *graph, uint32_t address, uint32_t function, bool frame_is_open);
/* Reads the jump tables again, now that more ways into them are known. */
void discover_late_cases(Graph *graph);

/* Gap fill: explores the code that nothing leads to, or only a pointer. */
void fill_gaps(Graph *graph);
/* Why the configuration says that this word is code, or null. */
const Hint *hint_to_explore(const Graph *graph, uint32_t address);
/* Explores what is left of each function that has a branch which may lead anywhere. */
void explore_unread_cases(Graph *graph);

/* Merge: settles which addresses are functions, and then gives each its blocks. */
void merge_entries(Graph *graph);
/* Steps of merge_entries. */
void drop_table_pointers(Graph *graph);
void add_pointed_entries(Graph *graph);
void settle_destinations(Graph *graph);
void add_callable_labels(Graph *graph);
void add_configured_entries(Graph *graph);
/* Between the two: settles which functions only lead to another. See stubs.h. */
void link_forwarders(Graph *graph);
void merge_bodies(Graph *graph);
void find_setjmp(Graph *graph);
/* Marks the routines that trade r1 and LR for those of another fiber. */
void find_fiber_switches(Graph *graph);
/* Names the functions and puts them, and the tables, into the program. */
void seal_program(Graph *graph);
void attach_handlers(Graph *graph);

/* Validate: reports what is wrong with the sealed program. */
void validate_program(Graph *graph);
