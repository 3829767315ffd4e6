/* Opening, reading and writing. */
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "address_space.h"
#include "guest_threads.h"
#include "waits.h"

typedef enum { SUPERSEDE, OPEN, CREATE, OPEN_IF, OVERWRITE, OVERWRITE_IF } Disposition;
enum { SUPERSEDED, OPENED, CREATED, OVERWRITTEN };
enum { DIRECTORY_FILE = 1, NON_DIRECTORY_FILE = 0x40, DELETE_ON_CLOSE = 0x1000 };
enum { WRITE_DATA = 2, APPEND_DATA = 4, GENERIC_ALL = 0x10000000, GENERIC_WRITE = 0x40000000 };
/* The root of names such as "game:\file". */
#define DOS_DEVICES_HANDLE 0xFFFFFFFDU
#define AT_END UINT64_MAX
#define AT_POSITION (UINT64_MAX - 1)

Status xl_begin_request(Handle handle, Request *request)
{
    Status status = xl_reference(handle, OBJECT_FILE, &request->object);
    if (status >= 0) {
        request->file = request->object->host;
        pthread_mutex_lock(&request->file->lock);
    }
    return status;
}

static Status report(Address status_block, Status status, uint32_t information)
{
    if (status_block) {
        store32(status_block + 4, information);
        store32(status_block, (uint32_t)status);
    }
    return status;
}

Status xl_finish_request(Request *request, Status status)
{
    pthread_mutex_unlock(&request->file->lock);
    xl_dereference(request->object);
    report(request->status_block, status, request->information);
    if (request->event) {
        xl_apply_to_handle(request->event, OBJECT_EVENT, xl_set_event, 0);
    }
    /* The low bit of the routine is a flag. */
    if (request->apc_routine & ~1U && status >= 0) {
        xl_queue_apc(xl_current_thread(), (Apc){request->apc_routine & ~1U,
                                                {request->apc_argument, request->status_block, 0},
                                                NULL});
    }
    return status;
}

Status xl_resolve_name(Handle root, Address name_string, char *relative)
{
    Request request = {0};
    Status status =
        root && root != DOS_DEVICES_HANDLE ? xl_begin_request(root, &request) : STATUS_SUCCESS;
    if (status < 0) {
        return status;
    }
    char *name = xl_copy_string(name_string);
    status = xl_parse_path(request.file ? request.file->relative : NULL, name, relative);
    if (xl_options.trace_imports) {
        fprintf(stderr, "            path %s\n", name);
    }
    free(name);
    return request.file ? xl_finish_request(&request, status) : status;
}

static void destroy_file(void *host)
{
    File *file = host;
    close(file->descriptor);
    if (file->delete_on_close) {
        remove(file->written_path);
    }
    xl_forget_names(file);
    pthread_mutex_destroy(&file->lock);
    free(file->relative);
    free(file->written_path);
    free(file);
}

static bool copy_contents(const char *source_path, int target)
{
    int source = open(source_path, O_RDONLY | O_CLOEXEC);
    if (source < 0) {
        return false;
    }
    ssize_t copied;
    while ((copied = sendfile(target, source, NULL, INT_MAX)) > 0) {
    }
    close(source);
    return copied == 0;
}

/* Makes `host` a new entry in the write folder: a folder, an empty file or a copy of itself. */
static Status create_entry(const char *relative, HostFile *host, bool is_folder, bool copy)
{
    char path[PATH_MAX];
    Status status = xl_prepare_write(relative, path);
    if (status < 0) {
        return status;
    }
    int descriptor =
        is_folder ? mkdir(path, 0777) : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return xl_host_failure();
    }
    if (copy && !copy_contents(host->path, descriptor)) {
        status = xl_host_failure();
        unlink(path);
    }
    if (!is_folder) {
        close(descriptor);
    }
    return status < 0 ? status : xl_find_file(relative, host);
}

typedef struct {
    Disposition disposition;
    uint32_t options;
    bool writes;
    uint32_t outcome;
} Opening;

