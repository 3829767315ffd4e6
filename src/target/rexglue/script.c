#include "target/rexglue/script.h"

#include <ctype.h>

#include "base/embedded.h"
#include "base/file.h"
#include "config/sdk.h"
#include "output/cmake.h"
#include "output/ownership.h"
#include "scan/scan.h"
#include "target/build_files.h"

void rexglue_append_script(Text *text, const char *path)
{
    const EmbeddedFile *file = embedded_find(embedded_files, path);
    text_append_bytes(text, file->contents, file->size);
    text_append(text, "\n");
}

void rexglue_append_path(Text *text, Arena *arena, const char *folder, const char *path)
{
    cmake_append_path(text, path_relative(arena, folder, path));
}

static void set_path(Text *text, Output *output, const char *folder, const char *variable,
                     const char *path)
{
    build_files_check_path(path, path_relative(&output->arena, folder, path), &output->diagnostics);
    text_format(text, "set(%s ", variable);
    rexglue_append_path(text, &output->arena, folder, path);
    text_append(text, ")\n");
}

/* The game's folder from the project's, and the executable from the game's. The executable may be
 * a link that leads elsewhere. */
static void set_game_paths(Text *text, Arena *arena, const char *root, const Config *config)
{
    const char *path = sdk_executable_path(arena, config);
    const char *inner = path_relative(arena, config->game_root, path_folder(arena, path));
    text_append(text, "set(xenolith_game_root \"");
    cmake_append_text(text, path_relative(arena, root, config->game_root));
    text_append(text, "\")\nset(xenolith_executable \"");
    cmake_append_text(text, path_join(arena, inner, path_name(path)));
    text_append(text, "\")\n");
}

/* `patterns` has the form that string_matches_any_case takes. */
static void watch_folder(Text *text, Arena *arena, const char *script_folder, const char *search,
                         const char *folder, const char *patterns)
{
    if (!cmake_can_list(path_relative(arena, script_folder, folder))) {
        return; /* sources.cmake has warned of the files in it. */
    }
    text_format(text, "xenolith_watch_folder(%s ", search);
    rexglue_append_path(text, arena, script_folder, folder);
    text_append(text, "\n  ");
    for (const char *at = patterns; *at; at++) {
        if (isalpha((unsigned char)*at)) {
            text_format(text, "[%c%c]", *at, toupper((unsigned char)*at));
        } else {
            text_append_char(text, *at == '|' ? ' ' : *at);
        }
    }
    text_append(text, ")\n");
}

/* Where a new file would change the output: a hook source, a template or a title update. */
static void watch_folders(Text *text, Arena *arena, const char *folder, const Title *title)
{
    ARRAY_FOR_EACH(sources, &title->items->config->hook_folders) {
        watch_folder(text, arena, folder, "GLOB_RECURSE", *sources, SCAN_SOURCE_PATTERNS);
    }
    ARRAY_FOR_EACH(binary, title) {
        const Config *config = binary->config;
        if (config->template_folder) {
            watch_folder(text, arena, folder, "GLOB_RECURSE", config->template_folder, "*");
        }
        watch_folder(text, arena, folder, "GLOB", path_folder(arena, config->executable_path),
                     "*.xexp|*.dllp");
    }
}

/* For rexglue/regenerate.cmake to put back, should the port return to ReXGlue. */
static void keep_original(Output *output, const char *folder, const char *path)
{
    Arena *arena = &output->arena;
    Bytes old;
    if (path_exists(path) && file_read(arena, path, &old, &output->diagnostics) &&
        !string_starts_with((const char *)old.data, "#" GENERATED_NOTICE)) {
        const char *copy = path_join(arena, folder, "rexglue.original.cmake");
        output_add_bytes(output, path_relative(arena, output->folder, copy), old);
    }
}

void rexglue_write_script(Output *output, const Title *title)
{
    Arena *arena = &output->arena;
    const Config *config = output->config;
    const char *root = config->run_folder ? config->run_folder : path_folder(arena, config->path);
    const char *folder =
        path_join(arena, config->output_root ? config->output_root : root, "generated");
    const char *path = path_join(arena, folder, "rexglue.cmake");
    /* ReXGlue's own would run that tool over our output, wherever this lies. */
    if ((!config->output_root && !path_is_inside(arena, folder, output->folder) &&
         !path_exists(path)) ||
        is_users_file(arena, path)) {
        return;
    }
    keep_original(output, folder, path);

    Text text = output_script();
    text_format(&text, "set(xenolith_project \"%s\")\n", config->project_name);
    if (!config->run_folder) {
        set_path(&text, output, folder, "xenolith_manifest", config->path);
    }
    set_game_paths(&text, arena, root, config);
    set_path(&text, output, folder, "xenolith_output", output->folder);
    text_format(&text, "set(xenolith_oldest_sdk 0.%u)\nset(xenolith_newest_sdk 0.%u)\n\n",
                sdk_oldest_version(config), SDK_NEWEST);
    static const char *const parts[] = {
        "standalone/watch_files.cmake",  "rexglue/regenerate.cmake", "rexglue/find_sdk.cmake",
        "standalone/code_options.cmake", "rexglue/options.cmake",    "rexglue/rexglue.cmake"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        rexglue_append_script(&text, parts[i]);
    }
    watch_folders(&text, arena, folder, title);
    output_add(output, path_relative(arena, output->folder, path), &text);
}
