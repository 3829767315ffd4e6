/* Function names on their way to Ghidra and IDA, and back. */
#pragma once
#include "report/references.h"

/* The input of Ghidra's ImportSymbolsScript.py. */
void names_for_ghidra(Text *text, const References *references);
/* An IDC script. */
void names_for_ida(Text *text, const References *references);

/* A linker map with the program's symbols, and over them the names in a list that one of those
 * tools wrote. False, with an error, if the file is no such list. */
bool names_to_map(Text *text, const Program *program, const char *path, Diagnostics *diagnostics);
/* The same from a name, or null, for each function. */
void names_append_map(Text *text, const Program *program, const char *const *names);
/* Whether one of these two wrote the file. */
bool names_is_own_map(const char *path);
