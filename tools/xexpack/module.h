/* Turns a linked ELF program into the PE image that a XEX holds. */
#pragma once
#include "base/text.h"
#include "image/loader.h"

/* Ties a symbol of the ELF file to an ordinal. */
typedef struct {
    uint32_t ordinal;
    const char *symbol;
    const char *library; /* Imports only */
} Binding;

typedef struct {
    ARRAY(Binding) imports; /* Besides those that the system libraries' names settle */
    ARRAY(Binding) exports;
    bool export_names, is_library;
    uint32_t stack_size, tls_slots, tls_size;
} ModuleOptions;

typedef struct {
    Image image; /* As the XEX should load, except that imports are grouped by library */
    Text memory; /* Owns the image's */
    uint32_t page_size;
    uint32_t export_table;                   /* An address, or 0 */
    uint32_t export_names, export_name_size; /* An offset in the image, or 0 */
} Module;

bool module_build(const Loader *loader, const Image *elf, const ModuleOptions *options,
                  Module *module);
