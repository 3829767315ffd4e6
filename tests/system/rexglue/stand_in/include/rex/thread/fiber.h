#pragma once
#include <cstddef>

namespace rex::thread
{
struct Fiber {
    static Fiber *Create(size_t stack_size, void (*entry)(void *), void *argument);
    static void SwitchTo(Fiber *target);
    void Destroy();
};
} // namespace rex::thread
