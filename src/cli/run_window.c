/* `run` on the ReXGlue SDK. The cache keeps a whole project for each game, so the stamps and Ninja
 * decide what is out of date. */
#include <xxhash.h>

#include "base/file.h"
#include "cli/run.h"
#include "config/paths.h"
#include "init/templates.h"

/* By everything that neither of them would notice. */
static const char *name_project(Arena *arena, const RunRequest *request, const InstalledSdk *sdk,
                                const Config *config)
{
    Text text = {0};
    text_append(&text, config->records_profile ? "recording\n" : ""); /* Spares the other build */
    text_format(&text, "%s\n%s\n%s\n", path_canonical(arena, request->path),
                path_name(request->path), path_canonical(arena, request->game_folder));
    ARRAY_FOR_EACH(source, &request->host_sources) {
        text_format(&text, "%s\n", *source);
    }
    uint64_t digest = XXH3_64bits_withSeed(text.data, text.length, sdk->identity);
    text_free(&text);
    return arena_format(arena, "%016llx", (unsigned long long)digest);
}

/* The SDK applies the update that lies beside a binary, so the code must be that of the update. */
static void adopt_update(Arena *arena, Config *config)
{
    const char *beside = path_of_update_beside(arena, config->executable_path);
    if (!config->patch_path && path_exists(beside)) {
        config->patch_path = beside;
        ARRAY_PUSH(arena, &config->input_files, beside);
    }
}

static void direct_into_project(Arena *arena, const RunRequest *request, const char *folder,
                                ConfigProject *project)
{
    ARRAY_FOR_EACH(config, &project->binaries) {
        config->runtime = RUNTIME_REXGLUE;
        config->language = LANGUAGE_CPP;
        config->project_name = config->project_name ? config->project_name : "game";
        config->game_root = request->game_folder;
        config->run_folder = folder;
        config->output_folder = arena_format(arena, "%s/generated/binary.%d", folder,
                                             (int)(config - project->binaries.items));
        config->disassembly_comments = false;
        config->patched_path = NULL;
        adopt_update(arena, config);
    }
}

static bool check_game_folder(Invocation *invocation, const RunRequest *request,
                              const Config *config)
{
    Arena *arena = &invocation->arena;
    if (path_is_inside(arena, request->game_folder, path_folder(arena, config->executable_path))) {
        return true;
    }
    diagnose_error(&invocation->diagnostics, in_file(config->executable_path),
                   "the ReXGlue SDK loads the executable from the game folder, and this lies "
                   "outside %s",
                   request->game_folder);
    diagnose_hint(&invocation->diagnostics, "copy it there, and run the copy");
    return false;
}

static void append_options(Arena *arena, const RunRequest *request, StringArray *words)
{
    const char *write_folder =
        path_canonical(arena, request->write_folder ? request->write_folder : "xenolith-output");
    ARRAY_PUSH(arena, words, arena_format(arena, "--user_data_root=%s", write_folder));
    ARRAY_PUSH(arena, words, arena_format(arena, "--log_file=%s/log.txt", write_folder));
    if (request->traces_imports) {
        ARRAY_PUSH(arena, words, "--log_level=trace");
    }
    if (request->command_line && *request->command_line) {
        ARRAY_PUSH(arena, words, arena_format(arena, "--cl=%s", request->command_line));
    }
}

bool run_prepare_window(Invocation *invocation, const RunRequest *request, const InstalledSdk *sdk,
                        ConfigProject *project, StringArray *words)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    const Config *config = project->binaries.items;
    Cache cache;
    if (!check_game_folder(invocation, request, config) ||
        !cache_find(arena, &cache, diagnostics)) {
        return false;
    }
    const char *folder =
        path_join(arena, cache.projects, name_project(arena, request, sdk, config));
    direct_into_project(arena, request, folder, project);
    FolderLock lock;
    if (!cache_lock(folder, &lock, diagnostics)) {
        return false;
    }
    bool built = run_generate(invocation, request, project, false) &&
                 templates_write_window_project(folder, config->project_name, request->host_sources,
                                                diagnostics) &&
                 cli_report(invocation) && sdk_build(sdk, folder, diagnostics);
    system_unlock_folder(lock);
    cache_prune(&cache);
    ARRAY_PUSH(
        arena, words,
        arena_format(arena, "%s/build/%s" SYSTEM_PROGRAM_SUFFIX, folder, config->project_name));
    append_options(arena, request, words);
    return built;
}
