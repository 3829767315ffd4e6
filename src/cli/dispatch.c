/* From the command line to a command, and back to an exit status. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/path.h"
#include "base/system.h"
#include "cli/cli.h"

const Command *const cli_commands[] = {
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
    for (const Command *const *command = cli_commands; *command; command++) {
        fprintf(stream, "  %-16s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n'xenolith COMMAND --help' describes one command.\n", stream);
}

void cli_describe(Text *text, const Command *command)
{
    text_format(text, "usage: xenolith %s %s\n\n%s.\n\n%s", command->name, command->synopsis,
                command->summary, command->help);
}

static bool asks_for_help(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int invoke(const Command *command, int argument_count, char **arguments)
{
    for (int i = 1; i < argument_count && strcmp(arguments[i], "--") != 0; i++) {
        if (asks_for_help(arguments[i])) {
            Text help = {0};
            cli_describe(&help, command);
            cli_print(&help);
            return EXIT_OK;
        }
    }
    Invocation invocation = {
        .command = command, .argument_count = argument_count, .arguments = arguments};
    int status = command->run(&invocation);
    if (!cli_report(&invocation) && status == EXIT_OK) {
        status = EXIT_FAILED;
    }
    arena_free(&invocation.arena);
    return status;
}

/* Options may come before the command, as in ReXGlue. */
static void put_command_first(int count, char **arguments)
{
    int index = 1;
    while (index < count && arguments[index][0] == '-') {
        bool has_value = strcmp(arguments[index], "--log-level") == 0 ||
                         strcmp(arguments[index], "--log-file") == 0;
        index += has_value ? 2 : 1;
    }
    for (; index < count && index > 1; index--) {
        char *command = arguments[index];
        arguments[index] = arguments[index - 1];
        arguments[index - 1] = command;
    }
}

static int refuse_command(const char *word)
{
    Text text = {0};
    text_append(&text, "xenolith: unknown command '");
    text_append_printable(&text, word);
    text_append(&text, "'; ");
    for (const Command *const *command = cli_commands; *command; command++) {
        if (string_distance(word, (*command)->name) <= MOST_SLIPS) {
            text_format(&text, "it is like '%s'; ", (*command)->name);
        }
    }
    text_append(&text, path_exists(word) ? "a command such as 'run' comes before the file; " : "");
    fprintf(stderr, "%s'xenolith --help' lists them\n", text.data);
    text_free(&text);
    return EXIT_USAGE;
}

static int dispatch(int argument_count, char **arguments)
{
    if (argument_count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    put_command_first(argument_count, arguments);
    if (asks_for_help(arguments[1])) {
        print_overview(stdout);
        return EXIT_OK;
    }
    if (strcmp(arguments[1], "--version") == 0) {
        puts("xenolith " XENOLITH_VERSION);
        return EXIT_OK;
    }
    for (const Command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, arguments[1]) == 0) {
            return invoke(*command, argument_count - 1, arguments + 1);
        }
    }
    return refuse_command(arguments[1]);
}

int cli_main(int argument_count, char **arguments)
{
    system_prepare_streams();
    int status = dispatch(argument_count, arguments);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "standard output: error: cannot write: %s\n", strerror(errno));
        return MAXIMUM(status, EXIT_FAILED);
    }
    return status;
}
