/* Lets one build of a guest play whichever part the environment's SCENARIO names. */
#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <rex/hook.h>

REX_EXTERN(scenario)
{
    const char *number = std::getenv("SCENARIO");
    ctx.r3.u64 = number ? std::atoi(number) : 0;
}

REX_EXTERN(show_thread_name)
{
    char name[16];
    pthread_getname_np(pthread_self(), name, sizeof name);
    std::printf("%.6s\n", name); /* The SDK appends the thread's handle */
}
