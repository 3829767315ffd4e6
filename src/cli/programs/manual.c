/* Writes the man page from the commands' help, so that the two cannot differ. */
#include "base/file.h"
#include "cli/cli.h"

static void append_as_text(Text *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        text_append(page, at == text || at[-1] == '\n' ? "\\&" : "");
        if (*at == '\\' || *at == '-' || *at == '\'') {
            text_append(page, *at == '\\' ? "\\e" : *at == '-' ? "\\-" : "\\(aq");
        } else {
            text_append_char(page, *at);
        }
    }
}

static void append_command(Text *page, const Command *command)
{
    Text help = {0};
    cli_describe(&help, command);
    text_format(page, ".SS %s\n.nf\n", command->name);
    append_as_text(page, help.data);
    text_append(page, ".fi\n");
    text_free(&help);
}

int main(int argument_count, char **arguments)
{
    Text page = {0};
    text_append(&page, ".TH XENOLITH 1 \"\" \"xenolith " XENOLITH_VERSION "\"\n"
                       ".SH NAME\n"
                       "xenolith \\- recompile Xbox 360 executables to C++ or C\n"
                       ".SH SYNOPSIS\n"
                       ".B xenolith\n.I COMMAND\n.RI [ ARGUMENTS ]\n.br\n"
                       ".B xenolith\n.RI [ COMMAND ]\n.B \\-\\-help\n.br\n"
                       ".B xenolith \\-\\-version\n"
                       ".SH COMMANDS\n"
                       "FILE is a XEX or ELF file, and CONFIG a configuration, whose name ends "
                       "in .toml.\n");
    for (const Command *const *command = cli_commands; *command; command++) {
        append_command(&page, *command);
    }
    text_append(&page, ".SH EXIT STATUS\n"
                       "0 if the output is believed right, 1 after a failure and 2 after a usage "
                       "error.\n"
                       ".SH ENVIRONMENT\n"
                       ".TP\n.BR CC \", \" CFLAGS \", \" CXX \", \" CXXFLAGS\n"
                       "The compilers of run and verify, and their options.\n"
                       ".TP\n.B XDG_CACHE_HOME\n"
                       "Holds what those commands build; the default is ~/.cache.\n"
                       ".TP\n.B XENOLITH_THREADS\n"
                       "How many threads and compilers run at once; the default is one per "
                       "processor.\n"
                       ".TP\n.B NO_COLOR\n"
                       "Keeps colour out of messages.\n"
                       ".SH SEE ALSO\n"
                       "The manual starts at share/doc/xenolith/README.md, below the folder where "
                       "xenolith is installed.\n");
    Diagnostics diagnostics = {0};
    bool written =
        argument_count == 2 && file_write(arguments[1], page.data, page.length, &diagnostics);
    diagnostics_free(&diagnostics);
    text_free(&page);
    return written ? EXIT_OK : EXIT_FAILED;
}
