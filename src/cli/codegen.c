#include <stdio.h>

#include "cli/cli.h"
#include "project/host_points.h"
#include "project/project.h"
#include "project/standalone.h"

typedef struct {
    GenerateOptions generate;
    const char *output, *language;
    uint32_t max_file_size;
    bool omits_comments;
    Text dump;
} Options;

static uint32_t parse_number(const Invocation *invocation, int radix)
{
    char *end;
    unsigned long long number = strtoull(optarg, &end, radix);
    if (*end || number == 0 || number > UINT32_MAX) {
        cli_usage_error(invocation, "'%s' is not a positive 32-bit number", optarg);
    }
    return (uint32_t)number;
}

static void parse_options(Invocation *invocation, Options *options)
{
    static const struct option known[] = {{"output", required_argument, NULL, 'o'},
                                          {"force", no_argument, NULL, 'f'},
                                          {"language", required_argument, NULL, 'l'},
                                          {"no-comments", no_argument, NULL, 'c'},
                                          {"passes", required_argument, NULL, 'p'},
                                          {"dump-ir", required_argument, NULL, 'd'},
                                          {"max_file_size_bytes", required_argument, NULL, 's'},
                                          {0}};
    for (int option; (option = cli_next_option(invocation, "o:f", known)) != -1;) {
        if (option == 'o') {
            options->output = optarg;
        } else if (option == 'f') {
            options->generate.force = true;
        } else if (option == 'c') {
            options->omits_comments = true;
        } else if (option == 's') {
            options->max_file_size = parse_number(invocation, 0);
        } else if (option == 'd') {
            options->generate.dump_address = parse_number(invocation, 16);
            options->generate.dump = &options->dump;
        } else if (option == 'l') {
            options->language = optarg;
            if (strcmp(optarg, "c") != 0 && strcmp(optarg, "c++") != 0) {
                cli_usage_error(invocation, "the language must be 'c' or 'c++', not '%s'", optarg);
            }
        } else if (!passes_parse(&invocation->arena, &options->generate.passes, optarg)) {
            cli_usage_error(invocation, "'%s' is no list of passes; --help shows the form", optarg);
        }
    }
}

static void apply_options(const Options *options, Config *config)
{
    if (options->output) {
        config->output_folder = options->output;
    }
    if (options->language) {
        config->language = strcmp(options->language, "c") == 0 ? LANGUAGE_C : LANGUAGE_CPP;
    }
    if (options->max_file_size) {
        config->max_file_size = options->max_file_size;
    }
    config->disassembly_comments &= !options->omits_comments;
}

static int run(Invocation *invocation)
{
    Diagnostics *diagnostics = &invocation->diagnostics;
    Options options = {0};
    parse_options(invocation, &options);
    Config config;
    if (!cli_load_config(invocation, cli_operands(invocation, 0, 1)[0], &config) ||
        !config_check_supported(&config, diagnostics)) {
        return EXIT_FAILED;
    }
    apply_options(&options, &config);
    if (!config.output_folder) {
        cli_usage_error(invocation, "say where the sources go, with -o FOLDER");
    }
    const Program *program = cli_load_program(invocation, &config);
    if (!program) {
        return EXIT_FAILED;
    }
    check_host_points(program, diagnostics);
    if (options.generate.force) {
        diagnostics_forgive(diagnostics);
    }
    if (!cli_report(invocation) || !project_generate(program, &options.generate, diagnostics) ||
        (!config.path && !project_write_standalone(program, config.output_folder, diagnostics))) {
        return EXIT_FAILED;
    }
    cli_print(&options.dump);
    if (!config.sealed) {
        diagnose_note(diagnostics, in_file(config.path),
                      "this is an open build; with 'sealed = true' and 'hook_sources', functions "
                      "that you do not hook are called by value, which is much faster");
    }
    return EXIT_OK;
}

#define PASS(id, name, description) "      " name ": " description "\n"
const Command codegen_command = {
    "codegen", "[CONFIG] | FILE -o FOLDER [OPTIONS]", "Write the C++ or C sources of a program",
    "  -o, --output FOLDER        where they go, in place of the configured folder\n"
    "  -f, --force                turn errors into warnings, and each bad site into a trap\n"
    "  --language c|c++           in place of the configured language\n"
    "  --no-comments              leave out the disassembly\n"
    "  --max_file_size_bytes N    about how large each source file is\n"
    "  --dump-ir ADDRESS          print one function's IR after each pass\n"
    "  --passes LIST              switch optimisations off: 'none' or '-NAME', separated by\n"
    "                             commas, each with '@FIRST-LAST' for only those "
    "functions\n" FOR_EACH_PASS(
        PASS) "\nA bare FILE is built sealed, and gets the runtime and a CMakeLists.txt.\n\n"
              "example: xenolith codegen default.xex -o game && cmake -S game -B game/build\n",
    run};
