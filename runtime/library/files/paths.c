#include "paths.h"

#include <stdio.h>

#include "../threads/objects.h"
#include "spellings.h"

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
    return length && xl_compare_names(path, prefix, length) == 0 &&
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
    char replaced[PATH_LIMIT];
    bool followed = rest && snprintf(replaced, PATH_LIMIT, "%s\\%s", target, rest) < PATH_LIMIT;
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
        } else if (strcspn(path, "\"*:<>?|") < length || length > NAME_LIMIT ||
                   used + length + 2 > PATH_LIMIT) {
            return STATUS_OBJECT_NAME_INVALID;
        } else if (length != 1 || *path != '.') {
            sprintf(relative + used, "%s%.*s", used ? "/" : "", (int)length, path);
        }
    }
    return STATUS_SUCCESS;
}

Status xl_parse_path(const char *folder, const char *name, char *relative)
{
    snprintf(relative, PATH_LIMIT, "%s", folder ? folder : "");
    if (folder) {
        return append_components(relative, name);
    }
    char path[PATH_LIMIT];
    if (snprintf(path, PATH_LIMIT, "%s", name) >= PATH_LIMIT) {
        return STATUS_OBJECT_NAME_INVALID;
    }
    for (int depth = 0; depth < LINK_DEPTH_LIMIT && follow_link(path); depth++) {
    }
    const char *rest = after_prefix(path, GAME_DEVICE);
    return rest ? append_components(relative, rest) : STATUS_OBJECT_PATH_NOT_FOUND;
}

typedef struct {
    char *name;
    bool is_found;
} Spelling;

static void consider_spelling(const char *name, void *context)
{
    Spelling *best = context;
    if (!best->is_found || strcmp(name, best->name) < 0) {
        memcpy(best->name, name, strlen(name) + 1);
        best->is_found = true;
    }
}

/* Respells the last component of `path`, which starts at `name`, as its folder has it. Among
 * several spellings the exact one wins, and then the lowest. */
static bool respell(char *path, char *name)
{
    if (xl_host_has_entry(path)) {
        return true;
    }
    char folder[PATH_LIMIT];
    snprintf(folder, sizeof folder, "%.*s", (int)(name - path), path);
    Spelling best = {name, false};
    xl_list_spellings(folder, name, consider_spelling, &best);
    return best.is_found;
}

static bool stays_inside(const char *root, const char *path)
{
    char real[PATH_LIMIT];
    size_t length = strlen(root);
    return xl_host_real_path(path, real) && strncmp(real, root, length) == 0 &&
           (real[length] == '/' || real[length] == '\0');
}

static bool create_folder(const char *path)
{
    Status status = xl_host_create_folder(path);
    xl_entry_changed(path);
    return status >= 0;
}

/* Fills in all of `path` even where only its last component is missing. */
static Status walk(const char *root, const char *relative, bool create_folders, char *path)
{
    char real_root[PATH_LIMIT];
    if (!root || !xl_host_real_path(root, real_root)) {
        return STATUS_OBJECT_PATH_NOT_FOUND;
    }
    if (snprintf(path, PATH_LIMIT, "%s/%s", real_root, relative) >= PATH_LIMIT) {
        return STATUS_OBJECT_NAME_INVALID;
    }
    for (char *name = path + strlen(real_root) + 1; *name;) {
        char *end = name + strcspn(name, "/");
        bool is_last = !*end;
        *end = '\0';
        if (!respell(path, name) && (is_last || !create_folders || !create_folder(path))) {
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

Status xl_find_in(const char *root, const char *relative, FoundFile *file)
{
    Status status = walk(root, relative, false, file->path);
    return status < 0 ? status : xl_host_examine_path(file->path, &file->facts);
}

Status xl_find_file(const char *relative, FoundFile *file)
{
    Status written = xl_find_in(xl_options.write_folder, relative, file);
    file->is_writable = written >= 0;
    if (file->is_writable) {
        return written;
    }
    Status original = xl_find_in(xl_options.game_folder, relative, file);
    return original == STATUS_OBJECT_PATH_NOT_FOUND ? written : original;
}

/* The first parts of a path may name a drive or a server, so it starts from the longest part that
 * is there. */
static void create_write_folder(const char *root)
{
    char path[PATH_LIMIT];
    size_t length = strlen(root), existing = MINIMUM(length, PATH_LIMIT - 1);
    for (; existing; existing--) {
        snprintf(path, existing + 1, "%s", root);
        if (strchr(HOST_SEPARATORS, root[existing]) && xl_host_has_entry(path)) {
            break;
        }
    }
    for (size_t end = existing + 1; end <= length; end++) {
        if (strchr(HOST_SEPARATORS, root[end])) {
            snprintf(path, sizeof path, "%.*s", (int)end, root);
            Status status = xl_host_create_folder(path);
            if (status < 0 && status != STATUS_OBJECT_NAME_COLLISION) {
                xl_refuse("cannot create the write folder %s: %s", root, xl_host_error_text());
            }
        }
    }
}

Status xl_prepare_write(const char *relative, char *path)
{
    const char *root = xl_options.write_folder;
    if (!root) {
        return STATUS_ACCESS_DENIED;
    }
    create_write_folder(root);
    Status status = walk(root, relative, true, path);
    return status == STATUS_OBJECT_NAME_NOT_FOUND ? STATUS_SUCCESS : status;
}

/* Where the link of that name is held, or the null that ends the list. Needs the lock. */
static Link **find_link(const char *name)
{
    Link **place = &links;
    while (*place && !xl_same_name((*place)->name, without_namespace(name))) {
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
            (Link){xl_copy_text(without_namespace(name), SIZE_MAX), xl_copy_string(target), NULL};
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
