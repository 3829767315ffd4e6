/* The options by which several commands use or record a profile. */
#include "base/path.h"
#include "cli/cli.h"

bool cli_take_profile_option(Invocation *invocation, int option)
{
    if (option != OPTION_PROFILE && option != OPTION_RECORD_PROFILE) {
        return false;
    }
    if (optarg && !*optarg) {
        cli_usage_error(invocation, "the name of the profile is empty");
    }
    invocation->profile_path = optarg ? optarg : invocation->profile_path;
    invocation->records_profile |= option == OPTION_RECORD_PROFILE;
    return true;
}

static const char *default_path(Arena *arena, const Config *entry_point)
{
    const char *name =
        entry_point->project_name ? entry_point->project_name : entry_point->target_name;
    return path_join(arena, entry_point->path ? path_folder(arena, entry_point->path) : ".",
                     arena_format(arena, "%s.profile", name));
}

static void replace_profile(Arena *arena, Config *config, const char *path, bool records)
{
    StringArray inputs = {0};
    ARRAY_FOR_EACH(input, &config->input_files) {
        if (*input != config->profile_path) {
            ARRAY_PUSH(arena, &inputs, *input);
        }
    }
    if (!records) {
        ARRAY_PUSH(arena, &inputs, path);
    }
    config->input_files = inputs;
    config->profile_path = records ? path_canonical(arena, path) : path;
    config->records_profile = records;
}

void cli_apply_profile_options(Invocation *invocation, ConfigProject *project)
{
    Arena *arena = &invocation->arena;
    const Config *entry_point = project->binaries.items;
    const char *path = invocation->profile_path;
    if (!path && invocation->records_profile) {
        path = entry_point->profile_path ? entry_point->profile_path
                                         : default_path(arena, entry_point);
    }
    for (uint32_t index = 0; path && index < project->binaries.count; index++) {
        replace_profile(arena, &project->binaries.items[index], path, invocation->records_profile);
    }
}
