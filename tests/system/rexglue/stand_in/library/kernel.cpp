/* The guest's thread, the clock and the lock, and the SDK's versions of C library routines. */
#include <cstring>

#include <rex/chrono/clock.h>
#include <rex/thread/mutex.h>

#include "stand_in.h"

void stand_in::run_thread(uint32_t entry)
{
    static PPCContext context;
    context.r1.u64 = 0x70000000;
    PPCFunc *function = rex::Runtime::instance()->function_dispatcher()->GetFunction(entry);
    if (function) {
        function(context, guest_memory());
    } else {
        REXLOG_ERROR("No function registered at {:08X}", entry);
    }
}

/* It stands still. */
uint64_t rex::chrono::Clock::QueryGuestTickCount()
{
    return 0x71C5;
}

std::recursive_mutex &rex::thread::global_critical_region::mutex()
{
    static std::recursive_mutex shared;
    return shared;
}

REX_EXTERN(rexcrt_memcpy)
{
    std::memcpy(base + ctx.r3.u32, base + ctx.r4.u32, ctx.r5.u32);
}
