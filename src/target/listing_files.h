/* The disassembly that debuggers and profilers show as the source of generated code. */
#pragma once
#include "target/target.h"

void listing_files_write(Output *output, const Program *program);
