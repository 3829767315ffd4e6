#include "base/diagnostics.h"

#include <stdarg.h>

void diagnose(Diagnostics *diagnostics, Severity severity, Location location, const char *format,
              ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_format_list(&diagnostics->arena, format, arguments);
    va_end(arguments);
    if (location.file) {
        location.file = arena_string(&diagnostics->arena, location.file);
    }
    ARRAY_PUSH(&diagnostics->arena, &diagnostics->list,
               (Diagnostic){severity, location, message, NULL});
}

void diagnose_hint(Diagnostics *diagnostics, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ARRAY_LAST(&diagnostics->list).hint = arena_format_list(&diagnostics->arena, format, arguments);
    va_end(arguments);
}

/* Further lines are indented, so that none can pass for a message of its own. */
static void append_lines(Text *text, const char *lines)
{
    Arena arena = {0};
    char *rest = arena_string(&arena, lines);
    for (const char *line, *start = ""; (line = string_next_word(&rest, "\r\n")); start = "\n  ") {
        text_append(text, start);
        text_append_printable(text, line);
    }
    text_append(text, "\n");
    arena_free(&arena);
}

static void format_with(Text *text, const Diagnostic *diagnostic, const char *const *severities)
{
    Location location = diagnostic->location;
    text_append_printable(text, location.file ? location.file : "xenolith");
    if (location.line) {
        text_format(text, ":%u", location.line);
    }
    if (location.address) {
        text_format(text, ": 0x%08X", location.address);
    }
    text_format(text, ": %s: ", severities[diagnostic->severity]);
    append_lines(text, diagnostic->message);
    if (diagnostic->hint) {
        text_append(text, "  hint: ");
        append_lines(text, diagnostic->hint);
    }
}

void diagnostic_format(Text *text, const Diagnostic *diagnostic)
{
    static const char *const severities[] = {"note", "warning", "error"};
    format_with(text, diagnostic, severities);
}

void diagnostic_format_in_colour(Text *text, const Diagnostic *diagnostic)
{
    static const char *const severities[] = {"\033[1;36mnote\033[m", "\033[1;35mwarning\033[m",
                                             "\033[1;31merror\033[m"};
    format_with(text, diagnostic, severities);
}

uint32_t diagnostics_error_count(const Diagnostics *diagnostics)
{
    uint32_t count = 0;
    ARRAY_FOR_EACH(diagnostic, &diagnostics->list) {
        count += diagnostic->severity == SEVERITY_ERROR;
    }
    return count;
}

void diagnostics_forgive(Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(diagnostic, &diagnostics->list) {
        diagnostic->severity = MINIMUM(diagnostic->severity, SEVERITY_WARNING);
    }
}

void diagnostics_move(Diagnostics *diagnostics, Diagnostics *source)
{
    ARRAY_FOR_EACH(diagnostic, &source->list) {
        diagnose(diagnostics, diagnostic->severity, diagnostic->location, "%s",
                 diagnostic->message);
        if (diagnostic->hint) {
            diagnose_hint(diagnostics, "%s", diagnostic->hint);
        }
    }
    diagnostics_free(source);
}

void diagnostics_free(Diagnostics *diagnostics)
{
    arena_free(&diagnostics->arena);
    *diagnostics = (Diagnostics){0};
}
