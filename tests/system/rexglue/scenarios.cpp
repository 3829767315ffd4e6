/* Lets one build of a guest play whichever part the environment's SCENARIO names. */
#include "game_init.h"

#include <cstdio>
#include <rex/system/xthread.h>

REX_EXTERN(scenario)
{
    const char *number = std::getenv("SCENARIO");
    ctx.r3.u64 = number ? std::atoi(number) : 0;
}

REX_EXTERN(show_thread_name)
{
    std::puts(rex::system::XThread::GetCurrentThread()->name().substr(0, 6).c_str());
}
