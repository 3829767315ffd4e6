#include "project/build_files.h"

#include "base/file.h"
#include "project/template.h"

static void append_listed(Text *text, const char *relative_path)
{
    text_append(text, "\n  ");
    template_append_cmake_path(text, relative_path);
}

static void append_files(Text *text, const Output *output, const char *variable, const char *folder)
{
    text_format(text, "set(%s", variable);
    ARRAY_FOR_EACH(file, &output->stamp.files) {
        if ((size_t)(path_name(file->name) - file->name) == strlen(folder) &&
            string_starts_with(file->name, folder) && string_matches(file->name, "*.c|*.cpp")) {
            append_listed(text, file->name);
        }
    }
    text_append(text, ")\n");
}

static void write_sources(Output *output, const Title *title, const Binary *binary)
{
    Arena *arena = &output->arena;
    Text text = output_script();
    stamp_sort(arena, &output->stamp);
    append_files(&text, output, "GENERATED_SOURCES", "");
    append_files(&text, output, "GENERATED_RUNTIME_SOURCES", "runtime/library/");
    text_append(&text, "set(GENERATED_MODULES");
    for (uint32_t index = 1; binary == title->items && index < title->count; index++) {
        append_listed(
            &text, path_relative(arena, output->folder, title->items[index].config->output_folder));
    }
    text_append(&text, ")\nset(GENERATED_INPUTS");
    for (uint32_t index = 0; binary->config->path && index < binary->config->input_files.count;
         index++) {
        append_listed(
            &text, path_relative(arena, output->folder, binary->config->input_files.items[index]));
    }
    text_append(&text, ")\n");
    output_add(output, "sources.cmake", &text);
}

static void append_make_path(Text *text, const char *path)
{
    for (; *path; path++) {
        text_append(text, strchr(" #:", *path) ? "\\" : *path == '$' ? "$" : "");
        text_append_char(text, *path);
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
    output_add_bytes(output, "codegen.d", (Bytes){(const uint8_t *)text.data, text.length});
    text_free(&text);
}

void build_files_write(Output *output, const Title *title, const Binary *binary)
{
    write_sources(output, title, binary);
    if (binary->config->path) {
        write_dependencies(output, binary->config);
    }
}
