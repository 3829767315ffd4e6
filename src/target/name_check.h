/* Whether the names that the user chose can stand together in one program. */
#pragma once
#include "target/target.h"

void check_names(const Program *program, Diagnostics *diagnostics);
/* Between the binaries that were analysed. */
void check_names_of_modules(const Title *title, Diagnostics *diagnostics);
