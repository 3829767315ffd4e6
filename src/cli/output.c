/* For commands whose result is one file. */
#include "base/file.h"
#include "base/system.h"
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

const char *cli_find_cache(Invocation *invocation)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    cache = cache && path_is_absolute(cache) ? cache : system_cache_folder(&invocation->arena);
    if (cache) {
        return path_join(&invocation->arena, path_canonical(&invocation->arena, cache), "xenolith");
    }
    diagnose_error(&invocation->diagnostics, (Location){0}, "there is no folder to build in");
    diagnose_hint(&invocation->diagnostics, "set XDG_CACHE_HOME or HOME to an absolute path");
    return NULL;
}
