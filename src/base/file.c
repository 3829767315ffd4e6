#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

#include "base/system.h"
#include "base/text.h"

/* Several times the console's memory, so no real input comes near it. */
enum { LARGEST_FILE = 1 << 30 };

static bool fail(Diagnostics *diagnostics, const char *path, const char *action)
{
    diagnose_error(diagnostics, in_file(path), "cannot %s: %s", action, strerror(errno));
    return false;
}

typedef struct Pipe {
    FileStatus status;
    Text contents;
    struct Pipe *next;
} Pipe;

static Pipe *_Atomic kept_pipes; /* They last as long as the process */

static const Pipe *find_pipe(const FileStatus *status)
{
    const Pipe *kept = kept_pipes;
    while (kept && memcmp(kept->status.identity, status->identity, sizeof status->identity) != 0) {
        kept = kept->next;
    }
    return kept;
}

/* Leaves the cause of a failure in errno. */
static bool drain(const char *path, Text *contents)
{
    FILE *stream = fopen(path, "rb");
    if (!stream) {
        return false;
    }
    char block[1 << 16];
    for (size_t size = sizeof block; size == sizeof block && contents->length <= LARGEST_FILE;) {
        size = fread(block, 1, sizeof block, stream);
        text_append_bytes(contents, block, size);
    }
    bool failed = ferror(stream), is_too_large = contents->length > LARGEST_FILE;
    errno = is_too_large ? EFBIG : errno;
    return fclose(stream) == 0 && !failed && !is_too_large;
}

bool file_keep_pipe(const char *path, Diagnostics *diagnostics)
{
    Pipe fresh = {.status = system_status(path), .next = kept_pipes};
    if (!fresh.status.is_pipe || find_pipe(&fresh.status)) {
        return true;
    }
    if (!drain(path, &fresh.contents)) {
        fail(diagnostics, path, "read the pipe");
    } else if (fresh.contents.length == 0) {
        diagnose_error(diagnostics, in_file(path), "nothing came through this pipe");
    } else {
        kept_pipes = memcpy(memory_resize(NULL, sizeof fresh), &fresh, sizeof fresh);
        return true;
    }
    text_free(&fresh.contents);
    return false;
}

/* Leaves the cause of a failure in errno. */
static bool read_whole(Arena *arena, const char *path, Bytes *contents)
{
    FileStatus status = system_status(path);
    if (status.kind == FILE_KIND_NONE) {
        return false;
    }
    if (status.kind == FILE_KIND_FOLDER || status.size > LARGEST_FILE) {
        errno = status.kind == FILE_KIND_FOLDER ? EISDIR : EFBIG;
        return false;
    }
    if (status.kind == FILE_KIND_DEVICE) {
        const Pipe *kept = find_pipe(&status);
        Text text = kept ? kept->contents : (Text){0};
        *contents = (Bytes){arena_copy(arena, text_string(&text), text.length + 1), text.length};
        return true;
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        return false;
    }
    uint8_t *data = arena_allocate(arena, (size_t)status.size + 1, 1);
    *contents = (Bytes){data, fread(data, 1, (size_t)status.size, file)};
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Diagnostics *diagnostics)
{
    return read_whole(arena, path, contents) || fail(diagnostics, path, "read the file");
}

bool file_read_text(Arena *arena, const char *path, Bytes *text, Diagnostics *diagnostics)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (!file_read(arena, path, text, diagnostics)) {
        return false;
    }
    if (strlen((const char *)text->data) != text->size) {
        diagnose_error(diagnostics, in_file(path),
                       "the file has zero bytes, so it is UTF-16 or no text at all");
        diagnose_hint(diagnostics, "save it as UTF-8");
        return false;
    }
    if (string_starts_with((const char *)text->data, byte_order_mark)) {
        text->data += strlen(byte_order_mark);
        text->size -= strlen(byte_order_mark);
    }
    return true;
}

