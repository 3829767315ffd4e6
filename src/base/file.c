#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Several times the console's memory, so no real input comes near it. */
enum { LARGEST_FILE = 1 << 30 };

static bool fail(Diagnostics *diagnostics, const char *path, const char *action)
{
    diagnose_error(diagnostics, in_file(path), "cannot %s: %s", action, strerror(errno));
    return false;
}

/* Leaves the cause of a failure in errno. */
static bool read_whole(Arena *arena, const char *path, Bytes *contents)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return false;
    }
    if (S_ISDIR(status.st_mode) || status.st_size > LARGEST_FILE) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EFBIG;
        return false;
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        return false;
    }
    uint8_t *data = arena_allocate(arena, (size_t)status.st_size + 1, 1);
    *contents = (Bytes){data, fread(data, 1, (size_t)status.st_size, file)};
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Diagnostics *diagnostics)
{
    return read_whole(arena, path, contents) || fail(diagnostics, path, "read the file");
}

static bool write_whole(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    if (!file) {
        return false;
    }
    bool written = size == 0 || fwrite(data, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

bool file_holds(const char *path, const void *data, size_t size)
{
    Arena arena = {0};
    Bytes old;
    bool holds = read_whole(&arena, path, &old) && old.size == size &&
                 (size == 0 || memcmp(old.data, data, size) == 0);
    arena_free(&arena);
    return holds;
}

bool file_write(const char *path, const void *data, size_t size, Diagnostics *diagnostics)
{
    /* Renaming over a device such as /dev/stdout would replace it. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return write_whole(path, data, size) || fail(diagnostics, path, "write the file");
    }
    Arena arena = {0};
    bool done = file_holds(path, data, size);
    if (!done && folder_create(path_folder(&arena, path), diagnostics)) {
        const char *temporary = arena_format(&arena, "%s.%ld.tmp", path, (long)getpid());
        done = write_whole(temporary, data, size) && rename(temporary, path) == 0;
        if (!done) {
            fail(diagnostics, path, "write the file");
            remove(temporary);
        }
    }
    arena_free(&arena);
    return done;
}

bool file_digest(const char *path, uint64_t *digest, Diagnostics *diagnostics)
{
    Arena scratch = {0};
    Bytes contents;
    bool read = file_read(&scratch, path, &contents, diagnostics);
    if (read) {
        *digest = XXH3_64bits_withSeed(contents.data, contents.size, *digest);
    }
    arena_free(&scratch);
    return read;
}

bool folder_create(const char *path, Diagnostics *diagnostics)
{
    if (path_is_folder(path)) {
        return true;
    }
    Arena arena = {0};
    const char *parent = path_folder(&arena, path);
    bool ready = strcmp(parent, path) == 0 || folder_create(parent, diagnostics);
    arena_free(&arena);
    return ready && (mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_folder(path)) ||
                     fail(diagnostics, path, "create the folder"));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void folder_remove(const char *folder)
{
    enum { OPEN_FOLDER_LIMIT = 8 };
    nftw(folder, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
}

bool folder_list(Arena *arena, const char *path, StringArray *names, Diagnostics *diagnostics)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return fail(diagnostics, path, "list the folder");
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            ARRAY_PUSH(arena, names, arena_string(arena, entry->d_name));
        }
    }
    closedir(folder);
    ARRAY_SORT(names, compare_names);
    return true;
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || strcmp(folder, ".") == 0) {
        return arena_string(arena, name);
    }
    return arena_format(arena, "%s/%s", folder, name);
}

const char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_substring(arena, path, MAXIMUM(slash - path, 1)) : ".";
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_canonical(Arena *arena, const char *path)
{
    char existing[PATH_MAX], resolved[PATH_MAX];
    for (size_t length = strnlen(path, PATH_MAX - 1);; length--) {
        if (length > 0 && path[length] != '/' && path[length] != '\0') {
            continue;
        }
        snprintf(existing, sizeof existing, "%.*s", (int)length, path);
        if (realpath(length ? existing : ".", resolved) && (length || path[0] != '/')) {
            return arena_format(arena, "%s%s%s", resolved, length ? "" : "/", path + length);
        }
        if (length == 0) {
            return arena_string(arena, path);
        }
    }
}

static StringArray path_parts(Arena *arena, const char *path)
{
    StringArray parts = {0};
    char *rest = arena_string(arena, path_canonical(arena, path));
    for (const char *part; (part = strtok_r(rest, "/", &rest));) {
        if (strcmp(part, "..") == 0) {
            parts.count -= parts.count > 0;
        } else if (strcmp(part, ".") != 0) {
            ARRAY_PUSH(arena, &parts, part);
        }
    }
    return parts;
}

const char *path_relative(Arena *arena, const char *folder, const char *path)
{
    /* A link is named as itself, since what it leads to may change. */
    bool is_folder = path_is_folder(path) || !path_exists(path);
    StringArray from = path_parts(arena, folder);
    StringArray to = path_parts(arena, is_folder ? path : path_folder(arena, path));
    uint32_t common = 0;
    while (common < MINIMUM(from.count, to.count) &&
           strcmp(from.items[common], to.items[common]) == 0) {
        common++;
    }
    const char *result = ".";
    for (uint32_t i = common; i < from.count; i++) {
        result = path_join(arena, result, "..");
    }
    for (uint32_t i = common; i < to.count; i++) {
        result = path_join(arena, result, to.items[i]);
    }
    return is_folder ? result : path_join(arena, result, path_name(path));
}
