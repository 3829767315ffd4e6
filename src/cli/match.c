#include "base/file.h"
#include "cli/cli.h"
#include "config/paths.h"
#include "match/port.h"

typedef struct {
    const char *output, *target;
    bool wants_json, lists_all;
} Options;

static Options read_options(Invocation *invocation)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"target", required_argument, NULL, 't'},
        {"json", no_argument, NULL, 'j'},
        {"list", no_argument, NULL, 'l'},
        {0},
    };
    Options options = {0};
    for (int option; (option = cli_next_option(invocation, "o:", known)) != -1;) {
        options.output = option == 'o' ? optarg : options.output;
        options.target = option == 't' ? optarg : options.target;
        options.wants_json |= option == 'j';
        options.lists_all |= option == 'l';
    }
    return options;
}

static bool is_configuration(const char *path)
{
    return string_matches_any_case(path, "*.toml");
}

static bool is_new_file(Invocation *invocation, const char *path)
{
    if (!path_exists(path)) {
        return true;
    }
    diagnose_error(&invocation->diagnostics, in_file(path),
                   "this file exists, and may hold changes of yours");
    diagnose_hint(&invocation->diagnostics, "give -o a new name");
    return false;
}

static const Program *inspect(Invocation *invocation, const char *path, const char *target)
{
    Diagnostics problems = {0};
    const Program *program = cli_inspect(invocation, path, target, &problems);
    cli_mention_problems(invocation, path, &problems);
    return program;
}

/* A title update applies to the old executable. In ReXGlue's dialects, so does one that lies beside
 * the new executable, since the new configuration would pick it up. */
static const Program *inspect_new(Invocation *invocation, const Config *old, const char *path,
                                  const char *target)
{
    Arena *arena = &invocation->arena;
    Config *config = ARENA_NEW(arena, Config, 1);
    const char *beside = path_of_update_beside(arena, path);
    if (string_matches_any_case(path, "*.xexp|*.dllp")) {
        *config = config_for_executable(old->executable_path);
        config->patch_path = path;
    } else if (old->dialect >= DIALECT_REXGLUE_FLAT && path_exists(beside)) {
        *config = config_for_executable(path);
        config->patch_path = beside;
    } else {
        return inspect(invocation, path, is_configuration(path) ? target : NULL);
    }
    Bytes patched;
    const Image *image = config_load_image(arena, config, &patched, &invocation->diagnostics);
    if (!image) {
        return NULL;
    }
    Diagnostics problems = {0};
    const Program *program = analyze(arena, image, config, &problems);
    cli_mention_problems(invocation, path, &problems);
    return program;
}

static bool write_port(Invocation *invocation, const Port *port)
{
    ARRAY_FOR_EACH(file, &port->files) {
        if (!is_new_file(invocation, file->path)) {
            return false;
        }
    }
    ARRAY_FOR_EACH(file, &port->files) {
        if (!cli_write_result(invocation, file->path, file->contents)) {
            return false;
        }
        diagnose_note(&invocation->diagnostics, in_file(file->path), "written");
    }
    /* What was left out may be something that the rest cannot do without. */
    ConfigProject project;
    return cli_load_project(invocation, port->files.items[0].path, &project);
}

/* Without -o, the new configuration goes beside the old one. */
static const char *default_output(Arena *arena, const char *path)
{
    return arena_format(arena, "%.*s.new.toml", (int)(strlen(path) - strlen(".toml")), path);
}

static int run(Invocation *invocation)
{
    Options options = read_options(invocation);
    char **operands = cli_operands(invocation, 2, 2);
    Diagnostics *diagnostics = &invocation->diagnostics;
    if (options.output && !(is_configuration(operands[0]) && is_configuration(options.output))) {
        cli_usage_error(invocation, "-o writes a configuration, so it and OLD must end in .toml");
    }
    if (!options.output && is_configuration(operands[0]) && !is_configuration(operands[1])) {
        options.output = default_output(&invocation->arena, operands[0]);
    }
    if (options.output && !is_new_file(invocation, options.output)) {
        return EXIT_FAILED;
    }
    const Program *old = inspect(invocation, operands[0], options.target);
    const Program *new =
        old ? inspect_new(invocation, old->config, operands[1], options.target) : NULL;
    if (!new) {
        return EXIT_FAILED;
    }
    const Match *match = match_programs(&invocation->arena, old, new);
    Port port = {0};
    if (options.output &&
        !(port_move_configuration(&port, match, options.output, diagnostics) &&
          port_review_sources(&port, match, diagnostics) && write_port(invocation, &port))) {
        return EXIT_FAILED;
    }
    Text text = {0};
    if (options.wants_json) {
        match_append_json(&text, match, &port);
    } else {
        match_append_text(&text, match, &port, options.lists_all || !options.output);
    }
    cli_print(&text);
    return EXIT_OK;
}

const Command match_command = {
    .name = "match",
    .synopsis = "OLD NEW [OPTIONS]",
    .summary = "Pair the functions of two versions, and move a configuration",
    .help = "  OLD is an executable or a configuration. NEW may also be a title update.\n\n"
            "  -o, --output NEW.toml  where the moved configuration goes (OLD.new.toml)\n"
            "  --list                 list every pair, even when moving a configuration\n"
            "  --json                 print the result as JSON\n"
            "  --target NAME          look at this module of a manifest\n\n"
            "example: xenolith match game.toml europe/default.xex -o europe.toml\n",
    .run = run,
};
