/* Asking about files and the volume, and changing files other than by writing. */
#include "files.h"

#include <stdio.h>

/* FILE_INFORMATION_CLASS */
enum {
    BASIC = 4,
    STANDARD = 5,
    INTERNAL = 6,
    EXTENDED_ATTRIBUTES = 7,
    ACCESS = 8,
    NAME = 9,
    RENAME = 10,
    LINK = 11,
    DISPOSITION = 13,
    POSITION = 14,
    MODE = 16,
    ALIGNMENT = 17,
    ALLOCATION = 19,
    END_OF_FILE = 20,
    MOUNT_PARTITION = 23,
    MOUNT_PARTITIONS = 24,
    SECTOR = 26,
    XCTD_COMPRESSION = 27,
    COMPLETION = 30,
    PRIORITY = 32,
    NETWORK_OPEN = 34,
    ATTRIBUTE_TAG = 35,
    CLASS_COUNT
};

/* FS_INFORMATION_CLASS */
enum { VOLUME_LABEL = 1, VOLUME_SIZE = 3, VOLUME_DEVICE = 4, VOLUME_ATTRIBUTES = 5 };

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

/* Stores the length of the text, and behind that as much of the text as the buffer has room for. */
static Status store_text(Request *request, Address buffer, uint32_t size, uint32_t offset,
                         const char *text)
{
    uint32_t length = (uint32_t)strlen(text), start = offset + 4;
    uint32_t copied = MINIMUM(length, size - start);
    store32(buffer + offset, length);
    memcpy(host_pointer(buffer + start), text, copied);
    request->information = start + copied;
    return copied < length ? STATUS_BUFFER_OVERFLOW : STATUS_SUCCESS;
}

