/* Asking about files and the volume, and changing files other than by writing. */
#include "files.h"

/* FILE_INFORMATION_CLASS */
enum {
    BASIC = 4,
    STANDARD = 5,
    INTERNAL = 6,
    RENAME = 10,
    DISPOSITION = 13,
    POSITION = 14,
    ALIGNMENT = 17,
    ALLOCATION = 19,
    END_OF_FILE = 20,
    NETWORK_OPEN = 34,
};

enum { SECTOR_SIZE = 512, TIMES_SIZE = 32, WRITE_TIME = 16 };

void xl_store_times(Address times, const FileFacts *facts)
{
    store64(times, facts->written); /* Not every host keeps a time of creation */
    store64(times + 8, facts->accessed);
    store64(times + WRITE_TIME, facts->written);
    store64(times + 24, facts->changed);
}

uint32_t xl_file_attributes(const FileFacts *facts)
{
    enum { DIRECTORY = 0x10, NORMAL = 0x80 };
    return facts->is_folder ? DIRECTORY : NORMAL;
}

uint64_t xl_allocated_size(const FileFacts *facts)
{
    return round_up(facts->size, SECTOR_SIZE);
}

/* The size of each class that can be queried or set; stops the program for any other. */
static uint32_t class_size(uint32_t kind)
{
    static const uint8_t sizes[] = {
        [BASIC] = 40,   [STANDARD] = 24, [INTERNAL] = 8,   [RENAME] = 16,     [DISPOSITION] = 1,
        [POSITION] = 8, [ALIGNMENT] = 4, [ALLOCATION] = 8, [END_OF_FILE] = 8, [NETWORK_OPEN] = 56,
    };
    if (kind >= COUNT_OF(sizes) || !sizes[kind]) {
        xl_refuse("information class %u is not implemented", kind);
    }
    return sizes[kind];
}

static void store_sizes(Address sizes, const FileFacts *facts)
{
    store64(sizes, xl_allocated_size(facts));
    store64(sizes + 8, facts->size);
}

static void store_network_open(Address buffer, const FileFacts *facts)
{
    xl_store_times(buffer, facts);
    store_sizes(buffer + TIMES_SIZE, facts);
    store32(buffer + TIMES_SIZE + 16, xl_file_attributes(facts));
}

static Status query_by_name(Address attributes, Address buffer)
{
    char relative[PATH_LIMIT];
    FoundFile found;
    Status status = xl_resolve_name(load32(attributes + ATTRIBUTES_ROOT),
                                    load32(attributes + ATTRIBUTES_NAME), relative);
    status = status < 0 ? status : xl_find_file(relative, &found);
    if (status >= 0) {
        store_network_open(buffer, &found.facts);
    }
    return status;
}

static Status query(Request *request, Address buffer, uint32_t kind)
{
    const File *file = request->file;
    FileFacts facts;
    Status status = xl_host_examine(file->descriptor, &facts);
    if (status < 0) {
        return status;
    }
    memset(host_pointer(buffer), 0, class_size(kind));
    switch (kind) {
    case BASIC:
        xl_store_times(buffer, &facts);
        store32(buffer + TIMES_SIZE, xl_file_attributes(&facts));
        break;
    case STANDARD:
        store_sizes(buffer, &facts);
        store32(buffer + 16, 1); /* Links */
        store8(buffer + 20, file->delete_on_close);
        store8(buffer + 21, file->is_folder);
        break;
    case INTERNAL:
        store64(buffer, facts.identity);
        break;
    case POSITION:
        store64(buffer, file->position);
        break;
    case ALIGNMENT: /* Any will do */
        break;
    case NETWORK_OPEN:
        store_network_open(buffer, &facts);
        break;
    default:
        return STATUS_INVALID_PARAMETER;
    }
    request->information = class_size(kind);
    return STATUS_SUCCESS;
}

/* The game folder never changes, so what it holds can be neither deleted nor renamed. */
static bool can_vanish(const File *file)
{
    FoundFile original;
    return file->written_path && xl_find_in(xl_options.game_folder, file->relative, &original) < 0;
}

static Status rename_file(File *file, Address information)
{
    enum { REPLACE = 0, ROOT = 4, NAME = 8 };
    char relative[PATH_LIMIT], path[PATH_LIMIT];
    Status status = xl_resolve_name(load32(information + ROOT), information + NAME, relative);
    if (status < 0 || !can_vanish(file)) {
        return status < 0 ? status : STATUS_ACCESS_DENIED;
    }
    FoundFile existing;
    status = xl_find_file(relative, &existing);
    if (status >= 0 && !load8(information + REPLACE)) {
        return STATUS_OBJECT_NAME_COLLISION;
    }
    if (status >= 0 || status == STATUS_OBJECT_NAME_NOT_FOUND) {
        status = xl_prepare_write(relative, path);
    }
    status = status < 0 ? status : xl_host_rename(file->written_path, path);
    if (status < 0) {
        return status;
    }
    free(file->relative);
    free(file->written_path);
    file->relative = xl_copy_text(relative, SIZE_MAX);
    file->written_path = xl_copy_text(path, SIZE_MAX);
    return STATUS_SUCCESS;
}

