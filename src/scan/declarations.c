#include "scan/declarations.h"

#include "base/text.h"

const char *const macro_names[MACRO_COUNT] = {
    [MACRO_AT] = "REX_MIDASM_AT",
    [MACRO_HOOK] = "REX_MIDASM_HOOK",
    [MACRO_BRANCH] = "REX_MIDASM_BRANCH",
    [MACRO_RETURN_IF] = "REX_MIDASM_RETURN_IF",
};

static void finish_argument(Arena *arena, Text *argument, StringArray *arguments)
{
    if (argument->length && strcmp(argument->data, "void") != 0) {
        ARRAY_PUSH(arena, arguments, arena_string(arena, argument->data));
    }
    text_clear(argument);
}

/* Drops what does not decide a type: "const", namespaces and template arguments. */
static bool read_arguments(Arena *arena, Lexer *lexer, StringArray *arguments)
{
    Text argument = {0};
    int parentheses = 1, angles = 0;
    for (Token token; parentheses && (token = lexer_next(lexer)).kind != TOKEN_END;) {
        parentheses += token_is(token, "(") - token_is(token, ")");
        angles += token_is(token, "<") - token_is(token, ">");
        if (angles > 0 || strchr("()>", token.text[0]) || token_is(token, "const")) {
            continue;
        }
        if (token_is(token, ",")) {
            finish_argument(arena, &argument, arguments);
        } else if (token_is(token, "::")) {
            text_clear(&argument);
        } else {
            text_append(&argument, argument.length ? " " : "");
            text_append_bytes(&argument, token.text, token.length);
        }
    }
    finish_argument(arena, &argument, arguments);
    text_free(&argument);
    return parentheses == 0;
}

void declaration_read(Arena *arena, const char *path, Token word, Lexer *lexer,
                      DeclarationArray *declarations, Diagnostics *diagnostics)
{
    for (HookMacro macro = 0; macro < MACRO_COUNT; macro++) {
        if (!token_is(word, macro_names[macro]) || word.in_directive) {
            continue;
        }
        Declaration declaration = {.macro = macro, .location = {path, word.line, 0}};
        if (token_is(lexer_next(lexer), "(") &&
            read_arguments(arena, lexer, &declaration.arguments) && declaration.arguments.count &&
            string_is_identifier(declaration.arguments.items[0])) {
            ARRAY_PUSH(arena, declarations, declaration);
        } else {
            diagnose_error(diagnostics, declaration.location,
                           "%s needs arguments in parentheses, the first of them a name",
                           macro_names[macro]);
        }
    }
}
