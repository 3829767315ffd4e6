#include "project/output.h"

#include <errno.h>
#include <xxhash.h>

#include "base/file.h"
#include "project/ownership.h"
#include "project/template.h"

#define STAGING_SUFFIX ".xenolith-new"

void output_open(Output *output, const Config *config, uint64_t fingerprint)
{
    *output = (Output){
        .config = config, .folder = config->output_folder, .stamp.fingerprint = fingerprint};
    output->mutex = system_mutex(&output->arena);
    folder_create(output->folder, &output->diagnostics);
    output->lock = system_lock_folder(output->folder);
    output->previous = stamp_read(&output->arena, output->folder);
}

Text output_text(void)
{
    Text text = {0};
    text_append(&text, "//" GENERATED_NOTICE);
    return text;
}

Text output_script(void)
{
    Text text = {0};
    text_append(&text, "#" GENERATED_NOTICE);
    return text;
}

/* Returns whether new contents now wait beside the file. */
static bool stage(const Output *output, const char *name, Bytes contents, Arena *scratch,
                  Diagnostics *diagnostics)
{
    const char *path = path_join(scratch, output->folder, name);
    Bytes old;
    if (path_exists(path)) {
        if (!file_read(scratch, path, &old, diagnostics) ||
            (old.size == contents.size && memcmp(old.data, contents.data, old.size) == 0)) {
            return false;
        }
        if (old.size && !stamp_find(&output->previous, name) && !is_generated(name, old)) {
            diagnose_error(diagnostics, in_file(path),
                           "this file is not a generated one, so it will not be overwritten");
            diagnose_hint(diagnostics, "move it, or choose another output folder");
            return false;
        }
    }
    return file_write(arena_format(scratch, "%s" STAGING_SUFFIX, path), contents.data,
                      contents.size, diagnostics);
}

void output_add_bytes(Output *output, const char *name, Bytes contents)
{
    Arena scratch = {0};
    Diagnostics diagnostics = {0};
    contents.data = contents.size ? contents.data : (const uint8_t *)"";
    bool is_changed = stage(output, name, contents, &scratch, &diagnostics);
    uint64_t digest = XXH3_64bits(contents.data, contents.size);
    arena_free(&scratch);

    system_lock(output->mutex);
    name = arena_string(&output->arena, name);
    stamp_add(&output->arena, &output->stamp, (StampFile){name, digest});
    if (is_changed) {
        ARRAY_PUSH(&output->arena, &output->changed, name);
    }
    diagnostics_move(&output->diagnostics, &diagnostics);
    system_unlock(output->mutex);
}

/* The files of guest functions share one template, whose name has no number. */
static const char *template_path(Output *output, const char *name)
{
    const char *number = strstr(name, "_recomp.");
    if (number) {
        name = arena_format(&output->arena, "%.*s_recomp%s", (int)(number - name), name,
                            strrchr(name, '.'));
    }
    return path_join(&output->arena, output->config->template_folder, name);
}

static void apply_template(Output *output, const char *name, Text *text)
{
    const Config *config = output->config;
    const char *path = template_path(output, name), *body = strchr(text->data, '\n') + 1;
    Bytes source;
    if (!path_exists(path) || !file_read(&output->arena, path, &source, &output->diagnostics)) {
        return;
    }
    uint64_t key = map_key_of_text(path, strlen(path));
    bool is_first_use = map_get(&output->used_templates, key) == MAP_ABSENT;
    map_put(&output->arena, &output->used_templates, key, 0);
    const TemplateValue values[] = {
        {"default", body},
        {"file_name", name},
        {"project_name", config->project_name ? config->project_name : ""},
        {"target_name", config->target_name},
        {0}};
    Text result = {0};
    Diagnostics repeated = {0};
    text_append_bytes(&result, text->data, (size_t)(body - text->data));
    template_expand(&result, (const char *)source.data, values, path,
                    is_first_use ? &output->diagnostics : &repeated);
    diagnostics_free(&repeated);
    text_free(text);
    *text = result;
}

