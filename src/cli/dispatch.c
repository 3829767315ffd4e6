#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "cli/cli.h"

static const Command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def"
#undef COMMAND
    NULL,
};

static void print_overview(FILE *stream)
{
    fputs("xenolith recompiles Xbox 360 executables to C++ or C.\n\n"
          "usage: xenolith COMMAND [ARGUMENTS]\n\n",
          stream);
    for (const Command *const *command = commands; *command; command++) {
        fprintf(stream, "  %-16s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n'xenolith COMMAND --help' describes one command.\n", stream);
}

void cli_usage_error(const Invocation *invocation, const char *format, ...)
{
    const Command *command = invocation->command;
    fprintf(stderr, "xenolith %s: ", command->name);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nusage: xenolith %s %s\n", command->name, command->synopsis);
    exit(EXIT_USAGE);
}

int cli_next_option(Invocation *invocation, const char *letters, const struct option *options)
{
    const char *quiet_letters = arena_format(&invocation->arena, ":%s", letters);
    int option = getopt_long(invocation->argument_count, invocation->arguments, quiet_letters,
                             options, NULL);
    if (option == '?' || option == ':') {
        cli_usage_error(invocation, option == '?' ? "unknown option '%s'" : "'%s' needs a value",
                        invocation->arguments[optind - 1]);
    }
    return option;
}

char **cli_operands(Invocation *invocation, int fewest, int most)
{
    int count = invocation->argument_count - optind;
    if (count < fewest) {
        cli_usage_error(invocation, "an argument is missing");
    }
    if (count > most) {
        cli_usage_error(invocation, "unexpected argument '%s'",
                        invocation->arguments[optind + most]);
    }
    return invocation->arguments + optind;
}

Language cli_language(const Invocation *invocation, const char *name)
{
    if (strcmp(name, "c") != 0 && strcmp(name, "c++") != 0) {
        cli_usage_error(invocation, "the language must be 'c' or 'c++', not '%s'", name);
    }
    return strcmp(name, "c") == 0 ? LANGUAGE_C : LANGUAGE_CPP;
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int invoke(const Command *command, int argument_count, char **arguments)
{
    for (int i = 1; i < argument_count && strcmp(arguments[i], "--") != 0; i++) {
        if (asks_for_help(arguments[i])) {
            printf("usage: xenolith %s %s\n\n%s.\n\n%s", command->name, command->synopsis,
                   command->summary, command->help);
            return EXIT_OK;
        }
    }
    Invocation invocation = {
        .command = command, .argument_count = argument_count, .arguments = arguments};
    int status = command->run(&invocation);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        diagnose_error(&invocation.diagnostics, in_file("standard output"), "cannot write: %s",
                       strerror(errno));
    }
    if (!cli_report(&invocation) && status == EXIT_OK) {
        status = EXIT_FAILED;
    }
    arena_free(&invocation.arena);
    return status;
}

int cli_main(int argument_count, char **arguments)
{
    if (argument_count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (asks_for_help(arguments[1])) {
        print_overview(stdout);
        return EXIT_OK;
    }
    if (strcmp(arguments[1], "--version") == 0) {
        puts("xenolith " XENOLITH_VERSION);
        return EXIT_OK;
    }
    for (const Command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, arguments[1]) == 0) {
            return invoke(*command, argument_count - 1, arguments + 1);
        }
    }
    fprintf(stderr, "xenolith: unknown command '%s'; 'xenolith --help' lists them\n", arguments[1]);
    return EXIT_USAGE;
}
