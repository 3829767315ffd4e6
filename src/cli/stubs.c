#include "base/file.h"
#include "cli/cli.h"
#include "target/missing_imports.h"

typedef struct {
    const char *output, *target;
    bool has_runtime;
    ConfigRuntime runtime;
} Options;

static Options read_options(Invocation *invocation)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"runtime", required_argument, NULL, 'r'},
        {"target", required_argument, NULL, 't'},
        {0},
    };
    Options options = {0};
    for (int option; (option = cli_next_option(invocation, "o:", known)) != -1;) {
        options.output = option == 'o' ? optarg : options.output;
        options.target = option == 't' ? optarg : options.target;
        options.runtime = option == 'r' ? cli_runtime(invocation, optarg) : options.runtime;
        options.has_runtime |= option == 'r';
    }
    if (!options.output) {
        cli_usage_error(invocation, "name the file to write with -o");
    }
    return options;
}

static int run(Invocation *invocation)
{
    Options options = read_options(invocation);
    Diagnostics *diagnostics = &invocation->diagnostics;
    const char *path = cli_operands(invocation, 0, 1)[0];
    if (path_exists(options.output)) {
        diagnose_error(diagnostics, in_file(options.output),
                       "this file exists, and may hold stubs that you have filled in");
        diagnose_hint(diagnostics, "name a new file; what the hook sources define is left out");
        return EXIT_FAILED;
    }
    Diagnostics problems = {0};
    const Program *program = cli_inspect(invocation, path, options.target, &problems);
    cli_mention_problems(invocation, path, &problems);
    if (!program) {
        return EXIT_FAILED;
    }
    ConfigRuntime runtime = options.has_runtime ? options.runtime : program->config->runtime;
    Text text = {0};
    uint32_t count = imports_write_stubs(
        &text, program, runtime,
        imports_find_missing(&invocation->arena, &invocation->project, program, runtime));
    if (cli_write_result(invocation, options.output, text_bytes(&text))) {
        diagnose_note(diagnostics, in_file(options.output), "%u stub%s written", count,
                      count == 1 ? "" : "s");
    }
    text_free(&text);
    return EXIT_OK;
}

const Command stubs_command = {
    .name = "stubs",
    .synopsis = "[FILE|CONFIG] -o OUT.cpp [OPTIONS]",
    .summary = "Write a stub to fill in for each import that the runtime lacks",
    .help = "  -o, --output OUT.cpp        a new file, best among the hook sources\n"
            "  --runtime xenolith|rexglue  in place of the configured runtime\n"
            "  --target NAME               look at this module of a manifest\n\n"
            "example: xenolith stubs -o src/imports.cpp\n",
    .run = run,
};
