#pragma once
#include <cstdint>

struct PPCFuncMapping;

namespace rex
{
namespace system
{
class KernelState;
}

struct PPCImageInfo {
    uint32_t code_base, code_size, image_base, image_size;
    const PPCFuncMapping *func_mappings;
    bool rexcrt_heap = false;
    void (*register_modules)(system::KernelState *) = nullptr;
};
} // namespace rex
