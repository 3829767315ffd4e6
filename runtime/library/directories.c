/* Listing a folder: the names in the write folder and the game folder, merged and sorted. */
#include "files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

/* FILE_DIRECTORY_INFORMATION */
enum {
    ENTRY_TIMES = 0x08,
    ENTRY_SIZE = 0x28,
    ENTRY_ALLOCATED_SIZE = 0x30,
    ENTRY_ATTRIBUTES = 0x38,
    ENTRY_NAME_LENGTH = 0x3C,
    ENTRY_NAME = 0x40,
};

void xl_forget_names(File *file)
{
    while (file->name_count) {
        free(file->names[--file->name_count]);
    }
    free(file->names);
    file->names = NULL;
}

static void add_names(File *file, const char *root, const char *pattern)
{
    HostFile host;
    struct dirent **entries;
    int count = xl_find_in(root, file->relative, &host) >= 0
                    ? scandir(host.path, &entries, NULL, NULL)
                    : -1;
    if (count < 0) {
        return;
    }
    file->names =
        xl_allocated(realloc(file->names, (file->name_count + count + 1) * sizeof *file->names));
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            fnmatch(pattern, name, FNM_CASEFOLD) == 0) {
            file->names[file->name_count++] = xl_allocated(strdup(name));
        }
        free(entries[index]);
    }
    free(entries);
}

static int compare_names(const void *left, const void *right)
{
    return strcasecmp(*(char *const *)left, *(char *const *)right);
}

/* `mask` has the wildcards * and ?; empty, or "*.*", it matches everything. */
static void list(File *file, const char *mask)
{
    char pattern[2 * NAME_MAX + 2] = {0}, *end = pattern;
    for (mask = *mask && strcmp(mask, "*.*") != 0 ? mask : "*";
         *mask && end < pattern + sizeof pattern - 2; *end++ = *mask++) {
        if (*mask == '[' || *mask == '\\') {
            *end++ = '\\';
        }
    }
    xl_forget_names(file);
    add_names(file, xl_options.write_folder, pattern);
    add_names(file, xl_options.game_folder, pattern);
    if (file->names) {
        qsort(file->names, file->name_count, sizeof *file->names, compare_names);
    }
    file->position = 0;
}

bool xl_has_entries(const File *folder)
{
    File listing = {.relative = folder->relative};
    list(&listing, "");
    bool has_entries = listing.name_count > 0;
    xl_forget_names(&listing);
    return has_entries;
}

/* Skips a name that both folders have, and one that the guest could not open. */
static const char *next_name(File *file, HostFile *host)
{
    for (; file->position < file->name_count; file->position++) {
        char *const *name = &file->names[file->position];
        char relative[PATH_MAX];
        if ((name == file->names || compare_names(name - 1, name) != 0) &&
            xl_parse_path(file->relative, *name, relative) >= 0 &&
            xl_find_file(relative, host) >= 0) {
            return *name;
        }
    }
    return NULL;
}

/* Like the console, returns one entry a call. */
static Status read_entry(Request *request, Address entry, uint32_t size, Address mask_string,
                         bool restart)
{
    File *file = request->file;
    if (!file->is_folder || size < ENTRY_NAME) {
        return file->is_folder ? STATUS_INFO_LENGTH_MISMATCH : STATUS_INVALID_PARAMETER;
    }
    bool is_first = !file->names || (restart && mask_string);
    if (is_first) {
        char *mask = xl_copy_string(mask_string);
        list(file, mask);
        free(mask);
    } else if (restart) {
        file->position = 0;
    }
    HostFile host;
    const char *name = next_name(file, &host);
    if (!name) {
        return is_first ? STATUS_NO_SUCH_FILE : STATUS_NO_MORE_FILES;
    }
    uint32_t length = (uint32_t)strlen(name), copied = MINIMUM(length, size - ENTRY_NAME);
    store64(entry, 0); /* No entry follows, and none has an index */
    xl_store_times(entry + ENTRY_TIMES, &host.status);
    store64(entry + ENTRY_SIZE, xl_file_size(&host.status));
    store64(entry + ENTRY_ALLOCATED_SIZE, xl_allocated_size(&host.status));
    store32(entry + ENTRY_ATTRIBUTES, xl_file_attributes(&host.status));
    store32(entry + ENTRY_NAME_LENGTH, length);
    memcpy(host_pointer(entry + ENTRY_NAME), name, copied);
    request->information = ENTRY_NAME + copied;
    file->position++;
    return copied < length ? STATUS_BUFFER_OVERFLOW : STATUS_SUCCESS;
}

static Status query_directory(Handle handle, Handle event, Address apc_routine,
                              Address apc_argument, Address status_block, Address entry,
                              uint32_t size, Address mask, uint32_t restart)
{
    Request request = {.event = event,
                       .apc_routine = apc_routine,
                       .apc_argument = apc_argument,
                       .status_block = status_block};
    Status status = xl_begin_request(handle, &request);
    return status < 0 ? status
                      : xl_finish_request(
                            &request, read_entry(&request, entry, size, mask, (uint8_t)restart));
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE) FUNCTION(NtQueryDirectoryFile, query_directory, 9)
KERNEL_FAMILY(directory, EXPORTS);
