/* What the ReXGlue SDK links against. Function files are as for our runtime; the headers of
 * runtime/rexglue give their macros another meaning. */
#include "base/embedded.h"
#include "target/common_files.h"
#include "target/rexglue_build.h"
#include "target/rexglue_kernel.h"

/* ReXGlue treats a thunk that it has no name for as any other function. */
static bool is_unknown_import(const Function *function)
{
    return function->import && !function->import->name;
}

/* Even a weak definition of ours would win over the one in the SDK's shared library. That library
 * knows only the names of [rexcrt]. */
static void leave_to_host(Arena *arena, Function *function, const Config *config,
                          const ConfigShim *shim)
{
    function->kind = FUNCTION_IMPORT;
    function->blocks.count = function->resume_points.count = 0;
    function->name = config_find_mention(config, shim->symbol)
                         ? shim->symbol
                         : arena_format(arena, "rexcrt_%s", shim->name);
}

/* Each binary is a library of its own, so no name needs a prefix. */
static const Program *name_functions(Arena *arena, const Title *title, const Binary *binary)
{
    (void)title;
    Program *program = arena_copy(arena, binary->program, sizeof *program);
    program->functions.items =
        arena_copy(arena, program->functions.items, program->functions.count * sizeof(Function));
    ARRAY_FOR_EACH(function, &program->functions) {
        const ConfigShim *shim = ARRAY_FIND(&program->config->shims, function->address);
        if (shim) {
            leave_to_host(arena, function, program->config, shim);
        } else if (strcmp(function->name, "_xstart") == 0) {
            function->name = "xstart";
        } else if (is_unknown_import(function)) {
            function->name = arena_format(arena, "sub_%08X", function->address);
        }
        if (function->kind == FUNCTION_IMPORT) {
            function->name = rexglue_kernel_callee(function->name);
        }
    }
    return program;
}

static const char *function_file_name(Arena *arena, const Config *config, uint32_t number)
{
    return arena_format(arena, "%s_recomp.%u.cpp", config->project_name, number);
}

static void add_named(Output *output, const char *ending, Text *text)
{
    output_add(output, arena_format(&output->arena, "%s_%s", output->config->project_name, ending),
               text);
}

/* Version 0.8 does not ask a module for its layout, but makes a table for the .text section. */
static TableLayout table_layout(const Binary *binary)
{
    const Program *program = binary->program;
    TableLayout layout = common_table_layout(binary);
    if (!binary->moved_table && program->config->is_library &&
        config_sdk(program->config) == SDK_0_8) {
        ARRAY_FOR_EACH(section, &program->image->sections) {
            if (strcmp(section->name, ".text") == 0) {
                layout.code_base = section->address;
                layout.code_size = section->size;
            }
        }
    }
    return layout;
}

static bool replaces_heap(const Config *config)
{
    ARRAY_FOR_EACH(shim, &config->shims) {
        if (strcmp(shim->name, "RtlAllocateHeap") == 0) {
            return true;
        }
    }
    return false;
}

/* The settings come after the SDK's headers: in version 0.8 they would take members out of the
 * context, which the SDK's own library would still have. */
static void write_host_header(Output *output, const Binary *binary)
{
    const Program *program = binary->program;
    Text text = output_text();
    text_append(&text, "#pragma once\n#include \"xenolith/rexglue_host.h\"\n\n");
    common_append_settings(&text, "REX", program, table_layout(binary));
    text_format(&text, "#define REXCRT_HEAP %d\n\n", replaces_heap(program->config));
    ARRAY_FOR_EACH(function, &program->functions) {
        text_append(&text, "DECLARE_REX_FUNC(");
        text_append(&text, function->name);
        text_append(&text, ");\n");
    }
    rexglue_append_kernel_declarations(&text, program);
    add_named(output, "init.h", &text);
}

