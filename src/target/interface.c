/* The files of XenonRecomp's interface that hold no guest code: what host code includes, the
 * function table, and the support code that makes the folder self-contained. */
#include "base/file.h"
#include "emit/emit.h"
#include "interprocedural/summarize.h"
#include "target/common_files.h"
#include "target/host_guards.h"
#include "target/image_tables.h"
#include "target/module_names.h"
#include "target/standalone.h"

static void write_shared_header(Output *output, const Program *program)
{
    Text text = output_text();
    text_append(&text, "#pragma once\n#include \"xenolith/host.h\"\n\n");
    /* So that host code in C++ can override and call the functions of a C build. */
    bool is_c = program->config->language == LANGUAGE_C;
    text_append(&text,
                is_c ? "#ifdef __cplusplus\nextern \"C\" {\n#endif\n"
                     : "#ifndef __cplusplus\n#error \"C cannot override or call generated C++: "
                       "set language to c\"\n#endif\n");
    ARRAY_FOR_EACH(function, &program->functions) {
        text_append(&text, "PPC_EXTERN_FUNC(");
        text_append(&text, function->name);
        text_append(&text, ");\n");
        if (emit_renames_original(program, function)) {
            text_format(&text, "XL_DECLARE_ORIGINAL(%s)\n", function->name);
        }
    }
    text_append(&text, is_c ? "#ifdef __cplusplus\n}\n#endif\n" : "");
    output_add(output, "ppc_recomp_shared.h", &text);
}

static int import_index(const Program *program, const Function *function)
{
    return (int)(function->import - program->image->imports.items);
}

static void append_imports(Text *text, const Program *program, const char *prefix)
{
    const Image *image = program->image;
    text_append(text, "\nstatic XenolithImport xl_imports[] = {\n");
    ARRAY_FOR_EACH(import, &image->imports) {
        text_append(text, "\t{ ");
        text_append_c_string(text, import->library);
        text_append(text, ", ");
        if (import->name) {
            text_append_c_string(text, import->name);
        } else {
            text_format(text, "\"ordinal_%u\"", import->ordinal);
        }
        text_format(text, ", %u, 0x%08X, 0x%08X, 0 },\n", import->ordinal, import->record_address,
                    import->thunk_address);
    }
    text_append(text, "\t{ 0, 0, 0, 0, 0, 0 }\n};\n\n");
    ARRAY_FOR_EACH(function, &program->functions) {
        if (function->kind == FUNCTION_IMPORT) {
            int index = import_index(program, function);
            text_format(text, "XL_IMPORT(%s, %sxl_import_%d, %d)\n", function->name, prefix, index,
                        index);
        }
    }
}

static void append_exports(Text *text, const Image *image)
{
    text_append(text, "\nstatic const XenolithExport xl_exports[] = {\n");
    ARRAY_FOR_EACH(entry, &image->exports) {
        text_format(text, "\t{ %u, 0x%08X, ", entry->ordinal, entry->address);
        text_append_c_string(text, entry->name ? entry->name : "");
        text_append(text, " },\n");
    }
    text_append(text, "\t{ 0, 0, 0 }\n};\n");
}

static void append_modules(Text *text, Arena *arena, const Title *title)
{
    Text rows = {0};
    text_append(text, "\n");
    ARRAY_FOR_EACH(binary, title) {
        const char *prefix = module_prefix(arena, title, binary);
        if (*prefix) {
            text_format(text, "XL_EXTERN_C const XenolithProgram %sxenolith_program;\n", prefix);
        }
        text_format(&rows, "\t{ &%sxenolith_program, ", prefix);
        text_append_c_string(&rows, *prefix ? binary->config->plain_guest_path : "");
        text_append(&rows, ", 0 },\n");
    }
    text_format(text, "static XenolithModule xl_modules[] = {\n%s};\n", text_string(&rows));
    text_free(&rows);
}

static void append_description(Text *text, const Program *program, const char *prefix,
                               uint32_t module_count)
{
    const Image *image = program->image;
    text_format(text, "\nXL_C_FUNCTION const XenolithProgram %sxenolith_program = {\n\t", prefix);
    text_append_c_string(text, path_name(image->path));
    text_format(text,
                ", %d,\n\tPPC_IMAGE_BASE, PPC_IMAGE_SIZE, PPC_CODE_BASE, PPC_CODE_SIZE,\n"
                "\t0x%08X, 0x%X,\n\t%u, 0x%08X, %u, %u,\n"
                "\t%sPPCFuncMappings, xl_imports, %u, xl_sections, %u,\n"
                "\txl_exports, %u, %s, %u, %d, PPC_FUNCTION_TABLE_BASE,\n"
                "\txl_code_ranges, XL_CODE_RANGE_COUNT, xl_resources,\n",
                image->is_library, image->entry_point, image->stack_size, image->tls.slot_count,
                image->tls.data_address, image->tls.data_size, image->tls.raw_data_size, prefix,
                image->imports.count, image->sections.count, image->exports.count,
                module_count ? "xl_modules" : "0", module_count, program->config->folds_constants);
}

