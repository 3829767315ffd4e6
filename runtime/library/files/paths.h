/* From the guest's names for files to the host's. The guest sees one volume: the write folder laid
 * over the game folder. A *relative path* is one within it, with slashes and no "." or "..". */
#pragma once
#include "../host/host_files.h"

/* `folder` is the relative path that the name starts from, or null if it names a drive or device.
 */
Status xl_parse_path(const char *folder, const char *name, char *relative);

typedef struct {
    char path[PATH_LIMIT];
    FileFacts facts;
    bool is_writable; /* It is in the write folder */
} FoundFile;

/* Both ignore letter case, and refuse a link that leads out of the folder. */
Status xl_find_in(const char *root, const char *relative, FoundFile *file);
Status xl_find_file(const char *relative, FoundFile *file);

/* Where in the write folder the file belongs. Creates the folders above it. */
Status xl_prepare_write(const char *relative, char *path);
