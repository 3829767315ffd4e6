/* Takes the place of XenonRecomp's interface when generated code links against the ReXGlue SDK:
 * the same names, on that SDK's context. A port includes PROJECT_init.h instead. */
#pragma once
#include "xenolith/rexglue_services.h"

#define PPCFPSCRRegister XlFloatState
#include "xenolith/fpscr.h"
#undef PPCFPSCRRegister

#define PPC_FUNC(name) extern "C" void name(PPCContext &__restrict ctx, uint8_t *base)
#define PPC_FUNC_IMPL PPC_FUNC
#define PPC_EXTERN_FUNC PPC_FUNC
/* Follows a declaration, which gives it its linkage. */
#define PPC_WEAK_FUNC(name) \
    __attribute__((weak, noinline)) void name(PPCContext &__restrict ctx, uint8_t *base)

#define PPC_MM_LOAD_U8(address) xl_mapped_load<uint8_t>(base, address)
#define PPC_MM_LOAD_U16(address) xl_mapped_load<uint16_t>(base, address)
#define PPC_MM_LOAD_U32(address) xl_mapped_load<uint32_t>(base, address)
#define PPC_MM_LOAD_U64(address) xl_mapped_load<uint64_t>(base, address)
#define PPC_MM_STORE_U8(address, value) xl_mapped_store<uint8_t>(base, address, value)
#define PPC_MM_STORE_U16(address, value) xl_mapped_store<uint16_t>(base, address, value)
#define PPC_MM_STORE_U32(address, value) xl_mapped_store<uint32_t>(base, address, value)
#define PPC_MM_STORE_U64(address, value) xl_mapped_store<uint64_t>(base, address, value)
#include "xenolith/access.h"
#include "xenolith/rexglue_memory.h"

#define XL_TABLE_SPAN (PPC_CODE_SIZE + XL_THUNK_RESERVE_SIZE)
#define XL_MISSING_FUNCTION(target, address) xl_resolve_elsewhere(ctx, target)

/* What the SDK's context has no room for. It belongs to the thread on the console too, and so it
 * carries over into the blank contexts that host code makes to call the guest. */
struct XlThreadState {
    XlFloatState fpscr;
    uint64_t reserved_address;
    uint32_t vrsave, lock_depth;
    struct {
        uint8_t byte_count;
    } xer;
};
#ifdef XL_IS_SEPARATE_MODULE
/* A shared library uses the executable's. */
XL_HIDDEN __attribute__((const)) XlThreadState *xl_locate_thread_state();
#define xl_thread_state (*xl_locate_thread_state())
#else
XL_HIDDEN extern __thread XlThreadState xl_thread_state;
#endif
#define XL_SPARE(context) ((void)(context), xl_thread_state)

/* The SDK's `csr` has the last word on the mode and the rounding, as host code and other binaries
 * change it. Its flush bits mean vector mode. Its rounding bits are always the guest's, even while
 * the host's unit rounds to nearest for vectors. */
XL_INLINE XlFloatState *xl_adopt_mode(const PPCFPSCRRegister *shared)
{
    XlFloatState *state = &xl_thread_state.fpscr;
    state->mode = shared->csr & XL_HOST_FLUSH ? XL_MODE_VECTOR : XL_MODE_SCALAR;
    state->host_rounding = shared->csr & XL_SDK_ROUNDING_BITS;
    return state;
}

XL_INLINE void xl_publish_mode(PPCFPSCRRegister *shared, const XlFloatState *state)
{
    shared->csr = XL_HOST_DEFAULT | state->host_rounding |
                  (state->mode == XL_MODE_VECTOR ? (uint32_t)XL_SDK_FLUSH_BITS : 0);
}

XL_INLINE XlFloatState *xl_adopt_status(const PPCFPSCRRegister *shared)
{
    XlFloatState *state = xl_adopt_mode(shared);
    state->guest = (state->guest & ~(uint32_t)PPC_ROUND_MASK) | xl_guest_rounding(shared->csr);
    return state;
}

#define XL_FLOAT_STATE(context) xl_adopt_status(&(context).fpscr)
#define XL_PUBLISH_ROUNDING(context) xl_publish_mode(&(context).fpscr, &xl_thread_state.fpscr)

XL_INLINE void xl_enter_scalar_mode(PPCFPSCRRegister *shared)
{
    if (XL_UNLIKELY(shared->csr & XL_HOST_FLUSH)) {
        XlFloatState *state = xl_adopt_mode(shared);
        xl_enter_scalar_mode(state);
        xl_publish_mode(shared, state);
    }
}

XL_INLINE void xl_enter_vector_mode(PPCFPSCRRegister *shared)
{
    if (XL_UNLIKELY(!(shared->csr & XL_HOST_FLUSH))) {
        XlFloatState *state = xl_adopt_mode(shared);
        xl_enter_vector_mode(state);
        xl_publish_mode(shared, state);
    }
}

XL_INLINE bool xl_non_java(const PPCFPSCRRegister *)
{
    return xl_non_java(&xl_thread_state.fpscr);
}

XL_INLINE void xl_set_non_java(PPCFPSCRRegister *shared, bool non_java)
{
    xl_set_non_java(xl_adopt_mode(shared), non_java);
}
