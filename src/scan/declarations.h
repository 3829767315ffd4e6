/* Reads the uses of ReXGlue's REX_MIDASM_ macros, which declare mid-function hooks in C++. */
#pragma once
#include "base/diagnostics.h"
#include "scan/lexer.h"

/* The first places a hook, and the others begin its body. */
typedef enum { MACRO_AT, MACRO_HOOK, MACRO_BRANCH, MACRO_RETURN_IF, MACRO_COUNT } HookMacro;

extern const char *const macro_names[MACRO_COUNT];

/* A use of one of the macros. A body and its placements may be in different files. */
typedef struct {
    HookMacro macro;
    /* Each is its tokens joined by spaces. A parameter list is flattened, so REX_MIDASM_HOOK(Name,
     * (u32 a, PPCRegister& b)) has three: "Name", "u32 a" and "PPCRegister & b". */
    StringArray arguments;
    Location location;
} Declaration;

typedef ARRAY(Declaration) DeclarationArray;

/* Appends a declaration if `word` starts one, and then moves the lexer past it. */
void declaration_read(Arena *arena, const char *path, Token word, Lexer *lexer,
                      DeclarationArray *declarations, Diagnostics *diagnostics);
