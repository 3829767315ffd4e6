/* From a FILE|CONFIG operand to settings, an image and a program. */
#include "base/file.h"
#include "cli/cli.h"
#include "config/paths.h"

static bool check_operand(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    if (path_is_folder(path)) {
        diagnose_error(diagnostics, in_file(path), "this is a folder");
        diagnose_hint(diagnostics, "name the executable or the configuration in it");
    } else if (!path_exists(path)) {
        const char *other = path_in_any_case(arena, ".", path);
        diagnose_error(diagnostics, in_file(path), "there is no such file");
        diagnose_hint(diagnostics,
                      path_exists(other) ? "letter case counts here: there is %s"
                                         : "the whole path would be %s",
                      path_canonical(arena, other));
    } else if (string_matches_any_case(path, "*.toml.txt")) {
        diagnose_error(diagnostics, in_file(path), "the name of a configuration ends in .toml");
        diagnose_hint(diagnostics, "remove the .txt that the editor added");
    } else {
        return true;
    }
    return false;
}

/* Inputs are read more than once: for their digest, and then for their contents. */
static bool keep_pipes(const ConfigProject *project, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(config, &project->binaries) {
        ARRAY_FOR_EACH(input, &config->input_files) {
            if (!file_keep_pipe(*input, diagnostics)) {
                return false;
            }
        }
    }
    return true;
}

bool cli_load_project(Invocation *invocation, const char *path, ConfigProject *project)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    path = path ? path : config_find_manifest(arena, ".", diagnostics);
    if (!path || !check_operand(arena, path, diagnostics) || !file_keep_pipe(path, diagnostics)) {
        return false;
    }
    if (!string_matches_any_case(path, "*.toml")) {
        *project = config_project_for_executable(arena, path);
    } else if (!config_load_with_sources(arena, path, invocation->host_sources, project,
                                         diagnostics)) {
        return false;
    }
    cli_apply_profile_options(invocation, project);
    invocation->project = *project;
    return keep_pipes(project, diagnostics);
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
