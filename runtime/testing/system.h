/* What instruction tests need from the operating system. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { XL_LONGEST_TEST_SECONDS = 10 };

/* Runs a test by its number, and says whether it passed. */
typedef bool XlTestFunction(const void *suite, size_t number);

#ifdef _WIN32
#include <windows.h>

static uint8_t *xl_reserved_start, *xl_reserved_end;

/* Windows would charge all of guest memory to the page file, so each part waits for its use. */
static inline LONG WINAPI xl_commit_on_use(EXCEPTION_POINTERS *exception)
{
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    uint8_t *address = (uint8_t *)record->ExceptionInformation[1];
    MEMORY_BASIC_INFORMATION page;
    bool is_committed =
        record->ExceptionCode == EXCEPTION_ACCESS_VIOLATION && address >= xl_reserved_start &&
        address < xl_reserved_end && VirtualQuery(address, &page, sizeof page) &&
        page.Protect != PAGE_NOACCESS && VirtualAlloc(address, 1, MEM_COMMIT, PAGE_READWRITE);
    return is_committed ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

/* Zeroed and writable. Null on failure. */
static inline uint8_t *xl_reserve_memory(size_t size)
{
    xl_reserved_start = (uint8_t *)VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_READWRITE);
    xl_reserved_end = xl_reserved_start + size;
    AddVectoredExceptionHandler(1, xl_commit_on_use);
    return xl_reserved_start;
}

static inline void xl_forbid_memory(uint8_t *start, size_t size)
{
    VirtualAlloc(start, size, MEM_COMMIT, PAGE_NOACCESS);
}

/* Windows cannot fork, so the program starts itself with the number of one test in this. */
#define XL_TEST_VARIABLE "XENOLITH_TEST_NUMBER"

static inline void xl_serve_parent(XlTestFunction *function, const void *suite)
{
    const char *number = getenv(XL_TEST_VARIABLE);
    if (number) {
        SetErrorMode(SEM_NOGPFAULTERRORBOX);
        exit(!function(suite, strtoul(number, NULL, 10)));
    }
}

static inline const char *xl_run_apart(XlTestFunction *function, const void *suite, size_t number)
{
    (void)function, (void)suite;
    static wchar_t program[32768];
    char digits[24];
    snprintf(digits, sizeof digits, "%u", (unsigned)number);
    SetEnvironmentVariableA(XL_TEST_VARIABLE, digits);
    GetModuleFileNameW(NULL, program, sizeof program / sizeof *program);
    STARTUPINFOW start;
    memset(&start, 0, sizeof start);
    start.cb = sizeof start;
    PROCESS_INFORMATION child;
    if (!CreateProcessW(program, NULL, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) {
        return "cannot start a process";
    }
    DWORD status = 1;
    bool has_ended = WaitForSingleObject(child.hProcess, 1000 * XL_LONGEST_TEST_SECONDS) == 0;
    TerminateProcess(child.hProcess, 1);
    GetExitCodeProcess(child.hProcess, &status);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    return !has_ended ? "out of time" : status > 1 ? "crashed" : status ? "" : NULL;
}
#else
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static inline uint8_t *xl_reserve_memory(size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : (uint8_t *)memory;
}

static inline void xl_forbid_memory(uint8_t *start, size_t size)
{
    mprotect(start, size, PROT_NONE);
}

#define xl_serve_parent(function, suite) (void)0

/* In a process of its own, so that it starts with clean memory, and a trap ends no other test.
 * Null if it passed; otherwise what ended it, which is empty if the test has told. */
static inline const char *xl_run_apart(XlTestFunction *function, const void *suite, size_t number)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(XL_LONGEST_TEST_SECONDS);
        bool passed = function(suite, number);
        fflush(stdout);
        _exit(!passed);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        return "cannot start a process";
    }
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : status ? "" : NULL;
}
#endif
