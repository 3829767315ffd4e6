#include "instruction_tests/test_source.h"

#include <ctype.h>
#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "image/elf.h"

typedef struct {
    Arena *arena;
    Diagnostics *diagnostics;
    TestFile *file;
    Location location;
    InstructionTest latest_label;
    bool expects_test; /* There is no test yet, or the last one has reached its outputs */
} Parser;

static const char blanks[] = " \t\r";

static char *skip_blanks(char *text)
{
    return text + strspn(text, blanks);
}

/* Cuts the next word off `text`; empty at the end. */
static char *take_word(char **text)
{
    char *word = skip_blanks(*text);
    char *end = word + strcspn(word, blanks);
    *text = end + (*end != '\0');
    *end = '\0';
    return word;
}

static char *read_text(Arena *arena, const char *path, Diagnostics *diagnostics)
{
    Bytes contents;
    return file_read_text(arena, path, &contents, diagnostics) ? (char *)contents.data : NULL;
}

/* Blanks out C comments, keeping the line breaks. */
static void remove_comments(char *text)
{
    for (bool inside = false; *text; text++) {
        if (!inside && *text == '#' && text[1] != '_') {
            text += strcspn(text, "\n") - 1;
        } else if (string_starts_with(text, inside ? "*/" : "/*")) {
            inside = !inside;
            *text++ = ' ';
            *text = ' ';
        } else if (inside && *text != '\n') {
            *text = ' ';
        }
    }
}

/* Decimal unless it has a prefix or `radix` is 16. Null on failure, otherwise what follows. */
static char *parse_integer(char *text, int radix, uint64_t *value)
{
    text = skip_blanks(text);
    char *end;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text + (*text == '-'), "0x", 2) ? radix : 16);
    return end == text || errno ? NULL : skip_blanks(end + strspn(end, "uUlL"));
}

/* Four hexadecimal words in square brackets. */
static char *parse_vector(char *text, TestDirective *directive)
{
    for (int lane = 0; lane < 4; lane++) {
        uint64_t word = 0;
        text = *text == (lane ? ',' : '[') ? parse_integer(text + 1, 16, &word) : NULL;
        if (!text || word > UINT32_MAX) {
            return NULL;
        }
        directive->upper = directive->upper << 32 | directive->lower >> 32;
        directive->lower = directive->lower << 32 | word;
    }
    return *text == ']' ? text + 1 : NULL;
}

static char *parse_float(char *text, TestDirective *directive)
{
    char *end;
    double value = strtod(text, &end);
    memcpy(&directive->lower, &value, sizeof value);
    directive->by_value = true;
    return end == text ? NULL : end;
}

/* How many registers share the name's first letter; 0 for a special one; -1 if there is none. */
static int register_bank_size(const char *name)
{
    static const char *const special[] = {"lr", "ctr", "cr", "xer", "fpscr", "vscr"};
    for (size_t i = 0; i < COUNT_OF(special); i++) {
        if (!strcmp(name, special[i])) {
            return 0;
        }
    }
    int size = *name == 'v' ? 128 : *name == 'r' || *name == 'f' ? 32 : 0;
    char *end;
    return size && isdigit((unsigned char)name[1]) &&
                   strtoul(name + 1, &end, 10) < (unsigned)size && !*end
               ? size
               : -1;
}

