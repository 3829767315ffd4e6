#include "cli/cli.h"
#include "report/settings.h"

static int run(Invocation *invocation)
{
    static const struct option options[] = {{"json", no_argument, NULL, 'j'}, {0}};
    bool as_json = false;
    while (cli_next_option(invocation, "", options) != -1) {
        as_json = true;
    }
    ConfigProject project;
    if (!cli_load_project(invocation, cli_operands(invocation, 0, 1)[0], &project)) {
        return EXIT_FAILED;
    }
    if (project.binaries.items[0].dialect == DIALECT_NONE) {
        cli_usage_error(invocation, "the name of a configuration ends in .toml");
    }
    Text text = {0};
    (as_json ? report_settings_json : report_settings)(&text, &project);
    cli_print(&text);
    return EXIT_OK;
}

const Command config_command = {
    .name = "config",
    .synopsis = "[CONFIG] [--json]",
    .summary = "Check a configuration and show its merged settings",
    .help = "No executable is opened. Without CONFIG, the current folder's is used.\n\n"
            "  --json  print every setting and entry\n\n"
            "example: xenolith config game.toml --json\n",
    .run = run,
};
