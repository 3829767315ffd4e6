/* Where in guest memory each binary's function table lies. */
#pragma once
#include "target/target.h"

/* Sets `moved_table` of each binary that names a place for its table, or whose usual place, right
 * after its image, is not free. Every image must be loaded. */
void place_function_tables(Title *title, Diagnostics *diagnostics);

/* Whether another binary has some of its addresses, so that the two are never loaded together. */
bool shares_addresses(const Title *title, const Binary *binary);
