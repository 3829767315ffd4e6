/* Listing a folder: the names in the write folder and the game folder, merged and sorted. */
#include "files.h"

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
    file->name_capacity = 0;
}

/* `mask` has the wildcards * and ?. */
static bool matches(const char *mask, const char *name)
{
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        if (*mask == '*') {
            after_star = ++mask;
            retry = name;
        } else if (*mask == '?' || xl_compare_names(mask, name, 1) == 0) {
            mask++, name++;
        } else if (after_star) {
            mask = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    return !mask[strspn(mask, "*")];
}

typedef struct {
    File *file;
    const char *mask;
} Listing;

static void add_name(const char *name, void *context)
{
    const Listing *listing = context;
    File *file = listing->file;
    if (!matches(listing->mask, name)) {
        return;
    }
    if (file->name_count == file->name_capacity) {
        file->name_capacity = 2 * file->name_capacity + 16;
        file->names = xl_allocated(realloc(file->names, file->name_capacity * sizeof *file->names));
    }
    file->names[file->name_count++] = xl_copy_text(name, SIZE_MAX);
}

static int compare_names(const void *left, const void *right)
{
    const char *first = *(char *const *)left, *second = *(char *const *)right;
    int order = xl_compare_names(first, second, SIZE_MAX);
    return order ? order : strcmp(first, second); /* So that every host keeps the same spelling */
}

/* An empty mask, or "*.*", matches everything. */
static void list(File *file, const char *mask)
{
    Listing listing = {file, *mask && strcmp(mask, "*.*") != 0 ? mask : "*"};
    const char *const roots[] = {xl_options.write_folder, xl_options.game_folder};
    xl_forget_names(file);
    for (size_t index = 0; index < COUNT_OF(roots); index++) {
        FoundFile found;
        if (xl_find_in(roots[index], file->relative, &found) < 0) {
            continue;
        }
        if (strpbrk(listing.mask, "*?")) {
            xl_host_list(found.path, add_name, &listing);
        } else {
            xl_list_spellings(found.path, mask, add_name, &listing);
        }
    }
    if (file->names) {
        qsort(file->names, file->name_count, sizeof *file->names, compare_names);
    }
    file->is_listed = true;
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
static const char *next_name(File *file, FoundFile *found)
{
    for (; file->position < file->name_count; file->position++) {
        char *const *name = &file->names[file->position];
        char relative[PATH_LIMIT];
        if ((name == file->names || !xl_same_name(name[-1], *name)) &&
            xl_parse_path(file->relative, *name, relative) >= 0 &&
            xl_find_file(relative, found) >= 0) {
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
    bool is_first = !file->is_listed || (restart && mask_string);
    if (is_first) {
        char *mask = xl_copy_string(mask_string);
        list(file, mask);
        free(mask);
    } else if (restart) {
        file->position = 0;
    }
    FoundFile found;
    const char *name = next_name(file, &found);
    if (!name) {
        return is_first ? STATUS_NO_SUCH_FILE : STATUS_NO_MORE_FILES;
    }
    uint32_t length = (uint32_t)strlen(name), copied = MINIMUM(length, size - ENTRY_NAME);
    store64(entry, 0); /* No entry follows, and none has an index */
    xl_store_times(entry + ENTRY_TIMES, &found.facts);
    store64(entry + ENTRY_SIZE, found.facts.size);
    store64(entry + ENTRY_ALLOCATED_SIZE, xl_allocated_size(&found.facts));
    store32(entry + ENTRY_ATTRIBUTES, xl_file_attributes(&found.facts));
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
