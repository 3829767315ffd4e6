#include "paths.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "objects.h"

#define GAME_DEVICE "\\Device\\Cdrom0"
enum { LINK_DEPTH_LIMIT = 8 };

/* A drive name, such as "save:", that the guest has given to a place. */
typedef struct Link {
    char *name, *target;
    struct Link *next;
} Link;

static Link *links; /* Needs the objects locked */

static bool is_separator(char character)
{
    return character == '\\' || character == '/';
}

/* What follows the prefix, if that ends where a component or a drive name does; else null. */
static const char *after_prefix(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);
    return length && strncasecmp(path, prefix, length) == 0 &&
                   (!path[length] || is_separator(path[length]) || prefix[length - 1] == ':')
               ? path + length
               : NULL;
}

static const char *without_namespace(const char *path)
{
    const char *rest = after_prefix(path, "\\??");
    rest = rest ? rest : after_prefix(path, "\\System??");
    return rest && *rest ? rest + 1 : path;
}

/* Replaces the drive name that starts the path by its target. */
static bool follow_link(char *path)
{
    const char *name = without_namespace(path), *rest = NULL, *target = GAME_DEVICE;
    xl_lock_objects();
    for (const Link *link = links; link && !rest; link = link->next) {
        rest = after_prefix(name, link->name);
        target = rest ? link->target : target;
    }
    rest = rest ? rest : after_prefix(name, "game:");
    rest = rest ? rest : after_prefix(name, "d:");
    char replaced[PATH_MAX];
    bool followed = rest && snprintf(replaced, PATH_MAX, "%s\\%s", target, rest) < PATH_MAX;
    xl_unlock_objects();
    if (followed) {
        memcpy(path, replaced, strlen(replaced) + 1);
    }
    return followed;
}

static Status append_components(char *relative, const char *path)
{
    for (size_t length = 0; *(path += length + strspn(path + length, "\\/"));) {
        length = strcspn(path, "\\/");
        size_t used = strlen(relative);
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            if (!used) {
                return STATUS_OBJECT_NAME_INVALID;
            }
            char *slash = strrchr(relative, '/');
            *(slash ? slash : relative) = '\0';
        } else if (strcspn(path, "\"*:<>?|") < length || length > NAME_MAX ||
                   used + length + 2 > PATH_MAX) {
            return STATUS_OBJECT_NAME_INVALID;
        } else if (length != 1 || *path != '.') {
            sprintf(relative + used, "%s%.*s", used ? "/" : "", (int)length, path);
        }
    }
    return STATUS_SUCCESS;
}

Status xl_parse_path(const char *folder, const char *name, char *relative)
{
    snprintf(relative, PATH_MAX, "%s", folder ? folder : "");
    if (folder) {
        return append_components(relative, name);
    }
    char path[PATH_MAX];
    if (snprintf(path, PATH_MAX, "%s", name) >= PATH_MAX) {
        return STATUS_OBJECT_NAME_INVALID;
    }
    for (int depth = 0; depth < LINK_DEPTH_LIMIT && follow_link(path); depth++) {
    }
    const char *rest = after_prefix(path, GAME_DEVICE);
    return rest ? append_components(relative, rest) : STATUS_OBJECT_PATH_NOT_FOUND;
}

Status xl_host_failure(void)
{
    switch (errno) {
    case EACCES:
    case EPERM:
    case EROFS:
        return STATUS_ACCESS_DENIED;
    case EEXIST:
        return STATUS_OBJECT_NAME_COLLISION;
    case EFAULT:
        return STATUS_ACCESS_VIOLATION;
    case EINVAL:
        return STATUS_INVALID_PARAMETER;
    case EMFILE:
        return STATUS_INSUFFICIENT_RESOURCES;
    case ENOENT:
    case ENOTDIR:
        return STATUS_OBJECT_PATH_NOT_FOUND;
    case ENOSPC:
        return STATUS_DISK_FULL;
    default:
        return STATUS_UNSUCCESSFUL;
    }
}

/* Respells the last component of `path`, which starts at `name`, as its folder has it. Among
 * several spellings the exact one wins, and then the lowest. */
static bool respell(char *path, char *name)
{
    struct stat status;
    if (lstat(path, &status) == 0) {
        return true;
    }
    name[-1] = '\0';
    DIR *folder = opendir(path);
    name[-1] = '/';
    bool found = false;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strcasecmp(entry->d_name, name) == 0 && (!found || strcmp(entry->d_name, name) < 0)) {
            memcpy(name, entry->d_name, strlen(name));
            found = true;
        }
    }
    if (folder) {
        closedir(folder);
    }
    return found;
}

