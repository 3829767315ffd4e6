#include "target/common_files.h"

#include <ctype.h>

#include "base/embedded.h"
#include "target/host_guards.h"

TableLayout common_table_layout(const Binary *binary)
{
    const Image *image = binary->image;
    TableLayout layout = {.image_size = (image->size + 0xFFF) & ~0xFFFU};
    layout.table_base = binary->moved_table ? binary->moved_table : image->base + layout.image_size;
    ARRAY_FOR_EACH(section, &image->sections) {
        if (section->executable) {
            layout.code_base = layout.code_size ? layout.code_base : section->address;
            layout.code_size = section->address + section->size - layout.code_base;
        }
    }
    return layout;
}

static void define_flag(Text *text, const char *prefix, const char *key)
{
    text_format(text, "#define %s_CONFIG_", prefix);
    for (; *key; key++) {
        text_append_char(text, (char)toupper((unsigned char)*key));
    }
    text_append(text, "\n");
}

void common_append_settings(Text *text, const char *prefix, const Program *program,
                            TableLayout layout)
{
    const Config *config = program->config;
    define_flag(text, prefix, "h_included");
    for (int i = 0; i < REGISTER_FLAG_COUNT; i++) {
        if (config_has_flag(config, &config_register_flags[i])) {
            define_flag(text, prefix, config_register_flags[i].key);
        }
    }
    if (config->skip_msr) {
        define_flag(text, prefix, "skip_msr");
    }
    if (config->sealed) {
        define_flag(text, prefix, "sealed");
    }
    text_format(text,
                "\n#define %s_IMAGE_BASE 0x%XULL\n#define %s_IMAGE_SIZE 0x%XULL\n"
                "#define %s_CODE_BASE 0x%XULL\n#define %s_CODE_SIZE 0x%XULL\n",
                prefix, program->image->base, prefix, layout.image_size, prefix, layout.code_base,
                prefix, layout.code_size);
    text_format(text, "#define %s_FUNCTION_TABLE_BASE 0x%XULL\n", prefix, layout.table_base);
}

void common_write_config(Output *output, const Program *program, TableLayout layout,
                         const char *definitions)
{
    Text text = output_text();
    text_append(&text, "#pragma once\n");
    common_append_settings(&text, "PPC", program, layout);
    text_append(&text, program->config->records_profile ? "#define XL_RECORDS_PROFILE\n" : "");
    text_append(&text, program->config->is_for_development ? "#define XL_DEVELOPMENT\n" : "");
    text_format(&text, "%s\n#ifdef PPC_INCLUDE_DETAIL\n#include \"ppc_detail.h\"\n#endif\n",
                definitions);
    output_add(output, "ppc_config.h", &text);
}

void common_write_support(Output *output, Text *unit, const char *left_out)
{
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        if (strcmp(file->path, "include/" UNKEPT_REGISTERS_FILE) == 0 ||
            (left_out && string_matches(file->path, left_out))) {
            continue;
        }
        if (unit && string_starts_with(file->path, "support/")) {
            text_append(unit, "\n");
            text_append_bytes(unit, file->contents, file->size);
        } else if (string_starts_with(file->path, "include/")) {
            Text text = output_text();
            text_append_bytes(&text, file->contents, file->size);
            output_add(output, file->path + strlen("include/"), &text);
        }
    }
}

void common_append_functions(Text *text, const Program *program, const char *prefix)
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
