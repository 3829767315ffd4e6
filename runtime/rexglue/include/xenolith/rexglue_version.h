/* Which version of the ReXGlue SDK this is compiled with, and what differs between them. Generated
 * code is the same for all. 0.11 is not released: its names are those of its manual. */
#pragma once
#include <rex/version.h>

#define XL_SDK_VERSION (100 * REXGLUE_VERSION_MAJOR + REXGLUE_VERSION_MINOR)
#define XL_SDK_ADVICE "Set CMAKE_PREFIX_PATH or REXSDK_DIR to another SDK"

static_assert(XL_SDK_VERSION >= 8 && XL_SDK_VERSION <= 11,
              "xenolith supports the ReXGlue SDK 0.8 to 0.11, not " REXGLUE_VERSION_STRING
              ". " XL_SDK_ADVICE ".");

#define XL_REQUIRE_SDK(oldest)                                       \
    static_assert(XL_SDK_VERSION >= (oldest),                        \
                  "The manifest asks for the ReXGlue SDK 0." #oldest \
                  ", not " REXGLUE_VERSION_STRING ". " XL_SDK_ADVICE \
                  ", or sdk_version to \"" REXGLUE_VERSION_STRING "\".")

/* 0.8 does not ask a module for its layout, but makes a table for the .text section. */
#define XL_SDK_TABLE_COVERS_ONLY_TEXT (XL_SDK_VERSION == 8)
/* Where the kernel's classes are not known, generated code does without them. */
#define XL_SDK_KERNEL_IS_KNOWN (XL_SDK_VERSION < 11)

#if XL_SDK_VERSION < 11
#define XL_SDK_HEADERS "rexglue_sdk_0_8.h"
#define XL_SDK_RESOLVE_FUNCTION rex::runtime::ResolveIndirectFunction
#define XL_SDK_ROUNDING_BITS PPCFPSCRRegister::RoundMaskVal
#define XL_SDK_FLUSH_BITS PPCFPSCRRegister::FlushMask
#define XL_SDK_SHIM(name)
#else
#define XL_SDK_HEADERS "rexglue_sdk_0_11.h"
#define XL_SDK_RESOLVE_FUNCTION rex::ppc::ResolveFunction
#define XL_SDK_ROUNDING_BITS PPCFPSCRRegister::kRoundMaskVal
#define XL_SDK_FLUSH_BITS PPCFPSCRRegister::kFlushMask
#define XL_SDK_SHIM(name)          \
    REX_EXTERN(rexshim_##name);    \
    REX_EXTERN(rexcrt_##name)      \
    {                              \
        rexshim_##name(ctx, base); \
    }
#ifndef REX_PHYSICAL_OFFSET_IN_CODE
#error "link this target to rex::sdk, which says how the SDK maps memory"
#elif !defined(XL_SHIFTED_VIEW)
#define XL_SHIFTED_VIEW REX_PHYSICAL_OFFSET_IN_CODE
#endif
#endif

#if XL_SDK_VERSION < 11 \
    ? !__has_include(<rex/system/mmio_handler.h>) : !__has_include(<rex/ppc/image.h>)
static_assert(false, "The ReXGlue SDK " REXGLUE_VERSION_STRING " is from between two versions that "
                     "xenolith supports. " XL_SDK_ADVICE ", such as 0.10.0.");
#endif
