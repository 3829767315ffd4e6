#pragma once
#include <cstdint>

namespace rex::runtime
{
using MMIOReadCallback = uint32_t (*)(void *thread, void *device, uint32_t address);
using MMIOWriteCallback = void (*)(void *thread, void *device, uint32_t address, uint32_t value);

struct MMIOHandler {
    static MMIOHandler *global_handler();
    bool CheckLoad(uint32_t address, uint32_t *value);
    bool CheckStore(uint32_t address, uint32_t value);
};
} // namespace rex::runtime
