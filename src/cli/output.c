/* For commands whose result is one file. */
#include "base/file.h"
#include "cli/cli.h"

const char *cli_output_option(Invocation *invocation)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'}, {0}};
    const char *output = NULL;
    while (cli_next_option(invocation, "o:", options) != -1) {
        output = optarg;
    }
    if (!output) {
        cli_usage_error(invocation, "name the file to write with -o");
    }
    return output;
}

static bool refuse_input(Invocation *invocation, const char *path)
{
    diagnose_error(&invocation->diagnostics, in_file(path),
                   "this is also an input, and writing it would destroy that");
    return false;
}

bool cli_spares_input(Invocation *invocation, const char *output, const char *input)
{
    return !path_is_same(output, input) || refuse_input(invocation, output);
}

bool cli_write_result(Invocation *invocation, const char *path, Bytes contents)
{
    return config_reads_file(&invocation->project, path)
               ? refuse_input(invocation, path)
               : file_write(path, contents.data, contents.size, &invocation->diagnostics);
}
