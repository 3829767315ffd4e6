#include "target/rexglue/build.h"

#include <ctype.h>

#include "base/path.h"
#include "target/function_tables.h"
#include "target/module_names.h"
#include "target/rexglue/script.h"

/* Also the name of its CMake target, which can have only these characters. */
static const char *library_name(Arena *arena, const Title *title, const Binary *module)
{
    char *name = arena_format(arena, "%s_%s", title->items->config->project_name,
                              module->config->target_name);
    for (char *letter = name; *letter; letter++) {
        *letter = isalnum((unsigned char)*letter) || strchr("+-", *letter) ? *letter : '_';
    }
    return name;
}

/* What comes before the registration of a module, and may load its code at the start instead. */
static void append_early_load(Text *text, Arena *arena, const Title *title, const Binary *module)
{
    const char *name = library_name(arena, title, module);
    if (module->moved_table && shares_addresses(title, module)) {
        text_format(text,
                    "\tstatic_assert(xl_sdk_moves_tables<XlSdkImage>, \"%s shares its "
                    "addresses with another module, so its function_table_base needs a fork of the "
                    "SDK that has this key\");\n",
                    name);
    } else if (module_is_imported(title, module) && !module->moved_table &&
               !shares_addresses(title, module)) {
        /* It comes and goes with its importers, and the SDK can load a module's code only once. */
        text_format(text,
                    "#if XL_SDK_KERNEL_IS_KNOWN\n\tif (true) "
                    "xl_load_module_code(\"%s\");\n\telse\n#endif\n",
                    name);
    } else if (module->moved_table) {
        text_format(text,
                    "\tif (!xl_sdk_moves_tables<XlSdkImage>) xl_load_module_code(\"%s\");\n"
                    "\telse",
                    name);
    }
}

static void write_registry(Output *output, const Title *title)
{
    Text text = output_text();
    text_append(&text, "#include \"xenolith/rexglue_tables.h\"\n#include XL_SDK_MODULES_HEADER\n\n"
                       "void RegisterRecompiledModules(XlSdkModules modules)\n{\n");
    for (const Binary *module = title->items + 1; module <= &ARRAY_LAST(title); module++) {
        char *path = arena_format(&output->arena, "%s", module->config->guest_path);
        string_replace(path, '\\', '/');
        append_early_load(&text, &output->arena, title, module);
        text_append(&text, "\tXL_SDK_REGISTER_MODULE(modules, ");
        text_append_c_string(&text, path_name(path));
        text_append(&text, ", ");
        text_append_c_string(&text, path);
        text_format(&text, ", \"%s\");\n", library_name(&output->arena, title, module));
    }
    text_append(&text, "}\n");
    output_add(output, "module_registry.cpp", &text);
}

static void write_module_targets(Output *output, const Title *title)
{
    Text text = output_script();
    rexglue_append_script(&text, "rexglue/modules.cmake");
    for (const Binary *module = title->items + 1; module <= &ARRAY_LAST(title); module++) {
        text_format(&text, "xenolith_add_module(%s ", library_name(&output->arena, title, module));
        rexglue_append_path(&text, &output->arena, output->folder, module->config->output_folder);
        text_append(&text, ")\n");
    }
    output_add(output, "dll_targets.cmake", &text);
}

void rexglue_write_build(Output *output, const Title *title)
{
    rexglue_write_script(output, title);
    if (title->count > 1) {
        write_registry(output, title);
        write_module_targets(output, title);
    }
}
