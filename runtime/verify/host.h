/* What the runner needs from the operating system. host_posix.c and host_windows.c each supply all
 * of it, and compile to nothing on the other's host. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

/* Each takes the arguments that `main` got, and the index of one. */
const char *host_argument_text(char **arguments, int index); /* In UTF-8 */
FILE *host_open_argument(char **arguments, int index);

/* Processor time, and hundreds of times what a run takes, so load cannot trip it. */
enum { TICK_SECONDS = 2 };

/* Calls `body`, and interrupts it for run_judge at each crash and at each tick. If that names a
 * deed, `body` goes on in run_abandon. If not, a crash ends the program. */
void host_supervise(void (*body)(void *), void *argument);
