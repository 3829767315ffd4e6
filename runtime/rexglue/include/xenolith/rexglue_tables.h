/* A function table that does not follow its image. Forks of the SDK have a member for its address.
 * The SDK itself takes an image's range only to find the table, so it is given an empty image. */
#pragma once
#include "rexglue_version.h"
#include XL_SDK_HEADERS

template <typename Image>
constexpr bool xl_sdk_moves_tables = requires(Image image) { image.function_table_base; };

template <typename Image> constexpr Image xl_move_table(Image image, uint32_t address)
{
    if constexpr (xl_sdk_moves_tables<Image>) {
        image.function_table_base = address;
    } else {
        image.image_base = address;
        image.image_size = 0;
    }
    return image;
}

#if XL_SDK_KERNEL_IS_KNOWN
#include <rex/filesystem.h>
#include <rex/platform/dynlib.h>
#include <rex/runtime.h>
#include <rex/system/function_dispatcher.h>

inline std::filesystem::path xl_library_path(const std::string &name)
{
#if defined(_WIN32)
    return rex::filesystem::GetExecutableFolder() / (name + ".dll");
#elif defined(__APPLE__)
    return rex::filesystem::GetExecutableFolder() / ("lib" + name + ".dylib");
#else
    return rex::filesystem::GetExecutableFolder() / ("lib" + name + ".so");
#endif
}

/* The SDK would check a module's range against its file, so it is not told of such a module: the
 * functions are in place from the start. */
inline void xl_load_module_code(const std::string &name)
{
    auto *library = new rex::platform::DynamicLibrary;
    if (!library->Load(xl_library_path(name))) {
        REX_FATAL("xenolith: {} cannot be loaded from the program's folder", name);
    }
    const rex::PPCImageInfo *image =
        library->GetSymbol<const rex::PPCImageInfo *(*)()>("ReXModule_GetImageInfo")();
    rex::runtime::FunctionDispatcher *dispatcher = rex::Runtime::instance()->function_dispatcher();
    if (!dispatcher->InitializeFunctionTable(image->code_base, image->code_size, image->image_base,
                                             image->image_size)) {
        REX_FATAL("xenolith: the SDK cannot make the function table of {}", name);
    }
    library->GetSymbol<void (*)(rex::runtime::IModuleRegistrar *)>("ReXModule_Register")(
        dispatcher);
}
#else
#define xl_load_module_code(name)                                   \
    static_assert(xl_sdk_moves_tables<XlSdkImage>,                  \
                  "with this SDK, the function_table_base of " name \
                  " needs a fork that has the key")
#endif
