#include "target/rexglue/kernel.h"

#include "target/common_files.h"
#include "target/module_names.h"
#include "target/rexglue/image_check.h"

/* The SDK's symbols that guest code calls through ours. The headers of runtime/rexglue define those
 * with no wrapper themselves. */
static const struct {
    const char *callee, *symbol, *wrapper;
} interposed[] = {
    {"xl_RtlRaiseException", "__imp__RtlRaiseException", NULL},
    {"xl_RtlRaiseStatus", "__imp__RtlRaiseStatus", NULL},
    {"xl_RtlUnwind", "__imp__RtlUnwind", NULL},
    {"xl_RtlCaptureContext", "__imp__RtlCaptureContext", NULL},
    {"xl___C_specific_handler", "__imp____C_specific_handler", NULL},
    {"xl_KeSetCurrentStackPointers", "__imp__KeSetCurrentStackPointers", "xl_set_stack"},
    {"xl_MmDeleteKernelStack", "__imp__MmDeleteKernelStack", "xl_delete_stack"},
    {"xl_rexcrt_SwitchToFiber", "rexcrt_SwitchToFiber", "xl_switch_to_fiber"},
    {"xl_rexshim_SwitchToFiber", "rexshim_SwitchToFiber", "xl_switch_to_fiber"},
    {"xl_rexcrt_DeleteFiber", "rexcrt_DeleteFiber", "xl_delete_fiber"},
    {"xl_rexshim_DeleteFiber", "rexshim_DeleteFiber", "xl_delete_fiber"},
};

const char *rexglue_kernel_callee(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(interposed); i++) {
        if (strcmp(interposed[i].symbol, symbol) == 0) {
            return interposed[i].callee;
        }
    }
    return symbol;
}

#define HEAP_ROUTINES "RtlAllocateHeap", "RtlFreeHeap", "RtlReAllocateHeap", "RtlSizeHeap"

/* The library routines that the SDK has host code for, from 0.8 to 0.10. */
static const char *const sdk_routines[] = {
    HEAP_ROUTINES,
    /* Files */
    "CloseHandle", "CompareFileTime", "CopyFileA", "CreateDirectoryA", "CreateFileA", "DeleteFileA",
    "FindClose", "FindFirstFileA", "FindNextFileA", "FlushFileBuffers", "GetDiskFreeSpaceExA",
    "GetFileAttributesA", "GetFileAttributesExA", "GetFileSize", "GetFileSizeEx", "GetFileType",
    "MoveFileA", "ReadFile", "RemoveDirectoryA", "SetEndOfFile", "SetFileAttributesA",
    "SetFilePointer", "SetFilePointerEx", "SetFileTime", "WriteFile",
    /* Fibers */
    "ConvertFiberToThread", "ConvertThreadToFiber", "CreateFiber", "DeleteFiber", "SwitchToFiber",
    /* Memory */
    "XMemCpy", "XMemSet", "XMemSet128", "memchr", "memcpy", "memcpy_s", "memmove", "memmove_s",
    "memset", "memset_vmx",
    /* Strings */
    "_stricmp", "lstrcatA", "lstrcmpiA", "lstrcpyA", "lstrcpynA", "lstrlenA", "strchr", "strcpy_s",
    "strncmp", "strncpy", "strrchr", "strstr", "strtok", "wcschr", "wcscmp", "wcscoll", "wcscpy",
    "wcslen", "wcsncmp", "wcsncpy", "wcsncpy_s", "wcsrchr", "wcsstr",
    /* Those that only its newest manual lists */
    "DebugPrint", "atan2", "atof"};

static bool is_left_to_sdk(Arena *arena, const Config *config, const ConfigShim *shim)
{
    return string_starts_with(shim->symbol, "rexshim_") &&
           !config_find_mention(config, shim->symbol) &&
           !config_find_mention(config, arena_format(arena, "rexcrt_%s", shim->name));
}

static void check_shim_name(const ConfigShim *shim, Diagnostics *diagnostics)
{
    const char *nearest = NULL;
    uint32_t shortest = MOST_SLIPS + 1;
    for (size_t i = 0; i < COUNT_OF(sdk_routines); i++) {
        if (strcmp(sdk_routines[i], shim->name) == 0) {
            return;
        }
        uint32_t distance = string_distance(shim->name, sdk_routines[i]);
        nearest = distance < shortest ? sdk_routines[i] : nearest;
        shortest = MINIMUM(distance, shortest);
    }
    diagnose_error(diagnostics, shim->location, "the ReXGlue SDK has no shim named %s", shim->name);
    if (nearest) {
        diagnose_hint(diagnostics, "did you mean %s?", nearest);
    } else {
        diagnose_hint(diagnostics, "remove the entry, or define %s in a file under 'hook_sources'",
                      shim->symbol);
    }
}

static const ConfigShim *find_shim(const Config *config, const char *name)
{
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (strcmp(shim->name, name) == 0) {
            return shim;
        }
    }
    return NULL;
}

/* The guest's own routines would be handed blocks of the SDK's heap. */
static void check_heap_is_whole(Arena *arena, const Config *config, Diagnostics *diagnostics)
{
    static const char *const routines[] = {HEAP_ROUTINES};
    const ConfigShim *listed = NULL;
    const char *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(routines); i++) {
        const ConfigShim *shim = find_shim(config, routines[i]);
        listed = shim && is_left_to_sdk(arena, config, shim) ? shim : listed;
        missing = shim ? missing : routines[i];
    }
    if (listed && missing) {
        diagnose_error(diagnostics, listed->location, "[shim] has %s, but not %s", listed->name,
                       missing);
        diagnose_hint(diagnostics, "the four heap routines share one heap, so list all or none");
    }
}

