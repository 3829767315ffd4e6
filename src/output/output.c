#include "output/output.h"

#include <xxhash.h>

#include "base/file.h"
#include "output/ownership.h"
#include "output/stale.h"
#include "output/template.h"

static const char *path_of(Output *output, const char *name)
{
    return path_join(&output->arena, output->folder, name);
}

static void read_journal(Output *output)
{
    output->journal_path = path_of(output, JOURNAL_NAME);
    if (system_is_link(output->journal_path)) {
        system_remove(output->journal_path);
    }
    output->was_interrupted = path_exists(output->journal_path);
    stamp_read(&output->arena, output->journal_path, &output->earlier);
    ARRAY_FOR_EACH(file, &output->earlier) {
        file_discard(path_of(output, file->name));
    }
}

bool output_create_folder(const char *folder, Diagnostics *diagnostics)
{
    bool exists = folder_create(folder, diagnostics);
    if (!exists) {
        diagnose_hint(diagnostics, "choose another output folder");
    }
    return exists;
}

void output_open(Output *output, const Config *config, uint64_t fingerprint)
{
    *output =
        (Output){.config = config, .folder = config->output_folder, .fingerprint = fingerprint};
    output->mutex = system_mutex(&output->arena);
    output->cannot_write = !output_create_folder(output->folder, &output->diagnostics);
    output->lock = system_lock_folder(output->folder);
    read_journal(output);
    if (config->template_folder && path_is_same(config->template_folder, output->folder)) {
        diagnose_error(&output->diagnostics, config_locate_path(config, config->template_folder),
                       "the templates lie in the output folder, which would overwrite them");
        diagnose_hint(&output->diagnostics, "give 'template_dir' a folder of its own");
    }
    stamp_read(&output->arena, path_of(output, STAMP_NAME), &output->earlier);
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

/* False if the file has the contents already, and with an error if it is not ours to replace. */
static bool needs_writing(const char *path, const char *name, Bytes contents, Arena *scratch,
                          Diagnostics *diagnostics)
{
    FileKind kind = system_status(path).kind;
    Bytes old;
    if (kind == FILE_KIND_NONE || !file_read(scratch, path, &old, diagnostics)) {
        return kind == FILE_KIND_NONE;
    }
    bool is_beginning = old.size <= contents.size && memcmp(old.data, contents.data, old.size) == 0;
    if (kind == FILE_KIND_REGULAR && (is_beginning || is_generated(name, old))) {
        return !is_beginning || old.size != contents.size;
    }
    diagnose_error(diagnostics, in_file(path),
                   "this file is not a generated one, so it will not be overwritten");
    diagnose_hint(diagnostics, "move or delete it, or choose another output folder");
    return false;
}

/* The journal has each name before the folder does. On a full disk, one error is enough. */
static bool record(Output *output, StampFile file, bool is_changed)
{
    system_lock(output->mutex);
    file.name = arena_string(&output->arena, file.name);
    ARRAY_PUSH(&output->arena, &output->files, file);
    if (is_changed && !output->cannot_write) {
        output->cannot_write = !journal_append(output->journal_path, file, &output->diagnostics);
        ARRAY_PUSH(&output->arena, &output->changed, file.name);
    }
    bool can_write = !output->cannot_write;
    system_unlock(output->mutex);
    return can_write;
}

void output_add_bytes(Output *output, const char *name, Bytes contents)
{
    Arena scratch = {0};
    Diagnostics diagnostics = {0};
    contents.data = contents.size ? contents.data : (const uint8_t *)"";
    const char *path = path_join(&scratch, output->folder, name);
    StampFile file = {name, XXH3_64bits(contents.data, contents.size)};
    bool is_changed = needs_writing(path, name, contents, &scratch, &diagnostics);
    bool failed = record(output, file, is_changed) && is_changed &&
                  !file_stage(path, contents.data, contents.size, &diagnostics);
    arena_free(&scratch);

    system_lock(output->mutex);
    output->cannot_write |= failed;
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
    if (!path_exists(path) ||
        !file_read_text(&output->arena, path, &source, &output->diagnostics)) {
        return;
    }
    uint64_t key = map_key_of_string(path);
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
    output_add_bytes(output, name, text_bytes(text));
    text_free(text);
}

static void check_templates_used(Output *output)
{
    const char *prefix = path_join(&output->arena, output->config->template_folder, "");
    ARRAY_FOR_EACH(path, &output->config->input_files) {
        uint64_t key = map_key_of_string(*path);
        if (*prefix && string_starts_with(*path, prefix) &&
            map_get(&output->used_templates, key) == MAP_ABSENT) {
            diagnose_warning(&output->diagnostics, in_file(*path),
                             "this template has no effect: no file in %s has its name",
                             output->folder);
        }
    }
}

#define CODE_STAMP_NAME "xenolith/code.stamp"
#define HOT_FILE "hot "

bool output_keep_code(Output *output, uint64_t fingerprint)
{
    Arena *arena = &output->arena;
    StampFileArray files = {0};
    Bytes stamp;
    if (!stamp_holds(arena, output->folder, CODE_STAMP_NAME, fingerprint, &files) ||
        !file_read(arena, path_of(output, CODE_STAMP_NAME), &stamp, &output->diagnostics)) {
        return false;
    }
    ARRAY_FOR_EACH(file, &files) {
        record(output, *file, false);
        if (output->config->template_folder && is_code_file_name(file->name)) {
            map_put(arena, &output->used_templates,
                    map_key_of_string(template_path(output, file->name)), 0);
        }
    }
    char *rest = (char *)stamp.data;
    for (const char *line; (line = string_next_word(&rest, "\r\n"));) {
        if (string_starts_with(line, HOT_FILE)) {
            ARRAY_PUSH(arena, &output->hot_files, line + strlen(HOT_FILE));
        }
    }
    return true;
}

void output_stamp_code(Output *output, uint32_t first_file, uint64_t fingerprint)
{
    Text text = output_script();
    StampFileArray files = {output->files.items + first_file, output->files.count - first_file, 0};
    stamp_sort(&files);
    stamp_format(&text, &files, fingerprint);
    ARRAY_FOR_EACH(name, &output->hot_files) {
        text_format(&text, HOT_FILE "%s\n", *name);
    }
    output_add_bytes(output, CODE_STAMP_NAME, text_bytes(&text));
    text_free(&text);
}

void output_seal(Output *output)
{
    if (output->config->template_folder) {
        check_templates_used(output);
    }
    Text text = output_script();
    stamp_sort(&output->files);
    stamp_format(&text, &output->files, output->fingerprint);
    output_add_bytes(output, STAMP_NAME, text_bytes(&text));
    text_free(&text);
}

bool output_is_sound(const Output *output)
{
    return diagnostics_error_count(&output->diagnostics) == 0;
}

/* The stamp comes last: until then the old one lists the stale files, and tells build tools that
 * there is work to do. */
static bool commit(Output *output, OutputCounts *counts)
{
    bool committed = true, has_new_stamp = false;
    ARRAY_FOR_EACH(name, &output->changed) {
        has_new_stamp = strcmp(*name, STAMP_NAME) == 0;
        committed = committed &&
                    (has_new_stamp || file_commit(path_of(output, *name), &output->diagnostics));
    }
    if (!committed) {
        return false;
    }
    counts->written += output->changed.count;
    counts->unchanged += output->files.count - output->changed.count;
    counts->removed +=
        stale_files_remove(output->folder, &output->earlier, &output->files, &output->diagnostics);
    return output_is_sound(output) &&
           (!has_new_stamp || file_commit(path_of(output, STAMP_NAME), &output->diagnostics));
}

static void release(Output *output, Diagnostics *diagnostics)
{
    system_unlock_folder(output->lock);
    diagnostics_move(diagnostics, &output->diagnostics);
    arena_free(&output->arena);
}

void output_close(Output *output, bool wanted, OutputCounts *counts, Diagnostics *diagnostics)
{
    bool committed = wanted && commit(output, counts);
    for (uint32_t index = 0; !committed && index < output->changed.count; index++) {
        file_discard(path_of(output, output->changed.items[index]));
        stale_folders_remove(&output->arena, output->folder, output->changed.items[index]);
    }
    /* It stays while the folder may hold files that the stamp does not list. */
    if (committed || (!wanted && !output->was_interrupted)) {
        system_remove(output->journal_path);
    }
    release(output, diagnostics);
}

void output_remove(const Config *config, Diagnostics *diagnostics)
{
    Output output;
    output_open(&output, config, 0);
    if (commit(&output, &(OutputCounts){0})) {
        system_remove(output.journal_path);
        system_remove(path_of(&output, STAMP_NAME));
        system_remove(output.folder);
    }
    release(&output, diagnostics);
}
