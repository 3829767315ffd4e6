/* The files of guest functions. */
#pragma once
#include "codegen/project.h"
#include "emit/emit.h"
#include "target/target.h"

/* Adds the function at `index`. `dump`, if not null, gets its IR after each pass. */
void functions_translate(Unit *unit, uint32_t index, Text *dump, Arena *scratch);

void functions_write(Output *output, const Program *program, const Target *target,
                     const GenerateOptions *options);
