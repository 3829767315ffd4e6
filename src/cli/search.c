#include "report/search.h"

#include "cli/cli.h"

static int run(Invocation *invocation)
{
    static const struct option known[] = {
        {"json", no_argument, NULL, 'j'}, {"target", required_argument, NULL, 't'}, {0}};
    char *number = NULL; /* A negative one, which is hidden from getopt */
    for (int index = 1; index < invocation->argument_count; index++) {
        if (!number && string_matches(invocation->arguments[index], "-#*|-.#*")) {
            number = ++invocation->arguments[index];
        }
    }
    const char *target = NULL;
    bool as_json = false;
    for (int option; (option = cli_next_option(invocation, "", known)) != -1;) {
        as_json |= option == 'j';
        target = option == 't' ? optarg : target;
    }
    char **operands = cli_operands(invocation, 2, 2);
    for (int index = 0; index < 2; index++) {
        if (number && operands[index] == number) {
            operands[index]--;
        }
    }
    if (!*operands[1]) {
        cli_usage_error(invocation, "the text to search for is empty");
    }
    Arena *arena = &invocation->arena;
    Diagnostics problems = {0};
    const Program *program = cli_inspect(invocation, operands[0], target, &problems);
    cli_mention_problems(invocation, operands[0], &problems);
    if (!program) {
        return EXIT_FAILED;
    }
    MatchArray matches =
        search_program(arena, references_find(arena, survey_program(arena, program)), operands[1]);
    Text text = {0};
    (as_json ? report_matches_json : report_matches)(&text, matches);
    cli_print(&text);
    if (!matches.count) {
        diagnose_note(&invocation->diagnostics, in_file(operands[0]),
                      "no string, name or number matches '%s'", operands[1]);
    }
    return matches.count ? EXIT_OK : EXIT_FAILED;
}

const Command search_command = {
    .name = "search",
    .synopsis = "FILE|CONFIG TEXT [OPTIONS]",
    .summary = "Find the functions that use a string, number, import or class",
    .help = "TEXT is part of a string or a name, in any letter case, or else a number or an\n"
            "address. A float of four or more digits need only agree in those.\n\n"
            "  --json         print the matches as JSON\n"
            "  --target NAME  look at this module of a manifest\n\n"
            "example: xenolith search default.xex title_screen\n",
    .run = run,
};
