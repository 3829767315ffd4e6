#pragma once
#include <cstddef>

namespace rex::memory
{
enum class PageAccess { kNoAccess, kReadOnly, kReadWrite };

size_t page_size();
bool Protect(void *address, size_t size, PageAccess access, PageAccess *old_access = nullptr);
} // namespace rex::memory
