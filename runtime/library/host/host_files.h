/* The host's files. Paths are UTF-8, and may have slashes on any host. */
#pragma once
#include "../kernel.h"

/* Every path buffer holds PATH_LIMIT bytes. */
enum { PATH_LIMIT = 4096, NAME_LIMIT = 255 };

typedef intptr_t Descriptor;

typedef struct {
    bool is_folder;
    uint64_t size; /* 0 for a folder */
    uint64_t identity;
    uint64_t accessed, written, changed; /* As xl_system_time has it */
} FileFacts;

/* Whether its folder has such an entry, be it a link that leads nowhere. */
bool xl_host_has_entry(const char *path);
/* The absolute path, with no links, and with a slash before each component but nowhere else: that
 * of a POSIX host's root is empty. */
bool xl_host_real_path(const char *path, char *real);
/* Fails for what is neither a file nor a folder. */
Status xl_host_examine_path(const char *path, FileFacts *facts);
/* Calls `visit` with each name in the folder but "." and "..", if it can be read. */
void xl_host_list(const char *path, void (*visit)(const char *name, void *context), void *context);
Status xl_host_create_folder(const char *path);
/* Replaces a file that has the new name. */
Status xl_host_rename(const char *path, const char *new_path);
/* For a file or an empty folder. */
void xl_host_remove(const char *path);

/* Each allows what those before it do. The last makes the file empty, or creates it. */
typedef enum { OPEN_TO_READ, OPEN_TO_DATE, OPEN_TO_WRITE, OPEN_TO_REPLACE } OpenMode;

/* The first two modes also open a folder. What is open may still be renamed or removed. */
Status xl_host_open(const char *path, OpenMode mode, Descriptor *descriptor);
void xl_host_close(Descriptor descriptor);
/* Moves some of the `*size` bytes, and stores how many: none only at the end of the file. */
Status xl_host_transfer(Descriptor descriptor, bool writing, uint64_t position, void *buffer,
                        uint32_t *size);
Status xl_host_flush(Descriptor descriptor);
Status xl_host_examine(Descriptor descriptor, FileFacts *facts);
Status xl_host_resize(Descriptor descriptor, uint64_t size);
Status xl_host_set_write_time(Descriptor descriptor, uint64_t time);
/* In bytes, for the volume that holds it. */
Status xl_host_measure_volume(Descriptor descriptor, uint64_t *total, uint64_t *available);