static bool parse_register(Parser *parser, char *text, TestDirective *directive)
{
    char *name = take_word(&text);
    for (char *letter = name; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    int bank_size = register_bank_size(name);
    if (bank_size < 0) {
        diagnose_error(parser->diagnostics, parser->location, "there is no register \"%s\"", name);
        diagnose_hint(parser->diagnostics,
                      "use r0-r31, f0-f31, v0-v127, lr, ctr, cr, xer, fpscr or vscr");
        return false;
    }
    directive->register_name = name;
    text = skip_blanks(text);
    bool is_vector = bank_size && *name == 'v';
    bool is_decimal_float = bank_size && *name == 'f' && strncasecmp(text, "0x", 2) != 0;
    char *end = is_vector          ? parse_vector(text, directive)
                : is_decimal_float ? parse_float(text, directive)
                                   : parse_integer(text, 10, &directive->lower);
    if (!end || *skip_blanks(end)) {
        diagnose_error(parser->diagnostics, parser->location, "the value of %s must be %s", name,
                       is_vector ? "four hexadecimal words, as in [3F800000, 0, 0, 0]"
                                 : "one number of at most 64 bits");
        return false;
    }
    return true;
}

static bool parse_memory(Parser *parser, char *text, TestDirective *directive)
{
    char *end = parse_integer(take_word(&text), 16, &directive->lower);
    uint8_t *bytes = ARENA_NEW(parser->arena, uint8_t, strlen(text) / 2 + 1);
    size_t size = 0;
    for (text = skip_blanks(text);
         isxdigit((unsigned char)text[0]) && isxdigit((unsigned char)text[1]);
         text = skip_blanks(text + 2)) {
        bytes[size++] = (uint8_t)strtoul((const char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    directive->memory = (Bytes){bytes, size};
    if (!end || *end || *text || !size || directive->lower > UINT32_MAX - (size - 1)) {
        diagnose_error(parser->diagnostics, parser->location,
                       "expected a 32-bit address and whole bytes, as in 10001000 01 02 0304");
        return false;
    }
    return true;
}

static bool is_named_as_test(const InstructionTest *test)
{
    return string_starts_with(test->name, "test_");
}

static void parse_directive(Parser *parser, char *text)
{
    text[strcspn(text, "#/")] = '\0';
    const char *keyword = take_word(&text);
    TestDirective directive = {.line = parser->location.line};
    directive.is_output = !strcmp(keyword, "REGISTER_OUT") || !strcmp(keyword, "MEMORY_OUT");
    if (!directive.is_output && strcmp(keyword, "REGISTER_IN") != 0 &&
        strcmp(keyword, "MEMORY_IN") != 0) {
        diagnose_error(parser->diagnostics, parser->location, "unknown directive \"%s\"", keyword);
        diagnose_hint(parser->diagnostics,
                      "use REGISTER_IN, REGISTER_OUT, MEMORY_IN or MEMORY_OUT");
        return;
    }
    if (!(*keyword == 'R' ? parse_register : parse_memory)(parser, text, &directive)) {
        return;
    }
    if (!parser->file->tests.count) {
        diagnose_error(parser->diagnostics, parser->location,
                       "the directive follows no test's label");
        return;
    }
    InstructionTest *test = &ARRAY_LAST(&parser->file->tests);
    if (!directive.is_output && !test->directives.count && !is_named_as_test(test)) {
        *test = parser->latest_label; /* The earlier label was that of a subroutine */
    }
    ARRAY_PUSH(parser->arena, &test->directives, directive);
    parser->expects_test = directive.is_output;
}

/* A label inside a test is only a branch target, unless it is named as a test. */
static void parse_label(Parser *parser, char *line)
{
    char *colon = strchr(line, ':');
    if (!colon) {
        return;
    }
    *colon = '\0';
    if (!string_is_identifier(line)) {
        return;
    }
    parser->latest_label = (InstructionTest){.name = line, .line = parser->location.line};
    if (parser->expects_test || is_named_as_test(&parser->latest_label)) {
        ARRAY_PUSH(parser->arena, &parser->file->tests, parser->latest_label);
        parser->expects_test = false;
    }
}

static void parse_source(Arena *arena, TestFile *file, char *text, Diagnostics *diagnostics)
{
    Parser parser = {arena, diagnostics, file, in_file(file->path), {0}, true};
    remove_comments(text);
    for (char *line; (line = string_split(&text, "\n"));) {
        parser.location.line++;
        line = skip_blanks(line);
        if (string_starts_with(line, "#_")) {
            parse_directive(&parser, line + 2);
        } else {
            parse_label(&parser, line);
        }
    }
    uint32_t kept = 0;
    ARRAY_FOR_EACH(test, &file->tests) {
        if (test->directives.count || is_named_as_test(test)) {
            file->tests.items[kept++] = *test;
        }
    }
    file->tests.count = kept;
}

typedef struct {
    const char *name;
    uint64_t address;
} MapSymbol;

typedef ARRAY(MapSymbol) MapSymbolArray;

static int compare_symbols(const void *left, const void *right)
{
    return strcmp(((const MapSymbol *)left)->name, ((const MapSymbol *)right)->name);
}

/* `map` is what nm prints for the object file or the linked one. */
static MapSymbolArray parse_map(Arena *arena, char *map)
{
    MapSymbolArray symbols = {0};
    for (char *line; (line = string_split(&map, "\n"));) {
        MapSymbol symbol;
        if (parse_integer(take_word(&line), 16, &symbol.address)) {
            take_word(&line);
            symbol.name = take_word(&line);
            ARRAY_PUSH(arena, &symbols, symbol);
        }
    }
    return symbols;
}

static void locate_tests(TestFile *file, MapSymbolArray symbols, const TestSources *sources,
                         Diagnostics *diagnostics)
{
    uint32_t base = sources->base;
    ARRAY_SORT(&symbols, compare_symbols);
    ARRAY_FOR_EACH(test, &file->tests) {
        const MapSymbol key = {.name = test->name};
        const MapSymbol *symbol =
            symbols.count ? bsearch(&key, symbols.items, symbols.count, sizeof key, compare_symbols)
                          : NULL;
        uint64_t address = symbol ? symbol->address : UINT64_MAX;
        uint64_t offset = address - (address >= base ? base : 0);
        test->offset = (uint32_t)offset;
        Location location = {.file = file->path, .line = test->line};
        bool is_placed = offset % 4 == 0 && bytes_contain(file->code, offset, 4);
        if (!is_placed && sources->has_objects) {
            diagnose_error(diagnostics, location, "%s.o has no code for %s", file->stem,
                           test->name);
            diagnose_hint(diagnostics, "assemble the source again");
        } else if (!is_placed) {
            diagnose_error(diagnostics, location, "%s.map does not place %s inside %s.bin",
                           file->stem, test->name, file->stem);
            diagnose_hint(diagnostics,
                          "assemble the source again, or give --base if it is not linked at 0x%08X",
                          base);
        }
    }
}

/* Xenia builds only some of the sources in its folder, so one with no object is left out. */
static void load_object(Arena *arena, const TestSources *sources, TestFile *file, const char *path,
                        Diagnostics *diagnostics)
{
    Bytes contents;
    Image image;
    if (!path_exists(path)) {
        diagnose_warning(diagnostics, in_file(file->path), "its tests are left out: there is no %s",
                         path);
        file->tests.count = 0;
    } else if (file_read(arena, path, &contents, diagnostics) &&
               elf_link_object(&(Loader){arena, path, diagnostics}, contents, sources->base,
                               &image)) {
        MapSymbolArray symbols = {0};
        ARRAY_FOR_EACH(symbol, &image.symbols) {
            ARRAY_PUSH(arena, &symbols, (MapSymbol){symbol->name, symbol->address});
        }
        file->code = (Bytes){image.memory, image.size};
        locate_tests(file, symbols, sources, diagnostics);
    }
}

static void load_file(Arena *arena, const TestSources *sources, TestFile *file,
                      Diagnostics *diagnostics)
{
    char *source = read_text(arena, file->path, diagnostics);
    if (source) {
        parse_source(arena, file, source, diagnostics);
    }
    const char *start = path_join(arena, sources->binary_folder, file->stem);
    if (file->tests.count && sources->has_objects) {
        load_object(arena, sources, file, arena_format(arena, "%s.o", start), diagnostics);
    } else if (file->tests.count &&
               file_read(arena, arena_format(arena, "%s.bin", start), &file->code, diagnostics)) {
        char *map = read_text(arena, arena_format(arena, "%s.map", start), diagnostics);
        if (map) {
            locate_tests(file, parse_map(arena, map), sources, diagnostics);
        }
    }
}

bool test_files_load(Arena *arena, const TestSources *sources, TestFileArray *files,
                     Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    StringArray names = {0};
    if (!folder_list(arena, sources->source_folder, &names, diagnostics)) {
        return false;
    }
    ARRAY_FOR_EACH(name, &names) {
        const char *suffix = strrchr(*name, '.');
        if (suffix && suffix != *name && string_equals_any_case(suffix, ".s")) {
            TestFile file = {.path = path_join(arena, sources->source_folder, *name),
                             .stem = arena_substring(arena, *name, (size_t)(suffix - *name))};
            load_file(arena, sources, &file, diagnostics);
            if (file.tests.count) {
                ARRAY_PUSH(arena, files, file);
            }
        }
    }
    if (!files->count && diagnostics_error_count(diagnostics) == earlier_errors) {
        diagnose_error(diagnostics, in_file(sources->source_folder),
                       "no .s file in this folder has a test%s",
                       sources->has_objects ? " and an object file" : "");
    }
    return diagnostics_error_count(diagnostics) == earlier_errors;
}
