/* The clock and the lock, and the SDK's versions of C library routines. */
#include <cstring>

#include <rex/chrono/clock.h>
#include <rex/thread/mutex.h>

#include "stand_in.h"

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

/* The SDK sends the text to its log. */
REX_EXTERN(__imp__DbgPrint)
{
    REXLOG_INFO("(DbgPrint) {}", reinterpret_cast<const char *>(base + ctx.r3.u32));
}
