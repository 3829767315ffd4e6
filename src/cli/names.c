#include "report/names.h"

#include "base/file.h"
#include "cli/cli.h"

typedef struct {
    const char *ghidra_path, *ida_path, *list_path, *map_path, *target;
} Options;

static Options read_options(Invocation *invocation)
{
    static const struct option known[] = {
        {"ghidra", required_argument, NULL, 'g'}, {"ida", required_argument, NULL, 'i'},
        {"from", required_argument, NULL, 'f'},   {"output", required_argument, NULL, 'o'},
        {"target", required_argument, NULL, 't'}, {0},
    };
    Options options = {0};
    for (int option; (option = cli_next_option(invocation, "o:", known)) != -1;) {
        options.ghidra_path = option == 'g' ? optarg : options.ghidra_path;
        options.ida_path = option == 'i' ? optarg : options.ida_path;
        options.list_path = option == 'f' ? optarg : options.list_path;
        options.map_path = option == 'o' ? optarg : options.map_path;
        options.target = option == 't' ? optarg : options.target;
    }
    if (!options.list_path != !options.map_path) {
        cli_usage_error(invocation, "--from and -o go together");
    }
    if (!!options.ghidra_path + !!options.ida_path + !!options.list_path != 1) {
        cli_usage_error(invocation, "give one of --ghidra, --ida and --from");
    }
    return options;
}

/* The configured map is an input, but one of ours may be renewed: its names are carried over. */
static void write_map(Invocation *invocation, const Options *options, const Config *config,
                      const Text *map)
{
    const char *path = options->map_path;
    if (!cli_spares_input(invocation, path, options->list_path)) {
        return;
    }
    if (config->map_path && path_is_same(path, config->map_path) && names_is_own_map(path)) {
        file_write(path, map->data, map->length, &invocation->diagnostics);
    } else if (cli_write_result(invocation, path, text_bytes(map))) {
        diagnose_note(&invocation->diagnostics, in_file(path),
                      "to use these names, give this file as 'map_file_path' in the configuration");
    }
}

static int run(Invocation *invocation)
{
    Options options = read_options(invocation);
    Arena *arena = &invocation->arena;
    const char *path = cli_operands(invocation, 0, 1)[0];
    Diagnostics problems = {0};
    const Program *program = cli_inspect(invocation, path, options.target, &problems);
    cli_mention_problems(invocation, path, &problems);
    if (!program) {
        return EXIT_FAILED;
    }
    Text text = {0};
    if (!options.list_path) {
        (options.ida_path ? names_for_ida : names_for_ghidra)(
            &text, references_find(arena, survey_program(arena, program)));
        cli_write_result(invocation, options.ida_path ? options.ida_path : options.ghidra_path,
                         text_bytes(&text));
    } else if (names_to_map(&text, program, options.list_path, &invocation->diagnostics)) {
        write_map(invocation, &options, program->config, &text);
    }
    text_free(&text);
    return EXIT_OK;
}

const Command names_command = {
    .name = "names",
    .synopsis = "[FILE|CONFIG] OPTIONS",
    .summary = "Take function names to Ghidra or IDA, or bring them back",
    .help = "  --ghidra OUT.txt      write the names for Ghidra's ImportSymbolsScript.py\n"
            "  --ida OUT.idc         write a script that gives IDA the functions and names\n"
            "  --from LIST           read Ghidra's CSV, or IDA's IDC file or function list\n"
            "  -o, --output OUT.map  where those names go, for 'map_file_path'\n"
            "  --target NAME         look at this module of a manifest\n\n"
            "example: xenolith names game.toml --from functions.csv -o names.map\n",
    .run = run,
};
