/* A digest, for each binary, of all that its output depends on. */
#pragma once
#include "codegen/project.h"

/* From the tool, the options and the input files. It comes before the long steps, so that a file
 * which is saved during those is not taken as done. */
void fingerprint_title(Title *title, const GenerateOptions *options);

/* Adds where the loaded binaries lie, which decides each one's names and share of the entries. */
void fingerprint_layout(Title *title);

/* Of all that the guest's functions are translated from. The hook sources count only by what they
 * ask of those, and by what they have done to the analysis. */
uint64_t fingerprint_code(const Binary *binary);
