/* What a ReXGlue port gets from PROJECT_init.h, besides the binary's addresses and names. */
#pragma once
#include "rexglue_version.h"

#include "rexglue_context.h"
#include XL_SDK_HEADERS

/* ReXGlue's header brings these in, and ports rely on that. */
#include <atomic>
#include <cassert>
#include <csetjmp>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <unordered_map>

#include "rexglue_services.h"

extern const XlSdkImage PPCImageConfig;

#define REX_THUNK_RESERVE_SIZE XL_THUNK_RESERVE_SIZE
#define REX_MEMORY_SIZE 0x100000000ULL

#undef REX_FUNC
#define REX_FUNC(name)                                                \
    void XL_EMITTED name([[maybe_unused]] PPCContext &__restrict ctx, \
                         [[maybe_unused]] uint8_t *base)

#define DECLARE_REX_FUNC(name) \
    REX_EXTERN(__imp__##name); \
    REX_EXTERN(name)
#ifdef __APPLE__ /* Mach-O has no weak aliases. */
#define XL_WEAK_NAME(name)               \
    __attribute__((weak)) REX_FUNC(name) \
    {                                    \
        __imp__##name(ctx, base);        \
    }
#else
#define XL_WEAK_NAME(name) REX_FUNC(name) __attribute__((weak, noinline, alias("__imp__" #name)));
#endif
#define DEFINE_REX_FUNC(name) \
    DECLARE_REX_FUNC(name);   \
    XL_WEAK_NAME(name)        \
    REX_EXTERN(__imp__##name)
#define REX_FUNC_PROLOGUE() (void)0

/* From here on, `base` must be in scope, and for calls `ctx`. */
#define REX_PHYS_HOST_OFFSET(address) xl_view_offset((uint32_t)(address))
#define REX_RAW_ADDR(address) XL_HOST_ADDRESS((uint32_t)(address))
#define REX_IS_MMIO_ADDR(address) xl_is_device_address(address)
#define REX_LOAD_STRING(address, size) std::string_view((const char *)REX_RAW_ADDR(address), size)

#define XL_PLAIN(Value, address) (*(volatile Value *)REX_RAW_ADDR(address))
#define REX_LOAD_U8(address) XL_PLAIN(uint8_t, address)
#define REX_LOAD_U16(address) __builtin_bswap16(XL_PLAIN(uint16_t, address))
#define REX_LOAD_U32(address) __builtin_bswap32(XL_PLAIN(uint32_t, address))
#define REX_LOAD_U64(address) __builtin_bswap64(XL_PLAIN(uint64_t, address))
#define REX_STORE_U8(address, value) (XL_PLAIN(uint8_t, address) = (value))
#define REX_STORE_U16(address, value) (XL_PLAIN(uint16_t, address) = __builtin_bswap16(value))
#define REX_STORE_U32(address, value) (XL_PLAIN(uint32_t, address) = __builtin_bswap32(value))
#define REX_STORE_U64(address, value) (XL_PLAIN(uint64_t, address) = __builtin_bswap64(value))

#define REX_MM_LOAD_U8(address) xl_mapped_load<uint8_t>(base, address)
#define REX_MM_LOAD_U16(address) xl_mapped_load<uint16_t>(base, address)
#define REX_MM_LOAD_U32(address) xl_mapped_load<uint32_t>(base, address)
#define REX_MM_LOAD_U64(address) xl_mapped_load<uint64_t>(base, address)
#define REX_MM_STORE_U8(address, value) xl_mapped_store<uint8_t>(base, address, value)
#define REX_MM_STORE_U16(address, value) xl_mapped_store<uint16_t>(base, address, value)
#define REX_MM_STORE_U32(address, value) xl_mapped_store<uint32_t>(base, address, value)
#define REX_MM_STORE_U64(address, value) xl_mapped_store<uint64_t>(base, address, value)

#define REX_LOOKUP_FUNC(memory, address) \
    ((PPCFunc **)((memory) + REX_FUNCTION_TABLE_BASE))[((uint32_t)(address) - REX_CODE_BASE) / 4]

#define REX_CALL_FUNC(name) name(ctx, base)
#define REX_CALL_INDIRECT_FUNC(address)                                                       \
    do {                                                                                      \
        uint32_t xl_target = (uint32_t)(address);                                             \
        bool xl_is_near = xl_target - REX_CODE_BASE < REX_CODE_SIZE + REX_THUNK_RESERVE_SIZE; \
        PPCFunc *xl_function = xl_is_near ? REX_LOOKUP_FUNC(base, xl_target) : nullptr;       \
        (xl_function ? xl_function : xl_resolve_elsewhere(ctx, xl_target))(ctx, base);        \
    } while (0)

/* The rest is for guest functions that a port has copied from ReXGlue's output and edited. */
XL_EXTERN_C void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t address, uint32_t word);
XL_EXTERN_C uint64_t xenolith_time_base(void);
XL_EXTERN_C void xenolith_enter_global_lock(void);
XL_EXTERN_C void xenolith_leave_global_lock(void);
XL_EXTERN_C bool xenolith_holds_global_lock(void);

#define REX_QUERY_TIMEBASE() xenolith_time_base()
#define REX_ENTER_GLOBAL_LOCK() xenolith_enter_global_lock()
#define REX_LEAVE_GLOBAL_LOCK() xenolith_leave_global_lock()
#define REX_CHECK_GLOBAL_LOCK() (xenolith_holds_global_lock() ? UINT64_C(0) : UINT64_C(0x8000))
#define REX_UNIMPLEMENTED(address, mnemonic) throw std::runtime_error("no translation of " mnemonic)

inline void ppc_trap(PPCContext &context, uint8_t *base, uint16_t service)
{
    xenolith_trap(&context, base, XL_LINK_IF_KEPT(context), 0x0FE00000U | service);
}
