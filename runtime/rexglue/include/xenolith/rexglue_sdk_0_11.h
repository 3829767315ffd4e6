/* The headers and services of the SDK 0.11. rexglue_version.h chooses this file. */
#pragma once
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include <rex/ppc/context.h>

#include <rex/chrono.h>
#include <rex/logging/log_category.h>
#include <rex/platform/perf.h>
#include <rex/ppc/call.h>
#include <rex/ppc/fpu.h>
#include <rex/ppc/hook.h>
#include <rex/ppc/image.h>
#include <rex/ppc/mmio.h>
#include <rex/ppc/stack.h>
#include <rex/ppc/vmx.h>

namespace rex::kernel
{
class IFunctionRegistrar;
}

using XlSdkImage = rex::ppc::PPCImage;
using XlSdkRegistrar = rex::kernel::IFunctionRegistrar;
using XlSdkModules = rex::kernel::IModuleRegistry &;
#define XL_SDK_REGISTRAR_HEADER <rex/kernel/function_dispatcher.h>
#define XL_SDK_MODULES_HEADER <rex/kernel/module.h>
#define XL_SDK_HEAP_FLAG shim_heap
#define XL_SDK_MAPPINGS_QUALIFIER const

#define PPCImageConfig kPPCImageConfig
#define PPCFuncMappings kPPCFuncMappings
#define ReXModule_Register ReXRegisterModule
#define ReXModule_GetImageInfo ReXGetModuleImage
#define REX_SHIM_HEAP REXCRT_HEAP

#define XL_SDK_REGISTER_MODULE(modules, name, path, library) \
    modules.RegisterRecompiledModule(name, path, library)

/* Its macros for logging are not settled. */
#define XL_SDK_DEBUG(text) (void)std::fprintf(stderr, "xenolith: %s\n", text)
#define XL_SDK_WARN XL_SDK_DEBUG
#define XL_SDK_FATAL(text) (XL_SDK_DEBUG(text), std::abort())

#define XL_SDK_READ_REGISTER(address, value) \
    (rex::ppc::IsMMIOBlockAddress(address) && (*(value) = rex::ppc::MMIOLoad32(address), true))
#define XL_SDK_WRITE_REGISTER(address, value) \
    (rex::ppc::IsMMIOBlockAddress(address) && (rex::ppc::MMIOStore32(address, value), true))
#define XL_SDK_TIME_BASE rex::Clock::QueryGuestTickCount

/* The SDK no longer has one for guest code. */
inline std::recursive_mutex &xl_global_lock()
{
    static std::recursive_mutex lock;
    return lock;
}
#define XL_SDK_GLOBAL_LOCK xl_global_lock

#define REX_SET_FLUSH_MODE(on) ctx.fpscr.SetFlushMode(on)
