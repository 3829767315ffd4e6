/* Recompiles a program, builds it in the cache unless it is there, and becomes it. */
#include "cli/run.h"

#include <errno.h>

#include "base/file.h"
#include "codegen/project.h"
#include "toolchain/host_build.h"

static RunRequest read_request(Invocation *invocation)
{
    static const struct option options[] = {
        {"runtime", required_argument, NULL, 'r'},
        {"game-folder", required_argument, NULL, 'g'},
        {"write-folder", required_argument, NULL, 'o'},
        {"command-line", required_argument, NULL, 'c'},
        {"trace-imports", no_argument, NULL, 't'},
        {"with", required_argument, NULL, 'w'},
        {"profile", required_argument, NULL, OPTION_PROFILE},
        {"record-profile", optional_argument, NULL, OPTION_RECORD_PROFILE},
        {"force", no_argument, NULL, 'f'},
        {0},
    };
    Arena *arena = &invocation->arena;
    RunRequest request = {0};
    for (int option; (option = cli_next_option(invocation, "", options)) != -1;) {
        if (option == 'r') {
            request.runtime = cli_runtime(invocation, optarg);
            request.has_runtime = true;
        } else if (option == 'w') {
            ARRAY_PUSH(arena, &request.host_sources, path_canonical(arena, optarg));
        }
        cli_take_profile_option(invocation, option);
        request.game_folder = option == 'g' ? optarg : request.game_folder;
        request.write_folder = option == 'o' ? optarg : request.write_folder;
        request.command_line = option == 'c' ? optarg : request.command_line;
        request.traces_imports |= option == 't';
        request.force |= option == 'f';
    }
    request.path = cli_operands(invocation, 1, 1)[0];
    return request;
}

bool run_generate(Invocation *invocation, const RunRequest *request, const ConfigProject *project,
                  bool ignore_stamp)
{
    Diagnostics *diagnostics = &invocation->diagnostics;
    GenerateOptions options = {.force = request->force,
                               .ignore_stamp = ignore_stamp,
                               .report_progress = cli_show_progress};
    Title title;
    if (!project_analyze(&invocation->arena, project, &options, &title, diagnostics)) {
        return false;
    }
    /* What is up to date has passed these checks before, and may not have been loaded. */
    const Image *image = title.items->image;
    if (image && (image->is_library || !image->entry_point)) {
        diagnose_error(diagnostics, in_file(title.items->config->executable_path),
                       "this is a library or has no entry point, so it cannot be run");
    } else if (image && title.items->config->runtime == RUNTIME_REXGLUE) {
        sdk_check_image(image, diagnostics);
    }
    return cli_report(invocation) &&
           project_write(&title, &options, &(OutputCounts){0}, diagnostics);
}

/* The kernel's video calls, which Direct3D makes, all start with "Vd". What is wrong with the file
 * is reported when it is recompiled. */
static bool imports_graphics(const char *path)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    const Image *image = image_load(&arena, path, &ignored);
    bool found = false;
    for (uint32_t index = 0; image && index < image->imports.count; index++) {
        const char *name = image->imports.items[index].name;
        found |= name && string_starts_with(name, "Vd");
    }
    diagnostics_free(&ignored);
    arena_free(&arena);
    return found;
}

/* Each runtime has headers of its own. Null unless the hooks need those of the headless one. */
static const char *find_headless_hook(Invocation *invocation, const RunRequest *request)
{
    const char *found = NULL;
    ARRAY_FOR_EACH(source, &request->host_sources) {
        Bytes contents;
        if (!file_read(&invocation->arena, *source, &contents, &invocation->diagnostics)) {
            continue;
        }
        const char *text = (const char *)contents.data;
        if (string_matches(text, "*game_init.h*|*<rex/*")) {
            return NULL;
        }
        if (host_source_language(*source) == LANGUAGE_C ||
            string_matches(text, "*ppc_recomp_shared.h*|*ppc_config.h*|*xenolith/*")) {
            found = *source;
        }
    }
    return found;
}

