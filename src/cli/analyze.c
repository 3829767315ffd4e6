#include "cli/cli.h"
#include "report/report.h"
#include "target/host_points.h"

typedef struct {
    bool as_json, force, has_runtime;
    ConfigRuntime runtime;
    const char *switch_tables_path, *page_path, *target;
} Options;

static Options read_options(Invocation *invocation)
{
    static const struct option known[] = {
        {"json", no_argument, NULL, 'j'},
        {"switch-tables", required_argument, NULL, 's'},
        {"html", required_argument, NULL, 'p'},
        {"target", required_argument, NULL, 't'},
        {"force", no_argument, NULL, 'f'},
        {"runtime", required_argument, NULL, 'r'},
        {0},
    };
    Options options = {0};
    for (int option; (option = cli_next_option(invocation, "f", known)) != -1;) {
        options.as_json |= option == 'j';
        options.has_runtime |= option == 'r';
        options.runtime = option == 'r' ? cli_runtime(invocation, optarg) : options.runtime;
        options.force |= option == 'f';
        options.switch_tables_path = option == 's' ? optarg : options.switch_tables_path;
        options.page_path = option == 'p' ? optarg : options.page_path;
        options.target = option == 't' ? optarg : options.target;
    }
    return options;
}

/* Releases the text. */
static void write_text(Invocation *invocation, const char *path, Text *text)
{
    cli_write_result(invocation, path, text_bytes(text));
    text_free(text);
}

static void write_switch_tables(Invocation *invocation, const Program *program, const char *path)
{
    Text text = {0};
    uint32_t left_out = report_switch_tables(&text, program);
    write_text(invocation, path, &text);
    if (left_out) {
        diagnose_warning(&invocation->diagnostics, in_file(path),
                         "%u of the %u tables have no index register, so they are only comments",
                         left_out, program->jump_tables.count);
    }
}

static void copy_problems(Diagnostics *copy, const Diagnostics *problems)
{
    ARRAY_FOR_EACH(problem, &problems->list) {
        ARRAY_PUSH(&copy->arena, &copy->list, *problem);
    }
}

static const Program *with_host_names(Arena *arena, const Program *program)
{
    Binary binary = {.config = program->config, .image = program->image, .program = program};
    return program->config->runtime == RUNTIME_REXGLUE
               ? rexglue_target.name_functions(arena, &(Title){&binary, 1, 1}, &binary)
               : program;
}

/* The page is read without the terminal, so it has the problems of the configuration too. */
static void write_page(Invocation *invocation, const References *references,
                       const Diagnostics *problems, const Options *options, ImportArray missing)
{
    const Program *program = references->program;
    Diagnostics all = {0};
    copy_problems(&all, &invocation->diagnostics);
    check_host_points(with_host_names(&invocation->arena, program), &all);
    copy_problems(&all, problems);
    imports_report_missing(program, options->runtime, missing, SEVERITY_WARNING, &all);
    Text text = {0};
    report_page(&text, references, &all);
    diagnostics_free(&all);
    write_text(invocation, options->page_path, &text);
}

static void print_summary(Invocation *invocation, const Survey *survey, const Diagnostics *problems,
                          ConfigRuntime runtime, ImportArray missing)
{
    Text text = {0};
    report_summary(&text, survey, problems);
    if (missing.count) {
        text_format(
            &text, "\n%s\n",
            imports_describe_missing(&invocation->arena, survey->program, runtime, missing));
    }
    report_redundancy(&text, survey->program->config,
                      find_redundant_entries(&invocation->arena, survey->program));
    cli_print(&text);
}

static void report(Invocation *invocation, const Options *options, const Program *program,
                   const Diagnostics *problems)
{
    const Survey *survey = survey_program(&invocation->arena, program);
    const References *references =
        options->as_json || options->page_path ? references_find(&invocation->arena, survey) : NULL;
    ImportArray missing =
        imports_find_missing(&invocation->arena, &invocation->project, program, options->runtime);
    Text text = {0};
    if (options->as_json) {
        report_program_json(&text, references, missing, problems);
        cli_print(&text);
    } else {
        print_summary(invocation, survey, problems, options->runtime, missing);
    }
    if (options->page_path) {
        write_page(invocation, references, problems, options, missing);
    }
    if (options->switch_tables_path) {
        write_switch_tables(invocation, program, options->switch_tables_path);
    }
}

static int run(Invocation *invocation)
{
    Options options = read_options(invocation);
    Diagnostics problems = {0};
    const Program *program =
        cli_inspect(invocation, cli_operands(invocation, 0, 1)[0], options.target, &problems);
    if (!program) {
        return EXIT_FAILED;
    }
    options.runtime = options.has_runtime ? options.runtime : program->config->runtime;
    report(invocation, &options, program, &problems);
    if (options.force) {
        diagnostics_forgive(&problems);
    }
    diagnostics_move(&invocation->diagnostics, &problems);
    return EXIT_OK;
}

const Command analyze_command = {
    .name = "analyze",
    .synopsis = "[FILE|CONFIG] [OPTIONS]",
    .summary = "Find the functions and jump tables, and report on them",
    .help = "Without an operand, the current folder's configuration is used.\n\n"
            "  --json                    print everything found, in place of the summary\n"
            "  --html OUT.html           write a page for browsing and searching the code\n"
            "  --switch-tables OUT.toml  write the jump tables in XenonAnalyse's format\n"
            "  --runtime NAME            list the imports that this runtime lacks\n"
            "  --target NAME             look at this module of a manifest\n"
            "  -f, --force               exit with 0 even if analysis finds errors\n\n"
            "example: xenolith analyze default.xex --html default.html\n",
    .run = run,
};
