#pragma once
#include "kernel.h"

/* What the process exits with when the title asks to end. */
void xl_set_exit_status(uint32_t status);
