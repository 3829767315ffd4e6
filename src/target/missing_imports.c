#include "target/missing_imports.h"

#include "base/embedded.h"
#include "target/module_names.h"
#include "target/rexglue/kernel.h"

static void add_names_after(Arena *arena, Map *names, const char *source, const char *mark)
{
    for (const char *at = source; (at = strstr(at, mark));) {
        at += strlen(mark);
        map_put(arena, names, map_key_of_text(at, strcspn(at, ",\"")), 0);
    }
}

/* The tool carries our runtime's sources, so their lists of exports are the only ones to keep. */
static Map find_our_exports(Arena *arena)
{
    Map names = {0};
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *exports = string_starts_with(file->path, "library/")
                                  ? strstr(file->contents, "#define EXPORTS(")
                                  : NULL;
        if (exports) {
            add_names_after(arena, &names, exports, " FUNCTION(");
            add_names_after(arena, &names, exports, " PROCEDURE(");
            add_names_after(arena, &names, exports, " VARIABLE(");
        } else if (strcmp(file->path, "support/frames.c") == 0) {
            add_names_after(arena, &names, file->contents, "{\"");
        }
    }
    return names;
}

static Map find_sdk_exports(Arena *arena)
{
    static const char *const exports[] = {
#include "target/rexglue/exports.def"
    };
    Map names = {0};
    for (size_t i = 0; i < COUNT_OF(exports); i++) {
        map_put(arena, &names, map_key_of_string(exports[i]), 0);
    }
    return names;
}

/* What host code defines to supply it. Null for a variable. */
static const char *host_symbol(Arena *arena, const Program *program, ConfigRuntime runtime,
                               const ImageImport *import)
{
    const Function *thunk = program_function_at(program, import->thunk_address);
    /* In code for the SDK, a thunk may have the name of a wrapper. */
    if (thunk && runtime == RUNTIME_REXGLUE) {
        return import->name ? arena_format(arena, "__imp__%s", import->name)
                            : arena_format(arena, "sub_%08X", thunk->address);
    }
    return thunk ? thunk->name : NULL;
}

static bool is_hooked(const Config *config, const char *symbol)
{
    size_t prefix = string_starts_with(symbol, "__imp__") ? strlen("__imp__") : 0;
    return config_find_mention(config, symbol + prefix) != NULL;
}

ImportArray imports_find_missing(Arena *arena, const ConfigProject *project, const Program *program,
                                 ConfigRuntime runtime)
{
    bool is_sdk = runtime == RUNTIME_REXGLUE;
    Map exports = is_sdk ? find_sdk_exports(arena) : find_our_exports(arena);
    Title title = {0};
    ARRAY_FOR_EACH(config, &project->binaries) {
        ARRAY_PUSH(arena, &title, (Binary){.config = config});
    }
    ImportArray missing = {0};
    ARRAY_FOR_EACH(import, &program->image->imports) {
        const char *symbol = host_symbol(arena, program, runtime, import);
        bool is_exported =
            import->name && map_get(&exports, map_key_of_string(import->name)) != MAP_ABSENT;
        bool is_left_out = is_sdk && (!symbol || rexglue_kernel_callee(symbol) != symbol);
        if (!is_exported && !is_left_out && !module_of_import(&title, import) &&
            !(symbol && is_hooked(program->config, symbol))) {
            ARRAY_PUSH(arena, &missing, import);
        }
    }
    return missing;
}

/* Any text. */
static const char *import_title(Arena *arena, const ImageImport *import)
{
    return import->name ? import->name
                        : arena_format(arena, "%s ordinal %u", import->library, import->ordinal);
}

const char *imports_describe_missing(Arena *arena, const Program *program, ConfigRuntime runtime,
                                     ImportArray missing)
{
    Text text = {0};
    text_format(&text, "%s %u of the %u imports:",
                runtime == RUNTIME_REXGLUE ? "the ReXGlue SDK lacks, or only logs,"
                                           : "xenolith's runtime lacks",
                missing.count, program->image->imports.count);
    ARRAY_FOR_EACH(import, &missing) {
        text_append(&text, import == missing.items ? " " : ", ");
        text_append_printable(&text, import_title(arena, *import));
        text_append(&text, (*import)->thunk_address ? "" : " (a variable)");
    }
    const char *description = arena_string(arena, text_string(&text));
    text_free(&text);
    return description;
}

void imports_report_missing(const Program *program, ConfigRuntime runtime, ImportArray missing,
                            Severity severity, Diagnostics *diagnostics)
{
    if (missing.count) {
        diagnose(diagnostics, severity, in_file(program->image->path), "%s",
                 imports_describe_missing(&diagnostics->arena, program, runtime, missing));
        diagnose_hint(diagnostics, "they matter only if the game uses them; 'xenolith stubs' "
                                   "writes the functions for you to fill in");
    }
}

uint32_t imports_write_stubs(Text *text, const Program *program, ConfigRuntime runtime,
                             ImportArray missing)
{
    bool is_sdk = runtime == RUNTIME_REXGLUE;
    text_append(text, "/* Imports that the runtime lacks. Each stops the program until you fill it "
                      "in: its arguments\n * are in r3 to r10, and its result goes in r3. */\n");
    if (is_sdk) {
        text_append(text, "#include <rex/hook.h>\n#include <rex/logging.h>\n");
    } else {
        text_append(text, "#include \"ppc_recomp_shared.h\"\n#include \"xenolith/program.h\"\n");
    }
    Arena arena = {0};
    uint32_t count = 0;
    ARRAY_FOR_EACH(import, &missing) {
        const char *symbol = host_symbol(&arena, program, runtime, *import);
        if (symbol) {
            text_format(text,
                        "\n%s(%s)\n{\n    (void)ctx;\n    (void)base;\n    %s is only a stub\", ",
                        is_sdk ? "REX_HOOK_RAW" : "PPC_FUNC", symbol,
                        is_sdk ? "REX_FATAL(\"the import {}" : "xenolith_stop(\"the import %s");
            text_append_c_string(text, import_title(&arena, *import));
            text_append(text, ");\n}\n");
            count++;
        }
    }
    arena_free(&arena);
    return count;
}
