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

#include "stand_in.h"

using namespace stand_in;
using std::filesystem::path;

namespace
{
/* By the module's path in the game folder */
std::map<path, std::string> libraries;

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

bool load_library(const std::string &name, const LoadedImage &loaded)
{
    void *library = dlopen(name.c_str(), RTLD_NOW);
    if (!library) {
        REXLOG_ERROR("Failed to load shared library: {}", dlerror());
        return false;
    }
    auto describe = (const rex::PPCImageInfo *(*)())dlsym(library, "ReXModule_GetImageInfo");
    auto enter = (void (*)(rex::runtime::IModuleRegistrar *))dlsym(library, "ReXModule_Register");
    const rex::PPCImageInfo &image = *describe();
    rex::runtime::FunctionDispatcher *dispatcher = rex::Runtime::instance()->function_dispatcher();
    if (image.image_base != loaded.base ||
        !dispatcher->InitializeFunctionTable(image.code_base, image.code_size, image.image_base,
                                             image.image_size)) {
        return false;
    }
    enter(dispatcher);
    return true;
}
} // namespace

LoadedImage stand_in::load_image(const std::string &guest_path)
{
    std::vector<uint8_t> bytes = unpack(game_folder / in_game_folder(guest_path));
    if (bytes.empty()) {
        return {};
    }
    uint32_t header = little_endian_word(bytes, 0x3C);
    uint32_t base = little_endian_word(bytes, header + 52);
    std::ranges::copy(bytes, guest_memory() + base);
    return {base, (uint32_t)bytes.size(), base + little_endian_word(bytes, header + 40)};
}

/* Only version 0.8 works out the library's file from its name. */
void rex::system::KernelState::RegisterRecompiledModule(const char *, const char *guest_path,
                                                        const char *library)
{
    libraries[in_game_folder(guest_path)] =
        minor_version == 8
            ? filesystem::GetExecutableFolder() / (std::string("lib") + library + ".so")
            : library;
}

REX_EXTERN(__imp__XexLoadImage)
{
    constexpr uint32_t NO_SUCH_FILE = 0xC000000F;
    std::string guest_path = reinterpret_cast<const char *>(base + ctx.r3.u32);
    LoadedImage loaded = load_image(guest_path);
    bool succeeded = loaded.size && load_library(libraries[in_game_folder(guest_path)], loaded);
    ctx.r3.u64 = succeeded ? 0 : NO_SUCH_FILE;
}
