/* analyze --switch-tables under XenonAnalyse's name and arguments. */
#include <stdio.h>

#include "cli/cli.h"

int main(int argument_count, char **arguments)
{
    if (argument_count != 3) {
        fputs("usage: XenonAnalyse FILE.xex SWITCH_TABLES.toml\n", stderr);
        return EXIT_USAGE;
    }
    char *words[] = {arguments[0], "analyze", "--switch-tables", arguments[2], "--",
                     arguments[1], NULL};
    return cli_main(COUNT_OF(words) - 1, words);
}
