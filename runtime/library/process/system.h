#pragma once
#include "../kernel.h"

/* What the process exits with when the title asks to end. */
void xl_set_exit_status(uint32_t status);
/* The entry point's XEX header, in guest memory. */
Address xl_executable_header(void);