static void write_description(Output *output, const Title *title, const Binary *binary)
{
    const Program *program = binary->program;
    bool has_modules = binary == title->items && title->count > 1;
    Text text = output_text();
    text_format(&text, "#include \"%s_init.h\"\n\n", program->config->project_name);
    if (binary->moved_table) {
        text_append(&text, "#include \"xenolith/rexglue_tables.h\"\n\n");
    }
    if (has_modules) {
        text_append(&text, "void RegisterRecompiledModules(rex::system::KernelState *);\n\n");
    }
    text_format(&text,
                "const rex::PPCImageInfo PPCImageConfig = %s{\n"
                "\tREX_CODE_BASE, REX_CODE_SIZE, REX_IMAGE_BASE, REX_IMAGE_SIZE,\n"
                "\tPPCFuncMappings, REXCRT_HEAP, %s\n}%s;\n",
                binary->moved_table ? "xl_move_table(rex::PPCImageInfo" : "",
                has_modules ? "RegisterRecompiledModules" : "nullptr",
                binary->moved_table ? ", REX_FUNCTION_TABLE_BASE)" : "");
    rexglue_append_mappings(&text, &output->arena, title, binary);
    add_named(output, "init.cpp", &text);
}

/* Development versions between 0.8 and 0.9 already ask for the layout, so any module gives it. */
static void write_registration(Output *output, const Config *config, bool is_module)
{
    Text text = output_text();
    text_append(&text, "#include <rex/image_info.h>\n"
                       "#include <rex/system/function_dispatcher.h>\n\n"
                       "#include \"xenolith/rexglue_services.h\"\n\n");
    text_append(&text, is_module ? "XL_HIDDEN void xl_meet_executable();\n" : "");
    if (config->is_library) {
        text_append(&text, "extern const rex::PPCImageInfo PPCImageConfig;\n\n"
                           "XL_EXPORT const rex::PPCImageInfo *ReXModule_GetImageInfo()\n"
                           "{\n\treturn &PPCImageConfig;\n}\n\n"
                           "XL_EXPORT void ReXModule_Register");
    } else {
        text_format(&text, "void %s_RegisterFunctions", config->project_name);
    }
    text_append(&text, "(rex::runtime::IModuleRegistrar *registrar)\n{\n");
    text_append(&text, is_module ? "\txl_meet_executable();\n" : "");
    text_append(&text, "\tfor (const PPCFuncMapping *row = PPCFuncMappings; row->guest; row++) {\n"
                       "\t\tregistrar->SetFunction((uint32_t)row->guest, row->host);\n\t}\n}\n");
    add_named(output, "register.cpp", &text);
}

static void write_support(Output *output, const Title *title, const Binary *binary)
{
    Text unit = output_text();
    text_append(&unit, "#include \"xenolith/rexglue_handlers.h\"\n");
    common_write_support(
        output, &unit,
        "include/ppc_context.h|*/host.h|*/hooks.h|*/embed.h|*/gnu_linker.h|*/handlers.c|"
        "*/modules.c|*/system.c");
    rexglue_append_kernel(&unit, &output->arena, title, binary);
    add_named(output, "support.cpp", &unit);

    const char *folder = "rexglue/include/";
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (string_starts_with(file->path, folder)) {
            Text text = output_text();
            text_append_bytes(&text, file->contents, file->size);
            output_add(output, file->path + strlen(folder), &text);
        }
    }
}

static void write_interface(Output *output, const Title *title, const Binary *binary)
{
    const Program *program = binary->program;
    bool is_entry_point = binary == title->items;
    common_write_config(output, program, table_layout(binary),
                        is_entry_point ? "" : "#define XL_IS_SEPARATE_MODULE\n");
    write_host_header(output, binary);
    write_description(output, title, binary);
    write_registration(output, program->config, !is_entry_point);
    write_support(output, title, binary);
    if (is_entry_point) {
        rexglue_write_build(output, title);
    }
}

const Target rexglue_target = {name_functions, function_file_name, write_interface};
