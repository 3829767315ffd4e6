#include <stdio.h>

#include "cli/cli.h"
#include "codegen/project.h"
#include "profile/profile.h"
#include "target/missing_imports.h"

typedef struct {
    GenerateOptions generate;
    const char *output, *output_root;
    Language language;
    uint32_t max_file_size, max_discovery_passes, max_jump_table_entries;
    bool has_language, omits_comments, is_for_development;
    Text dump;
} Options;

enum { LARGEST_LIMIT = 100000 };

static void parse_limit(const Invocation *invocation, int option, Options *options)
{
    if (option == 's') {
        options->max_file_size = cli_number(invocation, SMALLEST_FILE_SIZE, LARGEST_FILE_SIZE);
        return;
    }
    /* The others bound loops and tables of ReXGlue's that need no bound here. */
    uint32_t limit = cli_number(invocation, 1, LARGEST_LIMIT);
    if (option == 'D') {
        options->max_discovery_passes = limit;
    } else if (option == 'J') {
        options->max_jump_table_entries = limit;
    }
}

static void parse_value(Invocation *invocation, int option, Options *options)
{
    if (option == 'o') {
        options->output = optarg;
    } else if (option == 'R') {
        options->output_root = *optarg ? optarg : NULL;
    } else if (option == 't') {
        ARRAY_PUSH(&invocation->arena, &options->generate.targets, optarg);
    } else if (option == 'd') {
        options->generate.dump = &options->dump;
        if (!string_to_address(optarg, &options->generate.dump_address)) {
            cli_usage_error(invocation, "'%s' is not a hexadecimal address", optarg);
        }
    } else if (option == 'l') {
        options->language = cli_language(invocation, optarg);
        options->has_language = true;
    } else if (option != 'p') {
        parse_limit(invocation, option, options);
    } else if (!passes_parse(&invocation->arena, &options->generate.passes, optarg)) {
        cli_usage_error(invocation, "'%s' is no list of passes; --help shows the form", optarg);
    }
}

static void parse_options(Invocation *invocation, Options *options)
{
    static const struct option known[] = {
        {"output", required_argument, NULL, 'o'},
        {"output-root", required_argument, NULL, 'R'},
        {"development", no_argument, NULL, 'e'},
        {"force", no_argument, NULL, 'f'},
        {"ignore-stamp", no_argument, NULL, 'i'},
        {"target", required_argument, NULL, 't'},
        {"language", required_argument, NULL, 'l'},
        {"no-comments", no_argument, NULL, 'c'},
        {"passes", required_argument, NULL, 'p'},
        {"profile", required_argument, NULL, OPTION_PROFILE},
        {"record-profile", optional_argument, NULL, OPTION_RECORD_PROFILE},
        {"list-literal", no_argument, NULL, 'r'},
        {"dump-ir", required_argument, NULL, 'd'},
        {"max_file_size_bytes", required_argument, NULL, 's'},
        {"max_discovery_iterations", required_argument, NULL, 'D'},
        {"max_jump_table_entries", required_argument, NULL, 'J'},
        {"max_vtable_iterations", required_argument, NULL, 'L'},
        {"max_resolve_iterations", required_argument, NULL, 'L'},
        {"backward_scan_limit", required_argument, NULL, 'L'},
        {"max_eh_states", required_argument, NULL, 'L'},
        {"max_eh_try_blocks", required_argument, NULL, 'L'},
        {"max_eh_ip_map_entries", required_argument, NULL, 'L'},
        {"max_seh_scope_entries", required_argument, NULL, 'L'},
        {0}};
    for (int option; (option = cli_next_option(invocation, "o:f", known)) != -1;) {
        if (option == 'f') {
            options->generate.force = true;
        } else if (option == 'i') {
            options->generate.ignore_stamp = true;
        } else if (option == 'r') {
            options->generate.literal_report = &options->dump;
            options->generate.ignore_stamp = true;
        } else if (option == 'e') {
            options->is_for_development = true;
        } else if (option == 'c') {
            options->omits_comments = true;
        } else if (!cli_take_profile_option(invocation, option)) {
            parse_value(invocation, option, options);
        }
    }
}

static void apply_options(Arena *arena, const Options *options, Config *config)
{
    if (options->output_root) {
        config_move_output(arena, config, options->output_root);
    }
    if (options->is_for_development) {
        config_for_development(config);
    }
    if (options->output) {
        config->output_folder = options->output;
    }
    if (options->has_language) {
        config->language = options->language;
    }
    if (options->max_file_size) {
        config->max_file_size = options->max_file_size;
    }
    if (options->max_discovery_passes) {
        config->analysis.max_discovery_passes = options->max_discovery_passes;
    }
    if (options->max_jump_table_entries) {
        config->analysis.max_jump_table_entries = options->max_jump_table_entries;
    }
    config->disassembly_comments &= !options->omits_comments;
}

