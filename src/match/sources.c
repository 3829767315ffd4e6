/* Finds the names and addresses of the old version in the hook sources. These are the user's
 * code, so they are listed and never rewritten. */
#include "base/file.h"
#include "match/port.h"
#include "scan/scan.h"

enum { DIGITS = 8 };

/* Where the digits are in a token such as __imp__sub_82001000 or 0x82001000u, or null. */
static const char *find_digits(Token token)
{
    const char *prefix = token.kind == TOKEN_WORD ? "sub_" : token.text[1] == 'X' ? "0X" : "0x";
    const char *found = string_find(token.text, token.length, prefix, strlen(prefix));
    const char *digits = found ? found + strlen(prefix) : NULL;
    return digits && strspn(digits, "0123456789ABCDEFabcdef") == DIGITS ? digits : NULL;
}

static void review_token(Port *port, const Match *match, const char *path, Token token,
                         bool is_in_hook)
{
    Arena *arena = match->arena;
    const char *digits = token.kind == TOKEN_PUNCTUATION ? NULL : find_digits(token);
    uint32_t address = digits ? (uint32_t)strtoul(digits, NULL, 16) : 0;
    if (!digits || !image_section_at(match->old.references->image, address)) {
        return;
    }
    Move move = (is_in_hook ? match_move_place : match_move_function)(match, address);
    if (move.kind == MOVE_SURE && move.address == address) {
        return;
    }
    char *text = arena_substring(arena, token.text, token.length);
    int before = (int)(digits - token.text);
    const char *replacement = move.address ? arena_format(arena, "%.*s%08X%s", before, text,
                                                          move.address, text + before + DIGITS)
                                           : NULL;
    ARRAY_PUSH(arena, &port->sources, (Finding){{path, token.line, 0}, text, move, replacement});
}

bool port_review_sources(Port *port, const Match *match, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(path, &match->old.references->program->config->input_files) {
        Bytes text;
        if (!scan_wants_file(path_name(*path))) {
            continue;
        }
        if (!file_read(match->arena, *path, &text, diagnostics)) {
            return false;
        }
        Lexer lexer = lexer_start((const char *)text.data, text.size);
        bool is_in_hook = false;
        for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
            is_in_hook =
                token_is(token, macro_names[MACRO_AT]) || (is_in_hook && !token_is(token, ")"));
            review_token(port, match, *path, token, is_in_hook);
        }
    }
    return true;
}
