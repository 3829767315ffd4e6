#include "project/output.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

Text output_text(void)
{
    Text text = {0};
    text_append(&text, GENERATED_BANNER);
    return text;
}

static const char *staging_path(Arena *arena, const char *path)
{
    return arena_format(arena, "%s.%ld.new", path, (long)getpid());
}

void output_add(Output *output, const char *name, Text *text)
{
    const char *path = path_join(&output->arena, output->folder, name);
    if (!file_holds(path, text->data, text->length) &&
        file_write(staging_path(&output->arena, path), text->data, text->length,
                   &output->diagnostics)) {
        ARRAY_PUSH(&output->arena, &output->changed, path);
    }
    text_free(text);
}

bool output_finish(Output *outputs, uint32_t count, bool wanted, Diagnostics *diagnostics)
{
    for (uint32_t i = 0; i < count; i++) {
        wanted &= diagnostics_error_count(&outputs[i].diagnostics) == 0;
        ARRAY_FOR_EACH(diagnostic, &outputs[i].diagnostics.list) {
            diagnose(diagnostics, diagnostic->severity, diagnostic->location, "%s",
                     diagnostic->message);
        }
    }
    for (Output *output = outputs; output < outputs + count; output++) {
        ARRAY_FOR_EACH(path, &output->changed) {
            const char *staged = staging_path(&output->arena, *path);
            if (wanted && rename(staged, *path) != 0) {
                diagnose_error(diagnostics, in_file(*path), "cannot replace the file: %s",
                               strerror(errno));
                wanted = false;
            }
            if (!wanted) {
                remove(staged);
            }
        }
        diagnostics_free(&output->diagnostics);
        arena_free(&output->arena);
    }
    return wanted;
}

void output_remove_stale(const char *folder,
                         bool (*is_stale)(const char *name, const void *context),
                         const void *context, Diagnostics *diagnostics)
{
    Arena arena = {0};
    StringArray names = {0};
    folder_list(&arena, folder, &names, diagnostics);
    ARRAY_FOR_EACH(name, &names) {
        const char *path = path_join(&arena, folder, *name);
        Bytes contents;
        if (is_stale(*name, context) && file_read(&arena, path, &contents, diagnostics) &&
            string_starts_with((const char *)contents.data, GENERATED_BANNER) &&
            remove(path) != 0) {
            diagnose_error(diagnostics, in_file(path), "cannot remove the stale file: %s",
                           strerror(errno));
        }
    }
    arena_free(&arena);
}