static bool write_patched_files(Invocation *invocation, const Title *title)
{
    bool written = true;
    ARRAY_FOR_EACH(binary, title) {
        const Config *config = binary->config;
        written = written && (!config->patched_path ||
                              cli_write_result(invocation, config->patched_path, binary->patched));
    }
    return written;
}

/* A port with a runtime of its own has whichever imports it has. */
static void report_imports(Invocation *invocation, const Title *title)
{
    ARRAY_FOR_EACH(binary, title) {
        const Config *config = binary->config;
        if (binary->program && (config->standalone || config->runtime == RUNTIME_REXGLUE)) {
            ImportArray missing = imports_find_missing(&invocation->arena, &invocation->project,
                                                       binary->program, config->runtime);
            imports_report_missing(binary->program, config->runtime, missing, SEVERITY_NOTE,
                                   &invocation->diagnostics);
        }
    }
}

static void report_profile(const Title *title, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(binary, title) {
        if (binary->program) {
            profile_report(binary->program, diagnostics);
        }
    }
}

static void report_outcome(const Title *title, OutputCounts counts, Diagnostics *diagnostics)
{
    const Config *config = title->items->config;
    if (counts.written + counts.unchanged == 0) {
        diagnose_note(diagnostics, in_file(config->output_folder), "up to date");
        return;
    }
    if (title->items->program && !config->sealed && !config->is_for_development) {
        diagnose_note(diagnostics, in_file(config->path),
                      "this is an open build; with 'sealed = true' and 'hook_sources', functions "
                      "that you do not hook are called by value, which is much faster");
    }
    diagnose_note(diagnostics, in_file(config->output_folder),
                  "%u written, %u unchanged, %u removed", counts.written, counts.unchanged,
                  counts.removed);
}

static int run(Invocation *invocation)
{
    Diagnostics *diagnostics = &invocation->diagnostics;
    Options options = {.generate.report_progress = cli_show_progress};
    parse_options(invocation, &options);
    ConfigProject project;
    if (!cli_load_project(invocation, cli_operands(invocation, 0, 1)[0], &project)) {
        return EXIT_FAILED;
    }
    if (options.output && project.binaries.count > 1) {
        cli_usage_error(invocation, "-o names one folder, but each module has its own");
    }
    if (options.output_root && (options.output || !project.binaries.items->path)) {
        cli_usage_error(invocation, "--output-root moves the folders of a configuration; for a "
                                    "bare executable or one folder, use -o alone");
    }
    ARRAY_FOR_EACH(config, &project.binaries) {
        apply_options(&invocation->arena, &options, config);
    }
    const char *folder = project.binaries.items->output_folder;
    if (!folder || !*folder) {
        cli_usage_error(invocation, "say where the sources go, with -o FOLDER");
    }
    Title title;
    OutputCounts counts = {0};
    if (!project_analyze(&invocation->arena, &project, &options.generate, &title, diagnostics) ||
        !cli_report(invocation) ||
        !project_write(&title, &options.generate, &counts, diagnostics) ||
        !write_patched_files(invocation, &title)) {
        return EXIT_FAILED;
    }
    report_imports(invocation, &title);
    report_profile(&title, diagnostics);
    report_outcome(&title, counts, diagnostics);
    cli_report(invocation);
    cli_print(&options.dump);
    return EXIT_OK;
}

#define PASS(id, name, description) "      " name ": " description "\n"
const Command codegen_command = {
    "codegen", "[CONFIG] | FILE -o FOLDER [OPTIONS]", "Write the C++ or C sources of a program",
    "  -o, --output FOLDER        where they go, in place of the configured folder\n"
    "  --output-root FOLDER       write all output as if the configuration lay in that folder\n"
    "  --development              an open build that compiles quickly, and that edits of hooks\n"
    "                             leave alone\n"
    "  -f, --force                turn errors into warnings, and each bad site into a trap\n"
    "  --ignore-stamp             generate even if no input has changed\n"
    "  --target NAME              only this module and the entry point; may be repeated\n"
    "  --language c|c++           in place of the configured language\n"
    "  --no-comments              leave out the disassembly\n"
    "  --max_file_size_bytes N    about how large each source file is\n"
    "  --max_jump_table_entries N, --max_discovery_iterations N\n"
    "                             in place of the keys of [analysis]\n"
    "  --profile FILE             optimise by this profile, in place of the configured one\n"
    "  --record-profile[=FILE]    make the program add to a profile while it runs\n"
    "  --list-literal             print the functions whose frames cannot be optimised, and why\n"
    "  --dump-ir ADDRESS          print one function's IR after each pass\n"
    "  --passes LIST              switch optimisations off: 'none' or '-NAME', separated by\n"
    "                             commas, each with '@FIRST-LAST' for only those "
    "functions\n" FOR_EACH_PASS(
        PASS) "\nA bare FILE is built sealed, and gets the runtime and a CMakeLists.txt.\n\n"
              "example: xenolith codegen default.xex -o game && cmake -S game -B game/build\n",
    run};
