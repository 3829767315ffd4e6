/* What the commands share. Only this folder prints or exits. */
#pragma once
#include <getopt.h>

#include "analysis/views/survey.h"
#include "base/text.h"

enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

/* One run of a command. main() prints the diagnostics when the command returns, and turns
 * EXIT_OK into EXIT_FAILED if there is an error among them. */
typedef struct {
    const struct Command *command;
    int argument_count;
    char **arguments;         /* The first is the command's name */
    const char *log_path;     /* Gets a copy of the diagnostics; may be null */
    StringArray host_sources; /* Hook sources besides those of the configuration */
    const char *profile_path; /* In place of the configured one; may be null */
    bool records_profile;
    ConfigProject project; /* Once it is loaded */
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

extern const Command *const cli_commands[]; /* Ends at a null */

/* What --help shows. */
void cli_describe(Text *text, const Command *command);

/* Runs the command that the second argument names, and returns the exit status. */
int cli_main(int argument_count, char **arguments);

/* getopt_long that ends the process on a bad option. Returns -1 after the last one. */
int cli_next_option(Invocation *invocation, const char *letters, const struct option *options);
/* What follows the options, ending at a null; ends the process if there are too few or many. */
char **cli_operands(Invocation *invocation, int fewest, int most);
_Noreturn void cli_usage_error(const Invocation *invocation, const char *format, ...)
    PRINTF_LIKE(2);

/* Prints the diagnostics so far and forgets them. Returns whether none was an error. */
bool cli_report(Invocation *invocation);

/* Shows what a long run is doing, if standard error is a terminal, until the next report. */
void cli_show_progress(const char *activity, uint32_t done, uint32_t count);

/* Writes the text to standard output and releases it. */
void cli_print(Text *text);

/* The settings for a FILE|CONFIG operand: a name ending in .toml is a configuration. A null path
 * means the configuration in the current folder. */
bool cli_load_project(Invocation *invocation, const char *path, ConfigProject *project);
/* From an operand and a --target, which may be null, to a program. What analysis has to say goes
 * to `problems`; a failure to load goes to the invocation. */
const Program *cli_inspect(Invocation *invocation, const char *path, const char *target,
                           Diagnostics *problems);

/* Releases the problems, leaving only a note of how many are errors. */
void cli_mention_problems(Invocation *invocation, const char *path, Diagnostics *problems);

/* From a function's name or an address in the image. False after an error. */
bool cli_find_place(Invocation *invocation, const Program *program, const char *word,
                    uint32_t *address);
/* For commands that take [--target NAME] FILE|CONFIG [ADDRESS], where a function's name may stand
 * for the address. Null after an error. `address` is left alone if there is none. */
const Survey *cli_survey_place(Invocation *invocation, bool needs_address, uint32_t *address);

/* The value of the last option; ends the process on a bad one. */
uint32_t cli_number(const Invocation *invocation, uint32_t least, uint32_t most);
/* From the value of --language; ends the process on a bad one. */
Language cli_language(const Invocation *invocation, const char *name);
/* The same for --runtime. */
ConfigRuntime cli_runtime(const Invocation *invocation, const char *name);

/* Values for the table of a command that has --profile FILE or --record-profile[=FILE]. */
enum { OPTION_PROFILE = 256, OPTION_RECORD_PROFILE };
/* Whether the last option was one of these. cli_load_project applies them. */
bool cli_take_profile_option(Invocation *invocation, int option);
void cli_apply_profile_options(Invocation *invocation, ConfigProject *project);

/* The value of -o, for a command that needs that option and has no other. */
const char *cli_output_option(Invocation *invocation);
/* False, with an error, if the two paths name one file. */
bool cli_spares_input(Invocation *invocation, const char *output, const char *input);
/* Writes a file, unless it is one of the project's inputs. */
bool cli_write_result(Invocation *invocation, const char *path, Bytes contents);
