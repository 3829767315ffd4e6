/* Mid-function hooks that are declared in C++ with ReXGlue's REX_MIDASM_ macros. */
#pragma once
#include "config/lexer.h"
#include "config/reader.h"

/* A use of one of the macros. A body and its placements may be in different files. */
typedef struct {
    const char *macro;
    StringArray arguments; /* Each is its tokens joined by spaces; see declarations.c */
    Location location;
} Declaration;

typedef ARRAY(Declaration) DeclarationArray;

/* Appends a declaration if `word` starts one, and then moves the lexer past it. */
void declaration_read(Reader *reader, const char *path, Token word, Lexer *lexer,
                      DeclarationArray *declarations);

/* Appends a hook to `config` for each REX_MIDASM_AT. */
void declarations_resolve(Reader *reader, const DeclarationArray *declarations, Config *config);
