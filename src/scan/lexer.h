/* Splits C and C++ source into tokens, just well enough to find names. Nothing is expanded.
 * Comments, string and character literals, and the lines under `#if 0` yield no tokens. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_PUNCTUATION } TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; /* Punctuation is one character, or "->" or "::" */
    uint32_t length, line;
    bool in_directive;
} Token;

/* Copy it to look ahead. */
typedef struct {
    const char *at, *end;
    uint32_t line;
    bool in_directive;
    uint32_t disabled_depth; /* The conditionals open from an `#if 0` inwards */
} Lexer;

/* A zero byte must follow the text. */
static inline Lexer lexer_start(const char *text, size_t size)
{
    return (Lexer){.at = text, .end = text + size, .line = 1};
}

Token lexer_next(Lexer *lexer);

static inline bool token_is(Token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}
