#pragma once
#include <cstdint>

namespace rex::chrono
{
struct Clock {
    static uint64_t QueryGuestTickCount();
};
} // namespace rex::chrono
