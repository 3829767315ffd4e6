#include "base/path.h"

#include <ctype.h>

#include "base/string.h"
#include "base/system.h"

bool path_exists(const char *path)
{
    return system_status(path).kind != FILE_KIND_NONE;
}

bool path_is_folder(const char *path)
{
    return system_status(path).kind == FILE_KIND_FOLDER;
}

bool path_is_same(const char *left, const char *right)
{
    FileStatus first = system_status(left), second = system_status(right);
    return first.kind != FILE_KIND_NONE && first.kind == second.kind &&
           memcmp(first.identity, second.identity, sizeof first.identity) == 0;
}

static bool is_separator(char character)
{
    return character && strchr(SYSTEM_SEPARATORS, character);
}

/* Of "C:" or "//server/share". */
static size_t drive_length(const char *path)
{
    if (SYSTEM_IS_WINDOWS && is_separator(path[0]) && is_separator(path[1])) {
        size_t length = 2 + strcspn(path + 2, SYSTEM_SEPARATORS);
        return path[length] ? length + 1 + strcspn(path + length + 1, SYSTEM_SEPARATORS) : length;
    }
    return SYSTEM_IS_WINDOWS && isalpha((unsigned char)path[0]) && path[1] == ':' ? 2 : 0;
}

/* Of the part that has no folder above it. */
static size_t root_length(const char *path)
{
    size_t length = drive_length(path);
    return length + is_separator(path[length]);
}

bool path_is_absolute(const char *path)
{
    return root_length(path) > 0;
}

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (path_is_absolute(name) || strcmp(folder, ".") == 0) {
        return arena_string(arena, name);
    }
    bool is_separated = *folder && is_separator(folder[strlen(folder) - 1]);
    return arena_format(arena, "%s%s%s", folder, is_separated ? "" : "/", name);
}

const char *path_name(const char *path)
{
    const char *root_end = path + root_length(path), *name = path + strlen(path);
    while (name > root_end && !is_separator(name[-1])) {
        name--;
    }
    return name;
}

const char *path_folder(Arena *arena, const char *path)
{
    size_t length = (size_t)(path_name(path) - path);
    return length ? arena_substring(arena, path, MAXIMUM(length - 1, root_length(path))) : ".";
}

const char *path_canonical(Arena *arena, const char *path)
{
    enum { LONGEST_PATH = 4096 };
    char *existing = arena_string(arena, path);
    size_t root = root_length(path);
    for (size_t length = strnlen(path, LONGEST_PATH);; length--) {
        if (length > root && path[length] && !is_separator(path[length])) {
            continue;
        }
        existing[length] = '\0';
        const char *real = system_real_path(arena, length ? existing : ".");
        if (real) {
            const char *rest = path + length + strspn(path + length, SYSTEM_SEPARATORS);
            return *rest ? path_join(arena, real, rest) : real;
        }
        if (length <= root) {
            return arena_string(arena, path);
        }
    }
}

/* The first is the root. */
static StringArray path_parts(Arena *arena, const char *path)
{
    StringArray parts = {0};
    path = path_canonical(arena, path);
    ARRAY_PUSH(arena, &parts, arena_substring(arena, path, root_length(path)));
    char *rest = arena_string(arena, path + root_length(path));
    for (const char *part; (part = string_next_word(&rest, SYSTEM_SEPARATORS));) {
        if (strcmp(part, "..") == 0) {
            parts.count -= parts.count > 1;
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

bool path_is_inside(Arena *arena, const char *folder, const char *path)
{
    const char *way = path_relative(arena, folder, path);
    return !path_is_absolute(way) && !string_matches(way, "..|../*");
}
