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
    /* A test may define STAND_IN_IS_FORK to compile against a fork that can move function tables.
     */
#ifdef STAND_IN_IS_FORK
    uint32_t function_table_base = 0;
#endif
};
} // namespace rex