static Status store_name(Request *request, Address buffer, uint32_t size)
{
    char name[PATH_LIMIT + 1];
    snprintf(name, sizeof name, "/%s", request->file->relative);
    for (char *slash = name; (slash = strchr(slash, '/'));) {
        *slash = '\\';
    }
    return store_text(request, buffer, size, 0, name);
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

static Status query(Request *request, Address buffer, uint32_t size, uint32_t kind)
{
    const File *file = request->file;
    FileFacts facts;
    Status status = xl_host_examine(file->descriptor, &facts);
    if (status < 0) {
        return status;
    }
    memset(host_pointer(buffer), 0, request->information);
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
    case ACCESS:
        store32(buffer, file->access);
        break;
    case NAME:
        return store_name(request, buffer, size);
    case MODE:
        store32(buffer, file->mode);
        break;
    case ALLOCATION:
        store64(buffer, xl_allocated_size(&facts));
        break;
    case SECTOR: /* Games sort and tell apart their files by it */
        store32(buffer, (uint32_t)(facts.identity ^ facts.identity >> 32));
        break;
    case XCTD_COMPRESSION: /* The answer for a file that is not compressed */
        return STATUS_INVALID_PARAMETER;
    case PRIORITY:
        store32(buffer, file->priority);
        break;
    case NETWORK_OPEN:
        store_network_open(buffer, &facts);
        break;
    case ATTRIBUTE_TAG:
        store32(buffer, xl_file_attributes(&facts));
        break;
    default: /* Any alignment will do, and there are no extended attributes */
        break;
    }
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
    enum { REPLACE = 0, ROOT = 4, NEW_NAME = 8 };
    char relative[PATH_LIMIT], path[PATH_LIMIT];
    Status status = xl_resolve_name(load32(information + ROOT), information + NEW_NAME, relative);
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
    xl_entry_changed(file->written_path);
    xl_entry_changed(path);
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

static Status attach_port(File *file, Address information)
{
    if (file->port) {
        return STATUS_INVALID_PARAMETER;
    }
    file->port_key = load32(information + 4);
    return xl_reference(load32(information), OBJECT_PORT, &file->port);
}

/* Whether calls wait is settled when the file is opened. */
static void set_mode(File *file, uint32_t mode)
{
    enum { WRITE_THROUGH = 2, SEQUENTIAL_ONLY = 4, CHANGEABLE = WRITE_THROUGH | SEQUENTIAL_ONLY };
    file->mode = (file->mode & ~(uint32_t)CHANGEABLE) | (mode & CHANGEABLE);
}

static Status change(Request *request, Address buffer, uint32_t size, uint32_t kind)
{
    (void)size;
    File *file = request->file;
    switch (kind) {
    case BASIC:
        return set_write_time(file, load64(buffer + WRITE_TIME));
    case RENAME:
        return rename_file(file, buffer);
    case DISPOSITION:
        request->information = 0;
        return mark_for_deletion(file, load8(buffer));
    case POSITION:
        file->position = load64(buffer);
        return STATUS_SUCCESS;
    case ALLOCATION:
    case END_OF_FILE:
        return resize(file, load64(buffer), kind == END_OF_FILE);
    case MODE:
        set_mode(file, load32(buffer));
        return STATUS_SUCCESS;
    case COMPLETION:
        return attach_port(file, buffer);
    case PRIORITY:
        file->priority = load32(buffer);
        return STATUS_SUCCESS;
    default: /* The volume has neither links nor partitions */
        return STATUS_INVALID_PARAMETER;
    }
}

static Status measure_volume(const File *file, Address buffer)
{
    uint64_t total, available;
    Status status = xl_host_measure_volume(file->descriptor, &total, &available);
    if (status >= 0) {
        store64(buffer, total / SECTOR_SIZE);
        store64(buffer + 8, available / SECTOR_SIZE);
        store32(buffer + 16, 1); /* Sectors in each of those units */
        store32(buffer + 20, SECTOR_SIZE);
    }
    return status;
}

static Status describe_volume(Request *request, Address buffer, uint32_t size, uint32_t kind)
{
    enum { LABEL_OFFSET = 17, DEVICE_UNKNOWN = 0x22 };
    memset(host_pointer(buffer), 0, request->information);
    switch (kind) {
    case VOLUME_SIZE:
        return measure_volume(request->file, buffer);
    case VOLUME_DEVICE:
        store32(buffer, DEVICE_UNKNOWN);
        return STATUS_SUCCESS;
    case VOLUME_ATTRIBUTES:
        store32(buffer + 4, NAME_LIMIT);
        return store_text(request, buffer, size, 8, "STFS");
    default: /* It has no date, serial number or label */
        request->information = LABEL_OFFSET;
        return STATUS_SUCCESS;
    }
}

typedef struct {
    /* Finds the size of the class in the request's `information`. */
    Status (*perform)(Request *request, Address buffer, uint32_t size, uint32_t kind);
    uint8_t class_sizes[CLASS_COUNT]; /* 0 for a class that it does not have */
} Operation;

static const Operation querying = {query,
                                   {[BASIC] = 40,
                                    [STANDARD] = 24,
                                    [INTERNAL] = 8,
                                    [EXTENDED_ATTRIBUTES] = 4,
                                    [ACCESS] = 4,
                                    [NAME] = 8,
                                    [POSITION] = 8,
                                    [MODE] = 4,
                                    [ALIGNMENT] = 4,
                                    [ALLOCATION] = 8,
                                    [SECTOR] = 4,
                                    [XCTD_COMPRESSION] = 4,
                                    [PRIORITY] = 4,
                                    [NETWORK_OPEN] = 56,
                                    [ATTRIBUTE_TAG] = 8}};
static const Operation changing = {change,
                                   {[BASIC] = 40,
                                    [RENAME] = 16,
                                    [LINK] = 16,
                                    [DISPOSITION] = 1,
                                    [POSITION] = 8,
                                    [MODE] = 4,
                                    [ALLOCATION] = 8,
                                    [END_OF_FILE] = 8,
                                    [MOUNT_PARTITION] = 8,
                                    [MOUNT_PARTITIONS] = 152,
                                    [COMPLETION] = 8,
                                    [PRIORITY] = 4}};
static const Operation querying_volume = {
    describe_volume,
    {[VOLUME_LABEL] = 24, [VOLUME_SIZE] = 24, [VOLUME_DEVICE] = 8, [VOLUME_ATTRIBUTES] = 16}};

static Status perform(const Operation *operation, Handle handle, Address status_block,
                      Address buffer, uint32_t size, uint32_t kind)
{
    uint32_t class_size = kind < CLASS_COUNT ? operation->class_sizes[kind] : 0;
    if (!class_size || size < class_size) {
        return class_size ? STATUS_INFO_LENGTH_MISMATCH : STATUS_INVALID_INFO_CLASS;
    }
    Request request = {.status_block = status_block, .information = class_size};
    Status status = xl_begin_request(handle, &request);
    if (status < 0) {
        return status;
    }
    status = operation->perform(&request, buffer, size, kind);
    if (status < 0 && status != STATUS_BUFFER_OVERFLOW) {
        request.information = 0;
    }
    return xl_finish_request(&request, status);
}

static Status query_file(Handle handle, Address status_block, Address buffer, uint32_t size,
                         uint32_t kind)
{
    return perform(&querying, handle, status_block, buffer, size, kind);
}

static Status change_file(Handle handle, Address status_block, Address buffer, uint32_t size,
                          uint32_t kind)
{
    return perform(&changing, handle, status_block, buffer, size, kind);
}

static Status query_volume(Handle handle, Address status_block, Address buffer, uint32_t size,
                           uint32_t kind)
{
    return perform(&querying_volume, handle, status_block, buffer, size, kind);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)            \
    FUNCTION(NtQueryFullAttributesFile, query_by_name, 2) \
    FUNCTION(NtQueryInformationFile, query_file, 5)       \
    FUNCTION(NtSetInformationFile, change_file, 5)        \
    FUNCTION(NtQueryVolumeInformationFile, query_volume, 5)
KERNEL_FAMILY(file_information, EXPORTS);
