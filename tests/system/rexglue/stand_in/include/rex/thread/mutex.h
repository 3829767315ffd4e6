#pragma once
#include <mutex>

namespace rex::thread
{
struct global_critical_region {
    static std::recursive_mutex &mutex();
};
} // namespace rex::thread
