/* Function names from a linker map, Microsoft's or GNU ld's:
 *    0003:00000148   ?Step@b2World@@QAAXMHH@Z   82090148 f   b2World.obj
 *                    0x0000000080000100                main
 */
#include <ctype.h>

#include "analysis/phases.h"
#include "analysis/trial.h"
#include "base/file.h"

enum { MOST_FIELDS = 4, ADDRESS_DIGITS = 8 };

typedef struct {
    uint32_t address;
    const char *name;
    bool is_function; /* Otherwise the map does not say */
} MapSymbol;

/* Cuts the line up in place. Returns how many fields it has, at most MOST_FIELDS. */
static int split_fields(char *line, char *fields[MOST_FIELDS])
{
    int count = 0;
    for (char *field; count < MOST_FIELDS && (field = string_next_word(&line, " \t"));) {
        fields[count++] = field;
    }
    return count;
}

static bool read_microsoft_line(char *line, MapSymbol *symbol)
{
    char *fields[MOST_FIELDS];
    if (split_fields(line, fields) < MOST_FIELDS || strlen(fields[0]) != 13 ||
        fields[0][4] != ':') {
        return false;
    }
    symbol->name = fields[1];
    symbol->is_function = true;
    return strcmp(fields[3], "f") == 0 && string_to_address(fields[2], &symbol->address);
}

/* The name is the rest of the line, since C++ names are printed with their parameters. */
static bool read_gnu_line(char *line, MapSymbol *symbol)
{
    char *name;
    unsigned long long address = strtoull(line, &name, 16);
    name += strspn(name, " \t");
    for (size_t length = strlen(name); length && strchr(" \t", name[length - 1]);) {
        name[--length] = '\0';
    }
    *symbol = (MapSymbol){(uint32_t)address, name, false};
    bool is_assignment = strstr(name, " = ") != NULL;
    return (isalpha((unsigned char)*name) || *name == '_') && !is_assignment;
}

static bool read_line(char *line, MapSymbol *symbol)
{
    line += strspn(line, " \t");
    return string_starts_with(line, "0x") ? read_gnu_line(line, symbol)
                                          : read_microsoft_line(line, symbol);
}

/* A map may be stale, so it starts a function only where the code agrees. */
static bool register_symbol(CodeGraph *graph, MapSymbol symbol)
{
    const Extent *extent = graph_extent_at(graph, symbol.address);
    if (!graph_has(graph, symbol.address, MARK_ENTRY) &&
        (extent || try_code(graph, symbol.address, true).verdict != VERDICT_FUNCTION)) {
        return false;
    }
    Entry *entry = graph_add_entry(graph, symbol.address, EVIDENCE_SYMBOL, 0);
    if (!entry->symbol) {
        entry->symbol = arena_string(graph->arena, symbol.name);
    }
    return true;
}

void register_linker_map(CodeGraph *graph)
{
    const char *path = graph->config->map_path;
    Bytes contents;
    if (!path || !file_read_text(&graph->scratch, path, &contents, graph->diagnostics)) {
        return;
    }
    uint32_t fitting = 0, misplaced = 0;
    char *text = arena_substring(&graph->scratch, (const char *)contents.data, contents.size);
    for (char *line; (line = string_next_word(&text, "\r\n"));) {
        MapSymbol symbol;
        if (read_line(line, &symbol)) {
            bool fits = graph_is_code(graph, symbol.address) && register_symbol(graph, symbol);
            fitting += fits;
            misplaced += !fits && symbol.is_function;
        }
    }
    if (fitting == 0) {
        diagnose_warning(graph->diagnostics, in_file(path), "this map names no function of %s",
                         graph->image->path);
        diagnose_hint(graph->diagnostics,
                      "give the map that Microsoft's or GNU's linker wrote for this build");
    } else if (misplaced > fitting / 10) {
        diagnose_warning(graph->diagnostics, in_file(path),
                         "%u of this map's %u functions do not match the code", misplaced,
                         misplaced + fitting);
        diagnose_hint(graph->diagnostics, "it may belong to another build");
    }
}
