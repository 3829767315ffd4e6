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
/* Whether names_to_map wrote the file. */
bool names_is_own_map(const char *path);
