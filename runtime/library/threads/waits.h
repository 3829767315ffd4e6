/* Signalling objects and waiting for them, given the addresses of their dispatcher headers. */
#pragma once
#include "../process/times.h"
#include "objects.h"

/* Releases the threads that the new state satisfies. Returns the old state. */
uint32_t xl_set_signal(Address header, uint32_t signal);
uint32_t xl_set_event(Address event);
uint32_t xl_reset_event(Address event);
/* Makes the threads that wait for it look at the timer again. Needs the objects locked. */
void xl_timer_changed(Address timer);
/* Signals the timer if its time has come. Needs the objects locked. */
void xl_update_timer(Address timer);
/* Makes the timer queue an APC for this thread whenever it expires, or with a null routine, no
 * longer. Needs the objects locked. */
void xl_set_completion(Object *timer, Address routine, uint32_t argument);
/* The thread has ended. Needs the objects locked. */
void xl_abandon_mutants(Address thread);

/* `timeout` points to a guest time; null waits without end. */
Status xl_wait_for(Address header, Address timeout);
Status xl_wait_for_handle(Handle handle, uint32_t alertable, Address timeout);
