/* Opening, reading and writing. */
#include "files.h"

#include "../memory/address_space.h"
#include "../memory/protection.h"
#include "../threads/guest_threads.h"
#include "../threads/waits.h"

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
    Status status = request->event
                        ? xl_apply_to_handle(request->event, OBJECT_EVENT, xl_reset_event, 0)
                        : STATUS_SUCCESS;
    status = status < 0 ? status : xl_reference(handle, OBJECT_FILE, &request->object);
    if (status >= 0) {
        request->file = request->object->host;
        xl_lock(&request->file->lock);
    }
    return status;
}

Status xl_report(Address status_block, Status status, uint32_t information)
{
    if (status_block) {
        store32(status_block + 4, information);
        store32(status_block, (uint32_t)status);
    }
    return status;
}

Status xl_finish_request(Request *request, Status status)
{
    xl_unlock(&request->file->lock);
    xl_dereference(request->object);
    xl_report(request->status_block, status, request->information);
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
    xl_trace("            path %s\n", name);
    free(name);
    return request.file ? xl_finish_request(&request, status) : status;
}

static void destroy_file(void *host)
{
    File *file = host;
    xl_host_close(file->descriptor);
    if (file->delete_on_close) {
        xl_host_remove(file->written_path);
        xl_entry_changed(file->written_path);
    }
    if (file->port) {
        xl_dereference(file->port);
    }
    xl_forget_names(file);
    free(file->relative);
    free(file->written_path);
    free(file);
}

/* Moves `*size` bytes unless the file ends or it fails, and stores how many it did move. */
static Status transfer_all(Descriptor descriptor, bool writing, uint64_t position, uint8_t *buffer,
                           uint32_t *size)
{
    Status status = STATUS_SUCCESS;
    uint32_t done = 0;
    for (uint32_t count = 1; status >= 0 && count && done < *size; done += count) {
        count = *size - done;
        status = xl_host_transfer(descriptor, writing, position + done, buffer + done, &count);
    }
    *size = done;
    return status;
}

static Status copy_contents(const char *source_path, Descriptor target)
{
    enum { BLOCK_SIZE = 1 << 18 };
    Descriptor source;
    Status status = xl_host_open(source_path, OPEN_TO_READ, &source);
    if (status < 0) {
        return status;
    }
    uint8_t *block = xl_allocated(malloc(BLOCK_SIZE));
    uint32_t size = BLOCK_SIZE;
    for (uint64_t position = 0; status >= 0 && size == BLOCK_SIZE; position += size) {
        status = transfer_all(source, false, position, block, &size);
        status = status < 0 ? status : transfer_all(target, true, position, block, &size);
    }
    free(block);
    xl_host_close(source);
    return status;
}

/* It is empty unless there is an `original` to copy. */
static Status create_host_file(const char *path, const char *original)
{
    Descriptor descriptor;
    Status status = xl_host_open(path, OPEN_TO_REPLACE, &descriptor);
    if (status < 0) {
        return status;
    }
    status = original ? copy_contents(original, descriptor) : STATUS_SUCCESS;
    xl_host_close(descriptor);
    if (status < 0) {
        xl_host_remove(path);
    }
    return status;
}

/* Makes `found` a new entry in the write folder: a folder, an empty file or a copy of itself. */
static Status create_entry(const char *relative, FoundFile *found, bool is_folder, bool copy)
{
    char path[PATH_LIMIT];
    Status status = xl_prepare_write(relative, path);
    if (status >= 0) {
        status = is_folder ? xl_host_create_folder(path)
                           : create_host_file(path, copy ? found->path : NULL);
        xl_entry_changed(path);
    }
    return status < 0 ? status : xl_find_file(relative, found);
}

typedef struct {
    Disposition disposition;
    uint32_t options;
    bool writes;
    uint32_t outcome;
} Opening;

static Status find_or_create(const char *relative, Opening *opening, FoundFile *found)
{
    Disposition disposition = opening->disposition;
    Status status = xl_find_file(relative, found);
    if (status == STATUS_OBJECT_NAME_NOT_FOUND && disposition != OPEN && disposition != OVERWRITE) {
        opening->outcome = CREATED;
        return create_entry(relative, found, opening->options & DIRECTORY_FILE, false);
    }
    if (status < 0 || disposition == CREATE) {
        return status < 0 ? status : STATUS_OBJECT_NAME_COLLISION;
    }
    bool empties = disposition != OPEN && disposition != OPEN_IF;
    opening->outcome = !empties ? OPENED : disposition == SUPERSEDE ? SUPERSEDED : OVERWRITTEN;
    if (found->facts.is_folder) {
        return opening->options & NON_DIRECTORY_FILE || empties ? STATUS_FILE_IS_A_DIRECTORY
                                                                : STATUS_SUCCESS;
    }
    if (opening->options & DIRECTORY_FILE) {
        return STATUS_NOT_A_DIRECTORY;
    }
    return empties || (opening->writes && !found->is_writable)
               ? create_entry(relative, found, false, !empties)
               : STATUS_SUCCESS;
}

