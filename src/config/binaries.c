#include "config/binaries.h"

#include "base/file.h"

static void check_game_root(Reader *reader, const ConfigProject *project, const Config *config)
{
    if (!path_is_inside(reader->arena, project->game_root,
                        path_folder(reader->arena, config->executable_path))) {
        diagnose_error(reader->diagnostics, config_locate_path(config, config->executable_path),
                       "%s lies outside the game root %s", config->executable_path,
                       project->game_root);
        diagnose_hint(reader->diagnostics,
                      "set 'game_root' in [project] to a folder that holds every binary");
    }
}

static void claim(Reader *reader, Map *claims, const ConfigProject *project, uint32_t binary,
                  const char *what, const char *value)
{
    uint64_t key = map_key_of_string(arena_format(reader->arena, "%s %s", what, value));
    uint32_t other = map_get(claims, key);
    if (other != MAP_ABSENT) {
        const Config *config = &project->binaries.items[binary];
        diagnose_error(reader->diagnostics, config_locate_path(config, config->executable_path),
                       "%s and %s have the same %s", project->binaries.items[other].executable_path,
                       config->executable_path, what);
        diagnose_hint(reader->diagnostics, "each binary needs its own");
    }
    map_put(reader->arena, claims, key, binary);
}

void binaries_check(Reader *reader, const ConfigProject *project)
{
    Map claims = {0};
    for (uint32_t i = 0; i < project->binaries.count; i++) {
        const Config *config = &project->binaries.items[i];
        check_game_root(reader, project, config);
        claim(reader, &claims, project, i, "'out_directory_path'",
              path_relative(reader->arena, ".", config->output_folder));
        if (config->patched_path) {
            claim(reader, &claims, project, i, "'patched_file_path'",
                  path_relative(reader->arena, ".", config->patched_path));
        }
        if (i > 0) {
            claim(reader, &claims, project, i, "target name", config->target_name);
            claim(reader, &claims, project, i, "'guest_path'", config->plain_guest_path);
        }
    }
}

bool config_reads_file(const ConfigProject *project, const char *path)
{
    ARRAY_FOR_EACH(config, &project->binaries) {
        ARRAY_FOR_EACH(input, &config->input_files) {
            if (path_is_same(path, *input)) {
                return true;
            }
        }
    }
    return false;
}

void binaries_check_outputs(Reader *reader, const ConfigProject *project)
{
    ARRAY_FOR_EACH(config, &project->binaries) {
        if (config->patched_path && config_reads_file(project, config->patched_path)) {
            diagnose_error(reader->diagnostics, config_locate_path(config, config->patched_path),
                           "%s is also an input, and writing it would destroy that",
                           config->patched_path);
            diagnose_hint(reader->diagnostics, "give 'patched_file_path' a name of its own");
        }
    }
}
