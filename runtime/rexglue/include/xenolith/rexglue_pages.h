/* The protection of the host's pages: through the SDK where its names are known. */
#pragma once
#include "rexglue_version.h"

#if XL_SDK_KERNEL_IS_KNOWN
#include <rex/memory/utils.h>

namespace xl_pages = rex::memory;
#else
#include <cstddef>

#ifdef _WIN32
extern "C" __declspec(dllimport) int __stdcall VirtualProtect(void *, size_t, unsigned long,
                                                              unsigned long *);
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace xl_pages
{
#ifdef _WIN32
enum class PageAccess { kReadOnly = 2, kReadWrite = 4 };

inline size_t page_size()
{
    return 4096;
}

inline bool Protect(void *start, size_t size, PageAccess access, std::nullptr_t)
{
    unsigned long previous;
    return VirtualProtect(start, size, (unsigned long)access, &previous);
}
#else
enum class PageAccess { kReadOnly = PROT_READ, kReadWrite = PROT_READ | PROT_WRITE };

inline size_t page_size()
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

inline bool Protect(void *start, size_t size, PageAccess access, std::nullptr_t)
{
    return mprotect(start, size, (int)access) == 0;
}
#endif
} // namespace xl_pages
#endif
