/* Guest memory and the function table, under the names that XenonRecomp gave them. */
#pragma once
#include "compiler.h"
#include "devices.h"

/* Guest addresses need not be aligned, and any of these may read what another wrote. */
typedef uint16_t __attribute__((may_alias, aligned(1))) XlGuest16;
typedef uint32_t __attribute__((may_alias, aligned(1))) XlGuest32;
typedef uint64_t __attribute__((may_alias, aligned(1))) XlGuest64;

/* Each macro from here on may be defined beforehand, in ppc_detail.h. They need `base` in scope. */
#ifndef XL_HOST_ADDRESS
#define XL_HOST_ADDRESS(address) (base + (address))
#endif

/* A guest address with the host's pointer to it, which is null for 0. */
typedef struct {
    void *host;
    uint32_t guest;
} XlMappedPointer;

XL_INLINE XlMappedPointer xl_map_pointer(uint8_t *base, uint32_t address)
{
    XlMappedPointer pointer = {address ? (void *)XL_HOST_ADDRESS(address) : 0, address};
    return pointer;
}

/* Host code that watches accesses through these macros must see every one. */
#ifndef XL_HAS_PLAIN_MEMORY
#if defined(PPC_LOAD_U8) || defined(PPC_LOAD_U16) || defined(PPC_LOAD_U32) ||   \
    defined(PPC_LOAD_U64) || defined(PPC_STORE_U8) || defined(PPC_STORE_U16) || \
    defined(PPC_STORE_U32) || defined(PPC_STORE_U64) || defined(XL_STORE_ADDRESS)
#define XL_HAS_PLAIN_MEMORY 0
#else
#define XL_HAS_PLAIN_MEMORY 1
#endif
#endif

#ifndef XL_STORE_ADDRESS
#define XL_STORE_ADDRESS(address, size) XL_HOST_ADDRESS(address)
#endif

#if !defined(PPC_LOAD_U32) && !defined(PPC_LOAD_U64)
#define XL_OWN_LOADS
#endif
#ifndef PPC_LOAD_U8
#define PPC_LOAD_U8(address) (*(volatile uint8_t *)XL_HOST_ADDRESS(address))
#endif
#ifndef PPC_STORE_U8
#define PPC_STORE_U8(address, value) \
    (*(volatile uint8_t *)XL_HOST_ADDRESS(address) = (uint8_t)(value))
#endif
#ifndef PPC_LOAD_U16
#define PPC_LOAD_U16(address) __builtin_bswap16(*(volatile XlGuest16 *)XL_HOST_ADDRESS(address))
#endif
#ifndef PPC_STORE_U16
#define PPC_STORE_U16(address, value) \
    (*(volatile XlGuest16 *)XL_HOST_ADDRESS(address) = __builtin_bswap16(value))
#endif
#ifndef PPC_LOAD_U32
#define PPC_LOAD_U32(address) __builtin_bswap32(*(volatile XlGuest32 *)XL_HOST_ADDRESS(address))
#endif
#ifndef PPC_STORE_U32
#define PPC_STORE_U32(address, value) \
    (*(volatile XlGuest32 *)XL_HOST_ADDRESS(address) = __builtin_bswap32(value))
#endif
#ifndef PPC_LOAD_U64
#define PPC_LOAD_U64(address) __builtin_bswap64(*(volatile XlGuest64 *)XL_HOST_ADDRESS(address))
#endif
#ifndef PPC_STORE_U64
#define PPC_STORE_U64(address, value) \
    (*(volatile XlGuest64 *)XL_HOST_ADDRESS(address) = __builtin_bswap64(value))
#endif

#ifndef PPC_MM_LOAD_U8
#define PPC_MM_LOAD_U8(address) XL_DEVICE_LOAD(8, address)
#endif
#ifndef PPC_MM_STORE_U8
#define PPC_MM_STORE_U8(address, value) XL_DEVICE_STORE(8, address, value)
#endif
#ifndef PPC_MM_LOAD_U16
#define PPC_MM_LOAD_U16(address) XL_DEVICE_LOAD(16, address)
#endif
#ifndef PPC_MM_STORE_U16
#define PPC_MM_STORE_U16(address, value) XL_DEVICE_STORE(16, address, value)
#endif
#ifndef PPC_MM_LOAD_U32
#define PPC_MM_LOAD_U32(address) XL_DEVICE_LOAD(32, address)
#endif
#ifndef PPC_MM_STORE_U32
#define PPC_MM_STORE_U32(address, value) XL_DEVICE_STORE(32, address, value)
#endif
#ifndef PPC_MM_LOAD_U64
#define PPC_MM_LOAD_U64(address) XL_DEVICE_LOAD(64, address)
#endif
#ifndef PPC_MM_STORE_U64
#define PPC_MM_STORE_U64(address, value) XL_DEVICE_STORE(64, address, value)
#endif

#ifndef PPC_CALL_FUNC
#define PPC_CALL_FUNC(name) name(ctx, base)
#endif

/* The function table lies in guest memory, mostly behind the image. Host code may assign to a slot.
 */
#ifndef PPC_LOOKUP_FUNC
#define PPC_LOOKUP_FUNC(memory, address) \
    (*(PPCFunc **)((memory) +            \
                   (uint32_t)(PPC_FUNCTION_TABLE_BASE + ((address) - PPC_CODE_BASE) * 2)))
#endif

#ifndef PPC_CALL_INDIRECT_FUNC
#define PPC_CALL_INDIRECT_FUNC(address) (PPC_LOOKUP_FUNC(base, address))(ctx, base)
#define XL_OWN_INDIRECT_CALL
#endif
