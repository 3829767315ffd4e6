/* A library to preload, which counts the calls that change a file or a folder. At call number
 * FAIL_AT the process is killed, or with FAIL_WITH=full the disk has no room from then on. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static atomic_long calls_left;
static bool fills_disk;

__attribute__((constructor)) static void start(void)
{
    const char *count = getenv("FAIL_AT"), *fault = getenv("FAIL_WITH");
    calls_left = count ? strtol(count, NULL, 10) : 0;
    fills_disk = fault && strcmp(fault, "full") == 0;
    unsetenv("LD_PRELOAD"); /* Compilers are not under test. */
}

static bool fail(void)
{
    if (!fills_disk) {
        raise(SIGKILL);
    }
    errno = ENOSPC;
    return true;
}

static bool fails(void)
{
    return --calls_left <= 0 && fail();
}

FILE *fopen(const char *filename, const char *modes)
{
    return *modes != 'r' && fails() ? NULL : REAL(fopen)(filename, modes);
}

/* A write that fails leaves half of its data. The parameters have the C library's names. */
size_t fwrite(const void *ptr, size_t size, size_t n, FILE *s)
{
    if (s == stdout || s == stderr || --calls_left > 0) {
        return REAL(fwrite)(ptr, size, n, s);
    }
    size_t written = REAL(fwrite)(ptr, size, n / 2, s);
    fflush(s);
    fail();
    return written;
}

int mkdir(const char *path, mode_t mode)
{
    return fails() ? -1 : REAL(mkdir)(path, mode);
}

int rename(const char *old, const char *new)
{
    return fails() ? -1 : REAL(rename)(old, new);
}

/* This needs no room. */
int remove(const char *filename)
{
    return !fills_disk && fails() ? -1 : REAL(remove)(filename);
}
