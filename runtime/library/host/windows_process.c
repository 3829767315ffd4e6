/* The process, its clocks and its memory. */
#ifdef _WIN32
#include "windows_api.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdio.h>

#ifdef _MSC_VER /* Outside CMake, nothing else links it */
#pragma comment(lib, "shell32")
#endif

char **xl_host_arguments(int *count, char **arguments)
{
    wchar_t **words = xl_allocated(CommandLineToArgvW(GetCommandLineW(), count));
    arguments = xl_allocated(calloc((size_t)*count + 1, sizeof *arguments));
    for (int index = 0; index < *count; index++) {
        int size = WideCharToMultiByte(CP_UTF8, 0, words[index], -1, NULL, 0, NULL, NULL);
        arguments[index] = xl_allocated(malloc((size_t)size));
        WideCharToMultiByte(CP_UTF8, 0, words[index], -1, arguments[index], size, NULL, NULL);
    }
    LocalFree(words);
    return arguments;
}

void xl_host_use_binary_output(void)
{
    FILE *const streams[] = {stdout, stderr};
    for (size_t index = 0; index < COUNT_OF(streams); index++) {
        if (_fileno(streams[index]) >= 0) { /* A program with windows may have none */
            fflush(streams[index]);
            _setmode(_fileno(streams[index]), _O_BINARY);
        }
    }
}

void xl_host_allow_many_files(void)
{
}

const char *xl_host_error_text(void)
{
    static _Thread_local char text[768];
    wchar_t message[sizeof text / 3] = L"";
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                       FORMAT_MESSAGE_MAX_WIDTH_MASK,
                   NULL, GetLastError(), 0, message, COUNT_OF(message), NULL);
    WideCharToMultiByte(CP_UTF8, 0, message, -1, text, sizeof text, NULL, NULL);
    return text;
}

uint64_t xl_now(void)
{
    LARGE_INTEGER counter, frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    uint64_t count = (uint64_t)counter.QuadPart, second = (uint64_t)frequency.QuadPart;
    return count / second * TICKS_PER_SECOND + count % second * TICKS_PER_SECOND / second;
}

uint64_t xl_system_time(void)
{
    FILETIME time;
    GetSystemTimePreciseAsFileTime(&time);
    return (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
}

/* One block of zeros appears many times, since Windows would count all of them as memory in use. */
enum { ZEROS_BLOCK = 64 << 20 };

static HANDLE create_section(uint32_t size)
{
    return CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, size, NULL);
}

/* Only a view that replaces a placeholder may start at an offset that is no multiple of 64 KiB.
 * Wine 8 has no placeholders, and MinGW's default libraries do not list their functions. */
static bool map_small_view(uint8_t *start, HANDLE physical)
{
    enum { RESERVE_PLACEHOLDER = 0x40000, REPLACE_PLACEHOLDER = 0x4000 };
    typedef void *WINAPI Allocate(HANDLE, void *, SIZE_T, ULONG, ULONG, void *, ULONG);
    typedef void *WINAPI Map(HANDLE, HANDLE, void *, ULONG64, SIZE_T, ULONG, ULONG, void *, ULONG);
    HMODULE system = GetModuleHandleW(L"kernelbase.dll");
    Allocate *allocate = (Allocate *)(void (*)(void))GetProcAddress(system, "VirtualAlloc2");
    Map *map = (Map *)(void (*)(void))GetProcAddress(system, "MapViewOfFile3");
    const size_t size = PHYSICAL_SIZE - SMALL_PAGE;
    HANDLE process = GetCurrentProcess();
    if (!allocate || !map ||
        !allocate(process, start, size, MEM_RESERVE | RESERVE_PLACEHOLDER, PAGE_NOACCESS, NULL,
                  0)) {
        return false;
    }
    if (map(physical, process, start, SMALL_PAGE, size, REPLACE_PLACEHOLDER, PAGE_READWRITE, NULL,
            0)) {
        return true;
    }
    VirtualFree(start, 0, MEM_RELEASE);
    return false;
}

