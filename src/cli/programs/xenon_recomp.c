/* codegen under XenonRecomp's name and arguments. */
#include <stdio.h>

#include "base/file.h"
#include "cli/cli.h"

/* A port's build may define this, and then runs the program without arguments. */
#ifndef XENON_RECOMP_CONFIG_FILE_PATH
#define XENON_RECOMP_CONFIG_FILE_PATH NULL
#endif

int main(int argument_count, char **arguments)
{
    const char *config = XENON_RECOMP_CONFIG_FILE_PATH;
    if (!config && argument_count > 1 && argument_count <= 3 && arguments[1][0] != '-') {
        config = arguments[1];
    }
    if (!config) {
        fputs("usage: XenonRecomp CONFIG.toml [ppc_context.h]\n\n"
              "This is 'xenolith codegen'. It writes a ppc_context.h of its own.\n",
              stderr);
        return EXIT_USAGE;
    }
    if (path_is_folder(config)) {
        fprintf(stderr, "%s: error: for a folder of tests, use 'xenolith recompile-tests'\n",
                config);
        return EXIT_FAILED;
    }
    char *words[] = {arguments[0], "codegen", "--", (char *)config, NULL};
    return cli_main(COUNT_OF(words) - 1, words);
}
