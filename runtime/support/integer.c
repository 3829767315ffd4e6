/* String transfers. */
#include "xenolith/integer.h"

XL_C_FUNCTION uint64_t xl_lswx(uint8_t *base, uint32_t address, uint32_t size, uint32_t offset,
                               uint64_t old_value)
{
    uint32_t word = 0;
    size += size == 0; /* As the console does; the architecture leaves the register open */
    for (uint32_t i = 0; i < 4 && offset + i < size; i++) {
        word |= (uint32_t)PPC_LOAD_U8(address + offset + i) << (24 - 8 * i);
    }
    return offset < size ? word : old_value;
}

XL_C_FUNCTION void xl_stswx(uint8_t *base, uint32_t address, uint32_t size, uint32_t offset,
                            uint32_t value)
{
    for (uint32_t i = 0; i < 4 && offset + i < size; i++) {
        PPC_STORE_U8(address + offset + i, value >> (24 - 8 * i));
    }
}
