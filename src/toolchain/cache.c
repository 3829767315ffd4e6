#include "toolchain/cache.h"

#include <errno.h>
#include <time.h>

#include "base/file.h"

enum { SECONDS_PER_DAY = 24 * 60 * 60, SECONDS_KEPT = 30 * SECONDS_PER_DAY };

bool cache_find(Arena *arena, Cache *cache, Diagnostics *diagnostics)
{
    const char *root = getenv("XDG_CACHE_HOME");
    root = root && path_is_absolute(root) ? root : system_cache_folder(arena);
    if (!root) {
        diagnose_error(diagnostics, (Location){0}, "there is no folder to build in");
        diagnose_hint(diagnostics, "set XDG_CACHE_HOME to an absolute path");
        return false;
    }
    root = path_canonical(arena, root);
    *cache = (Cache){.sources = path_join(arena, root, "xenolith/sources"),
                     .objects = path_join(arena, root, "xenolith/objects"),
                     .programs = path_join(arena, root, "xenolith/programs"),
                     .projects = path_join(arena, root, "xenolith/projects")};
    return true;
}

bool cache_holds(const char *path)
{
    system_touch(path);
    return path_exists(path);
}

bool cache_lock(const char *folder, FolderLock *lock, Diagnostics *diagnostics)
{
    if (!folder_create(folder, diagnostics)) {
        return false;
    }
    system_touch(folder);
    *lock = system_lock_folder(folder);
    return true;
}

const char *cache_create_folder(Arena *arena, const Cache *cache, Diagnostics *diagnostics)
{
    if (!folder_create(cache->sources, diagnostics)) {
        return NULL;
    }
    /* Runs in two containers may share a cache and a process number. */
    for (uint32_t number = system_process_number();; number++) {
        const char *folder = arena_format(arena, "%s/run-%u", cache->sources, number);
        if (system_create_folder(folder)) {
            return folder;
        }
        if (errno != EEXIST) {
            diagnose_error(diagnostics, in_file(folder), "cannot create the folder: %s",
                           strerror(errno));
            return NULL;
        }
    }
}

static void prune_folder(const char *folder)
{
    Arena arena = {0};
    StringArray names = {0};
    system_list_folder(&arena, folder, &names);
    ARRAY_FOR_EACH(name, &names) {
        const char *path = path_join(&arena, folder, *name);
        /* What has just gone, another run may be about to create again. */
        FileStatus status = system_status(path);
        if (**name != '.' && status.kind != FILE_KIND_NONE &&
            status.time_written + SECONDS_KEPT < (uint64_t)time(NULL)) {
            folder_remove(path);
        }
    }
    arena_free(&arena);
}

/* Pruning looks at every file, so it is done once a day and not after each build. */
static bool is_pruning_due(const Cache *cache)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    const char *marker = path_join(&arena, cache->objects, ".pruned");
    bool is_due = system_status(marker).time_written + SECONDS_PER_DAY < (uint64_t)time(NULL);
    if (is_due && folder_create(cache->objects, &ignored)) {
        file_write(marker, "", 0, &ignored);
        system_touch(marker);
    }
    diagnostics_free(&ignored);
    arena_free(&arena);
    return is_due;
}

void cache_prune(const Cache *cache)
{
    if (!is_pruning_due(cache)) {
        return;
    }
    prune_folder(cache->sources);
    prune_folder(cache->objects);
    prune_folder(cache->programs);
    prune_folder(cache->projects);
}