void output_add(Output *output, const char *name, Text *text)
{
    if (output->config->template_folder) {
        system_lock(output->mutex);
        apply_template(output, name, text);
        system_unlock(output->mutex);
    }
    output_add_bytes(output, name, (Bytes){(const uint8_t *)text->data, text->length});
    text_free(text);
}

static void check_templates_used(Output *output)
{
    const char *prefix = path_join(&output->arena, output->config->template_folder, "");
    ARRAY_FOR_EACH(path, &output->config->input_files) {
        uint64_t key = map_key_of_text(*path, strlen(*path));
        if (*prefix && string_starts_with(*path, prefix) &&
            map_get(&output->used_templates, key) == MAP_ABSENT) {
            diagnose_warning(&output->diagnostics, in_file(*path),
                             "this template has no effect: no file in %s has its name",
                             output->folder);
        }
    }
}

void output_seal(Output *output)
{
    if (output->config->template_folder) {
        check_templates_used(output);
    }
    Text text = output_script();
    stamp_sort(&output->arena, &output->stamp);
    stamp_format(&text, &output->stamp);
    output_add_bytes(output, STAMP_NAME, (Bytes){(const uint8_t *)text.data, text.length});
    text_free(&text);
}

/* Then also the folders that this leaves empty. */
static void remove_file(Output *output, const char *name, OutputCounts *counts)
{
    const char *path = path_join(&output->arena, output->folder, name);
    if (!system_remove(path)) {
        diagnose_error(&output->diagnostics, in_file(path), "cannot remove the stale file: %s",
                       strerror(errno));
        return;
    }
    counts->removed++;
    while (strchr(name, '/')) {
        name = path_folder(&output->arena, name);
        path = path_join(&output->arena, output->folder, name);
        if (!system_is_link(path)) {
            system_remove(path);
        }
    }
}

static void remove_if_stale(Output *output, const char *name, OutputCounts *counts)
{
    Arena scratch = {0};
    const char *path = path_join(&scratch, output->folder, name);
    const StampFile *listed = stamp_find(&output->previous, name);
    Bytes contents;
    if (!stamp_find(&output->stamp, name) && path_exists(path) && !path_is_folder(path) &&
        file_read(&scratch, path, &contents, &output->diagnostics) &&
        (is_generated(name, contents) ||
         (listed && listed->digest == XXH3_64bits(contents.data, contents.size)))) {
        remove_file(output, name, counts);
    }
    arena_free(&scratch);
}

static void remove_stale(Output *output, OutputCounts *counts)
{
    ARRAY_FOR_EACH(file, &output->previous.files) {
        remove_if_stale(output, file->name, counts);
    }
    StringArray names = {0};
    folder_list(&output->arena, output->folder, &names, &output->diagnostics);
    ARRAY_FOR_EACH(name, &names) {
        const char *dot = strrchr(*name, '.');
        if (is_code_file_name(*name)) {
            remove_if_stale(output, *name, counts);
        } else if (dot && strcmp(dot, STAGING_SUFFIX) == 0) {
            remove_file(output, *name, counts); /* Left by a run that was interrupted */
        }
    }
}

void output_close(Output *output, bool wanted, OutputCounts *counts, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(name, &output->changed) {
        const char *path = path_join(&output->arena, output->folder, *name);
        const char *staged = arena_format(&output->arena, "%s" STAGING_SUFFIX, *name);
        if (wanted && !system_rename(path_join(&output->arena, output->folder, staged), path)) {
            diagnose_error(&output->diagnostics, in_file(path), "cannot replace the file: %s",
                           strerror(errno));
            wanted = false;
        }
        if (!wanted) {
            remove_file(output, staged, &(OutputCounts){0});
        }
    }
    if (wanted) {
        counts->written += output->changed.count;
        counts->unchanged += output->stamp.files.count - output->changed.count;
        remove_stale(output, counts);
    }
    system_unlock_folder(output->lock);
    diagnostics_move(diagnostics, &output->diagnostics);
    arena_free(&output->arena);
}
