#include "scan/scan.h"

#include "base/file.h"

bool scan_wants_file(const char *name)
{
    /* Generated code mentions everything, and some may lie outside today's output folder. */
    return string_matches_any_case(name, SCAN_SOURCE_PATTERNS) &&
           !string_matches_any_case(name, "*_recomp.#*.c*|*_recomp.#*.h*|ppc_recomp_shared.h|"
                                          "ppc_func_mapping.*|ppc_func_defaults.*|ppc_context.h|"
                                          "ppc_config.h");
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
static SourceWord *note_word(Scan *scan, const char *path, Token word, bool is_override)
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
    Location location = {path, word.line, 0};
    bool is_new = index >= scan->words.count;
    if (is_new) {
        Arena *arena = scan->arena;
        const char *name = arena_substring(arena, word.text, word.length);
        index = scan->words.count;
        map_put(arena, &scan->known_words, key, index);
        ARRAY_PUSH(arena, &scan->words, (SourceWord){.name = name, .location = location});
    }
    SourceWord *known = &scan->words.items[index];
    known->is_only_defined = is_new && is_override;
    known->override = is_override ? location : known->override;
    return known;
}

static bool follows_context_type(Token before_previous, Token previous)
{
    return token_is(previous, ",") && token_is(before_previous, "PPCContext");
}

static bool selects_member(Token token)
{
    return token_is(token, ".") || token_is(token, "->") || token_is(token, "::");
}

/* Whether the token starts or continues something like &ctx.r0 or &(*context()).r0. */
static bool takes_address(bool did_before, Token previous, Token token)
{
    if (token_is(token, "&") || token_is(token, "addressof")) {
        return !token_is(previous, "&");
    }
    return did_before && (token.kind != TOKEN_PUNCTUATION || selects_member(token) ||
                          strchr("()[]*", *token.text));
}

static void note_member(SourceWord *word, Lexer ahead, bool is_in_address)
{
    word->may_be_member = true;
    if (is_in_address) {
        bool has_field = selects_member(lexer_next(&ahead));
        word->has_field_address_taken |= has_field;
        word->has_address_taken |= !has_field;
    }
}

static void scan_text(Scan *scan, const char *path, Bytes text)
{
    Lexer lexer = lexer_start((const char *)text.data, text.size);
    Token previous = {.text = ""}, before_previous = previous;
    bool is_in_address = false;
    for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
        is_in_address = takes_address(is_in_address, previous, token);
        if (token.kind == TOKEN_WORD) {
            SourceWord *word = note_word(
                scan, path, token, token_is(previous, "(") && starts_override(before_previous));
            bool is_offset = follows_context_type(before_previous, previous);
            if (is_offset || selects_member(previous)) {
                note_member(word, lexer, is_offset || is_in_address);
            }
            if (token.text[0] == 'R') {
                declaration_read(scan->arena, path, token, &lexer, &scan->declarations,
                                 scan->diagnostics);
            }
        }
        before_previous = previous;
        previous = token;
    }
}

bool scan_file(Scan *scan, const char *path, Arena *scratch)
{
    Diagnostics *diagnostics = scan->diagnostics;
    Bytes text;
    if (!file_read(scratch, path, &text, diagnostics)) {
        return false;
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
    return true;
}
