/* The registers of the GPU and the audio decoder, and the handlers that host code gives them. */
#pragma once
#include "compiler.h"

typedef enum { XENOLITH_GPU, XENOLITH_APU, XENOLITH_BLOCK_COUNT } XenolithBlock;
enum { XL_GPU_START = 0x7FC80000, XL_GPU_SIZE = 0x80000 };
enum { XL_APU_START = 0x7FEA0000, XL_APU_SIZE = 0x60000 };

/* `size` is 1, 2, 4 or 8 bytes, and a value is their big-endian reading. Handlers run on the
 * thread that makes the access, in the host's default float mode. */
typedef struct {
    uint64_t (*read)(void *user, uint32_t address, unsigned size);
    void (*write)(void *user, uint32_t address, unsigned size, uint64_t value);
    void *user;
} XenolithDevice;

/* Call it before the guest uses the block. `device` must stay. While it is null, the block is
 * accessed as plain memory. */
XL_EXTERN_C void xenolith_attach_device(XenolithBlock block, const XenolithDevice *device);

XL_EXTERN_C const XenolithDevice *xl_devices[XENOLITH_BLOCK_COUNT];
XL_EXTERN_C uint64_t xl_read_device(const XenolithDevice *device, uint32_t address, unsigned size);
XL_EXTERN_C void xl_write_device(const XenolithDevice *device, uint32_t address, unsigned size,
                                 uint64_t value);

XL_INLINE const XenolithDevice *xl_device_at(uint32_t address)
{
    if (address - XL_GPU_START < XL_GPU_SIZE) {
        return xl_devices[XENOLITH_GPU];
    }
    return address - XL_APU_START < XL_APU_SIZE ? xl_devices[XENOLITH_APU] : 0;
}

#define XL_DEVICE_LOAD(bits, address)                                                  \
    __extension__({                                                                    \
        uint32_t xl_address = (uint32_t)(address);                                     \
        const XenolithDevice *xl_device = xl_device_at(xl_address);                    \
        (uint##bits##_t)(xl_device ? xl_read_device(xl_device, xl_address, (bits) / 8) \
                                   : PPC_LOAD_U##bits(xl_address));                    \
    })
#define XL_DEVICE_STORE(bits, address, value)                             \
    __extension__({                                                       \
        uint32_t xl_address = (uint32_t)(address);                        \
        uint##bits##_t xl_value = (uint##bits##_t)(value);                \
        const XenolithDevice *xl_device = xl_device_at(xl_address);       \
        if (xl_device) {                                                  \
            xl_write_device(xl_device, xl_address, (bits) / 8, xl_value); \
        } else {                                                          \
            PPC_STORE_U##bits(xl_address, xl_value);                      \
        }                                                                 \
    })
