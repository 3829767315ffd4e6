/* Loads executables, which xenolith unpacks, and the libraries that hold the code of modules. */
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#include <rex/filesystem.h>
#include <rex/memory/utils.h>
#include <rex/platform/dynlib.h>

#include "stand_in.h"

using namespace stand_in;
using rex::memory::PageAccess;
using std::filesystem::path;

namespace
{
enum { PROCESS_DETACH, PROCESS_ATTACH };

struct Module {
    std::string name; /* In lower case */
    LoadedImage image;
    uint32_t load_count = 0;
};

/* By the module's path in the game folder, in lower case */
std::map<std::string, std::string> libraries;
/* By their handles */
std::map<uint32_t, Module> modules;
LoadedImage executable;

std::string lower_case(std::string text)
{
    std::ranges::transform(text, text.begin(), [](char letter) { return std::tolower(letter); });
    return text;
}

/* Letter case does not matter to the guest. */
path find_file(const path &relative)
{
    path found = game_folder;
    for (path name : relative) {
        std::error_code ignored;
        for (const auto &entry : std::filesystem::directory_iterator(found, ignored)) {
            name = lower_case(entry.path().filename()) == lower_case(name) ? entry.path().filename()
                                                                           : name;
        }
        found /= name;
    }
    return found;
}

path in_game_folder(std::string guest_path)
{
    std::ranges::replace(guest_path, '\\', '/');
    return path(guest_path.substr(guest_path.find(':') + 1)).relative_path();
}

bool run_unpacker(std::vector<const char *> words)
{
    words.insert(words.begin(), UNPACKER);
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    int status;
    return posix_spawnp(&child, UNPACKER, &actions, nullptr, (char **)words.data(), environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

/* The only update that the SDK applies is the file named like the executable plus "p". */
std::vector<uint8_t> unpack(path file)
{
    std::string scratch = std::filesystem::temp_directory_path() / "stand-in-XXXXXX";
    path folder = mkdtemp(scratch.data());
    path update = file.string() + "p", patched = folder / "patched.xex", image = folder / "image";
    if (exists(update)) {
        run_unpacker({"patch", file.c_str(), update.c_str(), "-o", patched.c_str()});
        file = patched;
    }
    std::vector<uint8_t> bytes;
    if (run_unpacker({"unpack", file.c_str(), "-o", image.c_str()})) {
        bytes.resize(file_size(image));
        FILE *stream = std::fopen(image.c_str(), "rb");
        bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stream));
        std::fclose(stream);
    }
    remove_all(folder);
    return bytes;
}

uint32_t little_endian_word(const std::vector<uint8_t> &bytes, size_t offset)
{
    uint32_t word;
    std::memcpy(&word, &bytes.at(offset), sizeof word);
    return word;
}

/* 0 if there is none. A XEX names it in its security information. */
uint32_t find_export_table(const path &file)
{
    FILE *stream = std::fopen(file.c_str(), "rb");
    auto word_at = [stream](uint32_t offset) {
        uint32_t word = 0;
        pread(fileno(stream), &word, sizeof word, offset);
        return std::byteswap(word);
    };
    uint32_t table = word_at(word_at(0x10) + 0x160);
    std::fclose(stream);
    return table;
}

void protect_sections(const std::vector<uint8_t> &bytes, uint32_t header, uint32_t base)
{
    constexpr uint32_t WRITABLE = 0x80000000;
    uint32_t section = header + 24 + little_endian_word(bytes, header + 20) % 0x10000;
    for (uint32_t left = little_endian_word(bytes, header + 4) >> 16; left--; section += 40) {
        if (!(little_endian_word(bytes, section + 36) & WRITABLE)) {
            Protect(guest_memory() + base + little_endian_word(bytes, section + 12),
                    little_endian_word(bytes, section + 8), PageAccess::kReadOnly);
        }
    }
}

bool load_library(const std::string &name, Module &module)
{
    rex::platform::DynamicLibrary library;
    if (!library.Load(name)) {
        return false;
    }
    const rex::PPCImageInfo &image =
        *library.GetSymbol<const rex::PPCImageInfo *(*)()>("ReXModule_GetImageInfo")();
    rex::runtime::FunctionDispatcher *dispatcher = rex::Runtime::instance()->function_dispatcher();
    if (image.image_base != module.image.base ||
        !dispatcher->InitializeFunctionTable(image.code_base, image.code_size, image.image_base,
                                             image.image_size)) {
        return false;
    }
    library.GetSymbol<void (*)(rex::runtime::IModuleRegistrar *)>("ReXModule_Register")(dispatcher);
    return true;
}

/* Its handle, or 0 */
uint32_t find_module(const std::string &guest_path)
{
    for (const auto &[handle, module] : modules) {
        if (module.name == lower_case(in_game_folder(guest_path).filename())) {
            return handle;
        }
    }
    return 0;
}

/* As with the SDK, a module that was not registered is loaded all the same. */
uint32_t load_module(const std::string &guest_path)
{
    std::string key = lower_case(in_game_folder(guest_path));
    Module module = {path(key).filename(), load_image(guest_path)};
    if (!module.image.size || (libraries.contains(key) && !load_library(libraries[key], module))) {
        return 0;
    }
    uint32_t handle = allocate_page();
    modules[handle] = module;
    if (module.image.entry != module.image.base &&
        !call_guest(module.image.entry, handle, PROCESS_ATTACH)) {
        modules.erase(handle);
        return 0;
    }
    return handle;
}
} // namespace

