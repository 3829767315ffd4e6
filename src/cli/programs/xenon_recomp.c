/* codegen under XenonRecomp's name and arguments. */
#include <stdio.h>

#include "base/file.h"
#include "cli/cli.h"

/* A port's build may define this, and then runs the program without arguments. */
#ifndef XENON_RECOMP_CONFIG_FILE_PATH
#define XENON_RECOMP_CONFIG_FILE_PATH NULL
#endif

/* Xenia's build leaves its objects in a folder beside the sources. */
static int recompile_tests(char *program, char *objects, char *output)
{
    Arena arena = {0};
    char *words[] = {program,
                     "recompile-tests",

                     "--asm-dir",
                     arena_format(&arena, "%s/..", objects),
                     "--object-dir",
                     objects,
                     "--output",
                     output,
                     NULL};
    int status = cli_main(COUNT_OF(words) - 1, words);
    arena_free(&arena);
    return status;
}

int main(int argument_count, char **arguments)
{
    const char *config = XENON_RECOMP_CONFIG_FILE_PATH;
    /* Its manual puts the header before the output folder, and its code leaves the header out. */
    if (!config && (argument_count == 4 || (argument_count == 3 && path_is_folder(arguments[2]))) &&
        path_is_folder(arguments[1])) {
        return recompile_tests(arguments[0], arguments[1], arguments[argument_count - 1]);
    }
    if (!config && argument_count > 1 && argument_count <= 3 && arguments[1][0] != '-') {
        config = arguments[1];
    }
    if (!config || path_is_folder(config)) {
        fputs("usage: XenonRecomp CONFIG.toml [ppc_context.h]\n"
              "       XenonRecomp TESTDIR ppc_context.h OUTDIR\n\n"
              "The first is 'xenolith codegen', and the second 'xenolith recompile-tests' on the\n"
              "objects of Xenia's tests. Each writes a ppc_context.h of its own.\n",
              stderr);
        return EXIT_USAGE;
    }
    char *words[] = {arguments[0], "codegen", "--", (char *)config, NULL};
    return cli_main(COUNT_OF(words) - 1, words);
}
