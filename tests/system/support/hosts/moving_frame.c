/* A fiber enters a frame in one thread and leaves it in another. */
#include <pthread.h>
#include <stdio.h>

#include "xenolith/frames.h"

XL_DEFINE_NEWEST_FRAME();

static void run_fiber(void *unused);

#ifdef _WIN32
#include <windows.h>

static void *fiber, *home;

static void enter_fiber(void)
{
    fiber = fiber ? fiber : CreateFiber(0, run_fiber, NULL);
    home = ConvertThreadToFiber(NULL);
    SwitchToFiber(fiber);
}

static void leave_fiber(void)
{
    SwitchToFiber(home);
}
#else
#include <ucontext.h>

static ucontext_t fiber, home;

static void enter_fiber(void)
{
    static char stack[1 << 16];
    if (!fiber.uc_stack.ss_sp) {
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        makecontext(&fiber, (void (*)(void))run_fiber, 0);
    }
    swapcontext(&home, &fiber);
}

static void leave_fiber(void)
{
    swapcontext(&fiber, &home);
}
#endif

static void run_fiber(void *unused)
{
    (void)unused;
    XlFrame xl_frame;
    xl_enter_frame(&xl_frame, NULL, 0, 0);
    leave_fiber();
    XL_LEAVE_FRAME();
    leave_fiber();
}

static void *finish(void *frame)
{
    xl_newest_frame = frame;
    enter_fiber();
    printf("the second thread has %s\n", xl_newest_frame ? "a frame" : "none");
    return NULL;
}

int main(void)
{
    enter_fiber();
    pthread_t other;
    pthread_create(&other, NULL, finish, xl_newest_frame);
    pthread_join(other, NULL);
    printf("the first thread has %s\n", xl_newest_frame ? "a frame" : "none");
    return 0;
}
