/* Text in which @name@ stands for a value. */
#pragma once
#include "base/diagnostics.h"

typedef struct {
    const char *name, *value;
} TemplateValue;

/* `values` ends at a null name. Values are not searched for further names, and an unknown name is
 * an error in `path`. */
void template_expand(Text *text, const char *source, const TemplateValue *values, const char *path,
                     Diagnostics *diagnostics);
