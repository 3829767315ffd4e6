/* Turns a fault into a message that names the guest address. */
#pragma once
#include "../kernel.h"

void xl_install_crash_report(void);

/* Lets the report tell when this thread, whose guest stack ends at `stack_limit`, has run out of
 * either of its stacks. */
void xl_watch_thread(Address stack_limit);
/* The thread has moved to another guest stack. */
void xl_watch_stack(Address stack_limit);
void xl_unwatch_thread(void);

/* For the report of the stop that follows. `address` is null unless guest memory was accessed. */
void xl_note_fault(uintptr_t host_instruction, const Address *address);
/* Whether generated code made the access that this thread is handling the fault of. */
bool xl_is_guests_own(uintptr_t host_instruction);
