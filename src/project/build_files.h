/* What a build system reads: sources.cmake and codegen.d. */
#pragma once
#include "project/target.h"

/* Lists the sources that the output has so far. */
void build_files_write(Output *output, const Title *title, const Binary *binary);