static void add_source(Output *output, const char *stem, Text *text)
{
    output_add(output,
               arena_format(&output->arena, "%s.%s", stem, source_extension(output->config)), text);
}

/* Modules use the entry point's support code. */
static void write_mapping(Output *output, const Title *title, const Binary *binary)
{
    const Program *program = binary->program;
    const char *prefix = module_prefix(&output->arena, title, binary);
    bool is_entry = binary == title->items;
    Text text = output_text();
    text_append(&text, "#include \"xenolith/generated.h\"\n");
    common_write_support(output, is_entry ? &text : NULL, NULL);
    text_append(&text, "#include \"ppc_recomp_shared.h\"\n");
    common_append_functions(&text, program, prefix);
    append_imports(&text, program, prefix);
    append_exports(&text, program->image);
    image_tables_append_sections(&text, program);
    image_tables_append_code_ranges(&text, program);
    image_tables_append_resources(&text, program->image);
    if (is_entry) {
        append_modules(&text, &output->arena, title);
    }
    append_description(&text, program, prefix, is_entry ? title->count : 0);
    text_format(&text, "\t%d, %d, 0x%llXULL\n};\n", program->config->sealed,
                image_tables_opens_data(program->config), host_guards_kept_mask(title));
    add_source(output, "ppc_func_mapping", &text);
}

/* To a linker for Windows, these imports of a C build would be the addresses of the C library's
 * _swprintf and _vswprintf. So there a macro puts "xl" before each. */
#define FOR_EACH_TAKEN_NAME(X) X("__imp__swprintf") X("__imp__vswprintf")
#define AS_ALTERNATIVE(name) "|" name
#define AS_RENAMING(name) "#define " name " xl" name "\n"

static const char *windows_name(Arena *arena, const Config *config, const char *name)
{
    return config->language == LANGUAGE_C &&
                   string_matches(name, FOR_EACH_TAKEN_NAME(AS_ALTERNATIVE))
               ? arena_format(arena, "xl%s", name)
               : name;
}

/* xenolith/gnu_linker.h says what this is for. */
static void write_defaults(Output *output, const Title *title, const Binary *binary)
{
    const Program *program = binary->program;
    const char *prefix = module_prefix(&output->arena, title, binary);
    Text text = output_text();
    text_append(&text, "#include <stddef.h>\n#if defined(__MINGW32__) && defined(__x86_64__)\n"
                       "#include \"xenolith/gnu_linker.h\"\n");
    text_append(&text, binary == title->items ? "XL_DEFAULT_HANDLERS()\n" : "");
    ARRAY_FOR_EACH(function, &program->functions) {
        const char *name = windows_name(&output->arena, program->config, function->name);
        if (function->kind == FUNCTION_IMPORT) {
            text_format(&text, "XL_DEFAULT(%d, %s, %sxl_import_%d)\n", (int)strlen(name), name,
                        prefix, import_index(program, function));
        } else if (summary_is_overridable(program, function)) {
            text_format(&text, "XL_DEFAULT(%d, %s, %s%s)\n", (int)strlen(name), name,
                        emit_renames_original(program, function) ? "xl_original_" : "__imp__",
                        name);
        }
    }
    text_append(&text, "#endif\n");
    add_source(output, "ppc_func_defaults", &text);
}

static void write_config(Output *output, const Title *title, const Binary *binary)
{
    Text text = {0};
    if (title->count > 1) {
        text_append(&text, "#define XL_TABLE_SPAN (PPC_CODE_SIZE + XL_SPARE_CODE_WITH_MODULES)\n");
    }
    if (binary->config->language == LANGUAGE_C) {
        text_append(&text, "#ifdef _WIN32\n" FOR_EACH_TAKEN_NAME(AS_RENAMING) "#endif\n");
    }
    common_write_config(output, binary->program, common_table_layout(binary), text_string(&text));
    text_free(&text);
}

static void write_interface(Output *output, const Title *title, const Binary *binary)
{
    write_config(output, title, binary);
    write_shared_header(output, binary->program);
    write_mapping(output, title, binary);
    write_defaults(output, title, binary);
    if (title->items->config->standalone) {
        standalone_write(output, title, binary);
    }
}

static const char *function_file_name(Arena *arena, const Config *config, uint32_t number)
{
    return arena_format(arena, "ppc_recomp.%u.%s", number, source_extension(config));
}

const Target xenolith_target = {module_name_functions, function_file_name, write_interface};
