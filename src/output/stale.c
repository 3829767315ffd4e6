#include "output/stale.h"

#include <errno.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/map.h"
#include "base/system.h"
#include "output/ownership.h"

typedef struct {
    Arena arena;
    const char *folder;
    const StampFileArray *current;
    Map indices; /* Into `current` */
    uint32_t removed;
    Diagnostics *diagnostics;
} Sweep;

/* Where letter case does not count, a file that a run has just written may have an older name. */
static uint64_t key_of(Arena *arena, const char *name)
{
    return map_key_of_string(string_lower_case(arena_string(arena, name)));
}

static bool is_current(Sweep *sweep, const char *name)
{
    Arena *arena = &sweep->arena;
    uint32_t index = map_get(&sweep->indices, key_of(arena, name));
    const char *other = index == MAP_ABSENT ? NULL : sweep->current->items[index].name;
    return other &&
           (strcmp(name, other) == 0 || path_is_same(path_join(arena, sweep->folder, name),
                                                     path_join(arena, sweep->folder, other)));
}

/* A list may have any name, and a link may lead anywhere. */
static bool is_inside(Arena *arena, const char *folder, const char *name)
{
    const char *path = path_join(arena, folder, name);
    return !path_is_absolute(name) && !string_starts_with(name, "..") && !system_is_link(path) &&
           strcmp(path_relative(arena, folder, path), name) == 0;
}

void stale_folders_remove(Arena *arena, const char *folder, const char *name)
{
    while (string_matches(name, "listing/*|runtime/*|testing/*|xenolith/*")) {
        name = path_folder(arena, name);
        const char *path = path_join(arena, folder, name);
        if (path_is_folder(path) && is_inside(arena, folder, name)) {
            system_remove(path);
        }
    }
}

/* An edited file stays, unless it would break the link. */
static void remove_if_ours(Sweep *sweep, StampFile file)
{
    Arena scratch = {0};
    const char *path = path_join(&scratch, sweep->folder, file.name);
    Bytes contents;
    if (system_status(path).kind == FILE_KIND_REGULAR &&
        is_inside(&scratch, sweep->folder, file.name) &&
        file_read(&scratch, path, &contents, sweep->diagnostics) &&
        is_generated(file.name, contents) &&
        (is_code_file_name(file.name) ||
         file.digest == XXH3_64bits(contents.data, contents.size))) {
        if (system_remove(path)) {
            sweep->removed++;
        } else {
            diagnose_error(sweep->diagnostics, in_file(path), "cannot remove the stale file: %s",
                           strerror(errno));
        }
    }
    stale_folders_remove(&scratch, sweep->folder, file.name);
    arena_free(&scratch);
}

uint32_t stale_files_remove(const char *folder, const StampFileArray *earlier,
                            const StampFileArray *current, Diagnostics *diagnostics)
{
    Sweep sweep = {.folder = folder, .current = current, .diagnostics = diagnostics};
    for (uint32_t index = 0; index < current->count; index++) {
        map_put(&sweep.arena, &sweep.indices, key_of(&sweep.arena, current->items[index].name),
                index);
    }
    ARRAY_FOR_EACH(file, earlier) {
        if (!is_current(&sweep, file->name)) {
            remove_if_ours(&sweep, *file);
        }
    }
    /* Another recompiler keeps no list that we can read. */
    StringArray names = {0};
    folder_list(&sweep.arena, folder, &names, diagnostics);
    ARRAY_FOR_EACH(name, &names) {
        if (is_code_file_name(*name) && !is_current(&sweep, *name)) {
            remove_if_ours(&sweep, (StampFile){*name, 0});
        }
    }
    arena_free(&sweep.arena);
    return sweep.removed;
}
