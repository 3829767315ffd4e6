/* The files from which the compiler and the build learn what host code must not do. */
#pragma once
#include "target/target.h"

/* Paths in the output folder. runtime/include has a stand-in for the first. */
#define UNKEPT_REGISTERS_FILE "xenolith/unkept_registers.h"
#define FUNCTION_LIST_FILE "xenolith/functions.txt"

/* Those that a crash report can show: a bit for each of r0 to r31, and then for LR. */
unsigned long long host_guards_kept_mask(const Title *title);

void host_guards_write(Output *output, const Title *title, const Binary *binary);
