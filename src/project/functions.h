/* The files of guest functions. */
#pragma once
#include "project/project.h"
#include "project/target.h"

void functions_write(Output *output, const Program *program, const Target *target,
                     const GenerateOptions *options);
