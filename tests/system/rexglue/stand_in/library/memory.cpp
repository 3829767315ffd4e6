/* The guest's memory, all of it writable, and the devices in it. */
#include <sys/mman.h>
#include <vector>

#include <rex/system/xmemory.h>

#include "stand_in.h"

using namespace rex::runtime;

namespace
{
struct Device {
    uint32_t address, mask;
    void *state;
    MMIOReadCallback read;
    MMIOWriteCallback write;
};

std::vector<Device> devices;

const Device *device_at(uint32_t address)
{
    for (const Device &device : devices) {
        if ((address & device.mask) == device.address) {
            return &device;
        }
    }
    return nullptr;
}
} // namespace

/* The extra page is for the shifted view that Windows has. */
uint8_t *stand_in::guest_memory()
{
    static void *memory = mmap(nullptr, 0x100001000, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return static_cast<uint8_t *>(memory);
}

uint8_t *rex::memory::Memory::virtual_membase() const
{
    return stand_in::guest_memory();
}

bool rex::memory::Memory::AddVirtualMappedRange(uint32_t address, uint32_t mask, uint32_t,
                                                void *device, MMIOReadCallback read,
                                                MMIOWriteCallback write)
{
    devices.push_back({address, mask, device, read, write});
    return true;
}

MMIOHandler *MMIOHandler::global_handler()
{
    static MMIOHandler handler;
    return &handler;
}

bool MMIOHandler::CheckLoad(uint32_t address, uint32_t *value)
{
    const Device *device = device_at(address);
    if (device) {
        *value = device->read(nullptr, device->state, address);
    }
    return device;
}

bool MMIOHandler::CheckStore(uint32_t address, uint32_t value)
{
    const Device *device = device_at(address);
    if (device) {
        device->write(nullptr, device->state, address, value);
    }
    return device;
}
