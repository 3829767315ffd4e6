/* Makes a generated folder a whole program. */
#pragma once
#include "analysis/program.h"

/* Adds the runtime library, a main function, the loaded image and a CMakeLists.txt. All but the
 * last go under runtime/, so the sources at the top of the folder still link on their own. */
bool project_write_standalone(const Program *program, const char *folder, Diagnostics *diagnostics);
