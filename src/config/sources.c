#include "config/sources.h"

#include "base/file.h"
#include "base/text.h"
#include "config/declarations.h"
#include "config/hooks.h"
#include "config/merge.h"
#include "config/walk.h"

typedef struct {
    Reader *reader;
    Map known_words;
    ARRAY(ConfigMention) words; /* Any may be a function: hooks are written through macros */
    RegisterSet registers;
    DeclarationArray declarations;
} Scan;

static bool is_hook_source(const char *name)
{
    /* Generated code mentions everything, and some may lie outside today's output folder. */
    return string_matches_any_case(name,
                                   "*.c|*.cc|*.cpp|*.cxx|*.c++|*.h|*.hh|*.hpp|*.hxx|*.h++|*.m|"
                                   "*.mm|*.cppm|*.ixx|*.ipp|*.tpp|*.inl|*.inc|*.def") &&
           !string_matches_any_case(name, "*_recomp.#*.c*|*_recomp.#*.h*|ppc_recomp_shared.h|"
                                          "ppc_func_mapping.*|ppc_func_defaults.*|ppc_context.h|"
                                          "ppc_config.h");
}

static bool has_address_form(const char *name)
{
    return string_starts_with(name, "sub_") && strlen(name) == 12 &&
           strspn(name + 4, "0123456789ABCDEFabcdef") == 8;
}

static bool starts_override(Token macro)
{
    static const char *const macros[] = {
        "PPC_FUNC",     "XL_HOOK",    "REX_FUNC", "REX_HOOK",           "GUEST_FUNCTION_HOOK",
        "REX_HOOK_RAW", "REX_DETOUR", "REX_STUB", "GUEST_FUNCTION_STUB"};
    for (size_t i = 0; i < COUNT_OF(macros); i++) {
        if (token_is(macro, macros[i])) {
            return !macro.in_directive;
        }
    }
    return false;
}

/* Ports define many imports that their game lacks, so those never count as overrides. */
static void note_word(Scan *scan, const char *path, Token word, bool is_override)
{
    static const char body_prefix[] = "__imp__";
    const uint32_t prefix_length = sizeof body_prefix - 1;
    if (word.length > prefix_length && memcmp(word.text, body_prefix, prefix_length) == 0) {
        word.text += prefix_length;
        word.length -= prefix_length;
        is_override = false;
    }
    uint64_t key = map_key_of_text(word.text, word.length);
    uint32_t index = map_get(&scan->known_words, key);
    if (index < scan->words.count) {
        scan->words.items[index].is_only_defined = false;
        return;
    }
    Arena *arena = scan->reader->arena;
    const char *name = arena_substring(arena, word.text, word.length);
    map_put(arena, &scan->known_words, key, scan->words.count);
    ARRAY_PUSH(arena, &scan->words,
               (ConfigMention){name, has_address_form(name), {path, word.line, 0}, is_override});
}

/* After ".", "->", "::" or, as in offsetof, "PPCContext,". */
static bool may_be_member(Token before_previous, Token previous)
{
    return token_is(previous, ".") || token_is(previous, "->") || token_is(previous, "::") ||
           (token_is(previous, ",") && token_is(before_previous, "PPCContext"));
}

static void scan_text(Scan *scan, const char *path, Bytes text)
{
    Lexer lexer = lexer_start((const char *)text.data, text.size);
    Token previous = {.text = ""}, before_previous = previous;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_WORD) {
            note_word(scan, path, token,
                      token_is(previous, "(") && starts_override(before_previous));
            if (may_be_member(before_previous, previous)) {
                registers_grow(&scan->registers, hook_member_registers(token.text, token.length));
            }
            if (token.text[0] == 'R') {
                declaration_read(scan->reader, path, token, &lexer, &scan->declarations);
            }
        }
        before_previous = previous;
        previous = token;
    }
}

static void scan_file(Scan *scan, const char *path, Arena *scratch)
{
    Diagnostics *diagnostics = scan->reader->diagnostics;
    Bytes text;
    if (!file_read(scratch, path, &text, diagnostics)) {
        return;
    }
    if (strlen((const char *)text.data) != text.size) {
        diagnose_warning(diagnostics, in_file(path),
                         "this has zero bytes, and hooks in a UTF-16 file are not seen");
        diagnose_hint(diagnostics, "save the file as UTF-8");
    }
    /* To a compiler, a carriage return ends a line even on its own. */
    for (char *at = (char *)text.data; (at = strchr(at, '\r')); at++) {
        *at = at[1] == '\n' ? '\r' : '\n';
    }
    scan_text(scan, path, text);
    ARRAY_PUSH(scan->reader->arena, &scan->reader->input_files, path);
}

static StringArray list_sources(Reader *reader, const ConfigProject *project)
{
    Walk walk = {reader->arena, reader->diagnostics, .wants_file = is_hook_source};
    ARRAY_FOR_EACH(binary, &project->binaries) {
        walk_exclude(&walk, binary->output_folder);
        walk_exclude(&walk, path_join(reader->arena, binary->output_folder, "xenolith"));
    }
    ARRAY_FOR_EACH(path, &reader->hook_sources) {
        walk_add(&walk, *path);
    }
    return walk.files;
}

/* Among equal names, one that must exist comes first. */
static int compare_mentions(const void *left_item, const void *right_item)
{
    const ConfigMention *left = left_item, *right = right_item;
    int order = strcmp(left->name, right->name);
    return order ? order : right->must_exist - left->must_exist;
}

/* Ports paste configured names together in macros, where no scan can see them. */
static void mention_named_functions(Arena *arena, const Config *source, Config *config)
{
    ARRAY_FOR_EACH(function, &source->functions) {
        if (function->name) {
            ARRAY_PUSH(arena, &config->mentions,
                       (ConfigMention){function->name, false, function->location, false});
        }
    }
}

static void complete_mentions(const Scan *scan, const Config *shared, Config *config)
{
    Arena *arena = scan->reader->arena;
    mention_named_functions(arena, shared, config);
    mention_named_functions(arena, config, config);
    ARRAY_FOR_EACH(word, &scan->words) {
        ARRAY_PUSH(arena, &config->mentions, *word);
    }
    ARRAY_SORT(&config->mentions, compare_mentions);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(mention, &config->mentions) {
        if (kept == 0 || strcmp(config->mentions.items[kept - 1].name, mention->name) != 0) {
            config->mentions.items[kept++] = *mention;
        }
    }
    config->mentions.count = kept;
    config->mentioned_registers = scan->registers;
}

static void scan_files(Reader *reader, StringArray files, ConfigProject *project, Config *shared)
{
    Scan scan = {.reader = reader};
    Arena scratch = {0};
    ARRAY_FOR_EACH(path, &files) {
        scan_file(&scan, *path, &scratch);
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    declarations_resolve(reader, &scan.declarations, shared);
    ARRAY_FOR_EACH(binary, &project->binaries) {
        complete_mentions(&scan, shared, binary);
    }
}

void sources_scan(Reader *reader, ConfigProject *project, Config *shared)
{
    scan_files(reader, list_sources(reader, project), project, shared);
}

bool config_scan_for_executable(Arena *arena, StringArray sources, ConfigProject *project,
                                Diagnostics *diagnostics)
{
    Reader reader = {.arena = arena, .diagnostics = diagnostics};
    scan_files(&reader, sources, project, project->binaries.items);
    merge_settle(arena, project->binaries.items, diagnostics);
    return diagnostics_error_count(diagnostics) == 0;
}
