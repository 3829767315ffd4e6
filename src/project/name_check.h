/* Whether the names that the user chose can stand together in one program. */
#pragma once
#include "analysis/program.h"

void check_names(const Program *program, Diagnostics *diagnostics);
