/* Recompiles a program, builds it in the cache unless it is there, and becomes it. */
#include <errno.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/system.h"
#include "cli/cli.h"
#include "codegen/project.h"
#include "toolchain/host_build.h"

typedef struct {
    const char *path;
    const char *game_folder;
    StringArray forwarded; /* Options for the built program */
    StringArray host_sources;
    bool force;
} Request;

static Request read_request(Invocation *invocation)
{
    enum { FORWARD = 1, GAME_FOLDER, WITH, FORCE };
    static const struct option options[] = {
        {"write-folder", required_argument, NULL, FORWARD << 8},
        {"command-line", required_argument, NULL, FORWARD << 8 | 1},
        {"trace-imports", no_argument, NULL, FORWARD << 8 | 2},
        {"game-folder", required_argument, NULL, GAME_FOLDER << 8},
        {"with", required_argument, NULL, WITH << 8},
        {"force", no_argument, NULL, FORCE << 8},
        {0},
    };
    Arena *arena = &invocation->arena;
    Request request = {0};
    for (int option; (option = cli_next_option(invocation, "", options)) != -1;) {
        if (option >> 8 == FORWARD) {
            const struct option *known = &options[option & 0xFF];
            ARRAY_PUSH(arena, &request.forwarded, arena_format(arena, "--%s", known->name));
            if (known->has_arg) {
                ARRAY_PUSH(arena, &request.forwarded, optarg);
            }
        } else if (option >> 8 == GAME_FOLDER) {
            request.game_folder = optarg;
        } else if (option >> 8 == WITH) {
            ARRAY_PUSH(arena, &request.host_sources, path_canonical(arena, optarg));
        } else {
            request.force = true;
        }
    }
    request.path = cli_operands(invocation, 1, 1)[0];
    return request;
}

/* Whether the program depends on nothing but what name_program digests. */
static bool is_self_contained(const Request *request, const Config *config)
{
    return !config->path && !request->host_sources.count;
}

