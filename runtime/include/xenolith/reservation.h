/* lwarx, ldarx, stwcx. and stdcx.
 *
 * Each line of 128 bytes has a version, which a conditional store advances. A reservation holds the
 * version that it saw, so it is lost to such a store even if the value is the same again. Plain
 * stores cost nothing extra, and show only where they change the reserved value. */
#pragma once
#include "../ppc_context.h"

/* Comes before the load. The result has the version in its upper word, and in its lower the address
 * with a quarter of the size in the last two bits. So 0 is no reservation. */
XL_EXTERN_C uint64_t xl_take_reservation(uint32_t address, uint32_t size);

/* `place` is the host's pointer to `address`, and `loaded` what the reserving load gave.
 * `reservation` may be anything, since a host need not initialise a context. */
XL_EXTERN_C bool xl_store_reserved(void *place, uint32_t address, uint32_t size,
                                   uint64_t reservation, uint64_t loaded, uint64_t value);

XL_INLINE bool xl_store_conditionally(uint8_t *base, uint32_t address, uint32_t size,
                                      uint64_t reservation, uint64_t loaded, uint64_t value)
{
    return xl_store_reserved(XL_STORE_ADDRESS(address, size), address, size, reservation, loaded,
                             value);
}
