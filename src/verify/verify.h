/* Writes a program that runs functions as they are built and as a reference on the same states.
 * Its fixed part is runtime/verify/; docs/reference/verify.md has the method. */
#pragma once
#include "analysis/program.h"
#include "ir/passes.h"

/* The file beside the sources that the program takes as its first argument. */
#define VERIFY_IMAGE_NAME "image.bin"

/* `selected` says for each function whether it is to be verified. Only those and what they call
 * directly are written, in the layout that host_build takes. */
bool verify_write(const Program *program, const PassSelection *passes, const bool *selected,
                  const char *folder, Diagnostics *diagnostics);
