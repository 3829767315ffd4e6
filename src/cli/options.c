/* A command's options and operands. */
#include <stdio.h>

#include "cli/cli.h"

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

/* getopt_long takes whatever follows for the value, even the next option. Only a guest's command
 * line may look like one. */
static bool took_an_option(const Invocation *invocation, const struct option *options)
{
    bool is_next_word = optarg == invocation->arguments[optind - 1] &&
                        strcmp(invocation->arguments[optind - 2], "--command-line") != 0;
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
    if (option == '?' && optopt && !string_starts_with(word, "--")) { /* `word` may be another */
        cli_usage_error(invocation, "unknown option '-%c'; --help lists them", optopt);
    }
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

ConfigRuntime cli_runtime(const Invocation *invocation, const char *name)
{
    if (strcmp(name, "xenolith") != 0 && strcmp(name, "rexglue") != 0) {
        cli_usage_error(invocation, "the runtime must be 'xenolith' or 'rexglue', not '%s'", name);
    }
    return strcmp(name, "rexglue") == 0 ? RUNTIME_REXGLUE : RUNTIME_XENOLITH;
}
