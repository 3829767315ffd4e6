/* generated/rexglue.cmake, which a ReXGlue port's CMakeLists.txt includes. */
#pragma once
#include "target/target.h"

/* Adds it to the entry point's output, unless the port has written its own. */
void rexglue_write_script(Output *output, const Title *title);

/* Appends a file of runtime/. */
void rexglue_append_script(Text *text, const char *path);
/* Appends a path as a CMake argument, for a script that lies in `folder`. */
void rexglue_append_path(Text *text, Arena *arena, const char *folder, const char *path);
