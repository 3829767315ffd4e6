#include "target/rexglue_build.h"

#include <ctype.h>

#include "base/embedded.h"
#include "base/file.h"
#include "output/cmake.h"
#include "output/ownership.h"
#include "target/build_files.h"
#include "target/function_tables.h"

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

/* Version 0.8 works out a library's file from its name. Version 0.9 hands the name to the system,
 * which finds the file only on Windows. */
static const char *library_macro(const Config *config)
{
    return config_sdk(config) == SDK_0_8
               ? "#define XL_LIBRARY(name) name\n"
               : "#include <rex/filesystem.h>\n\n"
                 "#ifdef _WIN32\n#define XL_LIBRARY(name) name\n#else\n"
                 "#define XL_LIBRARY(name) (rex::filesystem::GetExecutableFolder() / \"lib\" name "
                 "\".so\").c_str()\n#endif\n";
}

/* What comes before the registration of a module, if only a fork of the SDK could move its table.
 */
static void append_moved_module(Text *text, Arena *arena, const Title *title, const Binary *module)
{
    const char *name = library_name(arena, title, module);
    if (module->moved_table && shares_addresses(title, module)) {
        text_format(text,
                    "\tstatic_assert(xl_sdk_moves_tables<rex::PPCImageInfo>, \"%s shares its "
                    "addresses with another module, so its function_table_base needs a fork of the "
                    "SDK that has this key\");\n",
                    name);
    } else if (module->moved_table) {
        text_format(text,
                    "\tif (!xl_sdk_moves_tables<rex::PPCImageInfo>) xl_load_module_code(\"%s\");\n"
                    "\telse",
                    name);
    }
}

static void write_registry(Output *output, const Title *title)
{
    Text text = output_text();
    text_format(
        &text,
        "#include <rex/system/kernel_state.h>\n\n#include \"xenolith/rexglue_tables.h\"\n%s\n"
        "void RegisterRecompiledModules(rex::system::KernelState *kernel)\n{\n",
        library_macro(output->config));
    for (const Binary *module = title->items + 1; module <= &ARRAY_LAST(title); module++) {
        char *path = arena_format(&output->arena, "%s", module->config->guest_path);
        string_replace(path, '\\', '/');
        append_moved_module(&text, &output->arena, title, module);
        text_append(&text, "\tkernel->RegisterRecompiledModule(");
        text_append_c_string(&text, path_name(path));
        text_append(&text, ", ");
        text_append_c_string(&text, path);
        text_format(&text, ", XL_LIBRARY(\"%s\"));\n", library_name(&output->arena, title, module));
    }
    text_append(&text, "}\n");
    output_add(output, "module_registry.cpp", &text);
}

/* As a CMake argument in a script that lies in `folder`. */
static void append_path(Text *text, Arena *arena, const char *folder, const char *path)
{
    cmake_append_path(text, path_relative(arena, folder, path));
    text_append(text, ")\n");
}

static void append_embedded(Text *text, const char *path)
{
    const EmbeddedFile *file = embedded_find(embedded_files, path);
    text_append_bytes(text, file->contents, file->size);
}

static void write_module_targets(Output *output, const Title *title)
{
    Text text = output_script();
    append_embedded(&text, "rexglue/modules.cmake");
    for (const Binary *module = title->items + 1; module <= &ARRAY_LAST(title); module++) {
        text_format(&text, "xenolith_add_module(%s ", library_name(&output->arena, title, module));
        append_path(&text, &output->arena, output->folder, module->config->output_folder);
    }
    output_add(output, "dll_targets.cmake", &text);
}

/* Ports include generated/rexglue.cmake, and ReXGlue's own would run that tool over our output. */
static void write_main_script(Output *output)
{
    Arena *arena = &output->arena;
    const Config *config = output->config;
    const char *folder = path_join(arena, path_folder(arena, config->path), "generated");
    const char *path = path_join(arena, folder, "rexglue.cmake");
    if (string_starts_with(path_relative(arena, folder, output->folder), "..") ||
        is_users_file(arena, path)) {
        return;
    }
    const char *const named[] = {config->path, output->folder};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        build_files_check_path(named[i], path_relative(arena, folder, named[i]),
                               &output->diagnostics);
    }
    Text text = output_script();
    text_format(&text, "set(xenolith_project \"%s\")\nset(xenolith_sdk_version %s)\n",
                config->project_name, config_sdk(config) == SDK_0_8 ? "0.8" : "0.9");
    text_append(&text, "set(xenolith_manifest ");
    append_path(&text, arena, folder, config->path);
    text_append(&text, "set(xenolith_output ");
    append_path(&text, arena, folder, output->folder);
    text_append(&text, "\n");
    append_embedded(&text, "rexglue/rexglue.cmake");
    output_add(output, path_relative(arena, output->folder, path), &text);
}

void rexglue_write_build(Output *output, const Title *title)
{
    write_main_script(output);
    if (title->count > 1) {
        write_registry(output, title);
        write_module_targets(output, title);
    }
}
