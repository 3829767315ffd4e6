/* Each guest fiber has a host stack, and the two switch together. */
#pragma once
#include "../kernel.h"

/* Calls `last`, which must not return, on the host stack that this thread started with. The fiber
 * that the thread is in ends. */
_Noreturn void xl_leave_fiber(void (*last)(void));
/* Frees the suspended fibers whose guest stack is in that range. */
void xl_forget_fibers(Address start, uint32_t size);
