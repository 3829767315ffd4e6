/* Rewrites the text of a configuration value by value, so that comments and layout survive. An
 * entry that cannot be moved for sure becomes a comment, with its old addresses. */
#include "base/file.h"
#include "config/paths.h"
#include "config/toml.h"
#include "match/outline.h"
#include "match/port.h"
#include "report/names.h"

typedef struct {
    Arena *arena;
    Port *port;
    const Match *match;
    const Config *old, *new;
    const char *old_folder, *new_folder;
    const char *stem;      /* Of the new configuration, with which the other files' names start */
    StringArray originals; /* One for each of the port's files */
} Mover;

/* One file. */
typedef struct {
    Mover *mover;
    const char *path, *text, *line_end;
    Outline outline;
    const char **replacements; /* For each value; null keeps it */
    const char **objections;   /* For each entry: why it is left out, or null */
    uint32_t *subjects;        /* For each entry, the old address that it is about, or 0 */
} Rewrite;

static const char *quoted_path(const Mover *mover, const char *path)
{
    Text text = {0};
    text_append_char(&text, '"');
    for (const char *at = path_relative(mover->arena, mover->new_folder, path); *at; at++) {
        if (*at == '"' || *at == '\\' || (uint8_t)*at < ' ') {
            text_format(&text, "\\u%04X", *at);
        } else {
            text_append_char(&text, *at);
        }
    }
    const char *result = arena_format(mover->arena, "%s\"", text_string(&text));
    text_free(&text);
    return result;
}

/* As the configuration's reader takes it, escapes included. */
static const TomlValue *parse_value(const Rewrite *rewrite, const OutlineValue *value)
{
    const char *line = arena_format(rewrite->mover->arena, "value = %.*s",
                                    (int)(value->end - value->start), rewrite->text + value->start);
    Diagnostics ignored = {0};
    const TomlValue *root = toml_parse(rewrite->mover->arena, "", line, strlen(line), &ignored);
    diagnostics_free(&ignored);
    return root ? root->items : NULL;
}

/* 0 unless it is an address of the old image. */
static uint32_t address_in(const Rewrite *rewrite, const OutlineValue *value)
{
    const Mover *mover = rewrite->mover;
    uint32_t address = 0;
    if (value->is_key) {
        string_to_address(value->text, &address);
    } else if (value->is_string) {
        if (!string_matches(value->key, "hookable|name") ||
            !string_names_address(value->text, &address)) {
            return 0;
        }
    } else if (!string_matches(value->key, "size|function_table_base|max_*|*_threshold") &&
               !(mover->old->dialect == DIALECT_XENONRECOMP && strcmp(value->key, "data") == 0)) {
        const TomlValue *number = parse_value(rewrite, value);
        address = number && number->type == TOML_INTEGER ? (uint32_t)number->integer : 0;
    }
    return image_bytes(mover->match->old.references->image, address, 1) ? address : 0;
}

static void report(Rewrite *rewrite, const OutlineValue *value, Move move, const char *replacement)
{
    Mover *mover = rewrite->mover;
    const char *text = arena_format(mover->arena, "%s %s", value->key, value->text);
    ARRAY_PUSH(mover->arena, &mover->port->settings,
               (Finding){{rewrite->path, value->line, 0}, text, move, replacement});
    if (move.kind != MOVE_CHANGED && !rewrite->objections[value->entry]) {
        rewrite->objections[value->entry] =
            replacement ? arena_format(mover->arena, "%s is probably %s, but %s", value->text,
                                       replacement, move.remark)
                        : move.remark;
    }
}

static const char *move_address(Rewrite *rewrite, const OutlineValue *value, uint32_t address)
{
    Mover *mover = rewrite->mover;
    bool is_place = string_matches(value->table, "midasm_hook|switch|switch_tables|gpu|apu") ||
                    strcmp(value->key, "indirect_calls") == 0;
    Move move = (is_place ? match_move_place : match_move_function)(mover->match, address);
    const char *prefix = value->is_string && !value->is_key ? "sub_" : "0x";
    const char *text =
        move.address ? arena_format(mover->arena, "%s%08X", prefix, move.address) : NULL;
    if (move.kind != MOVE_SURE) {
        report(rewrite, value, move, text);
    }
    return text && value->is_string ? arena_format(mover->arena, "\"%s\"", text) : text;
}

/* The `size` or `end` of a function. */
static const char *move_extent(const Rewrite *rewrite, const OutlineValue *value)
{
    const Mover *mover = rewrite->mover;
    uint32_t start = rewrite->subjects[value->entry];
    const Function *changed = match_changed_function(mover->match, start);
    if (strcmp(value->key, "size") == 0) {
        return changed ? arena_format(mover->arena, "0x%X", changed->size) : NULL;
    }
    const TomlValue *end = parse_value(rewrite, value);
    uint32_t size = changed ? changed->size : end ? (uint32_t)end->integer - start : 0;
    return arena_format(mover->arena, "0x%08X",
                        match_move_function(mover->match, start).address + size);
}

