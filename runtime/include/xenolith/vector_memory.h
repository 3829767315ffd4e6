/* Vector loads and stores. Those of part of a vector write no other byte, since another thread may
 * own it, and touch no memory when the part is empty. */
#pragma once
#include "../ppc_context.h"
#include "float.h"
#include "vector_permute.h"

typedef XlVector __attribute__((may_alias, aligned(1))) XlGuestVector;

XL_INLINE XlVector xl_reverse_bytes(XlVector value)
{
#if defined(__aarch64__) && defined(__clang__)
    /* Clang would take two instructions to spare a register. */
    return xl_pick_bytes(value, 15 - xl_byte_numbers());
#elif defined(XL_SHUFFLES_BYTES)
    return (XlVector)__builtin_shufflevector((XlBytes)value, (XlBytes)value,
                                             XL_SIXTEEN_FROM(15, -1));
#else
    /* In steps that baseline x86-64 has instructions for. */
    XlHalves halves = (XlHalves)value << 8 | (XlHalves)value >> 8;
    value = (XlVector)__builtin_shufflevector(halves, halves, 3, 2, 1, 0, 7, 6, 5, 4);
    return __builtin_shufflevector(value, value, 2, 3, 0, 1);
#endif
}

XL_INLINE XlVector xl_load_vector(uint8_t *base, uint32_t address)
{
    return xl_reverse_bytes(*(volatile XlGuestVector *)XL_HOST_ADDRESS(address));
}

XL_INLINE void xl_store_vector(uint8_t *base, uint32_t address, XlVector value)
{
    *(volatile XlGuestVector *)XL_STORE_ADDRESS(address, 16) = xl_reverse_bytes(value);
}

XL_INLINE XlVector xl_lvsl(uint32_t address)
{
    return (XlVector)((uint8_t)(15 + (address & 15)) - xl_byte_numbers());
}

XL_INLINE XlVector xl_lvsr(uint32_t address)
{
    return (XlVector)((uint8_t)(31 - (address & 15)) - xl_byte_numbers());
}

/* `block` is the aligned vector that holds `address`. */
XL_INLINE XlVector xl_lvlx(XlVector block, uint32_t address)
{
    return xl_shift_bytes_left(block, address & 15);
}

XL_INLINE XlVector xl_lvrx(uint8_t *base, uint32_t address)
{
    if (!(address & 15)) {
        return xl_splat(0);
    }
    return xl_shift_bytes_right(xl_load_vector(base, address & ~15U), 16 - (address & 15));
}

/* The elements that stvebx, stvehx and stvewx store. */
XL_INLINE uint32_t xl_byte_at(XlVector value, uint32_t address)
{
    return ((XlBytes)value)[~address & 15];
}

XL_INLINE uint32_t xl_half_at(XlVector value, uint32_t address)
{
    return ((XlHalves)value)[~address >> 1 & 7];
}

XL_INLINE uint32_t xl_word_at(XlVector value, uint32_t address)
{
    return value[~address >> 2 & 3];
}

XL_INLINE uint32_t xl_word_of_splat(XlVector value, uint32_t address)
{
    (void)address;
    return value[0];
}

/* Stores `count` guest bytes of `value`, at most 16, from byte `first`. */
XL_EXTERN_C XL_SPARING_CALL void xl_store_part(uint8_t *target, XlVector value, uint32_t first,
                                               uint32_t count);

/* The console's copying routines use this on aligned addresses, hundreds of times. */
XL_INLINE void xl_stvlx(uint8_t *base, uint32_t address, XlVector value)
{
    if (XL_UNLIKELY(address & 15)) {
        xl_store_part(XL_STORE_ADDRESS(address, 16 - (address & 15)), value, 0,
                      16 - (address & 15));
    } else {
        xl_store_vector(base, address, value);
    }
}

XL_INLINE void xl_stvrx(uint8_t *base, uint32_t address, XlVector value)
{
    xl_store_part(XL_STORE_ADDRESS(address & ~15U, address & 15), value, 16 - (address & 15),
                  address & 15);
}
