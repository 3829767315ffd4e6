/* The files of a project, for `init` and for the one that `run` keeps in its cache. */
#pragma once
#include "config/config.h"
#include "output/template.h"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    ConfigRuntime runtime;
    const char *user_folder; /* Or null */
} Templates;

/* From the user's template of that name, or else ours for the runtime. */
const char *templates_expand(const Templates *templates, const char *name,
                             const TemplateValue *values);

/* Writes all but the generated code of a project on the ReXGlue SDK that has no manifest. The
 * paths of the hook sources are absolute. */
bool templates_write_window_project(const char *folder, const char *name, StringArray hook_sources,
                                    Diagnostics *diagnostics);
