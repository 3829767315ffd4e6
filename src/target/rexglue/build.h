/* What ties the binaries of a ReXGlue port together. */
#pragma once
#include "target/target.h"

/* Adds rexglue.cmake, and the registry and targets of any modules, to the entry point's output. */
void rexglue_write_build(Output *output, const Title *title);