/* Its name in the cache, or null. */
static const char *name_program(Invocation *invocation, const Request *request,
                                const Config *config)
{
    Arena *arena = &invocation->arena;
    HostCompiler compiler;
    uint64_t digest = request->force;
    if (!file_digest(config->executable_path, &digest, &invocation->diagnostics) ||
        !file_digest(system_own_path(arena), &digest, &invocation->diagnostics) ||
        !host_compiler_find(arena, config->language, &compiler, &invocation->diagnostics)) {
        return NULL;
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

static bool generate(Invocation *invocation, const Request *request, const ConfigProject *project)
{
    Diagnostics *diagnostics = &invocation->diagnostics;
    GenerateOptions options = {
        .force = request->force, .ignore_stamp = true, .report_progress = cli_show_progress};
    Title title;
    if (!project_analyze(&invocation->arena, project, &options, &title, diagnostics)) {
        return false;
    }
    const Image *image = title.items->image;
    if (image->is_library || !image->entry_point) {
        diagnose_error(diagnostics, in_file(title.items->config->executable_path),
                       "this is a library or has no entry point, so it cannot be run");
        return false;
    }
    return cli_report(invocation) &&
           project_write(&title, &options, &(OutputCounts){0}, diagnostics);
}

/* The sources stay behind if they do not compile, since the messages refer to them. */
static bool build(Invocation *invocation, const Request *request, const ConfigProject *project,
                  HostBuild *host)
{
    if (!generate(invocation, request, project)) {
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
static bool is_built(const Request *request, const Config *config, const HostBuild *host)
{
    return is_self_contained(request, config) && cache_holds(host->program) &&
           !path_exists(host->folder);
}

/* Another run of the same program waits, and then finds it built. */
static bool build_once(Invocation *invocation, const Request *request, const ConfigProject *project,
                       HostBuild *host)
{
    /* The sources' own folder comes and goes. */
    const char *lock_path = arena_format(&invocation->arena, "%s.turn", host->folder);
    if (!folder_create(lock_path, &invocation->diagnostics)) {
        return false;
    }
    system_touch(lock_path);
    FolderLock lock = system_lock_folder(lock_path);
    bool built = is_built(request, project->binaries.items, host) ||
                 build(invocation, request, project, host);
    system_unlock_folder(lock);
    return built;
}

static int become(Invocation *invocation, const char *program, const Request *request)
{
    StringArray words = {0};
    ARRAY_PUSH(&invocation->arena, &words, program);
    ARRAY_PUSH(&invocation->arena, &words, "--game-folder");
    ARRAY_PUSH(&invocation->arena, &words, request->game_folder);
    ARRAY_FOR_EACH(word, &request->forwarded) {
        ARRAY_PUSH(&invocation->arena, &words, *word);
    }
    ARRAY_PUSH(&invocation->arena, &words, NULL);
    system_become(words.items);
    diagnose_error(&invocation->diagnostics, in_file(program), "cannot run: %s", strerror(errno));
    return EXIT_FAILED;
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
        config->standalone = true;
        config->disassembly_comments = false;
        config->patched_path = NULL;
    }
}

/* Host code in C++ can reach generated C, but not the reverse. C also compiles sooner. */
static void choose_language(const Request *request, ConfigProject *project)
{
    bool is_c = is_self_contained(request, project->binaries.items);
    ARRAY_FOR_EACH(source, &request->host_sources) {
        is_c |= host_source_language(*source) == LANGUAGE_C;
    }
    ARRAY_FOR_EACH(config, &project->binaries) {
        config->language = is_c ? LANGUAGE_C : config->language;
    }
}

static int run(Invocation *invocation)
{
    Arena *arena = &invocation->arena;
    Request request = read_request(invocation);
    ConfigProject project;
    if (!cli_load_project(invocation, request.path, &project)) {
        return EXIT_FAILED;
    }
    Config *config = project.binaries.items;
    if (!config->path && !config_scan_for_executable(arena, request.host_sources, &project,
                                                     &invocation->diagnostics)) {
        return EXIT_FAILED;
    }
    choose_language(&request, &project);
    if (!request.game_folder) {
        request.game_folder = project.game_root;
    } else if (!path_is_folder(request.game_folder)) {
        diagnose_error(&invocation->diagnostics, in_file(request.game_folder), "not a folder");
        return EXIT_FAILED;
    }
    Cache cache;
    const char *name = cache_find(arena, &cache, &invocation->diagnostics)
                           ? name_program(invocation, &request, config)
                           : NULL;
    if (!name) {
        return EXIT_FAILED;
    }
    HostBuild host = {
        .folder = path_join(arena, cache.sources, name),
        .host_sources = request.host_sources,
        /* The header gives overrides in C++ the linkage of generated C. */
        .host_cpp_option = config->language == LANGUAGE_C ? "--include=ppc_recomp_shared.h" : NULL,
        .cache = cache,
        .program = arena_format(arena, "%s/%s" SYSTEM_PROGRAM_SUFFIX, cache.programs, name),
    };
    direct_into_cache(arena, &project, &host);
    bool built =
        is_built(&request, config, &host) || build_once(invocation, &request, &project, &host);
    return built && cli_report(invocation) ? become(invocation, host.program, &request)
                                           : EXIT_FAILED;
}

const Command run_command = {
    .name = "run",
    .synopsis = "FILE|CONFIG [OPTION...]",
    .summary = "Recompile a program, build it and run it on the headless runtime",
    .help = "Builds with CC and CFLAGS (or CXX and CXXFLAGS), and keeps the result under\n"
            "XDG_CACHE_HOME. Exits with the guest's status, or 1 if the guest is stopped.\n\n"
            "  --game-folder DIR    what the guest reads as game:\\ (default: FILE's folder)\n"
            "  --write-folder DIR   where the files it writes go (default: xenolith-output)\n"
            "  --command-line TEXT  the guest's command line\n"
            "  --trace-imports      list kernel calls on standard error\n"
            "  --with SOURCE        link a C or C++ file of overrides; may be repeated\n"
            "  --force              go on after errors; each bad site becomes a trap\n\n"
            "example: xenolith run default.xex\n",
    .run = run,
};
