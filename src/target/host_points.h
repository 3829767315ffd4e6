/* Checks that what host code hooks exists, since a hook that misses would simply never run. */
#pragma once
#include "target/target.h"

void check_host_points(const Program *program, Diagnostics *diagnostics);

/* The names that no one binary answers for. Checks nothing unless each has a program. */
void check_title_names(const Title *title, Diagnostics *diagnostics);
