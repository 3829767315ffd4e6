/* The exceptions for instructions that the console interrupts. */
#define XL_WHOLE_CONTEXT
#include "xenolith/frames.h"
#include "xenolith/generated.h"

XL_C_FUNCTION void xl_interrupt(uint8_t *base, uint32_t stack, uint32_t code, uint32_t address,
                                bool is_write)
{
    enum { RED_ZONE = 4096 }; /* What a leaf may use below r1 */
    if (!xl_newest_frame) {
        return;
    }
    XlFloatState *fpscr = XL_FLOAT_STATE(*xl_newest_frame->context), interrupted = *fpscr;
    uint32_t control;
    XL_READ_HOST_CONTROL(control);
    XenolithFault fault = {code, address, is_write, stack - RED_ZONE, 0};
    xenolith_raise_fault(base, &fault);
    *fpscr = interrupted;
    XL_WRITE_HOST_CONTROL(control);
}
