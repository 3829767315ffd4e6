#include "output/template.h"

static const TemplateValue *find_value(const TemplateValue *values, const char *name, size_t length)
{
    while (values->name &&
           (strlen(values->name) != length || memcmp(values->name, name, length) != 0)) {
        values++;
    }
    return values->name ? values : NULL;
}

static void report_unknown(const TemplateValue *values, const char *at, size_t length,
                           Location location, Diagnostics *diagnostics)
{
    Text names = {0};
    for (; values->name; values++) {
        text_format(&names, " @%s@", values->name);
    }
    diagnose_error(diagnostics, location, "there is no value for %.*s", (int)length, at);
    diagnose_hint(diagnostics, "this template may use%s", text_string(&names));
    text_free(&names);
}

void template_expand(Text *text, const char *source, const TemplateValue *values, const char *path,
                     Diagnostics *diagnostics)
{
    Location location = {path, 1, 0};
    for (const char *at = source; *at; at++) {
        size_t length = *at == '@' ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
        if (length == 0 || at[length + 1] != '@') {
            location.line += *at == '\n';
            text_append_char(text, *at);
            continue;
        }
        const TemplateValue *value = find_value(values, at + 1, length);
        if (value) {
            text_append(text, value->value);
        } else {
            report_unknown(values, at, length + 2, location, diagnostics);
        }
        at += length + 1;
    }
}