static Status find_or_create(const char *relative, Opening *opening, HostFile *host)
{
    Disposition disposition = opening->disposition;
    Status status = xl_find_file(relative, host);
    if (status == STATUS_OBJECT_NAME_NOT_FOUND && disposition != OPEN && disposition != OVERWRITE) {
        opening->outcome = CREATED;
        return create_entry(relative, host, opening->options & DIRECTORY_FILE, false);
    }
    if (status < 0 || disposition == CREATE) {
        return status < 0 ? status : STATUS_OBJECT_NAME_COLLISION;
    }
    bool empties = disposition != OPEN && disposition != OPEN_IF;
    opening->outcome = !empties ? OPENED : disposition == SUPERSEDE ? SUPERSEDED : OVERWRITTEN;
    if (S_ISDIR(host->status.st_mode)) {
        return opening->options & NON_DIRECTORY_FILE || empties ? STATUS_FILE_IS_A_DIRECTORY
                                                                : STATUS_SUCCESS;
    }
    if (opening->options & DIRECTORY_FILE) {
        return STATUS_NOT_A_DIRECTORY;
    }
    return empties || (opening->writes && !host->is_writable)
               ? create_entry(relative, host, false, !empties)
               : STATUS_SUCCESS;
}

static Status open_host_file(const char *relative, uint32_t access, Opening *opening, File **result)
{
    HostFile host;
    Status status = find_or_create(relative, opening, &host);
    if (status < 0) {
        return status;
    }
    if (opening->options & DELETE_ON_CLOSE && !host.is_writable) {
        return STATUS_CANNOT_DELETE;
    }
    bool is_folder = S_ISDIR(host.status.st_mode), can_write = opening->writes && !is_folder;
    int descriptor = open(host.path, (can_write ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (descriptor < 0) {
        return xl_host_failure();
    }
    *result = xl_allocated(malloc(sizeof **result));
    **result = (File){
        .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
        .relative = xl_allocated(strdup(relative)),
        .written_path = host.is_writable && *relative ? xl_allocated(strdup(host.path)) : NULL,
        .descriptor = descriptor,
        .is_folder = is_folder,
        .can_write = can_write,
        .only_appends = !(access & (WRITE_DATA | GENERIC_ALL | GENERIC_WRITE)),
        .delete_on_close = opening->options & DELETE_ON_CLOSE && *relative,
    };
    return STATUS_SUCCESS;
}

static Status create_file(Address handle_pointer, uint32_t access, Address attributes,
                          Address status_block, Address initial_size, uint32_t file_attributes,
                          uint32_t sharing, uint32_t disposition, uint32_t options)
{
    (void)initial_size, (void)file_attributes, (void)sharing;
    Opening opening = {(Disposition)disposition, options,
                       access & (WRITE_DATA | APPEND_DATA | GENERIC_ALL | GENERIC_WRITE), 0};
    char relative[PATH_MAX];
    File *file = NULL;
    Status status = disposition > OVERWRITE_IF
                        ? STATUS_INVALID_PARAMETER
                        : xl_resolve_name(load32(attributes + ATTRIBUTES_ROOT),
                                          load32(attributes + ATTRIBUTES_NAME), relative);
    if (status >= 0) {
        status = open_host_file(relative, access, &opening, &file);
    }
    if (!file) {
        return report(status_block, status, 0);
    }
    Object *object = xl_create_object(OBJECT_FILE);
    object->host = file;
    object->destroy = destroy_file;
    /* No request is ever outstanding, so a wait for the file ends at once. */
    xl_initialize_header(object->body, TYPE_NOTIFICATION_EVENT, 1);
    return report(status_block, xl_publish(object, 0, handle_pointer), opening.outcome);
}

static Status open_file(Address handle_pointer, uint32_t access, Address attributes,
                        Address status_block, uint32_t sharing, uint32_t options)
{
    return create_file(handle_pointer, access, attributes, status_block, 0, 0, sharing, OPEN,
                       options);
}

static Status seek(File *file, Address offset_pointer, bool writing)
{
    uint64_t offset = offset_pointer ? load64(offset_pointer) : AT_POSITION;
    if (file->is_folder) {
        return STATUS_INVALID_DEVICE_REQUEST;
    }
    if (writing && !file->can_write) {
        return STATUS_ACCESS_DENIED;
    }
    if (writing && (offset == AT_END || file->only_appends)) {
        file->position = (uint64_t)lseek(file->descriptor, 0, SEEK_END);
    } else if (offset != AT_POSITION) {
        file->position = offset;
    }
    return STATUS_SUCCESS;
}

/* Moves bytes at the file's position, and adds them to the request's count. */
static Status transfer(Request *request, Address buffer, uint32_t size, bool writing)
{
    File *file = request->file;
    if ((uint64_t)buffer + size > PPC_MEMORY_SIZE) {
        return STATUS_ACCESS_VIOLATION;
    }
    while (size) {
        off_t position = (off_t)file->position;
        ssize_t moved = writing ? pwrite(file->descriptor, host_pointer(buffer), size, position)
                                : pread(file->descriptor, host_pointer(buffer), size, position);
        if (moved == 0) {
            return request->information ? STATUS_SUCCESS : STATUS_END_OF_FILE;
        }
        if (moved < 0 && errno != EINTR) {
            return xl_host_failure();
        }
        uint32_t count = (uint32_t)MAXIMUM(moved, 0);
        file->position += count;
        request->information += count;
        buffer += count;
        size -= count;
    }
    return STATUS_SUCCESS;
}

/* `buffer` is a list with the address of each page of it. */
static Status transfer_pages(Request *request, Address buffer, uint32_t size, bool writing)
{
    Status status = STATUS_SUCCESS;
    for (uint64_t done = 0; status >= 0 && done < size; done += SMALL_PAGE, buffer += 4) {
        status = transfer(request, load32(buffer), MINIMUM(size - done, SMALL_PAGE), writing);
    }
    return status;
}

/* The four calls that move data take the same arguments. */
#define DEFINE_TRANSFER(name, method, writing)                                                   \
    static Status name(Handle handle, Handle event, Address apc_routine, Address apc_argument,   \
                       Address status_block, Address buffer, uint32_t size, Address offset)      \
    {                                                                                            \
        Request request = {.event = event,                                                       \
                           .apc_routine = apc_routine,                                           \
                           .apc_argument = apc_argument,                                         \
                           .status_block = status_block};                                        \
        Status status = xl_begin_request(handle, &request);                                      \
        if (status < 0) {                                                                        \
            return status;                                                                       \
        }                                                                                        \
        status = seek(request.file, offset, writing);                                            \
        return xl_finish_request(&request,                                                       \
                                 status < 0 ? status : method(&request, buffer, size, writing)); \
    }
DEFINE_TRANSFER(read_file, transfer, false)
DEFINE_TRANSFER(write_file, transfer, true)
DEFINE_TRANSFER(read_pages, transfer_pages, false)
DEFINE_TRANSFER(write_pages, transfer_pages, true)

static Status flush_file(Handle handle, Address status_block)
{
    Request request = {.status_block = status_block};
    Status status = xl_begin_request(handle, &request);
    if (status < 0) {
        return status;
    }
    bool failed = request.file->can_write && fdatasync(request.file->descriptor) != 0;
    return xl_finish_request(&request, failed ? xl_host_failure() : STATUS_SUCCESS);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)  \
    FUNCTION(NtCreateFile, create_file, 9)      \
    FUNCTION(NtOpenFile, open_file, 6)          \
    FUNCTION(NtReadFile, read_file, 8)          \
    FUNCTION(NtWriteFile, write_file, 8)        \
    FUNCTION(NtReadFileScatter, read_pages, 8)  \
    FUNCTION(NtWriteFileGather, write_pages, 8) \
    FUNCTION(NtFlushBuffersFile, flush_file, 2)
KERNEL_FAMILY(file, EXPORTS);
