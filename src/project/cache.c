#include "project/cache.h"

#include <time.h>

#include "base/file.h"
#include "base/system.h"

enum { SECONDS_KEPT = 30 * 24 * 60 * 60 };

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
                     .programs = path_join(arena, root, "xenolith/programs")};
    return true;
}

bool cache_holds(const char *path)
{
    system_touch(path);
    return path_exists(path);
}

static void prune_folder(const char *folder)
{
    Arena arena = {0};
    StringArray names = {0};
    system_list_folder(&arena, folder, &names);
    ARRAY_FOR_EACH(name, &names) {
        const char *path = path_join(&arena, folder, *name);
        if (**name != '.' &&
            system_status(path).time_written + SECONDS_KEPT < (uint64_t)time(NULL)) {
            folder_remove(path);
        }
    }
    arena_free(&arena);
}

void cache_prune(const Cache *cache)
{
    prune_folder(cache->sources);
    prune_folder(cache->objects);
    prune_folder(cache->programs);
}
