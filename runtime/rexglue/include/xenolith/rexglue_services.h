/* What generated code and the port's own code both need from the ReXGlue SDK. */
#pragma once
#include "rexglue_version.h"

#include <rex/platform.h>
#include <rex/ppc/context.h>

#include "compiler.h"

/* The view of physical memory from 0xE0000000 starts 4 KiB into it. Windows maps memory in steps
 * of 64 KiB, and macOS on ARM64 in steps of 16, so there the SDK shifts that view by 4 KiB. */
#ifndef XL_SHIFTED_VIEW
#if REX_PLATFORM_WIN32 || (defined(__APPLE__) && defined(__aarch64__))
#define XL_SHIFTED_VIEW 1
#else
#define XL_SHIFTED_VIEW 0
#endif
#endif

#if XL_SHIFTED_VIEW
XL_INLINE uint32_t xl_view_offset(uint32_t address)
{
    return address >= 0xE0000000U ? 0x1000 : 0;
}

XL_INLINE uint8_t *xl_host_address(uint8_t *base, uint32_t address)
{
    return base + address + xl_view_offset(address);
}
#define XL_HOST_ADDRESS(address) xl_host_address(base, (uint32_t)(address))
#else
#define xl_view_offset(address) 0U
#define XL_HOST_ADDRESS(address) (base + (address))
#endif

/* What the SDK looks up in a module. */
#ifdef _WIN32
#define XL_EXPORT extern "C" __declspec(dllexport)
#else
#define XL_EXPORT extern "C" __attribute__((visibility("default")))
#endif

/* Past the code, for the addresses that the SDK gives to host functions. */
#define XL_THUNK_RESERVE_SIZE 0x10000ULL

XL_INLINE bool xl_is_device_address(uint32_t address)
{
    return address >> 24 == 0x7F;
}

/* Each is false if no device has a register at the address. */
XL_EXTERN_C bool xl_read_register(uint32_t address, uint32_t *value);
XL_EXTERN_C bool xl_write_register(uint32_t address, uint32_t value);

/* Registers are words: a narrow access has the low bits of one, and a wide access spans two. */
template <typename Value> XL_INLINE Value xl_mapped_load(uint8_t *base, uint32_t address)
{
    uint32_t first = 0, second = 0;
    if (!xl_is_device_address(address) || !xl_read_register(address, &first)) {
        Value stored = *(volatile Value *)XL_HOST_ADDRESS(address);
        return std::byteswap(stored);
    }
    if constexpr (sizeof(Value) == 8) {
        xl_read_register(address + 4, &second);
        return (Value)first << 32 | second;
    }
    return (Value)first;
}

template <typename Value>
XL_INLINE void xl_mapped_store(uint8_t *base, uint32_t address, Value value)
{
    uint32_t first = (uint32_t)(value >> (sizeof(Value) == 8 ? 32 : 0));
    if (!xl_is_device_address(address) || !xl_write_register(address, first)) {
        *(volatile Value *)XL_HOST_ADDRESS(address) = std::byteswap(value);
    } else if constexpr (sizeof(Value) == 8) {
        xl_write_register(address + 4, (uint32_t)value);
    }
}

/* For a target that this binary's table lacks. The SDK knows those of the other binaries, and
 * otherwise gives a function that reports the target. */
XL_INLINE PPCFunc *xl_resolve_elsewhere(PPCContext &context, uint32_t target)
{
    context.last_indirect_target = target;
    return XL_SDK_RESOLVE_FUNCTION(target);
}
