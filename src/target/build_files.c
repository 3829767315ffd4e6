#include "target/build_files.h"

#include "base/file.h"
#include "output/cmake.h"

#define UNLISTED_CHARACTERS "\" | \\ ${, a line end or an unmatched bracket"

static void append_listed(Text *text, const char *relative_path)
{
    text_append(text, "\n  ");
    cmake_append_path(text, relative_path);
}

static bool is_generated_source(const char *name)
{
    return name == path_name(name) && string_matches(name, "*.c|*.cpp");
}

/* Those of host/ are compiled as part of host.c. */
static bool is_runtime_source(const char *name)
{
    return string_matches(name, "runtime/library/*.c") &&
           !string_starts_with(name, "runtime/library/host/");
}

static void append_files(Text *text, const Output *output, const char *variable,
                         bool (*is_listed)(const char *name))
{
    text_format(text, "set(%s", variable);
    ARRAY_FOR_EACH(file, &output->files) {
        if (is_listed(file->name)) {
            append_listed(text, file->name);
        }
    }
    text_append(text, ")\n");
}

void build_files_check_path(const char *path, const char *relative_path, Diagnostics *diagnostics)
{
    if (!cmake_can_build(relative_path)) {
        diagnose_error(diagnostics, in_file(path), "CMake cannot build with this path");
        diagnose_hint(diagnostics, "choose one without ; $< " UNLISTED_CHARACTERS);
    }
}

static void append_modules(Text *text, Output *output, const Title *title, const Binary *binary)
{
    text_append(text, "set(GENERATED_MODULES");
    for (uint32_t index = 1; binary == title->items && index < title->count; index++) {
        const char *folder = title->items[index].config->output_folder;
        const char *relative_path = path_relative(&output->arena, output->folder, folder);
        build_files_check_path(folder, relative_path, &output->diagnostics);
        append_listed(text, relative_path);
    }
    text_append(text, ")\n");
}

static void append_inputs(Text *text, Output *output, const Config *config)
{
    text_append(text, "set(GENERATED_INPUTS");
    for (uint32_t index = 0; config->path && index < config->input_files.count; index++) {
        const char *input = config->input_files.items[index];
        const char *relative_path = path_relative(&output->arena, output->folder, input);
        if (cmake_can_list(relative_path)) {
            append_listed(text, relative_path);
        } else {
            diagnose_warning(&output->diagnostics, in_file(input),
                             "CMake cannot list this name, so it will not see the file change");
            diagnose_hint(&output->diagnostics, "choose one without " UNLISTED_CHARACTERS);
        }
    }
    text_append(text, ")\n");
}

static void write_sources(Output *output, const Title *title, const Binary *binary)
{
    Text text = output_script();
    stamp_sort(&output->files);
    append_files(&text, output, "GENERATED_SOURCES", is_generated_source);
    append_files(&text, output, "GENERATED_RUNTIME_SOURCES", is_runtime_source);
    text_append(&text, "set(GENERATED_HOT_SOURCES");
    ARRAY_FOR_EACH(name, &output->hot_files) {
        append_listed(&text, *name);
    }
    text_append(&text, ")\n");
    text_format(&text, "set(GENERATED_FOR_DEVELOPMENT %s)\n",
                binary->config->is_for_development ? "TRUE" : "FALSE");
    append_modules(&text, output, title, binary);
    append_inputs(&text, output, binary->config);
    output_add(output, "sources.cmake", &text);
}

/* What Make and Ninja have no common escape for becomes a "?". Make matches that against the file,
 * and Ninja misses the file and so always runs the command. */
static void append_make_path(Text *text, const char *path)
{
    for (const char *at = path; *at; at++) {
        bool is_syntax = (unsigned char)*at < ' ' || strchr(";|=%\\", *at) ||
                         (*at == ')' && !at[1]) || (*at == '~' && at == path);
        text_append(text, strchr(" #:", *at) ? "\\" : *at == '$' ? "$" : "");
        text_append_char(text, is_syntax ? '?' : *at);
    }
}

/* Ninja and CMake take no comments here. */
static void write_dependencies(Output *output, const Config *config)
{
    Arena *arena = &output->arena;
    const char *root = path_folder(arena, config->path);
    Text text = {0};
    append_make_path(&text,
                     path_relative(arena, root, path_join(arena, output->folder, STAMP_NAME)));
    text_append(&text, ":");
    ARRAY_FOR_EACH(input, &config->input_files) {
        text_append(&text, " \\\n  ");
        append_make_path(&text, path_relative(arena, root, *input));
    }
    text_append(&text, "\n");
    output_add_bytes(output, "codegen.d", text_bytes(&text));
    text_free(&text);
}

void build_files_write(Output *output, const Title *title, const Binary *binary)
{
    write_sources(output, title, binary);
    if (binary->config->path) {
        write_dependencies(output, binary->config);
    }
}