/* For an executable that comes with no choice of runtime. */
static bool can_show(Invocation *invocation, const RunRequest *request, InstalledSdk *sdk)
{
    Diagnostics *diagnostics = &invocation->diagnostics;
    if (!imports_graphics(request->path)) {
        return false;
    }
    const char *hook = find_headless_hook(invocation, request);
    if (hook) {
        diagnose_note(diagnostics, in_file(hook),
                      "this is written for the headless runtime, so the game gets no window");
        diagnose_hint(diagnostics, "hooks for a window are C++, and include game_init.h");
        return false;
    }
    const char *problem = sdk_find(&invocation->arena, sdk);
    if (problem) {
        diagnose_warning(diagnostics, in_file(request->path),
                         "running headless, until the first graphics call; a window takes the "
                         "ReXGlue SDK, but %s",
                         problem);
        sdk_hint_at_installing(diagnostics);
    }
    return !problem;
}

/* The option decides, then the configuration, then the executable. False after an error. */
static bool choose_runtime(Invocation *invocation, RunRequest *request, const Config *config,
                           InstalledSdk *sdk)
{
    if (!request->has_runtime && !config->path) {
        request->runtime = can_show(invocation, request, sdk) ? RUNTIME_REXGLUE : RUNTIME_XENOLITH;
        return cli_report(invocation);
    }
    request->runtime = request->has_runtime ? request->runtime : config->runtime;
    const char *problem =
        request->runtime == RUNTIME_REXGLUE ? sdk_find(&invocation->arena, sdk) : NULL;
    if (problem) {
        diagnose_error(&invocation->diagnostics, in_file(request->path),
                       "unless --runtime is xenolith, this takes the ReXGlue SDK, but %s", problem);
        sdk_hint_at_installing(&invocation->diagnostics);
    }
    return !problem;
}

static int run(Invocation *invocation)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    RunRequest request = read_request(invocation);
    invocation->host_sources = request.host_sources;
    ConfigProject project;
    if (!cli_load_project(invocation, request.path, &project)) {
        return EXIT_FAILED;
    }
    const Config *config = project.binaries.items;
    if (!config->path &&
        !config_scan_for_executable(arena, request.host_sources, &project, diagnostics)) {
        return EXIT_FAILED;
    }
    if (!request.game_folder) {
        request.game_folder = project.game_root;
    } else if (!path_is_folder(request.game_folder)) {
        diagnose_error(diagnostics, in_file(request.game_folder), "not a folder");
        return EXIT_FAILED;
    }
    InstalledSdk sdk = {0};
    StringArray words = {0};
    bool is_ready = choose_runtime(invocation, &request, config, &sdk) &&
                    (request.runtime == RUNTIME_REXGLUE
                         ? run_prepare_window(invocation, &request, &sdk, &project, &words)
                         : run_prepare_headless(invocation, &request, &project, &words));
    if (is_ready && cli_report(invocation)) {
        ARRAY_PUSH(arena, &words, NULL);
        system_become(words.items);
        diagnose_error(diagnostics, in_file(words.items[0]), "cannot run: %s", strerror(errno));
    }
    return EXIT_FAILED;
}

const Command run_command = {
    .name = "run",
    .synopsis = "FILE|CONFIG [OPTION...]",
    .summary = "Recompile a program, build it and run it",
    .help =
        "A game with graphics gets a window, if CMake finds an installed ReXGlue SDK. Anything\n"
        "else runs headless, and exits with the guest's status, or 1 if the guest is stopped.\n"
        "Builds with CC and CFLAGS (or CXX and CXXFLAGS), and keeps the result under\n"
        "XDG_CACHE_HOME.\n\n"
        "  --runtime NAME       rexglue for a window, or xenolith for none\n"
        "  --game-folder DIR    what the guest reads as game:\\ (default: FILE's folder)\n"
        "  --write-folder DIR   where the files it writes go (default: xenolith-output)\n"
        "  --command-line TEXT  the guest's command line\n"
        "  --trace-imports      list kernel calls on standard error\n"
        "  --with SOURCE        link a C or C++ file of overrides; may be repeated\n"
        "  --profile FILE       optimise by this profile\n"
        "  --record-profile[=FILE]\n"
        "                       add to a profile while the program runs (default: NAME.profile)\n"
        "  --force              go on after errors; each bad site becomes a trap\n\n"
        "example: xenolith run default.xex\n",
    .run = run,
};
