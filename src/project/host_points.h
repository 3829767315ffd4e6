/* Checks that what host code hooks exists, since a hook that misses would simply never run. */
#pragma once
#include "analysis/program.h"

void check_host_points(const Program *program, Diagnostics *diagnostics);