static bool stays_inside(const char *root, const char *path)
{
    char real[PATH_MAX];
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    return realpath(path, real) && strncmp(real, root, length) == 0 &&
           (real[length] == '/' || real[length] == '\0');
}

/* Fills in all of `path` even where only its last component is missing. */
static Status walk(const char *root, const char *relative, bool create_folders, char *path)
{
    char real_root[PATH_MAX];
    if (!root || !realpath(root, real_root)) {
        return STATUS_OBJECT_PATH_NOT_FOUND;
    }
    if (snprintf(path, PATH_MAX, "%s/%s", real_root, relative) >= PATH_MAX) {
        return STATUS_OBJECT_NAME_INVALID;
    }
    for (char *name = path + strlen(real_root) + 1; *name;) {
        char *end = name + strcspn(name, "/");
        bool is_last = !*end;
        *end = '\0';
        if (!respell(path, name) && (is_last || !create_folders || mkdir(path, 0777) != 0)) {
            return is_last ? STATUS_OBJECT_NAME_NOT_FOUND : STATUS_OBJECT_PATH_NOT_FOUND;
        }
        if (!stays_inside(real_root, path)) {
            return STATUS_ACCESS_DENIED;
        }
        *end = is_last ? '\0' : '/';
        name = end + !is_last;
    }
    return STATUS_SUCCESS;
}

Status xl_find_in(const char *root, const char *relative, HostFile *file)
{
    Status status = walk(root, relative, false, file->path);
    if (status < 0) {
        return status;
    }
    if (stat(file->path, &file->status) != 0) {
        return xl_host_failure();
    }
    return S_ISREG(file->status.st_mode) || S_ISDIR(file->status.st_mode) ? STATUS_SUCCESS
                                                                          : STATUS_ACCESS_DENIED;
}

Status xl_find_file(const char *relative, HostFile *file)
{
    Status written = xl_find_in(xl_options.write_folder, relative, file);
    file->is_writable = written >= 0;
    if (file->is_writable) {
        return written;
    }
    Status original = xl_find_in(xl_options.game_folder, relative, file);
    return original == STATUS_OBJECT_PATH_NOT_FOUND ? written : original;
}

Status xl_prepare_write(const char *relative, char *path)
{
    const char *root = xl_options.write_folder;
    if (!root) {
        return STATUS_ACCESS_DENIED;
    }
    for (size_t length = 1; length <= strlen(root); length++) {
        if (root[length] == '/' || !root[length]) {
            snprintf(path, PATH_MAX, "%.*s", (int)length, root);
            if (mkdir(path, 0777) != 0 && errno != EEXIST) {
                xl_refuse("cannot create the write folder %s: %s", root, strerror(errno));
            }
        }
    }
    Status status = walk(root, relative, true, path);
    return status == STATUS_OBJECT_NAME_NOT_FOUND ? STATUS_SUCCESS : status;
}

/* Where the link of that name is held, or the null that ends the list. Needs the lock. */
static Link **find_link(const char *name)
{
    Link **place = &links;
    while (*place && strcasecmp((*place)->name, without_namespace(name)) != 0) {
        place = &(*place)->next;
    }
    return place;
}

static Status create_link(Address name_string, Address target)
{
    char *name = xl_copy_string(name_string);
    xl_lock_objects();
    Link **place = find_link(name);
    bool exists = *place;
    if (!exists) {
        *place = xl_allocated(malloc(sizeof **place));
        **place =
            (Link){xl_allocated(strdup(without_namespace(name))), xl_copy_string(target), NULL};
    }
    xl_unlock_objects();
    free(name);
    return exists ? STATUS_OBJECT_NAME_COLLISION : STATUS_SUCCESS;
}

static Status delete_link(Address name_string)
{
    char *name = xl_copy_string(name_string);
    xl_lock_objects();
    Link **place = find_link(name), *link = *place;
    Status status = link ? STATUS_SUCCESS : STATUS_OBJECT_NAME_NOT_FOUND;
    if (link) {
        *place = link->next;
        free(link->name);
        free(link->target);
        free(link);
    }
    xl_unlock_objects();
    free(name);
    return status;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)     \
    FUNCTION(ObCreateSymbolicLink, create_link, 2) \
    FUNCTION(ObDeleteSymbolicLink, delete_link, 1)
KERNEL_FAMILY(path, EXPORTS);
