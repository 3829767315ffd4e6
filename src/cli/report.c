/* Prints diagnostics to standard error and results to standard output. */
#include <stdio.h>

#include "cli/cli.h"

bool cli_report(Invocation *invocation)
{
    Text text = {0};
    ARRAY_FOR_EACH(diagnostic, &invocation->diagnostics.list) {
        diagnostic_format(&text, diagnostic);
    }
    fputs(text_string(&text), stderr);
    text_free(&text);
    bool clean = diagnostics_error_count(&invocation->diagnostics) == 0;
    diagnostics_free(&invocation->diagnostics);
    return clean;
}

void cli_print(Text *text)
{
    fwrite(text_string(text), 1, text->length, stdout);
    text_free(text);
}
