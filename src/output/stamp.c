#include "output/stamp.h"

#include <inttypes.h>
#include <xxhash.h>

#include "base/file.h"

enum { DIGEST_LENGTH = 16 };

/* Returns the number on the line "inputs", or 0. */
static uint64_t read_lines(Arena *arena, const char *path, StampFileArray *files)
{
    Diagnostics ignored = {0};
    Bytes contents = {0};
    uint64_t seal = 0;
    file_read(arena, path, &contents, &ignored);
    diagnostics_free(&ignored);
    char *rest = (char *)contents.data, *end;
    for (const char *line; (line = string_next_word(&rest, "\r\n"));) {
        uint64_t digest = strtoull(line, &end, 16);
        if (string_starts_with(line, "inputs ")) {
            seal = strtoull(line + strlen("inputs "), NULL, 16);
        } else if (end == line + DIGEST_LENGTH && *end == ' ') {
            ARRAY_PUSH(arena, files, (StampFile){end + 1, digest});
        }
    }
    return seal;
}

void stamp_read(Arena *arena, const char *path, StampFileArray *files)
{
    read_lines(arena, path, files);
}

static int compare_files(const void *left, const void *right)
{
    return string_compare_numbered(((const StampFile *)left)->name,
                                   ((const StampFile *)right)->name);
}

void stamp_sort(StampFileArray *files)
{
    ARRAY_SORT(files, compare_files);
}

/* It covers the list too, so that a stamp which was edited or cut short matches no run. */
static uint64_t seal_of(const StampFileArray *files, uint64_t fingerprint)
{
    ARRAY_FOR_EACH(file, files) {
        fingerprint =
            XXH3_64bits_withSeed(file->name, strlen(file->name), fingerprint ^ file->digest);
    }
    return fingerprint;
}

static void format_file(Text *text, StampFile file)
{
    text_format(text, "%016" PRIx64 " %s\n", file.digest, file.name);
}

void stamp_format(Text *text, const StampFileArray *files, uint64_t fingerprint)
{
    text_format(text, "inputs %016" PRIx64 "\n", seal_of(files, fingerprint));
    ARRAY_FOR_EACH(file, files) {
        format_file(text, *file);
    }
}

bool journal_append(const char *path, StampFile file, Diagnostics *diagnostics)
{
    Text text = {0};
    text_append(&text, "\n"); /* A full disk may have cut the last line short. */
    format_file(&text, file);
    bool appended = file_append(path, text.data, diagnostics);
    text_free(&text);
    return appended;
}

bool stamp_holds(Arena *arena, const char *folder, const char *name, uint64_t fingerprint,
                 StampFileArray *files)
{
    Diagnostics ignored = {0};
    uint64_t seal = read_lines(arena, path_join(arena, folder, name), files);
    bool holds = seal == seal_of(files, fingerprint);
    ARRAY_FOR_EACH(file, files) {
        uint64_t digest = 0;
        holds = holds && file_digest(path_join(arena, folder, file->name), &digest, &ignored) &&
                digest == file->digest;
    }
    diagnostics_free(&ignored);
    return holds;
}

bool stamp_is_current(const char *folder, uint64_t fingerprint)
{
    Arena arena = {0};
    bool is_current = !path_exists(path_join(&arena, folder, JOURNAL_NAME)) &&
                      stamp_holds(&arena, folder, STAMP_NAME, fingerprint, &(StampFileArray){0});
    arena_free(&arena);
    return is_current;
}
