/* Names come back as a linker map, not as entries of [functions]: those would rename what hooks
 * refer to, and make each function overridable and so slower. */
#include "report/names.h"

#include <ctype.h>

#include "base/file.h"

static const char map_heading[] = "Function names, written by 'xenolith names'.\n";

/* What the tools call a place that nobody has named. */
static const char automatic_names[] = "sub_*|FUN_*|thunk_FUN_*|Function_8*|Function_9*|LAB_*|loc_*|"
                                      "locret_*|nullsub_#|j_*|start|entry|caseD_*|switchD*";

/* With only the characters that both tools take in a name. */
static const char *plain_name(Arena *arena, const char *name)
{
    char *plain = arena_format(arena, "%s%s", isdigit((unsigned char)*name) ? "_" : "", name);
    for (char *at = plain; *at; at++) {
        *at = isalnum((unsigned char)*at) || strchr("?@$:.", *at) ? *at : '_';
    }
    return plain;
}

/* Null if it has none: a sub_ name would replace one that the user gave there. */
static const char *exported_name(Arena *arena, const Function *function)
{
    const char *name = function->name, *description = function->description;
    if (function->import && function->import->name) {
        return function->import->name;
    }
    if (!string_starts_with(name, "sub_")) {
        return name;
    }
    if (description && !function_symbol(function)) {
        description =
            arena_format(arena, "%.*s::virtual_%s", (int)(strrchr(description, ',') - description),
                         description, strrchr(description, ' ') + 1);
    }
    return description && *description ? plain_name(arena, description) : NULL;
}

typedef void NameWriter(Text *text, uint32_t address, const char *name, bool is_function);

static void write_names(Text *text, const References *references, NameWriter *write)
{
    Arena arena = {0};
    ARRAY_FOR_EACH(function, &references->program->functions) {
        /* The rungs of a ladder overlap, which functions there cannot. */
        if (!function->is_label) {
            write(text, function->address, exported_name(&arena, function),
                  function->kind != FUNCTION_LADDER);
        }
    }
    ARRAY_FOR_EACH(table, &references->vtables) {
        if (table->class_name) {
            write(text, table->address,
                  plain_name(&arena, arena_format(&arena, "%s::vtable", table->class_name)), false);
        }
    }
    arena_free(&arena);
}

static void write_for_ghidra(Text *text, uint32_t address, const char *name, bool is_function)
{
    if (name) {
        text_format(text, "%s 0x%08X %c\n", name, address, is_function ? 'f' : 'l');
    }
}

void names_for_ghidra(Text *text, const References *references)
{
    write_names(text, references, write_for_ghidra);
}

static void write_for_ida(Text *text, uint32_t address, const char *name, bool is_function)
{
    if (is_function) {
        text_format(text, "    add_func(0x%08X, BADADDR);\n", address);
    }
    if (name) {
        text_format(text, "    set_name(0x%08X, \"%s\", SN_NOCHECK | SN_NOWARN);\n", address, name);
    }
}

void names_for_ida(Text *text, const References *references)
{
    text_append(text, "#include <idc.idc>\n\nstatic main()\n{\n");
    write_names(text, references, write_for_ida);
    text_append(text, "}\n");
}

/* Cuts the next field off a line, in place. One in double quotes may hold separators. */
static char *next_field(char **rest, const char *separators)
{
    if (!*rest) {
        return NULL;
    }
    *rest += strspn(*rest, separators);
    if (**rest != '"') {
        return string_next_word(rest, separators);
    }
    ++*rest;
    return string_split(rest, "\"");
}

static bool read_address(const Image *image, const char *field, uint32_t *address)
{
    char *end;
    unsigned long long number = strtoull(field, &end, 16);
    *address = (uint32_t)number; /* A 64-bit database may extend the sign */
    return isxdigit((unsigned char)*field) && !*end && image_bytes(image, *address, 1);
}

/* In each format, the name is the first field that is not the address. Null if there is none. */
static const char *read_line(const Image *image, char *line, uint32_t *address)
{
    line += strspn(line, " \t");
    const char *separators = *line == '"' ? ",;\t" : strchr(line, '\t') ? "\t" : ", ";
    if (string_matches(line, "*);*") && *line != '"') {
        if (!string_matches(line, "set_name*|MakeName*")) {
            return NULL;
        }
        separators = "(), \t";
        next_field(&line, separators);
    }
    const char *name = NULL;
    bool has_address = false;
    for (char *field; !(name && has_address) && (field = next_field(&line, separators));) {
        if (!has_address && read_address(image, field, address)) {
            has_address = true;
        } else if (!name && *field) {
            name = field;
        }
    }
    return has_address ? name : NULL;
}

/* GNU's form may have spaces, and Microsoft's may start with any character. */
static void write_map_line(Text *text, Arena *arena, uint32_t address, const char *name)
{
    if ((isalpha((unsigned char)*name) || *name == '_') && !strstr(name, " = ")) {
        text_format(text, "0x%08X ", address);
        text_append_printable(text, name);
        text_append_char(text, '\n');
    } else if (*name) {
        text_format(text, "0000:00000000 %s %08X f\n", plain_name(arena, name), address);
    }
}

void names_append_map(Text *text, const Program *program, const char *const *names)
{
    Arena arena = {0};
    text_append(text, map_heading);
    ARRAY_FOR_EACH(function, &program->functions) {
        const char *name = names[function - program->functions.items];
        name = name ? name : function_symbol(function);
        if (name) {
            write_map_line(text, &arena, function->address, name);
        }
    }
    arena_free(&arena);
}

static bool is_new_name(Arena *arena, const Function *function, const char *name)
{
    const char *exported = exported_name(arena, function);
    return !function->import && !string_matches(name, automatic_names) &&
           !(exported && strcmp(name, exported) == 0);
}

bool names_to_map(Text *text, const Program *program, const char *path, Diagnostics *diagnostics)
{
    Arena arena = {0};
    Bytes contents;
    if (!file_read_text(&arena, path, &contents, diagnostics)) {
        arena_free(&arena);
        return false;
    }
    const char **names = ARENA_NEW(&arena, const char *, program->functions.count);
    uint32_t fitting = 0, new_count = 0, elsewhere = 0;
    char *rest = arena_substring(&arena, (const char *)contents.data, contents.size);
    for (char *line; (line = string_next_word(&rest, "\r\n"));) {
        uint32_t address = 0;
        const char *name = read_line(program->image, line, &address);
        const Function *function = name ? program_function_at(program, address) : NULL;
        fitting += function != NULL;
        elsewhere += name && !function && !string_matches(name, automatic_names);
        if (function && is_new_name(&arena, function, name)) {
            names[function - program->functions.items] = name;
            new_count++;
        }
    }
    names_append_map(text, program, names);
    arena_free(&arena);
    if (!fitting) {
        diagnose_error(diagnostics, in_file(path), "no line here names a function of %s",
                       program->image->path);
        diagnose_hint(diagnostics,
                      "export Ghidra's Functions window as CSV, or IDA's database as "
                      "an IDC file, with the program loaded at 0x%08X",
                      program->image->base);
        return false;
    }
    diagnose_note(diagnostics, in_file(path),
                  "new names: %u; left out, as no function starts "
                  "there: %u",
                  new_count, elsewhere);
    return true;
}

bool names_is_own_map(const char *path)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    Bytes contents;
    bool is_own = file_read_text(&arena, path, &contents, &ignored) &&
                  strncmp((const char *)contents.data, map_heading, strlen(map_heading) - 1) == 0;
    diagnostics_free(&ignored);
    arena_free(&arena);
    return is_own;
}
