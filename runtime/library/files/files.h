/* Open files and folders. Every request completes before its call returns, even one that the call
 * reports as pending. */
#pragma once
#include "../threads/objects.h"
#include "paths.h"
#include "spellings.h"

/* The options of opening that make up a file's mode, and those of them that make calls wait. */
enum { MODE_OPTIONS = 0x103E, SYNCHRONOUS_OPTIONS = 0x30 };

typedef struct {
    HostLock lock; /* Held for the whole of a request, which may name the file again */
    char *relative;
    char *written_path; /* Null unless it is in the write folder */
    Descriptor descriptor;
    bool is_folder, can_write, only_appends, delete_on_close;
    uint32_t access, mode, priority; /* As the guest asked for them */
    Object *port;                    /* Null, or referenced and told of each transfer */
    uint32_t port_key;
    uint64_t position; /* In a folder: the index of the next name */
    bool is_listed;
    char **names;
    size_t name_count, name_capacity;
} File;

/* One call on a file, and where to report how it went. */
typedef struct {
    Handle event;
    Address apc_routine, apc_argument;
    Address status_block;
    uint32_t information; /* Goes to the status block: mostly a count of bytes */
    Object *object;
    File *file;
} Request;

/* Finds and locks the file. If that succeeds, xl_finish_request must follow. */
Status xl_begin_request(Handle handle, Request *request);
Status xl_finish_request(Request *request, Status status);

/* Fills in the status block, if there is one, and returns `status`. */
Status xl_report(Address status_block, Status status, uint32_t information);

/* `root` may be the handle of an open folder; `name` is an ANSI_STRING. */
Status xl_resolve_name(Handle root, Address name, char *relative);

/* What a completion port hands to a thread that asks. */
typedef struct {
    uint32_t key, context;
    Status status;
    uint32_t information;
} Packet;

void xl_post_packet(Object *port, Packet packet);

void xl_forget_names(File *file);
bool xl_has_entries(const File *folder);

/* Stores the four times of a file, as each kind of information has them. */
void xl_store_times(Address times, const FileFacts *facts);
uint32_t xl_file_attributes(const FileFacts *facts);
uint64_t xl_allocated_size(const FileFacts *facts);
