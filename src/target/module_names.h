/* All binaries of a title link into one program, so a module's symbols must be its own. */
#pragma once
#include "target/target.h"

/* Empty for the entry point; otherwise an identifier that ends in an underscore. */
const char *module_prefix(Arena *arena, const Title *title, const Binary *binary);

/* Gives the prefix to each function whose name another binary may have too. */
const Program *module_name_functions(Arena *arena, const Title *title, const Binary *binary);

/* The binary that the import names, by its path or else by its file's name. Null if there is none.
 */
const Binary *module_of_import(const Title *title, const ImageImport *import);
bool module_imports_from(const Title *title, const Binary *binary, const Binary *library);
/* Whether any binary imports from it. */
bool module_is_imported(const Title *title, const Binary *library);
