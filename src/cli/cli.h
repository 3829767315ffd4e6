/* What the commands share. Only this folder prints or exits. */
#pragma once
#include <getopt.h>

#include "analysis/program.h"
#include "base/text.h"

enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* One run of a command. main() prints the diagnostics when the command returns, and turns
 * EXIT_OK into EXIT_FAILED if there is an error among them. */
typedef struct {
    const struct Command *command;
    int argument_count;
    char **arguments; /* The first is the command's name */
    Arena arena;
    Diagnostics diagnostics;
} Invocation;

typedef struct Command {
    const char *name;
    const char *synopsis; /* What follows the name */
    const char *summary;
    const char *help; /* Options and an example */
    int (*run)(Invocation *invocation);
} Command;

#define COMMAND(name) extern const Command name##_command;
#include "cli/commands.def"
#undef COMMAND

/* getopt_long that ends the process on a bad option. Returns -1 after the last one. */
int cli_next_option(Invocation *invocation, const char *letters, const struct option *options);
/* What follows the options, ending at a null; ends the process if there are too few or many. */
char **cli_operands(Invocation *invocation, int fewest, int most);
_Noreturn void cli_usage_error(const Invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Prints the diagnostics so far and forgets them. Returns whether none was an error. */
bool cli_report(Invocation *invocation);

/* Writes the text to standard output and releases it. */
void cli_print(Text *text);

/* The settings for a FILE|CONFIG operand: a name ending in .toml is a configuration. A null path
 * means the configuration in the current folder. */
bool cli_load_project(Invocation *invocation, const char *path, ConfigProject *project);
/* The same for its first binary. */
bool cli_load_config(Invocation *invocation, const char *path, Config *config);
/* Loads and analyses the configured executable. Null if it cannot be loaded. */
const Program *cli_load_program(Invocation *invocation, const Config *config);

/* The value of -o, for a command that needs that option and has no other. */
const char *cli_output_option(Invocation *invocation);
/* False, with an error, if the two paths name one file. */
bool cli_spares_input(Invocation *invocation, const char *output, const char *input);
