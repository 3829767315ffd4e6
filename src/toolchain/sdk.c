#include "toolchain/sdk.h"

#include <xxhash.h>

#include "base/file.h"
#include "base/system.h"
#include "config/sdk.h"
#include "toolchain/host_compiler.h"

enum { LONGEST_LOG = 6000 };

/* A project that writes where the SDK is. The package looks for its own dependencies, and for that
 * a language must be enabled. One that cannot be used is asked for again, for CMake's message. */
static const char *probe_script(Arena *arena)
{
    return arena_format(arena,
                        "cmake_minimum_required(VERSION 3.25)\n"
                        "project(probe LANGUAGES CXX)\n"
                        "set(versions 0.%d...<0.%d)\n"
                        "unset(rexglue_DIR CACHE)\n"
                        "find_package(rexglue ${versions} QUIET CONFIG)\n"
                        "if(rexglue_FOUND)\n"
                        "  file(WRITE found.txt \"${rexglue_DIR}\\n${rexglue_VERSION}\")\n"
                        "elseif(rexglue_CONSIDERED_CONFIGS)\n"
                        "  find_package(rexglue ${versions} REQUIRED CONFIG)\n"
                        "else()\n"
                        "  file(WRITE found.txt \"\")\n"
                        "endif()\n",
                        SDK_OLDEST, SDK_NEWEST + 1);
}

/* From the first sign of failure on, since all before that is progress. */
static const char *failure_in(Arena *arena, const char *log)
{
    Diagnostics ignored = {0};
    Bytes contents;
    const char *text =
        file_read(arena, log, &contents, &ignored) ? (const char *)contents.data : "";
    diagnostics_free(&ignored);
    const char *start = strstr(text, "FAILED: ");
    start = start ? start : strstr(text, "CMake Error");
    return arena_format(arena, "%.*s", LONGEST_LOG, start ? start : text);
}

/* `option` may be null. */
static bool configure(Arena *arena, const InstalledSdk *sdk, const char *folder, const char *option)
{
    const char *user_options = getenv("CXXFLAGS");
    const char *const words[] = {
        sdk->cmake, "-GNinja", "-S", folder, "-B", path_join(arena, folder, "build"),
        "-DCMAKE_BUILD_TYPE=Release",
        /* So that CXXFLAGS has the last word, as it has without the SDK. */
        "-DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG",
        arena_format(arena, "-DCMAKE_CXX_FLAGS=-O2 %s %s", host_processor_option(),
                     user_options ? user_options : ""),
        option, NULL};
    return system_run(words, path_join(arena, folder, "log.txt"));
}

static const char *run_probe(Arena *arena, const char *folder, const HostCompiler *compiler,
                             InstalledSdk *sdk, Diagnostics *problems)
{
    const char *option =
        getenv("CXX") ? NULL
                      : arena_format(arena, "-DCMAKE_CXX_COMPILER=%s", compiler->command.items[0]);
    const char *probe = probe_script(arena);
    if (!file_replace(path_join(arena, folder, "CMakeLists.txt"), probe, strlen(probe), problems)) {
        return NULL;
    }
    if (!configure(arena, sdk, folder, option)) {
        return arena_format(arena, "CMake failed while looking for it\n%s",
                            failure_in(arena, path_join(arena, folder, "log.txt")));
    }
    Bytes found;
    if (!file_read(arena, path_join(arena, folder, "found.txt"), &found, problems)) {
        return NULL;
    }
    sdk->identity = XXH3_64bits_withSeed(found.data, found.size, compiler->identity);
    char *rest = arena_string(arena, (const char *)found.data);
    sdk->package_folder = string_next_word(&rest, "\r\n");
    return sdk->package_folder ? NULL : "CMake finds none installed";
}

const char *sdk_find(Arena *arena, InstalledSdk *sdk)
{
    *sdk = (InstalledSdk){.cmake = host_find_program(arena, "cmake")};
    if (!sdk->cmake || !host_find_program(arena, "ninja")) {
        return sdk->cmake ? "there is no ninja on the PATH" : "there is no cmake on the PATH";
    }
    Diagnostics problems = {0};
    HostCompiler compiler;
    Cache cache;
    const char *cause = NULL;
    if (cache_find(arena, &cache, &problems) &&
        host_compiler_find(arena, LANGUAGE_CPP, &compiler, &problems)) {
        const char *folder = arena_format(arena, "%s/probe-%016llx", cache.projects,
                                          (unsigned long long)compiler.identity);
        FolderLock lock;
        if (cache_lock(folder, &lock, &problems)) {
            cause = run_probe(arena, folder, &compiler, sdk, &problems);
            system_unlock_folder(lock);
        }
    }
    if (problems.list.count) {
        const Diagnostic *problem = problems.list.items;
        const char *file = problem->location.file;
        cause = arena_format(arena, "%s%s%s", file ? file : "", file ? ": " : "", problem->message);
    }
    diagnostics_free(&problems);
    return cause;
}

void sdk_hint_at_installing(Diagnostics *diagnostics)
{
    diagnose_hint(diagnostics, "install the SDK (" SDK_VERSIONS
                               ", from https://github.com/rexglue/rexglue-sdk), Clang 18 or later, "
                               "CMake and Ninja, and set CMAKE_PREFIX_PATH to the SDK's folder");
}

bool sdk_check_image(const Image *image, Diagnostics *diagnostics)
{
    if (image->format != IMAGE_XEX) {
        diagnose_error(diagnostics, in_file(image->path), "the ReXGlue SDK runs only XEX files");
        diagnose_hint(diagnostics, "use --runtime xenolith");
    }
    return image->format == IMAGE_XEX;
}

bool sdk_build(const InstalledSdk *sdk, const char *folder, Diagnostics *diagnostics)
{
    Arena arena = {0};
    const char *build = path_join(&arena, folder, "build");
    const char *log = path_join(&arena, folder, "log.txt");
    const char *option = arena_format(&arena, "-Drexglue_DIR=%s", sdk->package_folder);
    /* From then on, Ninja configures again when it has to. */
    bool built = path_exists(path_join(&arena, build, "build.ninja")) ||
                 configure(&arena, sdk, folder, option);
    if (built) {
        /* A game takes minutes, so a terminal gets Ninja's own progress and messages. */
        log = system_is_terminal(stderr) ? NULL : log;
        built = system_run((const char *const[]){sdk->cmake, "--build", build, NULL}, log);
    }
    if (!built) {
        diagnose_error(diagnostics, in_file(folder), "the build on the ReXGlue SDK failed%s%s",
                       log ? "\n" : "", log ? failure_in(&arena, log) : "");
    }
    arena_free(&arena);
    return built;
}