bool rex::platform::DynamicLibrary::Load(const path &file)
{
    handle_ = dlopen(file.c_str(), RTLD_NOW);
    if (!handle_) {
        REXLOG_ERROR("a module has no code: {}", dlerror());
    }
    return handle_;
}

void *rex::platform::DynamicLibrary::GetRawSymbol(const char *name) const
{
    return dlsym(handle_, name);
}

LoadedImage stand_in::load_image(const std::string &guest_path)
{
    path file = find_file(in_game_folder(guest_path));
    std::vector<uint8_t> bytes = unpack(file);
    if (bytes.empty()) {
        return {};
    }
    uint32_t header = little_endian_word(bytes, 0x3C);
    uint32_t base = little_endian_word(bytes, header + 52);
    Protect(guest_memory() + base, bytes.size(), PageAccess::kReadWrite);
    std::ranges::copy(bytes, guest_memory() + base);
    protect_sections(bytes, header, base);
    LoadedImage image = {base, (uint32_t)bytes.size(),
                         base + little_endian_word(bytes, header + 40), find_export_table(file)};
    executable = executable.size ? executable : image;
    return image;
}

/* Only version 0.8 works out the library's file from its name. */
void rex::system::KernelState::RegisterRecompiledModule(const char *, const char *guest_path,
                                                        const char *library)
{
    libraries[lower_case(in_game_folder(guest_path))] =
        minor_version == 8
            ? filesystem::GetExecutableFolder() / (std::string("lib") + library + ".so")
            : library;
}

REX_EXTERN(__imp__XexLoadImage)
{
    constexpr uint32_t NO_SUCH_FILE = 0xC000000F;
    std::string guest_path = reinterpret_cast<const char *>(base + ctx.r3.u32);
    uint32_t result = ctx.r6.u32, handle = find_module(guest_path);
    handle = handle ? handle : load_module(guest_path);
    if (handle) {
        modules.at(handle).load_count++;
    }
    store_word(result, handle);
    ctx.r3.u64 = handle ? 0 : NO_SUCH_FILE;
}

/* As with the SDK, the function table stays, so a registered module cannot be loaded again. */
REX_EXTERN(__imp__XexUnloadImage)
{
    uint32_t handle = ctx.r3.u32;
    if (--modules.at(handle).load_count == 0) {
        call_guest(modules.at(handle).image.entry, handle, PROCESS_DETACH);
        modules.erase(handle);
    }
    ctx.r3.u64 = 0;
}

/* By ordinal only. The SDK makes a thunk in the caller's binary, and fails if LR is in none. */
REX_EXTERN(__imp__XexGetProcedureAddress)
{
    enum : uint32_t { IMAGE_BASE = 0x20, COUNT = 0x24, FIRST = 0x28, OFFSETS = 0x2C };
    constexpr uint32_t NO_SUCH_EXPORT = 0xC0000263;
    uint32_t table = (ctx.r3.u32 ? modules.at(ctx.r3.u32).image : executable).export_table;
    uint32_t index = table ? ctx.r4.u32 - load_word(table + FIRST) : 0;
    bool exists = ctx.lr != CALLBACK_LINK && table && index < load_word(table + COUNT);
    store_word(ctx.r5.u32, exists ? (load_word(table + IMAGE_BASE) << 16) +
                                        load_word(table + OFFSETS + 4 * index)
                                  : 0);
    ctx.r3.u64 = exists ? 0 : NO_SUCH_EXPORT;
}
