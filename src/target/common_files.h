/* The files, and parts of files, that every target writes. */
#pragma once
#include "target/target.h"

/* The function table lies at `table_base`, and covers this code. */
typedef struct {
    uint32_t image_size, code_base, code_size, table_base;
} TableLayout;

TableLayout common_table_layout(const Binary *binary);

/* The flags and the addresses, as macros whose names start with the prefix. */
void common_append_settings(Text *text, const char *prefix, const Program *program,
                            TableLayout layout);
/* ppc_config.h, with any further definitions. */
void common_write_config(Output *output, const Program *program, TableLayout layout,
                         const char *definitions);

/* Adds the headers of runtime/include. With a `unit`, appends the files of runtime/support to it.
 * `left_out` is null, or an extended pattern of paths below runtime/. */
void common_write_support(Output *output, Text *unit, const char *left_out);

/* The definition of PPCFuncMappings, under that name after the prefix. */
void common_append_functions(Text *text, const Program *program, const char *prefix);
