/* What generated code adds to the ReXGlue SDK's kernel: exceptions, the state of each fiber, and
 * imports from one of the game's binaries into another. The code is in runtime/rexglue. */
#pragma once
#include "target/target.h"

/* What guest code calls in place of one of the SDK's symbols: mostly that symbol itself. */
const char *rexglue_kernel_callee(const char *symbol);

/* Adds an error for each entry of [shim] that neither the SDK nor the port defines. */
void rexglue_check_shims(const Config *config, Diagnostics *diagnostics);

/* For the port: the SDK's symbols that guest code does not call directly. */
void rexglue_append_kernel_declarations(Text *text, const Program *program);
/* PPCFuncMappings, which leads from the entry point to the code that starts the binary. */
void rexglue_append_mappings(Text *text, Arena *arena, const Title *title, const Binary *binary);
/* For the support file, after the files of runtime/support. */
void rexglue_append_kernel(Text *text, Arena *arena, const Title *title, const Binary *binary);
