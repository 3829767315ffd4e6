/* What must hold between the binaries of a project, and between their inputs and outputs. */
#pragma once
#include "config/reader.h"

void binaries_check(Reader *reader, const ConfigProject *project);
/* For when the input files are known. */
void binaries_check_outputs(Reader *reader, const ConfigProject *project);
