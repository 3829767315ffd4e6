#include "spellings.h"

#include <stdio.h>

#include "../host/host.h"
#include "../text/names.h"

typedef struct {
    Name path;       /* With a slash at its end */
    FileFacts facts; /* As they were when `entries` was last right */
    NameTable entries;
} Folder;

static HostLock lock = HOST_LOCK_INITIALIZER;
static NameTable folders;

static Name *find_exactly(const NameTable *table, const char *text)
{
    Name *name = xl_next_name(table, text, NULL);
    while (name && strcmp(name->text, text) != 0) {
        name = xl_next_name(table, text, name);
    }
    return name;
}

static void add_entry(const char *text, void *entries)
{
    Name *name = xl_allocated(malloc(sizeof *name));
    name->text = xl_copy_text(text, SIZE_MAX);
    xl_add_name(entries, name);
}

static void remove_entry(NameTable *entries, Name *name)
{
    xl_remove_name(entries, name);
    free(name->text);
    free(name);
}

static void clear(NameTable *entries)
{
    for (size_t index = 0; index < entries->capacity; index++) {
        while (entries->buckets[index]) {
            remove_entry(entries, entries->buckets[index]);
        }
    }
}

static const NameTable *entries_of(const char *path)
{
    Folder *folder = (Folder *)find_exactly(&folders, path);
    if (!folder) {
        folder = xl_allocated(calloc(1, sizeof *folder));
        folder->path.text = xl_copy_text(path, SIZE_MAX);
        xl_add_name(&folders, &folder->path);
    }
    FileFacts facts = {0};
    xl_host_examine_path(path, &facts);
    if (facts.is_folder != folder->facts.is_folder || facts.identity != folder->facts.identity ||
        facts.written != folder->facts.written || facts.changed != folder->facts.changed) {
        folder->facts = facts;
        clear(&folder->entries);
        xl_host_list(path, add_entry, &folder->entries);
    }
    return &folder->entries;
}

void xl_list_spellings(const char *folder, const char *name,
                       void (*visit)(const char *name, void *context), void *context)
{
    char path[PATH_LIMIT + 1];
    size_t length = strlen(folder);
    snprintf(path, sizeof path, "%s%s", folder, length && folder[length - 1] == '/' ? "" : "/");
    xl_lock(&lock);
    const NameTable *entries = entries_of(path);
    for (const Name *entry = NULL; (entry = xl_next_name(entries, name, entry));) {
        visit(entry->text, context);
    }
    xl_unlock(&lock);
}

void xl_entry_changed(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    char *folder_path = xl_copy_text(path, (size_t)(name - path));
    xl_lock(&lock);
    Folder *folder = (Folder *)find_exactly(&folders, folder_path);
    if (folder) {
        Name *entry = find_exactly(&folder->entries, name);
        if (entry) {
            remove_entry(&folder->entries, entry);
        }
        if (xl_host_has_entry(path)) {
            add_entry(name, &folder->entries);
        }
        xl_host_examine_path(folder_path, &folder->facts);
    }
    xl_unlock(&lock);
    free(folder_path);
}
