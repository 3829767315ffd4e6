#include <ctype.h>

#include "base/path.h"
#include "base/system.h"
#include "cli/cli.h"
#include "init/init.h"
#include "toolchain/sdk.h"

static InitRequest read_request(Invocation *invocation)
{
    static const struct option known[] = {{"project-name", required_argument, NULL, 'n'},
                                          {"xex-path", required_argument, NULL, 'x'},
                                          {"game-root", required_argument, NULL, 'g'},
                                          {"project-root", required_argument, NULL, 'r'},
                                          {"guest-path", required_argument, NULL, 'p'},
                                          {"template-dir", required_argument, NULL, 't'},
                                          {"language", required_argument, NULL, 'l'},
                                          {"runtime", required_argument, NULL, 'R'},
                                          {"scan-dll", no_argument, NULL, 's'},
                                          {"force", no_argument, NULL, 'f'},
                                          {0}};
    InitRequest request = {.root = "."};
    for (int option; (option = cli_next_option(invocation, "f", known)) != -1;) {
        request.name = option == 'n' ? optarg : request.name;
        request.executable_path = option == 'x' ? optarg : request.executable_path;
        request.game_root = option == 'g' ? optarg : request.game_root;
        request.root = option == 'r' && *optarg ? optarg : request.root;
        request.guest_path = option == 'p' ? optarg : request.guest_path;
        request.template_folder = option == 't' ? optarg : request.template_folder;
        request.language = option == 'l' ? cli_language(invocation, optarg) : request.language;
        request.runtime = option == 'R' ? cli_runtime(invocation, optarg) : request.runtime;
        request.scans_for_modules |= option == 's';
        request.force |= option == 'f';
    }
    return request;
}

static int add_module(Invocation *invocation, const InitRequest *request)
{
    if (!request->executable_path || !request->guest_path) {
        cli_usage_error(invocation, "a module needs --xex-path and --guest-path");
    }
    return init_module(request, &invocation->diagnostics) ? EXIT_OK : EXIT_FAILED;
}

static int run(Invocation *invocation)
{
    Arena *arena = &invocation->arena;
    InitRequest request = read_request(invocation);
    const char *kind = cli_operands(invocation, 0, 1)[0];
    if (kind && strcmp(kind, "module") == 0) {
        return add_module(invocation, &request);
    }
    if (kind || request.guest_path) {
        cli_usage_error(invocation, "unexpected argument '%s'", kind ? kind : "--guest-path");
    }
    if (!request.name || !request.executable_path) {
        cli_usage_error(invocation, "a project needs --project-name and --xex-path");
    }
    if (!isalpha((unsigned char)*request.name) || !string_is_identifier(request.name)) {
        cli_usage_error(invocation, "the name must be a letter, then letters, digits and '_'");
    }
    if (request.runtime == RUNTIME_REXGLUE && request.language == LANGUAGE_C) {
        cli_usage_error(invocation, "the ReXGlue SDK needs C++, not C");
    }
    request.tool_folder = path_folder(arena, path_canonical(arena, system_own_path(arena)));
    if (!init_project(&request, &invocation->diagnostics)) {
        return EXIT_FAILED;
    }
    diagnose_note(&invocation->diagnostics, in_file(request.root), "created the project %s",
                  request.name);
    diagnose_hint(&invocation->diagnostics,
                  "cmake --preset development && cmake --build --preset development && "
                  "build/development/%s",
                  request.name);
    InstalledSdk sdk;
    const char *problem = request.runtime == RUNTIME_REXGLUE ? sdk_find(arena, &sdk) : NULL;
    if (problem) {
        diagnose_warning(&invocation->diagnostics, in_file(request.root),
                         "building it takes the ReXGlue SDK, but %s", problem);
        sdk_hint_at_installing(&invocation->diagnostics);
    }
    return EXIT_OK;
}

const Command init_command = {
    .name = "init",
    .synopsis = "--project-name NAME --xex-path FILE [OPTIONS]\n"
                "       xenolith init module --xex-path FILE --guest-path PATH [OPTIONS]",
    .summary = "Create a CMake project for a game, or add a module to one",
    .help = "  --project-name NAME  of the manifest and the program\n"
            "  --xex-path FILE      the executable, or the module\n"
            "  --runtime NAME       rexglue for a game in a window, on the ReXGlue SDK\n"
            "                       (default: xenolith, which is headless)\n"
            "  --guest-path PATH    the path by which the game loads the module\n"
            "  --project-root DIR   where the project is (default: the current folder)\n"
            "  --game-root DIR      the folder of the game's files (default: that of FILE)\n"
            "  --scan-dll           add every .dll below the game root as a module\n"
            "  --language c|c++     of the generated code and the example hook (default: c++)\n"
            "  --template-dir DIR   templates to use in place of the built-in ones\n"
            "  -f, --force          replace the manifest, CMakeLists.txt and CMakePresets.json\n\n"
            "example: xenolith init --project-name racer --xex-path game/default.xex --runtime "
            "rexglue\n",
    .run = run,
};
