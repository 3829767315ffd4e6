/* The names that the system libraries give to their ordinals. Executables import by number. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t ordinal;
    bool is_variable;
    const char *name;
} SystemExport;

/* `library` is a file name such as "xam.xex", in any letter case. Null if unknown. */
const SystemExport *system_export_by_ordinal(const char *library, uint32_t ordinal);
/* Searches every system library, and says in which the name was found. Null if in none. */
const SystemExport *system_export_by_name(const char *name, const char **library);
