/* From a FILE|CONFIG operand to settings, an image and a program. */
#include "base/file.h"
#include "cli/cli.h"

bool cli_load_project(Invocation *invocation, const char *path, ConfigProject *project)
{
    Arena *arena = &invocation->arena;
    if (!path) {
        path = config_find_manifest(arena, ".", &invocation->diagnostics);
        if (!path) {
            return false;
        }
    }
    if (string_matches_any_case(path, "*.toml")) {
        return config_load_project(arena, path, project, &invocation->diagnostics);
    }
    *project = config_project_for_executable(arena, path);
    return true;
}

const Program *cli_inspect(Invocation *invocation, const char *path, const char *target,
                           Diagnostics *problems)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    ConfigProject project;
    if (!cli_load_project(invocation, path, &project)) {
        return NULL;
    }
    const Config *config =
        target ? config_find_target(&project, target, diagnostics) : &project.binaries.items[0];
    Bytes patched;
    const Image *image = config ? config_load_image(arena, config, &patched, diagnostics) : NULL;
    if (!image) {
        return NULL;
    }
    config = config_for_image(arena, config, image, diagnostics);
    return diagnostics_error_count(diagnostics) ? NULL : analyze(arena, image, config, problems);
}