static Status mark_for_deletion(File *file, bool doomed)
{
    if (doomed && !can_vanish(file)) {
        return STATUS_CANNOT_DELETE;
    }
    if (doomed && file->is_folder && xl_has_entries(file)) {
        return STATUS_DIRECTORY_NOT_EMPTY;
    }
    file->delete_on_close = doomed;
    return STATUS_SUCCESS;
}

/* An allocation larger than the file only promises room. */
static Status resize(const File *file, uint64_t size, bool may_grow)
{
    if (!file->can_write) {
        return STATUS_ACCESS_DENIED;
    }
    FileFacts facts;
    Status status = xl_host_examine(file->descriptor, &facts);
    return status >= 0 && (may_grow || size < facts.size) ? xl_host_resize(file->descriptor, size)
                                                          : status;
}

/* Of the times and attributes, only the time of the last write is kept. */
static Status set_write_time(const File *file, uint64_t time)
{
    if (!file->written_path) {
        return STATUS_ACCESS_DENIED;
    }
    return time ? xl_host_set_write_time(file->descriptor, time) : STATUS_SUCCESS;
}

static Status change(Request *request, Address buffer, uint32_t kind)
{
    File *file = request->file;
    switch (kind) {
    case BASIC:
        return set_write_time(file, load64(buffer + WRITE_TIME));
    case RENAME:
        return rename_file(file, buffer);
    case DISPOSITION:
        return mark_for_deletion(file, load8(buffer));
    case POSITION:
        file->position = load64(buffer);
        return STATUS_SUCCESS;
    case ALLOCATION:
    case END_OF_FILE:
        return resize(file, load64(buffer), kind == END_OF_FILE);
    default:
        return STATUS_INVALID_PARAMETER;
    }
}

enum { VOLUME_SIZE_CLASS = 3, VOLUME_SIZE_LENGTH = 24 };

static Status measure_volume(Request *request, Address buffer, uint32_t kind)
{
    (void)kind;
    uint64_t total, available;
    Status status = xl_host_measure_volume(request->file->descriptor, &total, &available);
    if (status < 0) {
        return status;
    }
    store64(buffer, total / SECTOR_SIZE);
    store64(buffer + 8, available / SECTOR_SIZE);
    store32(buffer + 16, 1); /* Sectors in each of those units */
    store32(buffer + 20, SECTOR_SIZE);
    request->information = VOLUME_SIZE_LENGTH;
    return STATUS_SUCCESS;
}

typedef Status Operation(Request *request, Address buffer, uint32_t kind);

static Status perform(Operation *operation, Handle handle, Address status_block, Address buffer,
                      uint32_t kind)
{
    Request request = {.status_block = status_block};
    Status status = xl_begin_request(handle, &request);
    return status < 0 ? status : xl_finish_request(&request, operation(&request, buffer, kind));
}

static Status query_file(Handle handle, Address status_block, Address buffer, uint32_t size,
                         uint32_t kind)
{
    return size < class_size(kind) ? STATUS_INFO_LENGTH_MISMATCH
                                   : perform(query, handle, status_block, buffer, kind);
}

static Status change_file(Handle handle, Address status_block, Address buffer, uint32_t size,
                          uint32_t kind)
{
    return size < class_size(kind) ? STATUS_INFO_LENGTH_MISMATCH
                                   : perform(change, handle, status_block, buffer, kind);
}

static Status query_volume(Handle handle, Address status_block, Address buffer, uint32_t size,
                           uint32_t kind)
{
    if (kind != VOLUME_SIZE_CLASS) {
        xl_refuse("information class %u is not implemented", kind);
    }
    return size < VOLUME_SIZE_LENGTH ? STATUS_INFO_LENGTH_MISMATCH
                                     : perform(measure_volume, handle, status_block, buffer, kind);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)            \
    FUNCTION(NtQueryFullAttributesFile, query_by_name, 2) \
    FUNCTION(NtQueryInformationFile, query_file, 5)       \
    FUNCTION(NtSetInformationFile, change_file, 5)        \
    FUNCTION(NtQueryVolumeInformationFile, query_volume, 5)
KERNEL_FAMILY(file_information, EXPORTS);
