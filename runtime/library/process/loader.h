#pragma once
#include "../kernel.h"

/* Puts a binary into guest memory, with its function table and the addresses of its imports. */
void xl_load_program(XenolithModule *module, const uint8_t *image, size_t image_size);
/* Frees the memory of its image and its function table. */
void xl_unload_program(const XenolithProgram *program);

typedef struct {
    bool has_code;
    bool is_read_only; /* It has a read-only section, and no other */
} PageContents;
PageContents xl_page_contents(const XenolithProgram *program, Address page);
/* The loaded binary that has a read-only section, and no other, in that page; or null. */
const XenolithProgram *xl_read_only_owner(Address page);
/* The kernel or XAM. */
bool xl_is_system_library(const char *name);
/* From the live function table. `site` is the guest address to blame if there is none. */
PPCFunc *xl_function_at(Address address, Address site);
/* The imported variable that the kernel lacks and whose stand-in holds the address, or null. */
const XenolithImport *xl_missing_variable_at(Address address);
