#include "scan/lexer.h"

#include "base/string.h"

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_word_character(char character)
{
    return ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') || is_digit(character) ||
           character == '_' || character == '$';
}

/* Moves on to `place`, or to the end if that is null. */
static void advance(Lexer *lexer, const char *place)
{
    place = place ? place : lexer->end;
    for (const char *at = lexer->at; (at = memchr(at, '\n', (size_t)(place - at))); at++) {
        lexer->line++;
    }
    lexer->at = place;
}

static void skip_past(Lexer *lexer, size_t opening_length, const char *closing, size_t length)
{
    const char *start = lexer->at + opening_length;
    const char *found = string_find(start, (size_t)(lexer->end - start), closing, length);
    advance(lexer, found ? found + length : NULL);
}

/* The length of a backslash with the line end that it hides, or 0. */
static size_t continuation_length(const char *at)
{
    if (at[0] != '\\') {
        return 0;
    }
    size_t newline = at[1] == '\r' ? 2 : 1;
    return at[newline] == '\n' ? newline + 1 : 0;
}

/* Skips a literal, or a line comment if `quote` is a newline. A stray quote ends with its line. */
static void skip_quoted(Lexer *lexer, char quote)
{
    const char *at = lexer->at + 1;
    while (at < lexer->end && *at != quote && *at != '\n') {
        size_t hidden = continuation_length(at);
        at += hidden ? hidden : 1U + (*at == '\\' && quote != '\n' && at + 1 < lexer->end);
    }
    advance(lexer, at + (at < lexer->end && *at != '\n'));
}

static bool skip_raw_string(Lexer *lexer, Token prefix)
{
    enum { LONGEST_DELIMITER = 16 };
    if (!token_is(prefix, "R") && !token_is(prefix, "LR") && !token_is(prefix, "uR") &&
        !token_is(prefix, "UR") && !token_is(prefix, "u8R")) {
        return false;
    }
    const char *delimiter = lexer->at + 1;
    const char *opening = memchr(delimiter, '(', strnlen(delimiter, LONGEST_DELIMITER + 1));
    if (!opening) {
        return false;
    }
    size_t length = (size_t)(opening - delimiter);
    char closing[LONGEST_DELIMITER + 2] = {')'};
    memcpy(closing + 1, delimiter, length);
    closing[length + 1] = '"';
    skip_past(lexer, length + 2, closing, length + 2);
    return true;
}

/* Returns whether something that makes no token was skipped. */
static bool skip_blank(Lexer *lexer)
{
    const char *at = lexer->at;
    if (*at == '\n') {
        lexer->in_directive = false;
        lexer->line++;
        lexer->at++;
    } else if ((unsigned char)*at <= ' ') {
        lexer->at++;
    } else if (continuation_length(at)) {
        advance(lexer, at + continuation_length(at));
    } else if (at[0] == '/' && at[1] == '*') {
        skip_past(lexer, 2, "*/", 2);
    } else if (at[0] == '/' && at[1] == '/') {
        skip_quoted(lexer, '\n');
    } else if (*at == '"' || *at == '\'') {
        skip_quoted(lexer, *at);
    } else {
        return false;
    }
    return true;
}

static Token take_token(Lexer *lexer)
{
    const char *start = lexer->at, *at = start + 1;
    TokenKind kind = TOKEN_PUNCTUATION;
    if (is_digit(*start)) {
        kind = TOKEN_NUMBER;
        while (is_word_character(*at) || *at == '.' || (*at == '\'' && is_word_character(at[1]))) {
            at++;
        }
    } else if (is_word_character(*start)) {
        kind = TOKEN_WORD;
        while (is_word_character(*at)) {
            at++;
        }
    } else if ((*start == '-' && *at == '>') || (*start == ':' && *at == ':')) {
        at++;
    }
    lexer->at = at;
    return (Token){kind, start, (uint32_t)(at - start), lexer->line, lexer->in_directive};
}

static Token next_in_any_branch(Lexer *lexer)
{
    while (lexer->at < lexer->end) {
        if (!skip_blank(lexer)) {
            Token token = take_token(lexer);
            if (*lexer->at != '"' || !skip_raw_string(lexer, token)) {
                return token;
            }
        }
    }
    return (Token){.kind = TOKEN_END, .text = "", .line = lexer->line};
}

static bool is_if_zero(Token name, Lexer rest)
{
    return token_is(name, "if") && token_is(next_in_any_branch(&rest), "0") &&
           !next_in_any_branch(&rest).in_directive;
}

static void start_directive(Lexer *lexer)
{
    lexer->in_directive = true;
    Lexer rest = *lexer;
    Token name = next_in_any_branch(&rest);
    if (lexer->disabled_depth == 0) {
        lexer->disabled_depth = is_if_zero(name, rest);
    } else if (strncmp(name.text, "if", 2) == 0) {
        lexer->disabled_depth++;
    } else if (token_is(name, "endif") ||
               (lexer->disabled_depth == 1 && strncmp(name.text, "el", 2) == 0)) {
        lexer->disabled_depth--;
    }
}

Token lexer_next(Lexer *lexer)
{
    for (;;) {
        Token token = next_in_any_branch(lexer);
        if (token.text[0] == '#' && !token.in_directive) {
            start_directive(lexer);
        } else if (lexer->disabled_depth == 0 || token.kind == TOKEN_END) {
            return token;
        }
    }
}
