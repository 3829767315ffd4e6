/* What a build system reads: sources.cmake and codegen.d. */
#pragma once
#include "target/target.h"

/* Lists the sources that the output has so far. */
void build_files_write(Output *output, const Title *title, const Binary *binary);

/* Adds an error about `path` if a CMake script could not build with it. */
void build_files_check_path(const char *path, const char *relative_path, Diagnostics *diagnostics);
