#include "host.h"

#ifndef _WIN32
#include <signal.h>
#include <sys/time.h>

#include "run.h"

const char *host_argument_text(char **arguments, int index)
{
    return arguments[index];
}

FILE *host_open_argument(char **arguments, int index)
{
    return fopen(arguments[index], "rb");
}

static void on_signal(int number)
{
    const char *deed = run_judge(number != SIGVTALRM);
    if (deed) {
        run_abandon(deed);
    }
    if (number != SIGVTALRM) {
        signal(number, SIG_DFL);
    }
}

void host_supervise(void (*body)(void *), void *argument)
{
    static char signal_stack[1 << 17];
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGVTALRM};
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) {
        sigaction(signals[index], &action, NULL);
    }
    struct timeval period = {.tv_sec = TICK_SECONDS};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){period, period}, NULL);
    body(argument);
}
#endif
