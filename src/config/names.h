/* The identifiers that a guest function or a hook cannot have. */
#pragma once
#include "base/diagnostics.h"

/* Adds an error if the name has a meaning in generated code. With C linkage, one of the C library's
 * would also take that routine's place in the whole program. */
bool config_check_name(const char *name, bool has_c_linkage, Location location,
                       Diagnostics *diagnostics);
