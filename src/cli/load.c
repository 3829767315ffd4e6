/* From a FILE|CONFIG operand to settings, an image and a program. */
#include <fnmatch.h>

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
    if (fnmatch("*.toml", path, FNM_CASEFOLD) == 0) {
        return config_load_project(arena, path, project, &invocation->diagnostics);
    }
    *project = config_project_for_executable(arena, path);
    return true;
}

bool cli_load_config(Invocation *invocation, const char *path, Config *config)
{
    ConfigProject project;
    if (!cli_load_project(invocation, path, &project)) {
        return false;
    }
    *config = project.binaries.items[0];
    return true;
}
