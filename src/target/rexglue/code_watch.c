#include "target/rexglue/code_watch.h"

#include "target/image_tables.h"

#define WATCHED "xl_watched"
#define SET_PROTECTION "MmSetAddressProtect"
#define PROTECT "NtProtectVirtualMemory"

/* A binary is generated without a look at the others' code, so any of several may need it. */
static bool may_have_writable_code(const Title *title, const Program *program)
{
    const Image *image = program->image;
    /* Data that hooks may patch can share a page with code. */
    bool may = title->count > 1 || image_tables_opens_data(program->config);
    ARRAY_FOR_EACH(import, &image->imports) {
        may |= import->name && string_matches(import->name, SET_PROTECTION "|" PROTECT);
    }
    ARRAY_FOR_EACH(section, &image->sections) {
        may |= section->executable && section->writable;
    }
    return may;
}

void rexglue_watch_imports(Arena *arena, const Title *title, Program *program)
{
    if (!may_have_writable_code(title, program)) {
        return;
    }
    ARRAY_FOR_EACH(function, &program->functions) {
        if (function->import && string_starts_with(function->name, "__imp__")) {
            function->name = arena_format(arena, WATCHED "%s", function->name);
        }
    }
}

/* Null unless the function is one of the checks. */
static const char *watched_symbol(const Function *function)
{
    return function->import && string_starts_with(function->name, WATCHED)
               ? function->name + strlen(WATCHED)
               : NULL;
}

void rexglue_append_watched_declarations(Text *text, const Program *program)
{
    ARRAY_FOR_EACH(function, &program->functions) {
        if (watched_symbol(function)) {
            text_format(text, "DECLARE_REX_FUNC(%s);\n", watched_symbol(function));
        }
    }
}

static const char *check_for(const ImageImport *import)
{
    static const char *const checks[][2] = {
        {SET_PROTECTION, "xl_call_set_protection"},
        {PROTECT, "xl_call_protect"},
        {"NtReadFile", "xl_call_read"},
        {"KeSweepIcacheRange|KeFlushCacheRange", "xl_call_flush"},
        {"XamLoaderTerminateTitle|HalReturnToFirmware|XexUnloadImage*", "xl_call_ending"},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        if (string_matches(import->name, checks[i][0])) {
            return checks[i][1];
        }
    }
    return "xl_call_kernel";
}

void rexglue_append_code_watch(Text *text, const Program *program)
{
    image_tables_append_code_ranges(text, program);
    image_tables_append_sections(text, program);
    text_append(text, "#include \"xenolith/rexglue_code_watch.h\"\n");
    ARRAY_FOR_EACH(function, &program->functions) {
        if (watched_symbol(function)) {
            text_format(text, "XL_WATCHED_IMPORT(%s, %s)\n", watched_symbol(function),
                        check_for(function->import));
        }
    }
}
