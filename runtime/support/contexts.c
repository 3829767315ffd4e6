/* Host code may call the guest on a context of its own, and a crash report has to find that. */
#include "xenolith/program.h"

XL_C_FUNCTION __attribute__((noinline)) PPCContext *xl_enter_context(PPCContext *context)
{
    static XL_THREAD_LOCAL PPCContext *running;
    PPCContext *previous = running;
    running = context;
    return previous;
}
