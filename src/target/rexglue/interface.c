/* What the ReXGlue SDK links against. Function files are as for our runtime; the headers of
 * runtime/rexglue give their macros another meaning. */
#include "base/embedded.h"
#include "config/sdk.h"
#include "target/common_files.h"
#include "target/host_guards.h"
#include "target/image_tables.h"
#include "target/rexglue/build.h"
#include "target/rexglue/code_watch.h"
#include "target/rexglue/kernel.h"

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
    rexglue_watch_imports(arena, title, program);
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

/* What follows the settings of a module, if an SDK that makes its table for the .text section alone
 * needs others. */
static const char *text_only_layout(Arena *arena, const char *prefix, const Binary *binary)
{
    TableLayout layout = common_table_layout(binary);
    ARRAY_FOR_EACH(section, &binary->image->sections) {
        if (!binary->moved_table && binary->config->is_library &&
            strcmp(section->name, ".text") == 0 && section->size != layout.code_size) {
            return arena_format(arena,
                                "#include \"xenolith/rexglue_version.h\"\n"
                                "#if XL_SDK_TABLE_COVERS_ONLY_TEXT\n"
                                "#undef %s_CODE_BASE\n#define %s_CODE_BASE 0x%XULL\n"
                                "#undef %s_CODE_SIZE\n#define %s_CODE_SIZE 0x%XULL\n#endif\n",
                                prefix, prefix, section->address, prefix, prefix, section->size);
        }
    }
    return "";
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
    text_format(&text, "XL_REQUIRE_SDK(%u);\n\n", sdk_oldest_version(program->config));
    common_append_settings(&text, "REX", program, common_table_layout(binary));
    text_append(&text, text_only_layout(&output->arena, "REX", binary));
    text_format(&text, "#define REXCRT_HEAP %d\n\n", replaces_heap(program->config));
    ARRAY_FOR_EACH(function, &program->functions) {
        text_append(&text, "DECLARE_REX_FUNC(");
        text_append(&text, function->name);
        text_append(&text, ");\n");
    }
    rexglue_append_kernel_declarations(&text, program);
    rexglue_append_watched_declarations(&text, program);
    add_named(output, "init.h", &text);

    /* From 0.10 on, ReXGlue's is in two parts, and ports include either. */
    static const char *const parts[] = {"pch.h", "funcs.h"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        text = output_text();
        text_format(&text, "#pragma once\n#include \"%s_init.h\"\n", program->config->project_name);
        add_named(output, parts[i], &text);
    }
}

/* By name, since versions and forks of the SDK differ in the members that they have. */
static void append_image(Text *text, const Binary *binary, bool has_modules)
{
    const Config *config = binary->program->config;
    text_append(text, "constinit const XlSdkImage PPCImageConfig = [](auto image) {\n"
                      "\timage.code_base = REX_CODE_BASE;\n\timage.code_size = REX_CODE_SIZE;\n"
                      "\timage.image_base = REX_IMAGE_BASE;\n\timage.image_size = REX_IMAGE_SIZE;\n"
                      "\timage.func_mappings = PPCFuncMappings;\n"
                      "\timage.XL_SDK_HEAP_FLAG = REXCRT_HEAP;\n");
    text_append(text, has_modules ? "\timage.register_modules = RegisterRecompiledModules;\n" : "");
    text_append(text, "\tif constexpr (requires { image.codegen_flags; }) {\n");
    for (int i = 0; i < REGISTER_FLAG_COUNT; i++) {
        if (config_has_flag(config, &config_register_flags[i])) {
            text_format(text, "\t\timage.codegen_flags.%s = true;\n", config_register_flags[i].key);
        }
    }
    text_append(text, config->skip_msr ? "\t\timage.codegen_flags.skip_msr = true;\n" : "");
    text_format(text, "\t}\n\treturn %s;\n}(XlSdkImage{});\n",
                binary->moved_table ? "xl_move_table(image, REX_FUNCTION_TABLE_BASE)" : "image");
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
        text_append(&text, "void RegisterRecompiledModules(XlSdkModules);\n\n");
    }
    append_image(&text, binary, has_modules);
    rexglue_append_mappings(&text, &output->arena, title, binary);
    add_named(output, "init.cpp", &text);
}

/* Development versions between 0.8 and 0.9 already ask for the layout, so any module gives it. */
static void write_registration(Output *output, const Config *config, bool is_module)
{
    Text text = output_text();
    text_append(&text, "#include \"xenolith/rexglue_host.h\"\n"
                       "#include XL_SDK_REGISTRAR_HEADER\n\n");
    text_append(&text, is_module ? "XL_HIDDEN void xl_meet_executable();\n" : "");
    if (config->is_library) {
        text_append(&text, "extern const XlSdkImage PPCImageConfig;\n\n"
                           "XL_EXPORT const XlSdkImage *ReXModule_GetImageInfo()\n"
                           "{\n\treturn &PPCImageConfig;\n}\n\n"
                           "XL_EXPORT void ReXModule_Register");
    } else {
        text_format(&text, "void %s_RegisterFunctions", config->project_name);
    }
    text_append(&text, "(XlSdkRegistrar *registrar)\n{\n");
    text_append(&text, is_module ? "\txl_meet_executable();\n" : "");
    text_append(&text, "\tfor (const PPCFuncMapping *row = PPCFuncMappings; row->host; row++) {\n"
                       "\t\tauto [address, function] = *row;\n"
                       "\t\tregistrar->SetFunction((uint32_t)address, function);\n\t}\n}\n");
    add_named(output, "register.cpp", &text);
}

static void write_support(Output *output, const Title *title, const Binary *binary)
{
    Text unit = output_text();
    text_format(&unit, "#define XL_KEPT_REGISTERS 0x%llXULL\n#define XL_OPENS_DATA %d\n",
                host_guards_kept_mask(title), image_tables_opens_data(binary->config));
    text_append(&unit, "#include \"xenolith/rexglue_handlers.h\"\n");
    common_write_support(
        output, &unit,
        "include/ppc_context.h|*/host.h|*/hooks.h|*/embed.h|*/gnu_linker.h|*/handlers.c|"
        "*/modules.c|*/system.c");
    rexglue_append_code_watch(&unit, binary->program);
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
    common_write_config(output, program, common_table_layout(binary),
                        arena_format(&output->arena, "%s%s",
                                     text_only_layout(&output->arena, "PPC", binary),
                                     is_entry_point ? "" : "#define XL_IS_SEPARATE_MODULE\n"));
    write_host_header(output, binary);
    write_description(output, title, binary);
    write_registration(output, program->config, !is_entry_point);
    write_support(output, title, binary);
    if (is_entry_point) {
        Text text = output_text();
        text_append(&text, "#include \"xenolith/processor_check.h\"\n");
        add_named(output, "processor.cpp", &text);
        rexglue_write_build(output, title);
    }
}

const Target rexglue_target = {name_functions, function_file_name, write_interface};