/* Queues a further file, and gives the path of its copy. */
static const char *copy_of(Mover *mover, const char *original)
{
    Port *port = mover->port;
    for (uint32_t i = 0; i < mover->originals.count; i++) {
        if (path_is_same(mover->originals.items[i], original)) {
            return port->files.items[i].path;
        }
    }
    const char *name = arena_format(mover->arena, "%s.%s", mover->stem, path_name(original));
    ARRAY_FOR_EACH(file, &port->files) {
        if (string_equals_any_case(path_name(file->path), name)) {
            name = arena_format(mover->arena, "%s.%u.%s", mover->stem, port->files.count,
                                path_name(original));
        }
    }
    const char *path = path_join(mover->arena, mover->new_folder, name);
    ARRAY_PUSH(mover->arena, &mover->originals, original);
    ARRAY_PUSH(mover->arena, &port->files, (MovedFile){.path = path});
    return path;
}

static const char *map_output(const Mover *mover)
{
    return path_join(mover->arena, mover->new_folder,
                     arena_format(mover->arena, "%s.map", mover->stem));
}

static bool names_file(const char *path, const char *configured)
{
    return configured && path_is_same(path, configured);
}

/* A title update that has no key to take over is named after the executable. */
static const char *move_executable(const Rewrite *rewrite, const OutlineValue *value)
{
    const Mover *mover = rewrite->mover;
    const char *path = quoted_path(mover, mover->new->executable_path);
    const char *old_patch = mover->old->patch_path;
    if (!mover->new->patch_path || (old_patch && config_locate_path(mover->old, old_patch).line)) {
        return path;
    }
    return arena_format(mover->arena, "%s%spatch_file_path = %s", path,
                        value->is_inline ? ", " : rewrite->line_end,
                        quoted_path(mover, mover->new->patch_path));
}

static const char *move_path(Rewrite *rewrite, const OutlineValue *value)
{
    Mover *mover = rewrite->mover;
    const TomlValue *parsed = parse_value(rewrite, value);
    if (!parsed || !*parsed->string) {
        if (strcmp(value->key, "patch_file_path") == 0 && mover->new->patch_path) {
            rewrite->objections[value->entry] = "the new version has a title update";
        }
        return NULL;
    }
    char *name = arena_string(mover->arena, parsed->string);
    string_replace(name, '\\', '/');
    bool is_include = strcmp(value->key, "includes") == 0;
    const char *path = path_in_any_case(
        mover->arena, is_include ? path_folder(mover->arena, rewrite->path) : mover->old_folder,
        name);
    if (is_include || strcmp(value->key, "switch_table_file_path") == 0) {
        return quoted_path(mover, copy_of(mover, path));
    }
    if (strcmp(value->key, "file_path") == 0 && names_file(path, mover->old->executable_path)) {
        return move_executable(rewrite, value);
    }
    if (names_file(path, mover->old->patch_path)) {
        if (mover->new->patch_path) {
            return quoted_path(mover, mover->new->patch_path);
        }
        rewrite->objections[value->entry] = "this is the old version's title update";
    } else if (names_file(path, mover->old->map_path)) {
        return quoted_path(mover, map_output(mover));
    }
    return path_is_absolute(name) || path_is_same(mover->old_folder, mover->new_folder)
               ? NULL
               : quoted_path(mover, path);
}

static const char *move_value(Rewrite *rewrite, const OutlineValue *value, uint32_t address)
{
    const Mover *mover = rewrite->mover;
    if (string_matches(value->key, "size|end") && rewrite->subjects[value->entry]) {
        return move_extent(rewrite, value);
    }
    if (address) {
        return move_address(rewrite, value, address);
    }
    if (!value->is_string) {
        return NULL;
    }
    if (strcmp(value->key, "image_hash") == 0 && mover->old->image_hash &&
        strcmp(value->text, mover->old->image_hash) == 0) {
        return arena_format(mover->arena, "\"%s\"",
                            image_hash(mover->arena, mover->match->new.references->image));
    }
    return string_matches(value->key, "*file_path|out_directory_path|template_dir|game_root|"
                                      "includes|hook_sources")
               ? move_path(rewrite, value)
               : NULL;
}

static void append_left_out(Text *text, const Rewrite *rewrite, uint32_t index)
{
    OutlineEntry entry = rewrite->outline.entries.items[index];
    text_format(text, "# Not moved: %s%s# ", rewrite->objections[index], rewrite->line_end);
    for (uint32_t at = entry.start; at < entry.end; at++) {
        text_append_char(text, rewrite->text[at]);
        text_append(text, rewrite->text[at] == '\n' ? "# " : "");
    }
    const char *rest = rewrite->text + entry.end;
    if (!strchr("#\r\n", rest[strspn(rest, " \t")])) {
        text_append(text, rewrite->line_end);
    }
}

