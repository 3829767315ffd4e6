/* The process, its clocks and its memory. */
#ifndef _WIN32
#include "posix.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../memory/address_space.h"

char **xl_host_arguments(int *count, char **arguments)
{
    (void)count;
    return arguments;
}

void xl_host_use_binary_output(void)
{
}

void xl_host_allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

const char *xl_host_error_text(void)
{
    return strerror(errno);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return to_ticks(time);
}

uint64_t xl_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t xl_system_time(void)
{
    return START_OF_1970 + read_clock(CLOCK_REALTIME);
}

static int physical_memory; /* Its descriptor */

static int create_shared_memory(void)
{
#ifdef __linux__ /* Where shm_open would be limited by the size of /dev/shm */
    return memfd_create("physical memory", MFD_CLOEXEC);
#else
    char name[32];
    snprintf(name, sizeof name, "/xenolith.%d", (int)getpid());
    int memory = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    shm_unlink(name);
    return memory;
#endif
}

static bool map_view(uint8_t *start, uint32_t skipped)
{
    return mmap(start, PHYSICAL_SIZE - skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                physical_memory, skipped) != MAP_FAILED;
}

static uint8_t *reserve(uint8_t *start, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (start ? MAP_FIXED : 0);
    start = mmap(start, size, PROT_NONE, flags, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Linux joins neighbouring runs again only if they come from a mapping that had been written to. */
static bool write_once(uint8_t *page, uint32_t size)
{
    if (!xl_host_protect(page, size, HOST_READ_WRITE)) {
        return false;
    }
    *(volatile uint8_t *)page = 0;
    return xl_host_protect(page, size, HOST_UNCOMMITTED);
}

HostSpace xl_host_map_space(void)
{
    enum { RUN_LIMIT = 48000 }; /* Linux allows 65,530 mappings, and threads need theirs */
    uint32_t page_size = (uint32_t)sysconf(_SC_PAGESIZE);
    bool has_small_view = page_size == SMALL_PAGE;
    uint8_t *base = reserve(NULL, PPC_MEMORY_SIZE + ZEROS_SIZE);
    bool is_mapped =
        base && write_once(base, page_size) && (physical_memory = create_shared_memory()) >= 0 &&
        ftruncate(physical_memory, PHYSICAL_SIZE) == 0 && map_view(base + PHYSICAL_LARGE_VIEW, 0) &&
        map_view(base + PHYSICAL_HUGE_VIEW, 0) &&
        (!has_small_view || map_view(base + PHYSICAL_SMALL_VIEW, SMALL_PAGE)) &&
        mprotect(base + FAULT_SPAN, ZEROS_SIZE - END_GUARD, PROT_READ) == 0;
    return (HostSpace){is_mapped ? base : NULL, page_size, has_small_view, RUN_LIMIT};
}

static bool decommit(uint8_t *start, size_t size)
{
#ifdef __linux__ /* Quicker than mapping anew, but only here does it zero the pages */
    if (madvise(start, size, MADV_DONTNEED) == 0) {
        return mprotect(start, size, PROT_NONE) == 0;
    }
#endif
    return reserve(start, size);
}

bool xl_host_protect(uint8_t *start, size_t size, HostAccess access)
{
    static const int protections[] = {[HOST_NO_ACCESS] = PROT_NONE,
                                      [HOST_READ_ONLY] = PROT_READ,
                                      [HOST_READ_WRITE] = PROT_READ | PROT_WRITE};
    return access == HOST_UNCOMMITTED ? decommit(start, size)
                                      : mprotect(start, size, protections[access]) == 0;
}

void xl_host_clear_physical(uint32_t offset, uint32_t size)
{
#ifdef __linux__ /* Not madvise, which an emulator may take for mere advice */
    if (fallocate(physical_memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size) == 0) {
        return;
    }
#endif
    memset(host_pointer(PHYSICAL_LARGE_VIEW + offset), 0, size);
}
#endif
