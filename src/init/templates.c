#include "init/templates.h"

#include "base/embedded.h"
#include "base/file.h"
#include "output/cmake.h"
#include "target/build_files.h"

/* Those in rexglue/ take the place of the others on that runtime. */
static const char *built_in(const Templates *templates, const char *name)
{
    const char *plain = arena_format(templates->arena, "%s.in", name);
    const char *special = path_join(templates->arena, "rexglue", plain), *contents = "";
    for (const EmbeddedFile *file = embedded_templates; file->path; file++) {
        if (templates->runtime == RUNTIME_REXGLUE && strcmp(file->path, special) == 0) {
            return file->contents;
        }
        contents = strcmp(file->path, plain) == 0 ? file->contents : contents;
    }
    return contents;
}

const char *templates_expand(const Templates *templates, const char *name,
                             const TemplateValue *values)
{
    const char *folder = templates->user_folder;
    const char *path = folder ? path_join(templates->arena, folder, name) : name;
    const char *source = "";
    Bytes contents;
    if (!folder || !path_exists(path)) {
        source = built_in(templates, name);
    } else if (file_read_text(templates->arena, path, &contents, templates->diagnostics)) {
        source = (const char *)contents.data;
    }
    Text text = {0};
    template_expand(&text, source, values, path, templates->diagnostics);
    const char *expanded = arena_string(templates->arena, text_string(&text));
    text_free(&text);
    return expanded;
}

bool templates_write_window_project(const char *folder, const char *name, StringArray hook_sources,
                                    Diagnostics *diagnostics)
{
    Text inputs = {0};
    text_append(&inputs, "set(XENOLITH_LINE_TABLES ON)\nset(hook_sources src/main.cpp");
    ARRAY_FOR_EACH(source, &hook_sources) {
        build_files_check_path(*source, *source, diagnostics);
        text_append(&inputs, " ");
        cmake_append_path(&inputs, *source);
    }
    text_append(&inputs, ")\n");

    Arena arena = {0};
    const Templates templates = {&arena, diagnostics, RUNTIME_REXGLUE, NULL};
    const TemplateValue values[] = {{"project_name", name}, {"inputs", text_string(&inputs)}, {0}};
    const char *const paths[] = {"CMakeLists.txt", "src/main.cpp"};
    for (size_t i = 0; i < COUNT_OF(paths) && !diagnostics_error_count(diagnostics); i++) {
        const char *contents = templates_expand(&templates, path_name(paths[i]), values);
        file_replace(path_join(&arena, folder, paths[i]), contents, strlen(contents), diagnostics);
    }
    text_free(&inputs);
    arena_free(&arena);
    return diagnostics_error_count(diagnostics) == 0;
}
