/* Turns the mid-function hooks that the sources declare into settings. */
#pragma once
#include "config/reader.h"
#include "scan/declarations.h"

/* Appends a hook to `config` for each REX_MIDASM_AT. */
void declarations_resolve(Reader *reader, const DeclarationArray *declarations, Config *config);
