#include "project/stamp.h"

#include <inttypes.h>

#include "base/file.h"

enum { DIGEST_LENGTH = 16 };
/* Without it, the stamp was cut short. */
static const char last_line[] = "end";

static uint64_t key_of(const char *name)
{
    return map_key_of_text(name, strlen(name));
}

void stamp_add(Arena *arena, Stamp *stamp, StampFile file)
{
    map_put(arena, &stamp->indices, key_of(file.name), stamp->files.count);
    ARRAY_PUSH(arena, &stamp->files, file);
}

const StampFile *stamp_find(const Stamp *stamp, const char *name)
{
    uint32_t index = map_get(&stamp->indices, key_of(name));
    return index == MAP_ABSENT ? NULL : &stamp->files.items[index];
}

/* A listed file may be removed, so no name may lead out of the folder. */
static void read_line(Arena *arena, Stamp *stamp, const char *line)
{
    char *end;
    uint64_t digest = strtoull(line, &end, 16);
    if (string_starts_with(line, "inputs ")) {
        stamp->fingerprint = strtoull(line + strlen("inputs "), NULL, 16);
    } else if (end == line + DIGEST_LENGTH && end[0] == ' ' && !path_is_absolute(end + 1) &&
               !strstr(end, "..")) {
        stamp_add(arena, stamp, (StampFile){end + 1, digest});
    }
}

Stamp stamp_read(Arena *arena, const char *folder)
{
    Stamp stamp = {0};
    Diagnostics ignored = {0};
    Bytes contents;
    const char *last = "";
    if (file_read(arena, path_join(arena, folder, STAMP_NAME), &contents, &ignored)) {
        char *rest = (char *)contents.data;
        for (const char *line; (line = string_next_word(&rest, "\r\n")); last = line) {
            read_line(arena, &stamp, line);
        }
    }
    diagnostics_free(&ignored);
    return strcmp(last, last_line) == 0 ? stamp : (Stamp){0};
}

static int compare_files(const void *left, const void *right)
{
    return string_compare_numbered(((const StampFile *)left)->name,
                                   ((const StampFile *)right)->name);
}

void stamp_sort(Arena *arena, Stamp *stamp)
{
    ARRAY_SORT(&stamp->files, compare_files);
    for (uint32_t index = 0; index < stamp->files.count; index++) {
        map_put(arena, &stamp->indices, key_of(stamp->files.items[index].name), index);
    }
}

void stamp_format(Text *text, const Stamp *stamp)
{
    text_format(text, "inputs %016" PRIx64 "\n", stamp->fingerprint);
    ARRAY_FOR_EACH(file, &stamp->files) {
        text_format(text, "%016" PRIx64 " %s\n", file->digest, file->name);
    }
    text_format(text, "%s\n", last_line);
}

bool stamp_is_current(const Stamp *stamp, const char *folder, uint64_t fingerprint)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    bool is_current = stamp->files.count && stamp->fingerprint == fingerprint;
    ARRAY_FOR_EACH(file, &stamp->files) {
        uint64_t digest = 0;
        is_current = is_current &&
                     file_digest(path_join(&arena, folder, file->name), &digest, &ignored) &&
                     digest == file->digest;
    }
    diagnostics_free(&ignored);
    arena_free(&arena);
    return is_current;
}
