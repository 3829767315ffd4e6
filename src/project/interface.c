/* The files of XenonRecomp's interface that hold no guest code: what host code includes, the
 * function table, and the support code that makes the folder self-contained. */
#include <ctype.h>

#include "base/file.h"
#include "project/embedded.h"
#include "project/module_names.h"
#include "project/standalone.h"

typedef struct {
    uint32_t base, size;
} CodeRange;

static CodeRange code_range(const Image *image)
{
    CodeRange range = {0};
    ARRAY_FOR_EACH(section, &image->sections) {
        if (section->executable) {
            range.base = range.size ? range.base : section->address;
            range.size = section->address + section->size - range.base;
        }
    }
    return range;
}

/* The function table starts here, so the size is a whole number of pages. */
static uint32_t padded_size(const Image *image)
{
    return (image->size + 0xFFF) & ~0xFFFU;
}

static void define_flag(Text *text, const char *key)
{
    text_append(text, "#define PPC_CONFIG_");
    for (; *key; key++) {
        text_append_char(text, (char)toupper((unsigned char)*key));
    }
    text_append(text, "\n");
}

static void write_config(Output *output, const Title *title, const Program *program)
{
    const Config *config = program->config;
    CodeRange code = code_range(program->image);
    Text text = output_text();
    text_append(&text, "#pragma once\n#define PPC_CONFIG_H_INCLUDED\n\n");
    for (int i = 0; i < REGISTER_FLAG_COUNT; i++) {
        if (config_has_flag(config, &config_register_flags[i])) {
            define_flag(&text, config_register_flags[i].key);
        }
    }
    if (config->skip_msr) {
        define_flag(&text, "skip_msr");
    }
    if (config->sealed) {
        define_flag(&text, "sealed");
    }
    if (title->count > 1) {
        text_append(&text, "#define XL_TABLE_SPAN (PPC_CODE_SIZE + XL_SPARE_CODE_WITH_MODULES)\n");
    }
    text_format(&text,
                "\n#define PPC_IMAGE_BASE 0x%XULL\n#define PPC_IMAGE_SIZE 0x%XULL\n"
                "#define PPC_CODE_BASE 0x%XULL\n#define PPC_CODE_SIZE 0x%XULL\n\n"
                "#ifdef PPC_INCLUDE_DETAIL\n#include \"ppc_detail.h\"\n#endif\n",
                program->image->base, padded_size(program->image), code.base, code.size);
    output_add(output, "ppc_config.h", &text);
}

static void write_shared_header(Output *output, const Program *program)
{
    Text text = output_text();
    text_append(&text, "#pragma once\n#include \"xenolith/host.h\"\n\n");
    ARRAY_FOR_EACH(function, &program->functions) {
        text_append(&text, "PPC_EXTERN_FUNC(");
        text_append(&text, function->name);
        text_append(&text, ");\n");
    }
    output_add(output, "ppc_recomp_shared.h", &text);
}

/* Also includes each support file into `mapping`, unless that is null. They are not named .c, so
 * that a build of every source in the folder does not take them twice. */
static void write_support(Output *output, Text *mapping)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        const char *name = file->path + strlen("include/");
        if (mapping && string_starts_with(file->path, "support/")) {
            name = arena_format(&output->arena, "xenolith/%.*s.inc", (int)strlen(file->path) - 2,
                                file->path);
            text_format(mapping, "#include \"%s\"\n", name);
        } else if (!string_starts_with(file->path, "include/")) {
            continue;
        }
        Text text = output_text();
        text_append_bytes(&text, file->contents, file->size);
        output_add(output, name, &text);
    }
}

static void append_imports(Text *text, const Program *program)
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
            text_format(
                text, "PPC_WEAK_FUNC(%s) { xenolith_call_import(&CTX, base, &xl_imports[%d]); }\n",
                function->name, (int)(function->import - image->imports.items));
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

static void append_sections(Text *text, const Image *image)
{
    text_append(text, "\nstatic const XenolithSection xl_sections[] = {\n");
    ARRAY_FOR_EACH(section, &image->sections) {
        text_append(text, "\t{ ");
        text_append_c_string(text, section->name);
        text_format(text, ", 0x%08X, 0x%X, %d, %d },\n", section->address, section->size,
                    section->executable, section->writable);
    }
    text_append(text, "\t{ 0, 0, 0, 0, 0 }\n};\n");
}

static void append_description(Text *text, const Image *image, const char *prefix,
                               uint32_t module_count)
{
    text_format(text, "\nXL_C_FUNCTION const XenolithProgram %sxenolith_program = {\n\t", prefix);
    text_append_c_string(text, path_name(image->path));
    text_format(text,
                ", %d,\n\tPPC_IMAGE_BASE, PPC_IMAGE_SIZE, PPC_CODE_BASE, PPC_CODE_SIZE,\n"
                "\t0x%08X, 0x%X,\n\t%u, 0x%08X, %u, %u,\n"
                "\t%sPPCFuncMappings, xl_imports, %u, xl_sections, %u,\n"
                "\txl_exports, %u, %s, %u\n};\n",
                image->is_library, image->entry_point, image->stack_size, image->tls.slot_count,
                image->tls.data_address, image->tls.data_size, image->tls.raw_data_size, prefix,
                image->imports.count, image->sections.count, image->exports.count,
                module_count ? "xl_modules" : "0", module_count);
}

static void append_functions(Text *text, const Program *program, const char *prefix)
{
    text_format(text, "\nPPCFuncMapping %sPPCFuncMappings[] = {\n", prefix);
    ARRAY_FOR_EACH(function, &program->functions) {
        text_append(text, "\t{ 0x");
        text_append_hex(text, function->address, 8);
        text_append(text, ", ");
        text_append(text, function->name);
        text_append(text, " },\n");
    }
    text_append(text, "\t{ 0, 0 }\n};\n");
}

/* Modules use the entry point's support code. */
static void write_mapping(Output *output, const Title *title, const Binary *binary)
{
    const Program *program = binary->program;
    const char *prefix = module_prefix(&output->arena, title, binary);
    bool is_entry = binary == title->items;
    Text text = output_text();
    text_append(&text, "#include \"xenolith/generated.h\"\n");
    write_support(output, is_entry ? &text : NULL);
    text_append(&text, "#include \"ppc_recomp_shared.h\"\n");
    append_functions(&text, program, prefix);
    append_imports(&text, program);
    append_exports(&text, program->image);
    append_sections(&text, program->image);
    if (is_entry) {
        append_modules(&text, &output->arena, title);
    }
    append_description(&text, program->image, prefix, is_entry ? title->count : 0);
    output_add(
        output,
        arena_format(&output->arena, "ppc_func_mapping.%s", source_extension(program->config)),
        &text);
}

static void write_interface(Output *output, const Title *title, const Binary *binary)
{
    write_config(output, title, binary->program);
    write_shared_header(output, binary->program);
    write_mapping(output, title, binary);
    if (title->items->config->standalone) {
        standalone_write(output, title, binary);
    }
}

static const char *function_file_name(Arena *arena, const Config *config, uint32_t number)
{
    return arena_format(arena, "ppc_recomp.%u.%s", number, source_extension(config));
}

const Target xenolith_target = {module_name_functions, function_file_name, write_interface};
