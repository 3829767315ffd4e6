/* Prints diagnostics to standard error, in the form that editors and build tools understand. */
#include <stdio.h>

#include "cli/cli.h"

static void print_diagnostic(const Diagnostic *diagnostic)
{
    static const char *const severities[] = {"note", "warning", "error"};
    Location location = diagnostic->location;
    fputs(location.file ? location.file : "xenolith", stderr);
    if (location.line) {
        fprintf(stderr, ":%u", location.line);
    }
    if (location.address) {
        fprintf(stderr, ": 0x%08X", location.address);
    }
    fprintf(stderr, ": %s: %s\n", severities[diagnostic->severity], diagnostic->message);
    if (diagnostic->hint) {
        fprintf(stderr, "  hint: %s\n", diagnostic->hint);
    }
}

bool cli_report(Invocation *invocation)
{
    ARRAY_FOR_EACH(diagnostic, &invocation->diagnostics.list) {
        print_diagnostic(diagnostic);
    }
    bool clean = diagnostics_error_count(&invocation->diagnostics) == 0;
    diagnostics_free(&invocation->diagnostics);
    return clean;
}
