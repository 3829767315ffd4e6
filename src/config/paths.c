#include "config/paths.h"

#include "base/file.h"
#include "base/system.h"

/* Links that differ only in case could otherwise double them at each step. */
enum { MOST_CANDIDATES = 16 };

static StringArray step_into(Arena *arena, StringArray folders, const char *part)
{
    StringArray found = {0};
    ARRAY_FOR_EACH(folder, &folders) {
        StringArray names = {0};
        system_list_folder(arena, *folder, &names);
        ARRAY_FOR_EACH(name, &names) {
            if (string_equals_any_case(*name, part) && found.count < MOST_CANDIDATES) {
                ARRAY_PUSH(arena, &found, path_join(arena, *folder, *name));
            }
        }
    }
    return found;
}

const char *path_in_any_case(Arena *arena, const char *folder, const char *name)
{
    const char *written = path_join(arena, folder, name);
    if (SYSTEM_IS_WINDOWS || path_exists(written)) {
        return written;
    }
    Arena scratch = {0};
    StringArray candidates = {0};
    ARRAY_PUSH(&scratch, &candidates, path_is_absolute(name) ? "/" : folder);
    char *rest = arena_string(&scratch, name);
    for (const char *part; (part = string_next_word(&rest, "/"));) {
        candidates = step_into(&scratch, candidates, part);
    }
    const char *path = candidates.count == 1 ? arena_string(arena, candidates.items[0]) : written;
    arena_free(&scratch);
    return path;
}

/* Elsewhere than on Windows, "C:" would be taken for a folder's name. */
static bool has_foreign_drive(const char *path)
{
    const char *colon = strstr(path, ":/");
    return !SYSTEM_IS_WINDOWS && colon && colon > path && (colon - 1 == path || colon[-2] == '/');
}

static void hint_at_drive(Diagnostics *diagnostics)
{
    diagnose_hint(diagnostics, "only Windows has drives; write the path from the configuration's "
                               "folder");
}

bool path_require(const char *path, const char *key, Location location, Diagnostics *diagnostics)
{
    if (path_exists(path)) {
        return true;
    }
    diagnose_error(diagnostics, location, "'%s' names %s, which does not exist", key, path);
    if (has_foreign_drive(path)) {
        hint_at_drive(diagnostics);
    } else if (strpbrk(path, "~*?$%")) {
        diagnose_hint(diagnostics,
                      "write the path out: ~, wildcards and variables are not expanded");
    } else {
        Arena arena = {0};
        diagnose_hint(diagnostics, "a path starts from the configuration's folder, so this is %s",
                      path_canonical(&arena, path));
        arena_free(&arena);
    }
    return false;
}

/* Null after an error. */
static const char *with_slashes(Reader *reader, const TomlValue *value)
{
    if (strpbrk(value->string, "\b\f\n\r\t")) {
        diagnose_error(reader->diagnostics, value->location,
                       "the path in '%s' has a control character, such as \"\\n\" or \"\\t\" gives",
                       value->key);
        diagnose_hint(reader->diagnostics, "write paths with / or in 'single quotes'");
        return NULL;
    }
    char *path = arena_string(reader->arena, value->string);
    string_replace(path, '\\', '/');
    return path;
}

const char *path_of_update_beside(Arena *arena, const char *executable_path)
{
    return path_in_any_case(arena, path_folder(arena, executable_path),
                            arena_format(arena, "%sp", path_name(executable_path)));
}

const char *value_as_existing_path(Reader *reader, const char *folder, const TomlValue *value)
{
    const char *name =
        value_expect(reader, value, TOML_STRING) ? with_slashes(reader, value) : NULL;
    const char *path = name ? path_in_any_case(reader->arena, folder, name) : NULL;
    return path && path_require(path, value->key, value->location, reader->diagnostics) ? path
                                                                                        : NULL;
}

static void table_path(Table *table, const char *key, bool is_input, const char **result)
{
    Reader *reader = table->reader;
    const TomlValue *value = table_text(table, key);
    if (!value) {
        return;
    }
    const char *name = with_slashes(reader, value);
    *result = (is_input ? path_in_any_case : path_join)(reader->arena, reader->folder,
                                                        name ? name : value->string);
    reader_note_origin(reader, map_key_of_string(*result), value->location);
    if (!is_input && name && has_foreign_drive(name)) {
        diagnose_error(reader->diagnostics, value->location, "'%s' names %s, on a drive", key,
                       name);
        hint_at_drive(reader->diagnostics);
    }
}

void table_input_path(Table *table, const char *key, const char **result)
{
    table_path(table, key, true, result);
}

void table_output_path(Table *table, const char *key, const char **result)
{
    table_path(table, key, false, result);
}
