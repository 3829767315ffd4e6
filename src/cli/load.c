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

static const Program *load_program(Invocation *invocation, const Config *config, Bytes *patched,
                                   Diagnostics *problems)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    const Image *image = config_load_image(arena, config, patched, diagnostics);
    if (!image) {
        return NULL;
    }
    config = config_for_image(arena, config, image, diagnostics);
    if (diagnostics_error_count(diagnostics) != earlier_errors) {
        return NULL;
    }
    return analyze(arena, image, config, problems);
}

const Program *cli_load_program(Invocation *invocation, const Config *config)
{
    Bytes patched;
    const Program *program = load_program(invocation, config, &patched, &invocation->diagnostics);
    if (program && config->patched_path &&
        !cli_write_result(invocation, config, config->patched_path, patched)) {
        return NULL;
    }
    return program;
}

const Program *cli_inspect(Invocation *invocation, const char *path, const char *target,
                           Diagnostics *problems)
{
    ConfigProject project;
    if (!cli_load_project(invocation, path, &project)) {
        return NULL;
    }
    const Config *config = target ? config_find_target(&project, target, &invocation->diagnostics)
                                  : &project.binaries.items[0];
    Bytes patched;
    return config ? load_program(invocation, config, &patched, problems) : NULL;
}
