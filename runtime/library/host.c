/* The files of host/, of which only one system's have any code. Starting a compiler for each would
 * take longer than compiling them all. */
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "host/posix_faults.c"
#include "host/posix_files.c"
#include "host/posix_process.c"
#include "host/posix_threads.c"
#include "host/windows_faults.c"
#include "host/windows_files.c"
#include "host/windows_process.c"
#include "host/windows_threads.c"
/* NOLINTEND(bugprone-suspicious-include) */
