/* Errors, warnings and notes, collected so that a run can report all of them at once.
 * Library code only adds to the list; the command line prints it. One thread at a time. */
#pragma once
#include <stdbool.h>

#include "base/array.h"
#include "base/text.h"

typedef enum { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

/* A file, with a line in it or a guest address in it where one applies (otherwise 0). */
typedef struct {
    const char *file;
    uint32_t line;
    uint32_t address;
} Location;

typedef struct {
    Severity severity;
    Location location;
    const char *message;
    const char *hint; /* What to do about it; may be null. */
} Diagnostic;

/* Starts as {0}. */
typedef struct {
    Arena arena;
    ARRAY(Diagnostic) list;
} Diagnostics;

static inline Location in_file(const char *file)
{
    return (Location){file, 0, 0};
}

static inline Location at_address(const char *file, uint32_t address)
{
    return (Location){file, 0, address};
}

void diagnose(Diagnostics *diagnostics, Severity severity, Location location, const char *format,
              ...) PRINTF_LIKE(4);
#define diagnose_error(diagnostics, ...) diagnose(diagnostics, SEVERITY_ERROR, __VA_ARGS__)
#define diagnose_warning(diagnostics, ...) diagnose(diagnostics, SEVERITY_WARNING, __VA_ARGS__)
#define diagnose_note(diagnostics, ...) diagnose(diagnostics, SEVERITY_NOTE, __VA_ARGS__)

/* Adds advice to the newest diagnostic. */
void diagnose_hint(Diagnostics *diagnostics, const char *format, ...) PRINTF_LIKE(2);

/* Appends its lines, in the form that editors and build tools understand. */
void diagnostic_format(Text *text, const Diagnostic *diagnostic);
/* The same for a terminal. */
void diagnostic_format_in_colour(Text *text, const Diagnostic *diagnostic);

uint32_t diagnostics_error_count(const Diagnostics *diagnostics);
/* Turns the errors into warnings, as --force asks. */
void diagnostics_forgive(Diagnostics *diagnostics);
/* Appends the contents of `source`, and frees that. */
void diagnostics_move(Diagnostics *diagnostics, Diagnostics *source);
void diagnostics_free(Diagnostics *diagnostics);
