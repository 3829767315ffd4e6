/* `run` on our own runtime. The cache keeps programs and objects by their contents. */
#include <xxhash.h>

#include "base/file.h"
#include "cli/run.h"
#include "toolchain/host_build.h"

/* Whether the program depends on nothing but what name_program digests. */
static bool is_self_contained(const RunRequest *request, const Config *config)
{
    return !config->path && !request->host_sources.count && !config->profile_path;
}

/* Its name in the cache, or null. */
static const char *name_program(Invocation *invocation, const RunRequest *request,
                                const Config *config)
{
    Arena *arena = &invocation->arena;
    HostCompiler compiler;
    uint64_t digest = request->force + 2 * (config->profile_path != NULL);
    if (!file_digest(config->executable_path, &digest, &invocation->diagnostics) ||
        !file_digest(system_own_path(arena), &digest, &invocation->diagnostics) ||
        !host_compiler_find(arena, config->language, &compiler, &invocation->diagnostics)) {
        return NULL;
    }
    if (config->profile_path && config->records_profile) {
        digest = XXH3_64bits_withSeed(config->profile_path, strlen(config->profile_path), digest);
    }
    const char *name = is_self_contained(request, config) ? path_name(request->path)
                                                          : path_canonical(arena, request->path);
    digest = XXH3_64bits_withSeed(name, strlen(name), digest ^ compiler.identity);
    ARRAY_FOR_EACH(source, &request->host_sources) {
        digest = XXH3_64bits_withSeed(*source, strlen(*source), digest);
    }
    return arena_format(arena, "%016llx", (unsigned long long)digest);
}

static void show_progress(uint32_t done, uint32_t count)
{
    cli_show_progress("compiling", done, count);
}

/* The sources stay behind if they do not compile, since the messages refer to them. */
static bool build(Invocation *invocation, const RunRequest *request, const ConfigProject *project,
                  HostBuild *host)
{
    if (!run_generate(invocation, request, project, true)) {
        folder_remove(host->folder);
        return false;
    }
    host->report_progress = show_progress;
    bool built = host_build(host, &invocation->diagnostics);
    if (built) {
        folder_remove(host->folder);
    }
    return built;
}

/* Sources beside a program are those of a killed run, and building again clears them. */
static bool is_built(const RunRequest *request, const Config *config, const HostBuild *host)
{
    return is_self_contained(request, config) && cache_holds(host->program) &&
           !path_exists(host->folder);
}

/* Another run of the same program waits, and then finds it built. */
static bool build_once(Invocation *invocation, const RunRequest *request,
                       const ConfigProject *project, HostBuild *host)
{
    /* The sources' own folder comes and goes. */
    const char *lock_path = arena_format(&invocation->arena, "%s.turn", host->folder);
    FolderLock lock;
    if (!cache_lock(lock_path, &lock, &invocation->diagnostics)) {
        return false;
    }
    bool built = is_built(request, project->binaries.items, host) ||
                 build(invocation, request, project, host);
    system_unlock_folder(lock);
    return built;
}

static void direct_into_cache(Arena *arena, ConfigProject *project, HostBuild *host)
{
    ARRAY_FOR_EACH(config, &project->binaries) {
        config->output_folder = host->folder;
        if (config != project->binaries.items) {
            config->output_folder =
                arena_format(arena, "%s/module.%u", host->folder, host->module_folders.count);
            ARRAY_PUSH(arena, &host->module_folders, config->output_folder);
        }
        config->runtime = RUNTIME_XENOLITH;
        config->standalone = true;
        config->disassembly_comments = false;
        config->patched_path = NULL;
    }
}

/* Host code in C++ can reach generated C, but not the reverse. C also compiles sooner. */
static void choose_language(const RunRequest *request, ConfigProject *project)
{
    bool is_c = !project->binaries.items->path && !request->host_sources.count;
    ARRAY_FOR_EACH(source, &request->host_sources) {
        is_c |= host_source_language(*source) == LANGUAGE_C;
    }
    ARRAY_FOR_EACH(config, &project->binaries) {
        config->language = is_c ? LANGUAGE_C : config->language;
    }
}

static void append_options(Arena *arena, const RunRequest *request, StringArray *words)
{
    const char *const options[][2] = {{"--game-folder", request->game_folder},
                                      {"--write-folder", request->write_folder},
                                      {"--command-line", request->command_line}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i][1]) {
            ARRAY_PUSH(arena, words, options[i][0]);
            ARRAY_PUSH(arena, words, options[i][1]);
        }
    }
    if (request->traces_imports) {
        ARRAY_PUSH(arena, words, "--trace-imports");
    }
}

bool run_prepare_headless(Invocation *invocation, const RunRequest *request, ConfigProject *project,
                          StringArray *words)
{
    Arena *arena = &invocation->arena;
    const Config *config = project->binaries.items;
    choose_language(request, project);
    Cache cache;
    const char *name = cache_find(arena, &cache, &invocation->diagnostics)
                           ? name_program(invocation, request, config)
                           : NULL;
    if (!name) {
        return false;
    }
    HostBuild host = {
        .folder = path_join(arena, cache.sources, name),
        .host_sources = request->host_sources,
        /* The header gives overrides in C++ the linkage of generated C. */
        .host_cpp_option = config->language == LANGUAGE_C ? "--include=ppc_recomp_shared.h" : NULL,
        .cache = cache,
        .program = arena_format(arena, "%s/%s" SYSTEM_PROGRAM_SUFFIX, cache.programs, name),
    };
    direct_into_cache(arena, project, &host);
    ARRAY_PUSH(arena, words, host.program);
    append_options(arena, request, words);
    return is_built(request, config, &host) || build_once(invocation, request, project, &host);
}