static Bytes keep_text(Arena *arena, Text *text)
{
    Bytes result = {arena_copy(arena, text_string(text), text->length + 1), text->length};
    text_free(text);
    return result;
}

static Bytes apply(const Rewrite *rewrite, const uint32_t *addresses)
{
    Text text = {0};
    uint32_t done = 0;
    for (uint32_t i = 0; i < rewrite->outline.values.count; i++) {
        const OutlineValue *value = &rewrite->outline.values.items[i];
        OutlineEntry entry = rewrite->outline.entries.items[value->entry];
        if (value->start < done) {
            continue;
        }
        if (rewrite->objections[value->entry] && entry.start >= done) {
            text_append_bytes(&text, rewrite->text + done, entry.start - done);
            append_left_out(&text, rewrite, value->entry);
            done = entry.end;
        } else if (rewrite->replacements[i]) {
            text_append_bytes(&text, rewrite->text + done, value->start - done);
            text_append(&text, rewrite->replacements[i]);
            rewrite->mover->port->moved_count += addresses[i] != 0;
            done = value->end;
        }
    }
    text_append(&text, rewrite->text + done);
    return keep_text(rewrite->mover->arena, &text);
}

static Bytes move_file(Mover *mover, const char *path, const char *text)
{
    Arena *arena = mover->arena;
    Outline outline = outline_read(arena, text);
    Rewrite rewrite = {mover,
                       path,
                       text,
                       strstr(text, "\r\n") ? "\r\n" : "\n",
                       outline,
                       ARENA_NEW(arena, const char *, outline.values.count + 1),
                       ARENA_NEW(arena, const char *, outline.entries.count + 1),
                       ARENA_NEW(arena, uint32_t, outline.entries.count + 1)};
    uint32_t *addresses = ARENA_NEW(arena, uint32_t, outline.values.count + 1);
    for (uint32_t i = 0; i < outline.values.count; i++) {
        const OutlineValue *value = &outline.values.items[i];
        addresses[i] = address_in(&rewrite, value);
        if (value->is_key || strcmp(value->key, "address") == 0) {
            rewrite.subjects[value->entry] = addresses[i];
        }
    }
    for (uint32_t i = 0; i < outline.values.count; i++) {
        rewrite.replacements[i] = move_value(&rewrite, &outline.values.items[i], addresses[i]);
    }
    return apply(&rewrite, addresses);
}

static void move_map(Mover *mover)
{
    const Match *match = mover->match;
    const char **names = ARENA_NEW(mover->arena, const char *, match->new.count + 1);
    for (uint32_t i = 0; i < match->old.count; i++) {
        const Function *function = &match->old.functions[i];
        const char *symbol = function_symbol(function);
        if (!symbol) {
            continue;
        }
        Move move = match_move_function(match, function->address);
        if (move.kind == MOVE_SURE) {
            names[match->old.pairings[i].partner] = symbol;
        } else {
            const char *guess =
                move.address ? arena_format(mover->arena, "0x%08X", move.address) : NULL;
            ARRAY_PUSH(mover->arena, &mover->port->settings,
                       (Finding){in_file(mover->old->map_path), symbol, move, guess});
        }
    }
    Text text = {0};
    names_append_map(&text, match->new.references->program, names);
    ARRAY_PUSH(mover->arena, &mover->port->files,
               (MovedFile){map_output(mover), keep_text(mover->arena, &text)});
}

bool port_move_configuration(Port *port, const Match *match, const char *output,
                             Diagnostics *diagnostics)
{
    Arena *arena = match->arena;
    const Config *old = match->old.references->program->config;
    const char *name = path_name(output), *extension = strrchr(name, '.');
    Mover mover = {arena,
                   port,
                   match,
                   old,
                   match->new.references->program->config,
                   path_folder(arena, old->path),
                   path_folder(arena, output),
                   .stem = extension ? arena_substring(arena, name, extension - name) : name};
    ARRAY_PUSH(arena, &mover.originals, old->path);
    ARRAY_PUSH(arena, &port->files, (MovedFile){.path = output});
    for (uint32_t i = 0; i < mover.originals.count; i++) {
        Bytes text;
        if (!file_read(arena, mover.originals.items[i], &text, diagnostics)) {
            return false;
        }
        Bytes contents = move_file(&mover, mover.originals.items[i], (const char *)text.data);
        port->files.items[i].contents = contents;
    }
    if (old->map_path) {
        move_map(&mover);
    }
    return true;
}
