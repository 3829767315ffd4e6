#include "match/outline.h"

#include "base/string.h"

#define NO_ENTRY UINT32_MAX

typedef struct {
    Arena *arena;
    const char *text;
    uint32_t at, line;
    Outline outline;
} Cursor;

typedef struct {
    const char *table, *key;
    uint32_t entry;
    bool is_whole; /* What lies below belongs to that entry, and is none of its own */
    bool is_inline;
} Scope;

static char peek(const Cursor *cursor)
{
    return cursor->text[cursor->at];
}

static void advance(Cursor *cursor)
{
    cursor->line += peek(cursor) == '\n';
    cursor->at += peek(cursor) != '\0';
}

/* And comments. */
static void skip_space(Cursor *cursor)
{
    while (peek(cursor) && strchr(" \t\r\n#", peek(cursor))) {
        if (peek(cursor) == '#') {
            cursor->at += strcspn(cursor->text + cursor->at, "\n");
        }
        advance(cursor);
    }
}

static bool accept(Cursor *cursor, char character)
{
    Cursor ahead = *cursor;
    skip_space(&ahead);
    if (peek(&ahead) != character) {
        return false;
    }
    advance(&ahead);
    *cursor = ahead;
    return true;
}

static OutlineValue read_word(Cursor *cursor, const char *ends)
{
    skip_space(cursor);
    const char *start = cursor->text + cursor->at;
    OutlineValue value = {.start = cursor->at, .line = cursor->line};
    value.is_string = *start == '"' || *start == '\'';
    uint32_t quotes = !value.is_string ? 0 : start[1] == *start && start[2] == *start ? 3 : 1;
    cursor->at += quotes;
    while (quotes && peek(cursor) && strncmp(cursor->text + cursor->at, start, quotes) != 0) {
        if (peek(cursor) == '\\' && *start == '"') {
            advance(cursor);
        }
        advance(cursor);
    }
    if (peek(cursor)) {
        cursor->at += MAXIMUM(strcspn(cursor->text + cursor->at, ends) * (quotes != 1), 1);
    }
    value.end = cursor->at;
    uint32_t length = value.end - value.start;
    value.text =
        arena_substring(cursor->arena, start + quotes, length - MINIMUM(length, 2 * quotes));
    return value;
}

static void add_value(Cursor *cursor, OutlineValue value, Scope scope)
{
    value.entry = scope.entry;
    value.key = scope.key;
    value.table = scope.table;
    value.is_inline = scope.is_inline;
    ARRAY_PUSH(cursor->arena, &cursor->outline.values, value);
}

static Scope open_entry(Cursor *cursor, Scope scope)
{
    skip_space(cursor);
    if (!scope.is_whole) {
        scope.entry = cursor->outline.entries.count;
        ARRAY_PUSH(cursor->arena, &cursor->outline.entries, (OutlineEntry){cursor->at, cursor->at});
    }
    return scope;
}

static void extend_entry(Cursor *cursor, Scope scope)
{
    if (scope.entry < cursor->outline.entries.count) {
        cursor->outline.entries.items[scope.entry].end = cursor->at;
    }
}

static Scope read_key(Cursor *cursor, Scope scope)
{
    do {
        OutlineValue part = read_word(cursor, " \t.=]");
        uint32_t address;
        if (strcmp(scope.key, "functions") == 0 && string_to_address(part.text, &address)) {
            part.is_key = scope.is_whole = true;
            add_value(cursor, part, scope);
        }
        scope.table = scope.key;
        scope.key = part.text;
    } while (accept(cursor, '.'));
    return scope;
}

static void read_value(Cursor *cursor, Scope scope)
{
    if (accept(cursor, '[')) {
        while (peek(cursor) && !accept(cursor, ']')) {
            Scope element = open_entry(cursor, scope);
            element.is_whole = true;
            read_value(cursor, element);
            accept(cursor, ',');
            extend_entry(cursor, element);
        }
    } else if (accept(cursor, '{')) {
        scope.is_inline = true;
        while (peek(cursor) && !accept(cursor, '}')) {
            Scope member = read_key(cursor, scope);
            accept(cursor, '=');
            read_value(cursor, member);
            accept(cursor, ',');
        }
    } else {
        add_value(cursor, read_word(cursor, " \t\r\n#,]}"), scope);
    }
}

Outline outline_read(Arena *arena, const char *text)
{
    static const Scope root = {"", "", NO_ENTRY, false, false};
    Cursor cursor = {arena, text, string_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0, .line = 1};
    Scope section = root;
    for (skip_space(&cursor); peek(&cursor); skip_space(&cursor)) {
        if (peek(&cursor) == '[') {
            section = open_entry(&cursor, root);
            advance(&cursor);
            bool is_element = accept(&cursor, '[');
            section = read_key(&cursor, section);
            section.is_whole |= is_element && strcmp(section.key, "modules") != 0;
            accept(&cursor, ']');
            accept(&cursor, ']');
            extend_entry(&cursor, section);
        } else {
            Scope line = read_key(&cursor, open_entry(&cursor, section));
            accept(&cursor, '=');
            read_value(&cursor, line);
            extend_entry(&cursor, line);
        }
    }
    return cursor.outline;
}
