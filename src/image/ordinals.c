#include "image/ordinals.h"

#include "base/array.h"
#include "base/string.h"

/* The lists are sorted by ordinal. F is a function and V a variable. */
#define F(ordinal, name) {ordinal, false, #name},
#define V(ordinal, name) {ordinal, true, #name},
static const SystemExport kernel_exports[] = {
#include "image/ordinals/xboxkrnl.def"
};
static const SystemExport xam_exports[] = {
#include "image/ordinals/xam.def"
};
static const SystemExport debugger_exports[] = {
#include "image/ordinals/xbdm.def"

};

static const struct {
    const char *name;
    const SystemExport *items;
    uint32_t count;
} libraries[] = {
    {"xboxkrnl.exe", kernel_exports, COUNT_OF(kernel_exports)},
    {"xam.xex", xam_exports, COUNT_OF(xam_exports)},
    {"xbdm.xex", debugger_exports, COUNT_OF(debugger_exports)},
};

const SystemExport *system_export_by_ordinal(const char *library, uint32_t ordinal)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        if (string_equals_any_case(libraries[i].name, library)) {
            return ARRAY_FIND(&libraries[i], ordinal);
        }
    }
    return NULL;
}

const SystemExport *system_export_by_name(const char *name, const char **library)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        ARRAY_FOR_EACH(export, &libraries[i]) {
            if (strcmp(export->name, name) == 0) {
                *library = libraries[i].name;
                return export;
            }
        }
    }
    return NULL;
}
