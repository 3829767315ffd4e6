#pragma once
#include <filesystem>

#include <rex/system/mmio_handler.h>

namespace rex::memory
{
struct Memory {
    const std::filesystem::path &file_name() const;
    uint8_t *virtual_membase() const;
    bool AddVirtualMappedRange(uint32_t address, uint32_t mask, uint32_t size, void *device,
                               runtime::MMIOReadCallback read, runtime::MMIOWriteCallback write);
};
} // namespace rex::memory