static Status open_host_file(const char *relative, uint32_t access, Opening *opening, File **result)
{
    FoundFile found;
    Status status = find_or_create(relative, opening, &found);
    if (status < 0) {
        return status;
    }
    if (opening->options & DELETE_ON_CLOSE && !found.is_writable) {
        return STATUS_CANNOT_DELETE;
    }
    bool is_folder = found.facts.is_folder, can_write = opening->writes && !is_folder;
    OpenMode mode = found.is_writable ? OPEN_TO_DATE : OPEN_TO_READ;
    Descriptor descriptor;
    status = xl_host_open(found.path, can_write ? OPEN_TO_WRITE : mode, &descriptor);
    if (status < 0) {
        return status;
    }
    *result = xl_allocated(malloc(sizeof **result));
    **result = (File){
        .lock = HOST_LOCK_INITIALIZER,
        .relative = xl_copy_text(relative, SIZE_MAX),
        .written_path = found.is_writable && *relative ? xl_copy_text(found.path, SIZE_MAX) : NULL,
        .descriptor = descriptor,
        .is_folder = is_folder,
        .can_write = can_write,
        .access = access,
        .mode = opening->options & MODE_OPTIONS,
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
    char relative[PATH_LIMIT];
    File *file = NULL;
    Status status = disposition > OVERWRITE_IF || !attributes
                        ? STATUS_INVALID_PARAMETER
                        : xl_resolve_name(load32(attributes + ATTRIBUTES_ROOT),
                                          load32(attributes + ATTRIBUTES_NAME), relative);
    if (status >= 0) {
        status = open_host_file(relative, access, &opening, &file);
    }
    if (!file) {
        return xl_report(status_block, status, 0);
    }
    Object *object = xl_create_object(OBJECT_FILE);
    object->host = file;
    object->destroy = destroy_file;
    /* No request is ever outstanding, so a wait for the file ends at once. */
    xl_initialize_header(object->body, TYPE_NOTIFICATION_EVENT, 1);
    return xl_report(status_block, xl_publish(object, 0, handle_pointer), opening.outcome);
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
        FileFacts facts;
        Status status = xl_host_examine(file->descriptor, &facts);
        file->position = status < 0 ? file->position : facts.size;
        return status;
    }
    if (offset != AT_POSITION) {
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
    xl_prepare_buffer(buffer, writing ? 0 : size);
    Status status;
    do {
        uint32_t moved = size;
        status =
            transfer_all(file->descriptor, writing, file->position, host_pointer(buffer), &moved);
        file->position += moved;
        request->information += moved;
        buffer += moved;
        size -= moved;
    } while (status == STATUS_ACCESS_VIOLATION && xl_restore_access(buffer, size, !writing));
    return status >= 0 && size && !request->information ? STATUS_END_OF_FILE : status;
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

/* Games that open a file for asynchronous use wait for its event, APC or port only if the call
 * says "pending". What fails, as at the end of the file, fails at once. */
static Status finish_transfer(Request *request, Status status)
{
    const File *file = request->file;
    bool is_pending = status >= 0 && !(file->mode & SYNCHRONOUS_OPTIONS);
    /* A thread that takes the packet reads the status block, and may then free it. */
    xl_lock_objects();
    if (status >= 0 && file->port && request->apc_argument) {
        xl_post_packet(file->port, (Packet){file->port_key, request->apc_argument, status,
                                            request->information});
    }
    xl_finish_request(request, status);
    xl_unlock_objects();
    return is_pending ? STATUS_PENDING : status;
}

/* The four calls that move data take the same arguments. */
#define DEFINE_TRANSFER(name, method, writing)                                                 \
    static Status name(Handle handle, Handle event, Address apc_routine, Address apc_argument, \
                       Address status_block, Address buffer, uint32_t size, Address offset)    \
    {                                                                                          \
        Request request = {.event = event,                                                     \
                           .apc_routine = apc_routine,                                         \
                           .apc_argument = apc_argument,                                       \
                           .status_block = status_block};                                      \
        Status status = xl_begin_request(handle, &request);                                    \
        if (status < 0) {                                                                      \
            return xl_report(status_block, status, 0);                                         \
        }                                                                                      \
        status = seek(request.file, offset, writing);                                          \
        return finish_transfer(&request,                                                       \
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
    const File *file = request.file;
    return xl_finish_request(&request,
                             file->can_write ? xl_host_flush(file->descriptor) : STATUS_SUCCESS);
}

/* No request is ever outstanding, so there is only the handle to check. */
static Status cancel_requests(Handle handle, Address status_block)
{
    Request request = {.status_block = status_block};
    Status status = xl_begin_request(handle, &request);
    return status < 0 ? status : xl_finish_request(&request, status);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)   \
    FUNCTION(NtCancelIoFile, cancel_requests, 2) \
    FUNCTION(NtCreateFile, create_file, 9)       \
    FUNCTION(NtOpenFile, open_file, 6)           \
    FUNCTION(NtReadFile, read_file, 8)           \
    FUNCTION(NtWriteFile, write_file, 8)         \
    FUNCTION(NtReadFileScatter, read_pages, 8)   \
    FUNCTION(NtWriteFileGather, write_pages, 8)  \
    FUNCTION(NtFlushBuffersFile, flush_file, 2)
KERNEL_FAMILY(file, EXPORTS);
