/* The generated files that hold no guest code: what host code includes, the function table, and
 * the support code that makes the folder self-contained. */
#pragma once
#include "analysis/program.h"
#include "project/output.h"

void interface_write(Output *output, const Program *program);
