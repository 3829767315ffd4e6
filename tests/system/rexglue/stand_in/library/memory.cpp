/* The guest's memory, and the devices in it. */
#include <atomic>
#include <cstring>
#include <sys/mman.h>
#include <vector>

#include <rex/memory/utils.h>
#include <rex/system/xmemory.h>

#include "stand_in.h"

using namespace rex::runtime;
using rex::memory::PageAccess;

namespace
{
struct Device {
    uint32_t address, mask;
    void *state;
    MMIOReadCallback read;
    MMIOWriteCallback write;
};

std::vector<Device> devices;
constexpr size_t PAGE_SIZE = 0x1000, NULL_SIZE = 0x10000;

/* All of it is writable at first but the null page. The extra page is for the shifted view that
 * Windows has. */
uint8_t *map_memory()
{
    void *memory = mmap(nullptr, 0x100000000 + PAGE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    rex::memory::Protect(memory, NULL_SIZE, PageAccess::kNoAccess);
    return static_cast<uint8_t *>(memory);
}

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

uint8_t *stand_in::guest_memory()
{
    static uint8_t *memory = map_memory();
    return memory;
}

uint32_t stand_in::load_word(uint32_t address)
{
    uint32_t word;
    std::memcpy(&word, guest_memory() + address, sizeof word);
    return std::byteswap(word);
}

void stand_in::store_word(uint32_t address, uint32_t value)
{
    value = std::byteswap(value);
    std::memcpy(guest_memory() + address, &value, sizeof value);
}

uint32_t stand_in::allocate_page()
{
    static std::atomic<uint32_t> next = 0x30000000;
    return next.fetch_add(PAGE_SIZE);
}

size_t rex::memory::page_size()
{
    return PAGE_SIZE;
}

bool rex::memory::Protect(void *address, size_t size, PageAccess access, PageAccess *old_access)
{
    static std::mutex lock;
    static std::map<uint8_t *, PageAccess> changed;
    std::lock_guard guard(lock);
    auto start = static_cast<uint8_t *>(address);
    if (old_access) {
        *old_access = changed.contains(start) ? changed[start] : PageAccess::kReadWrite;
    }
    for (size_t offset = 0; offset < size; offset += PAGE_SIZE) {
        changed[start + offset] = access;
    }
    const int rights[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    return mprotect(address, size, rights[static_cast<int>(access)]) == 0;
}

/* One page, which faults while it is only reserved */
REX_EXTERN(__imp__NtAllocateVirtualMemory)
{
    constexpr uint32_t COMMIT = 0x1000;
    uint32_t page = stand_in::load_word(ctx.r3.u32);
    page = page ? page : stand_in::allocate_page();
    rex::memory::Protect(base + page, PAGE_SIZE,
                         ctx.r5.u32 & COMMIT ? PageAccess::kReadWrite : PageAccess::kNoAccess);
    stand_in::store_word(ctx.r3.u32, page);
    ctx.r3.u64 = 0;
}

uint8_t *rex::memory::Memory::virtual_membase() const
{
    return stand_in::guest_memory();
}

bool rex::memory::Memory::AddVirtualMappedRange(uint32_t address, uint32_t mask, uint32_t size,
                                                void *device, MMIOReadCallback read,
                                                MMIOWriteCallback write)
{
    Protect(stand_in::guest_memory() + address, size, PageAccess::kNoAccess);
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
