#include "base/walk.h"

#include "base/file.h"
#include "base/system.h"

enum { EXCLUDED, VISITED };

static uint64_t identity_of(const FileStatus *status)
{
    return map_key_of_text((const char *)status->identity, sizeof status->identity);
}

void walk_exclude(Walk *walk, const char *folder)
{
    FileStatus status = system_status(folder);
    if (status.kind != FILE_KIND_NONE) {
        map_put(walk->arena, &walk->seen, identity_of(&status), EXCLUDED);
    }
}

/* Adds a file to the result or a folder to `folders`. Dangling links and devices are neither. */
static void visit(Walk *walk, const char *path, bool is_listed, StringArray *folders)
{
    FileStatus status = system_status(path);
    uint32_t state = map_get(&walk->seen, identity_of(&status));
    if (state == VISITED || (state == EXCLUDED && !is_listed)) {
        return;
    }
    if (status.kind == FILE_KIND_FOLDER &&
        (is_listed || !path_exists(path_join(walk->arena, path, "CMakeCache.txt")))) {
        ARRAY_PUSH(walk->arena, folders, path);
    } else if (status.kind == FILE_KIND_REGULAR &&
               (is_listed || !walk->wants_file || walk->wants_file(path_name(path)))) {
        ARRAY_PUSH(walk->arena, &walk->files, path);
    } else {
        return;
    }
    map_put(walk->arena, &walk->seen, identity_of(&status), VISITED);
}

void walk_add(Walk *walk, const char *path)
{
    StringArray folders = {0};
    visit(walk, path, true, &folders);
    for (uint32_t i = 0; i < folders.count; i++) {
        StringArray names = {0};
        folder_list(walk->arena, folders.items[i], &names, walk->diagnostics);
        ARRAY_FOR_EACH(name, &names) {
            if (**name != '.') {
                visit(walk, path_join(walk->arena, folders.items[i], *name), false, &folders);
            }
        }
    }
}
