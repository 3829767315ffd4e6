/* Makes a generated folder a whole program. */
#pragma once
#include "target/target.h"

/* Adds the loaded image and, for the entry point, the runtime library, a main function and a
 * CMakeLists.txt. All but the last go under runtime/, so the sources at the top of the folder still
 * link on their own. */
void standalone_write(Output *output, const Title *title, const Binary *binary);