/* The pieces that are in place, so that they can be taken back. */
typedef struct {
    void *pieces[4 + ZEROS_SIZE / ZEROS_BLOCK];
    size_t count;
} Layout;

static bool add(Layout *layout, void *piece)
{
    if (piece) {
        layout->pieces[layout->count++] = piece;
    }
    return piece;
}

static bool lay_out(HostSpace *space, HANDLE physical, HANDLE zeros)
{
    uint8_t *base = space->base, *small_view = base + PHYSICAL_SMALL_VIEW;
    Layout layout = {0};
    bool is_whole =
        add(&layout, VirtualAlloc(base, PHYSICAL_LARGE_VIEW, MEM_RESERVE, PAGE_NOACCESS)) &&
        add(&layout,
            MapViewOfFileEx(physical, FILE_MAP_WRITE, 0, 0, 0, base + PHYSICAL_LARGE_VIEW)) &&
        add(&layout, MapViewOfFileEx(physical, FILE_MAP_WRITE, 0, 0, 0, base + PHYSICAL_HUGE_VIEW));
    for (uint64_t offset = 0; is_whole && offset < ZEROS_SIZE; offset += ZEROS_BLOCK) {
        uint8_t *start = base + PPC_MEMORY_SIZE + offset;
        is_whole = add(&layout, MapViewOfFileEx(zeros, FILE_MAP_READ, 0, 0, 0, start));
    }
    DWORD before;
    is_whole =
        is_whole && VirtualProtect(base + PPC_MEMORY_SIZE, END_GUARD, PAGE_NOACCESS, &before);
    space->has_small_view = is_whole && map_small_view(small_view, physical);
    if (space->has_small_view ||
        (is_whole && VirtualAlloc(small_view, PHYSICAL_SIZE, MEM_RESERVE, PAGE_NOACCESS))) {
        return true;
    }
    while (layout.count > 1) {
        UnmapViewOfFile(layout.pieces[--layout.count]);
    }
    if (layout.count) {
        VirtualFree(base, 0, MEM_RELEASE);
    }
    return false;
}

/* A view cannot go where addresses are reserved, so this finds room, gives it up and then fills
 * it. Another thread may take some of it in between. */
HostSpace xl_host_map_space(void)
{
    enum { MOST_ATTEMPTS = 16 };
    HANDLE physical = create_section(PHYSICAL_SIZE);
    HANDLE zeros = physical ? create_section(ZEROS_BLOCK) : NULL;
    for (int attempt = 0; zeros && attempt < MOST_ATTEMPTS; attempt++) {
        HostSpace space = {
            .base = VirtualAlloc(NULL, PPC_MEMORY_SIZE + ZEROS_SIZE, MEM_RESERVE, PAGE_NOACCESS),
            .page_size = SMALL_PAGE,
            .run_limit = UINT32_MAX,
        };
        if (space.base && VirtualFree(space.base, 0, MEM_RELEASE) &&
            lay_out(&space, physical, zeros)) {
            CloseHandle(physical);
            CloseHandle(zeros);
            return space;
        }
    }
    return (HostSpace){0};
}

bool xl_host_protect(uint8_t *start, size_t size, HostAccess access)
{
    static const DWORD protections[] = {[HOST_NO_ACCESS] = PAGE_NOACCESS,
                                        [HOST_READ_ONLY] = PAGE_READONLY,
                                        [HOST_READ_WRITE] = PAGE_READWRITE};
    DWORD protection = protections[access], previous;
    return access == HOST_UNCOMMITTED ? VirtualFree(start, size, MEM_DECOMMIT)
                                      : VirtualAlloc(start, size, MEM_COMMIT, protection) &&
                                            VirtualProtect(start, size, protection, &previous);
}

void xl_host_clear_physical(uint32_t offset, uint32_t size)
{
    memset(host_pointer(PHYSICAL_LARGE_VIEW + offset), 0, size);
}
#endif
