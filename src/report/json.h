/* What the reports that hold JSON share. */
#pragma once
#include <jansson.h>

#include "base/diagnostics.h"
#include "base/text.h"

/* JSON's null for a null pointer. In text that is not UTF-8, each byte past ASCII becomes "?". */
json_t *report_json_text(const char *string);
json_t *report_json_numbers(const Uint32Array *numbers);
/* JSON's null for 0. */
json_t *report_json_address(uint32_t address);
/* An array of the diagnostics of one severity. */
json_t *report_json_problems(const Diagnostics *problems, Severity severity);

/* Appends a value and releases it. `flags` are Jansson's. The text is ASCII, and so safe to show.
 */
void report_json_append(Text *text, json_t *value, size_t flags);
