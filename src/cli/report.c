/* Prints diagnostics to standard error and results to standard output. */
#include "base/file.h"
#include "base/system.h"
#include "cli/cli.h"

static bool is_terminal(void)
{
    const char *kind = getenv("TERM");
    return system_is_terminal(stderr) && !(kind && strcmp(kind, "dumb") == 0);
}

void cli_show_progress(const char *activity, uint32_t done, uint32_t count)
{
    if (!is_terminal()) {
        return;
    }
    if (count) {
        fprintf(stderr, "\r\033[Kxenolith: %s, %u of %u files", activity, done, count);
    } else {
        fprintf(stderr, "\r\033[Kxenolith: %s", activity);
    }
}

static void append_to_log(Invocation *invocation)
{
    Text text = {0};
    ARRAY_FOR_EACH(diagnostic, &invocation->diagnostics.list) {
        diagnostic_format(&text, diagnostic);
    }
    if (!file_append(invocation->log_path, text_string(&text), &invocation->diagnostics)) {
        invocation->log_path = NULL;
    }
    text_free(&text);
}

bool cli_report(Invocation *invocation)
{
    if (invocation->log_path) {
        append_to_log(invocation);
    }
    const char *no_colour = getenv("NO_COLOR");
    bool has_colour = is_terminal() && !(no_colour && *no_colour);
    Text text = {0};
    text_append(&text, is_terminal() ? "\r\033[K" : "");
    ARRAY_FOR_EACH(diagnostic, &invocation->diagnostics.list) {
        (has_colour ? diagnostic_format_in_colour : diagnostic_format)(&text, diagnostic);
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
