/* The work is done on a thread of its own, which the first one watches. */
#include "host.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <shellapi.h>
#include <stdlib.h>

#include "run.h"

#ifdef _MSC_VER
#pragma comment(lib, "shell32")
#endif

enum { STACK_SIZE = 8 << 20, HANDLER_ROOM = 1 << 16, TIME_UNITS_PER_SECOND = 10000000 };

static const wchar_t *wide_argument(int index)
{
    int count;
    wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
    return words && index < count ? words[index] : L"";
}

const char *host_argument_text(char **arguments, int index)
{
    (void)arguments;
    static char text[3 * 0x8000]; /* For the longest command line */
    WideCharToMultiByte(CP_UTF8, 0, wide_argument(index), -1, text, sizeof text, NULL, NULL);
    return text;
}

FILE *host_open_argument(char **arguments, int index)
{
    (void)arguments;
    return _wfopen(wide_argument(index), L"rb");
}

static void abandon_full_stack(const char *deed)
{
    _resetstkoflw();
    run_abandon(deed);
}

/* Makes the thread call the function, below `stack`. */
static void divert(CONTEXT *context, void (*function)(const char *), const char *deed,
                   uintptr_t stack)
{
    enum { CALLER_PART = 0x100 + sizeof(void *) };
    context->Rip = (uintptr_t)function;
    context->Rcx = (uintptr_t)deed;
    context->Rsp = (stack & ~(uintptr_t)15) - CALLER_PART;
}

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    const char *deed = run_judge(true);
    if (!deed) {
        return EXCEPTION_CONTINUE_SEARCH;
    }
    CONTEXT *context = exception->ContextRecord;
    if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_STACK_OVERFLOW) {
        /* All that is on the stack there belongs to the run. */
        divert(context, abandon_full_stack, deed, context->Rsp + STACK_SIZE / 2);
    } else {
        divert(context, run_abandon, deed, context->Rsp);
    }
    return EXCEPTION_CONTINUE_EXECUTION;
}

typedef struct {
    void (*body)(void *);
    void *argument;
} Work;

static DWORD WINAPI do_work(void *pointer)
{
    const Work *work = pointer;
    SetThreadStackGuarantee(&(ULONG){HANDLER_ROOM});
    _resetstkoflw(); /* Wine leaves that room only from then on */
    work->body(work->argument);
    return 0;
}

static uint64_t processor_time(HANDLE thread)
{
    FILETIME unused, time;
    GetThreadTimes(thread, &unused, &unused, &unused, &time);
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

static void tick(HANDLE thread)
{
    CONTEXT context = {.ContextFlags = CONTEXT_FULL};
    SuspendThread(thread);
    const char *deed = GetThreadContext(thread, &context) ? run_judge(false) : NULL;
    if (deed) {
        divert(&context, run_abandon, deed, context.Rsp);
        SetThreadContext(thread, &context);
    }
    ResumeThread(thread);
}

void host_supervise(void (*body)(void *), void *argument)
{
    enum { POLL_MILLISECONDS = 100 };
    _setmode(_fileno(stdout), _O_BINARY);
    AddVectoredExceptionHandler(TRUE, on_exception);
    Work work = {body, argument};
    HANDLE thread =
        CreateThread(NULL, STACK_SIZE, do_work, &work, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) {
        fputs("cannot start a thread\n", stderr);
        exit(EXIT_FAILURE);
    }
    for (uint64_t last = 0; WaitForSingleObject(thread, POLL_MILLISECONDS) == WAIT_TIMEOUT;) {
        uint64_t now = processor_time(thread);
        if (now - last >= TICK_SECONDS * TIME_UNITS_PER_SECOND) {
            tick(thread);
            last = processor_time(thread);
        }
    }
    CloseHandle(thread);
}
#endif
