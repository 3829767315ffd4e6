#include "config/sdk.h"

#include <stdio.h>

#include "base/file.h"
#include "config/paths.h"

uint32_t sdk_oldest_version(const Config *config)
{
    const char *version = config->sdk_version;
    if (!version) {
        return SDK_OLDEST;
    }
    version += *version == 'v';
    for (uint32_t minor = SDK_OLDEST; minor <= SDK_NEWEST; minor++) {
        char start[16];
        int length = snprintf(start, sizeof start, "0.%u", minor);
        if (string_starts_with(version, start) && strchr(".+-", version[length])) {
            return minor;
        }
    }
    return 0;
}

static void check_version(const Config *config, Diagnostics *diagnostics)
{
    if (!sdk_oldest_version(config)) {
        diagnose_error(
            diagnostics, config->sdk_version_location,
            "cannot generate code for version '%s' of the ReXGlue SDK, only for " SDK_VERSIONS,
            config->sdk_version);
        diagnose_hint(
            diagnostics,
            "build with one of those and set 'sdk_version' to it, or set runtime = \"xenolith\"");
    }
}

static bool applies_update(Arena *arena, const Config *config)
{
    const char *beside = path_of_update_beside(arena, config->executable_path);
    Diagnostics ignored = {0};
    Bytes contents;
    bool are_same = file_read(arena, config->patch_path, &contents, &ignored) &&
                    file_holds(beside, contents.data, contents.size);
    diagnostics_free(&ignored);
    return are_same;
}

const char *sdk_executable_path(Arena *arena, const Config *config)
{
    return config->patched_path && !applies_update(arena, config) ? config->patched_path
                                                                  : config->executable_path;
}

/* With 'patched_file_path', the port has an executable that needs no update. */
static void check_update(Arena *arena, const Config *config, Diagnostics *diagnostics)
{
    const char *beside = path_of_update_beside(arena, config->executable_path);
    if (!config->patch_path && path_exists(beside)) {
        diagnose_error(diagnostics, in_file(beside),
                       "the ReXGlue SDK will apply this update, but the code would be without it");
        diagnose_hint(diagnostics, "name it as 'patch_file_path', or move it away");
    } else if (config->patch_path && path_exists(config->patch_path) && !config->patched_path &&
               !applies_update(arena, config)) {
        diagnose_error(diagnostics, config_locate_path(config, config->patch_path),
                       "the ReXGlue SDK will not apply %s, so updated code would run on other data",
                       config->patch_path);
        /* `run` writes nothing into the game's folder. */
        diagnose_hint(diagnostics, "copy it to %s%s", beside,
                      config->run_folder ? ""
                                         : ", or set 'patched_file_path' to a file in the game's "
                                           "folder and have the port load that");
    }
}

void sdk_check_settings(const Config *config, Diagnostics *diagnostics)
{
    Arena arena = {0};
    check_version(config, diagnostics);
    check_update(&arena, config, diagnostics);
    arena_free(&arena);
}