void rexglue_check_shims(const Config *config, Diagnostics *diagnostics)
{
    Arena arena = {0};
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (is_left_to_sdk(&arena, config, shim)) {
            check_shim_name(shim, diagnostics);
        }
    }
    check_heap_is_whole(&arena, config, diagnostics);
    arena_free(&arena);
}

/* The SDK gives out the addresses past the executable's code from the first on. Modules find the
 * executable through the last. */
static uint32_t meeting_address(const Title *title)
{
    enum { THUNK_RESERVE_SIZE = 0x10000 };
    TableLayout layout = common_table_layout(title->items);
    return (layout.code_base + layout.code_size + THUNK_RESERVE_SIZE - 4) & ~3U;
}

void rexglue_append_mappings(Text *text, Arena *arena, const Title *title, const Binary *binary)
{
    Program program = *binary->program;
    program.functions.items =
        arena_copy(arena, program.functions.items, program.functions.count * sizeof(Function));
    program.functions.capacity = program.functions.count;
    Function *entry = ARRAY_FIND(&program.functions, binary->image->entry_point);
    if (entry) {
        entry->name = "xl_entry_point";
        text_append(text, "\nREX_EXTERN(xl_entry_point);\n");
    }
    rexglue_append_image_check(text, arena, binary, &program);
    if (binary == title->items && title->count > 1) {
        ARRAY_PUSH(arena, &program.functions,
                   (Function){.address = meeting_address(title), .name = "xl_meet_module"});
        text_append(text, "REX_EXTERN(xl_meet_module);\n");
    }
    common_append_functions(text, &program, "XL_SDK_MAPPINGS_QUALIFIER ");
}

static bool has_import_named(const Program *program, const char *name)
{
    ARRAY_FOR_EACH(function, &program->functions) {
        if (function->kind == FUNCTION_IMPORT && strcmp(function->name, name) == 0) {
            return true;
        }
    }
    return false;
}

void rexglue_append_kernel_declarations(Text *text, const Program *program)
{
    for (size_t i = 0; i < COUNT_OF(interposed); i++) {
        if (has_import_named(program, interposed[i].callee)) {
            text_format(text, "REX_EXTERN(%s);\n", interposed[i].symbol);
        }
    }
}

static void append_fiber_routines(Text *text, const Program *program)
{
    for (size_t i = 0; i < COUNT_OF(interposed); i++) {
        if (interposed[i].wrapper && has_import_named(program, interposed[i].callee)) {
            text_format(text, "XL_AROUND(%s, %s, %s)\n", interposed[i].callee, interposed[i].symbol,
                        interposed[i].wrapper);
        }
    }
}

/* Generated code calls them rexcrt_NAME, whichever name the SDK has. */
static void append_shims(Text *text, Arena *arena, const Config *config)
{
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (!config_find_mention(config, shim->symbol) &&
            !config_find_mention(config, arena_format(arena, "rexcrt_%s", shim->name))) {
            text_format(text, "XL_SDK_SHIM(%s)\n", shim->name);
        }
    }
}

/* Each binary, by the path that loads it. The executable needs no loading. */
static void append_libraries(Text *text, Arena *arena, const Title *title)
{
    text_append(text, "\nXlLibrary xl_libraries[] = {\n\t{ nullptr },\n");
    for (const Binary *module = title->items + 1; module <= &ARRAY_LAST(title); module++) {
        char *path = arena_format(arena, "game:/%s", module->config->plain_guest_path);
        string_replace(path, '/', '\\');
        text_append(text, "\t{ ");
        text_append_c_string(text, path);
        text_append(text, " },\n");
    }
    text_append(text, "};\n");
}

/* ReXGlue treats a thunk that it has no name for as any other function. One that has a name gets no
 * default, which would win over the SDK's shared library. */
static void append_imports(Text *text, const Title *title, const Binary *binary)
{
    Text thunks = {0};
    uint32_t count = 0;
    text_append(text, "\nXlImport xl_imports[] = {\n");
    ARRAY_FOR_EACH(import, &binary->image->imports) {
        if (import->name) {
            continue;
        }
        const Binary *module = module_of_import(title, import);
        const Function *function = ARRAY_FIND(&binary->program->functions, import->thunk_address);
        text_append(text, "\t{ ");
        text_append_c_string(text, import->library);
        text_format(text, ", %u, 0x%08X, 0x%08X, ", import->ordinal, import->record_address,
                    import->thunk_address);
        if (module) {
            text_format(text, "&xl_libraries[%d] },\n", (int)(module - title->items));
        } else {
            text_append(text, "nullptr },\n");
        }
        if (function && function->import == import && string_starts_with(function->name, "sub_")) {
            text_format(&thunks, "XL_IMPORT_THUNK(%s, %u)\n", function->name, count);
        }
        count++;
    }
    text_format(text, "\t{ nullptr }\n};\n\n%s", text_string(&thunks));
    text_free(&thunks);
}

void rexglue_append_kernel(Text *text, Arena *arena, const Title *title, const Binary *binary)
{
    const Program *program = binary->program;
    text_format(text,
                "\n#define XL_MEETING_ADDRESS 0x%08X\n#include \"xenolith/rexglue_fibers.h\"\n"
                "#include \"xenolith/rexglue_start.h\"\n",
                meeting_address(title));
    append_libraries(text, arena, title);
    append_imports(text, title, binary);
    append_shims(text, arena, program->config);
    append_fiber_routines(text, program);
    const Function *entry = ARRAY_FIND(&program->functions, binary->image->entry_point);
    if (entry) {
        text_format(text, "XL_ENTRY_POINT(%s, %s)\n", entry->name,
                    program->config->is_library ? "xl_enter_module" : "xl_enter_executable");
    }
}
