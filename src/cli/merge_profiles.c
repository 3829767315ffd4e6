#include "base/file.h"
#include "base/system.h"
#include "cli/cli.h"
#include "profile/merge.h"

/* A slip of the hand would otherwise lose what the file has. */
static bool may_replace(Invocation *invocation, const char *output, StringArray inputs)
{
    bool is_input = false;
    ARRAY_FOR_EACH(input, &inputs) {
        is_input |= path_is_same(*input, output);
    }
    if (!is_input && system_status(output).size > 0) {
        diagnose_error(&invocation->diagnostics, in_file(output),
                       "this exists, and is none of the profiles to merge");
        diagnose_hint(&invocation->diagnostics, "list it too to add to it, or remove it first");
        return false;
    }
    return true;
}

static int run(Invocation *invocation)
{
    const char *output = cli_output_option(invocation);
    StringArray inputs = {0};
    for (char **path = cli_operands(invocation, 1, invocation->argument_count); *path; path++) {
        ARRAY_PUSH(&invocation->arena, &inputs, *path);
        file_keep_pipe(*path, &invocation->diagnostics);
    }
    Text text = {0};
    bool merged = profile_merge(&text, inputs, &invocation->diagnostics) &&
                  may_replace(invocation, output, inputs) &&
                  file_write(output, text.data, text.length, &invocation->diagnostics);
    text_free(&text);
    return merged ? EXIT_OK : EXIT_FAILED;
}

const Command merge_profiles_command = {
    .name = "merge-profiles",
    .synopsis = "PROFILE... -o OUT",
    .summary = "Add up the counts of several profiles of one game",
    .help = "  -o, --output OUT  the file to write: a new one, or one of the profiles\n\n"
            "example: xenolith merge-profiles game.profile tester.profile -o game.profile\n",
    .run = run,
};
