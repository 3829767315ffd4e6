/* The binaries of [[modules]], which the guest imports from or loads while it runs. */
#pragma once
#include "../kernel.h"

/* What a module exports for the import: 0 and null if none does. */
Address xl_module_export(const XenolithImport *import);
PPCFunc *xl_module_function(const XenolithImport *import);

/* Loads each module that the program imports from, and runs its entry point. */
void xl_load_imported_modules(const XenolithProgram *program);
