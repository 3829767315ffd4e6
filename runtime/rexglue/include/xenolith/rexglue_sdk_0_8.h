/* The headers and services of the SDK from 0.8 to 0.10. rexglue_version.h chooses this file. */
#pragma once
#include <rex/ppc.h>

#include <rex/chrono/clock.h>
#include <rex/image_info.h>
#include <rex/logging.h>
#include <rex/perf/counter.h>
#include <rex/system/mmio_handler.h>
#include <rex/thread/mutex.h>

#include "../rex/ppc/midasm.h"

namespace rex::runtime
{
class IModuleRegistrar;
}

using XlSdkImage = rex::PPCImageInfo;
using XlSdkRegistrar = rex::runtime::IModuleRegistrar;
using XlSdkModules = rex::system::KernelState *;
#define XL_SDK_REGISTRAR_HEADER <rex/system/function_dispatcher.h>
#define XL_SDK_MODULES_HEADER <rex/system/kernel_state.h>
#define XL_SDK_HEAP_FLAG rexcrt_heap
#define XL_SDK_MAPPINGS_QUALIFIER

/* 0.8 works out a library's file from its name. Later versions hand the name to the system, which
 * finds the file only on Windows. */
#if defined(_WIN32) || __has_include(<rex/system/shared_library.h>)
#define XL_SDK_REGISTER_MODULE(modules, name, path, library) \
    modules->RegisterRecompiledModule(name, path, library)
#else
#define XL_SDK_REGISTER_MODULE(modules, name, path, library) \
    modules->RegisterRecompiledModule(name, path, xl_library_path(library).c_str())
#endif

#define XL_SDK_DEBUG(text) REXCPU_DEBUG("{}", text)
#define XL_SDK_WARN(text) REXCPU_WARN("{}", text)
#define XL_SDK_FATAL(text) REX_FATAL("xenolith: {}", text)

#define XL_SDK_READ_REGISTER rex::runtime::MMIOHandler::global_handler()->CheckLoad
#define XL_SDK_WRITE_REGISTER rex::runtime::MMIOHandler::global_handler()->CheckStore
#define XL_SDK_TIME_BASE rex::chrono::Clock::QueryGuestTickCount
/* The SDK takes the same lock to deliver an interrupt. */
#define XL_SDK_GLOBAL_LOCK rex::thread::global_critical_region::mutex

#define REX_SET_FLUSH_MODE(on) ((on) ? ctx.fpscr.enableFlushMode() : ctx.fpscr.disableFlushMode())
