/* An access can lie in the middle of float code, which expects to keep its mode across it. */
#include "xenolith/devices.h"

#include "xenolith/fpscr.h"

const XenolithDevice *xl_devices[XENOLITH_BLOCK_COUNT];

XL_C_FUNCTION void xenolith_attach_device(XenolithBlock block, const XenolithDevice *device)
{
    xl_devices[block] = device;
}

static uint32_t xl_leave_guest_mode(void)
{
    uint32_t guest_mode, host_mode = XL_HOST_DEFAULT;
    XL_READ_HOST_CONTROL(guest_mode);
    XL_WRITE_HOST_CONTROL(host_mode);
    return guest_mode;
}

XL_C_FUNCTION uint64_t xl_read_device(const XenolithDevice *device, uint32_t address, unsigned size)
{
    uint32_t guest_mode = xl_leave_guest_mode();
    uint64_t value = device->read(device->user, address, size);
    XL_WRITE_HOST_CONTROL(guest_mode);
    return value;
}

XL_C_FUNCTION void xl_write_device(const XenolithDevice *device, uint32_t address, unsigned size,
                                   uint64_t value)
{
    uint32_t guest_mode = xl_leave_guest_mode();
    device->write(device->user, address, size, value);
    XL_WRITE_HOST_CONTROL(guest_mode);
}
