#include <errno.h>
#include <stdarg.h>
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

void cli_usage_error(const Invocation *invocation, const char *format, ...)
{
    const Command *command = invocation->command;
    Arena arena = {0};
    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_append_printable(&cause, arena_format_list(&arena, format, arguments));
    va_end(arguments);
    fprintf(stderr, "xenolith %s: %s\nusage: xenolith %s %s\n", command->name, text_string(&cause),
            command->name, command->synopsis);
    text_free(&cause);
    arena_free(&arena);
    exit(EXIT_USAGE);
}

/* ReXGlue's options for every command, which a port's build may pass. */
enum { IGNORED = -3, LOG_FILE };
static const struct option global_options[] = {
    {"verbose", no_argument, NULL, IGNORED},
    {"log-level", required_argument, NULL, IGNORED},
    {"log-file", required_argument, NULL, LOG_FILE},
    {0},
};

static const struct option *with_global_options(Arena *arena, const struct option *options)
{
    size_t count = 0;
    while (options && options[count].name) {
        count++;
    }
    struct option *all = ARENA_NEW(arena, struct option, count + COUNT_OF(global_options));
    for (size_t i = 0; i < count + COUNT_OF(global_options); i++) {
        all[i] = i < count ? options[i] : global_options[i - count];
    }
    return all;
}

/* A word with more differences from a name was not meant for it. */
enum { MOST_SLIPS = 2 };

static const char *nearest_option(Arena *arena, const struct option *options, const char *word)
{
    const char *name = word + strspn(word, "-"), *nearest = NULL;
    name = arena_substring(arena, name, strcspn(name, "="));
    for (uint32_t shortest = MOST_SLIPS + 1; options->name; options++) {
        uint32_t distance = string_distance(name, options->name);
        nearest = distance < shortest ? options->name : nearest;
        shortest = MINIMUM(shortest, distance);
    }
    return nearest;
}

/* getopt_long takes whatever follows for the value, even the next option. */
static bool took_an_option(const Invocation *invocation, const struct option *options)
{
    bool is_next_word = optarg == invocation->arguments[optind - 1];
    for (; is_next_word && string_starts_with(optarg, "--") && options->name; options++) {
        if (strcmp(optarg + 2, options->name) == 0) {
            return true;
        }
    }
    return false;
}

int cli_next_option(Invocation *invocation, const char *letters, const struct option *options)
{
    const char *quiet_letters = arena_format(&invocation->arena, ":v%s", letters);
    const struct option *all = with_global_options(&invocation->arena, options);
    int option;
    do {
        option = getopt_long(invocation->argument_count, invocation->arguments, quiet_letters, all,
                             NULL);
        if (option == LOG_FILE) {
            invocation->log_path = *optarg ? optarg : NULL;
        }
    } while (option == IGNORED || option == LOG_FILE || (option == 'v' && !strchr(letters, 'v')));
    const char *word = invocation->arguments[optind - 1];
    if (option == '?') {
        const char *nearest = nearest_option(&invocation->arena, all, word);
        cli_usage_error(invocation, "unknown option '%s'; %s%s", word,
                        nearest ? "the nearest is --" : "--help lists them",
                        nearest ? nearest : "");
    }
    if (option == ':' || (option != -1 && took_an_option(invocation, all))) {
        cli_usage_error(invocation, "'%s' needs a value",
                        option == ':' ? word : invocation->arguments[optind - 2]);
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

uint32_t cli_number(const Invocation *invocation, uint32_t least, uint32_t most)
{
    unsigned long long number = strtoull(optarg, NULL, 10);
    if (!string_matches(optarg, "#") || number < least || number > most) {
        cli_usage_error(invocation, "'%s' is not a number from %u to %u", optarg, least, most);
    }
    return (uint32_t)number;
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