static bool write_whole(const char *path, const char *mode, const void *data, size_t size)
{
    FILE *file = fopen(path, mode);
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

static const char *staged_path(Arena *arena, const char *path)
{
    return arena_format(arena, "%s.xenolith-new", path);
}

void file_discard(const char *path)
{
    Arena arena = {0};
    system_remove(staged_path(&arena, path));
    arena_free(&arena);
}

bool file_stage(const char *path, const void *data, size_t size, Diagnostics *diagnostics)
{
    Arena arena = {0};
    file_discard(path); /* Were it a link, writing would follow it. */
    bool staged = folder_create(path_folder(&arena, path), diagnostics) &&
                  (write_whole(staged_path(&arena, path), "wb", data, size) ||
                   fail(diagnostics, path, "write the file"));
    arena_free(&arena);
    if (!staged) {
        file_discard(path);
    }
    return staged;
}

bool file_commit(const char *path, Diagnostics *diagnostics)
{
    Arena arena = {0};
    bool committed =
        system_rename(staged_path(&arena, path), path) || fail(diagnostics, path, "write the file");
    arena_free(&arena);
    if (!committed) {
        file_discard(path);
    }
    return committed;
}

bool file_replace(const char *path, const void *data, size_t size, Diagnostics *diagnostics)
{
    if (file_holds(path, data, size)) {
        file_discard(path);
        return true;
    }
    return file_stage(path, data, size, diagnostics) && file_commit(path, diagnostics);
}

bool file_write(const char *path, const void *data, size_t size, Diagnostics *diagnostics)
{
    Arena arena = {0};
    bool is_link = system_is_link(path);
    const char *target = is_link ? system_real_path(&arena, path) : path;
    FileKind kind = system_status(path).kind;
    bool done = false;
    /* Renaming would replace a device such as /dev/stdout, or a link that leads to no name. */
    if ((is_link && !target) || kind == FILE_KIND_DEVICE || kind == FILE_KIND_FOLDER) {
        done = write_whole(path, "wb", data, size) || fail(diagnostics, path, "write the file");
    } else if (folder_create(path_folder(&arena, target), diagnostics)) {
        FolderLock lock = system_lock_folder(path_folder(&arena, target));
        done = file_replace(target, data, size, diagnostics);
        system_unlock_folder(lock);
    }
    arena_free(&arena);
    return done;
}

bool file_append(const char *path, const char *text, Diagnostics *diagnostics)
{
    return write_whole(path, "ab", text, strlen(text)) || fail(diagnostics, path, "write the file");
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
    return ready && (system_create_folder(path) || (errno == EEXIST && path_is_folder(path)) ||
                     fail(diagnostics, path, "create the folder"));
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool list_sorted(Arena *arena, const char *path, StringArray *names)
{
    StringArray all = {0};
    bool listed = system_list_folder(arena, path, &all);
    ARRAY_FOR_EACH(name, &all) {
        if (strcmp(*name, ".") != 0 && strcmp(*name, "..") != 0) {
            ARRAY_PUSH(arena, names, *name);
        }
    }
    ARRAY_SORT(names, compare_names);
    return listed;
}

bool folder_list(Arena *arena, const char *path, StringArray *names, Diagnostics *diagnostics)
{
    return list_sorted(arena, path, names) || fail(diagnostics, path, "list the folder");
}

void folder_remove(const char *folder)
{
    Arena arena = {0};
    StringArray paths = {0};
    ARRAY_PUSH(&arena, &paths, folder);
    for (uint32_t index = 0; index < paths.count; index++) {
        const char *path = paths.items[index];
        StringArray names = {0};
        if (!system_is_link(path) && path_is_folder(path)) {
            list_sorted(&arena, path, &names);
        }
        ARRAY_FOR_EACH(name, &names) {
            ARRAY_PUSH(&arena, &paths, path_join(&arena, path, *name));
        }
    }
    while (paths.count) {
        system_remove(ARRAY_POP(&paths));
    }
    arena_free(&arena);
}
