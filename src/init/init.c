#include "init/init.h"

#include "base/file.h"
#include "base/system.h"
#include "base/walk.h"
#include "config/toml.h"
#include "init/templates.h"
#include "output/cmake.h"
#include "toolchain/host_compiler.h"
#include "toolchain/sdk.h"

typedef struct {
    const InitRequest *request;
    Arena arena;
    Diagnostics *diagnostics;
} Maker;

static const char *keep(Maker *maker, Text *text)
{
    const char *string = arena_string(&maker->arena, text_string(text));
    text_free(text);
    return string;
}

/* For use between double quotes. */
static const char *for_toml(Maker *maker, const char *string)
{
    Text text = {0};
    for (; *string; string++) {
        if ((unsigned char)*string < ' ' || *string == 0x7F) {
            text_format(&text, "\\u%04X", *string);
        } else {
            text_format(&text, "%s%c", strchr("\\\"", *string) ? "\\" : "", *string);
        }
    }
    return keep(maker, &text);
}

static const char *for_cmake(Maker *maker, const char *string)
{
    Text text = {0};
    cmake_append_text(&text, string);
    return keep(maker, &text);
}

static const char *from_root(Maker *maker, const char *path)
{
    return path_relative(&maker->arena, maker->request->root, path);
}

/* The game's folder as a line of .gitignore, or only its executable if the project shares that. */
static const char *ignored_game(Maker *maker, const char *game_root)
{
    const InitRequest *request = maker->request;
    bool is_shared = path_is_inside(&maker->arena, game_root, request->root);
    const char *path = is_shared ? request->executable_path : game_root;
    if (!path_is_inside(&maker->arena, request->root, path)) {
        return "";
    }
    Text text = {0};
    text_append(&text, "/");
    for (const char *at = from_root(maker, path); *at; at++) {
        text_format(&text, "%s%c", strchr("*?[\\ ", *at) ? "\\" : "",
                    (unsigned char)*at < ' ' ? '?' : *at);
    }
    return keep(maker, &text);
}

/* A folder name that needs no quoting anywhere. */
static const char *folder_name(Maker *maker, const char *executable_path)
{
    ConfigProject project = config_project_for_executable(&maker->arena, executable_path);
    char *name = arena_string(&maker->arena, project.binaries.items->target_name);
    for (char *at = string_lower_case(name); *at; at++) {
        if (!(*at & 0x80) && !strchr("abcdefghijklmnopqrstuvwxyz0123456789-", *at)) {
            *at = '_';
        }
    }
    return name;
}

static const char *expand(Maker *maker, const char *name, const TemplateValue *values)
{
    const Templates templates = {&maker->arena, maker->diagnostics, maker->request->runtime,
                                 maker->request->template_folder};
    return templates_expand(&templates, name, values);
}

static const char *module_entry(Maker *maker, const char *path, const char *guest_path)
{
    const TemplateValue values[] = {{"guest_path", for_toml(maker, guest_path)},
                                    {"file_path", for_toml(maker, from_root(maker, path))},
                                    {"folder_name", folder_name(maker, path)},
                                    {0}};
    return expand(maker, "module.toml", values);
}

static bool is_library_name(const char *name)
{
    return string_matches_any_case(name, "*.dll");
}

static void append_scanned_modules(Maker *maker, Text *manifest, const char *game_root)
{
    Walk walk = {&maker->arena, maker->diagnostics, .wants_file = is_library_name};
    walk_add(&walk, game_root);
    Map folders = {0};
    map_put(&maker->arena, &folders,
            map_key_of_string(folder_name(maker, maker->request->executable_path)), 0);
    ARRAY_FOR_EACH(path, &walk.files) {
        Arena scratch = {0};
        Diagnostics problems = {0};
        uint64_t folder = map_key_of_string(folder_name(maker, *path));
        if (!image_load(&scratch, *path, &problems)) {
            diagnose_warning(maker->diagnostics, in_file(*path), "left out: %s",
                             ARRAY_LAST(&problems.list).message);
        } else if (map_get(&folders, folder) != MAP_ABSENT) {
            diagnose_warning(maker->diagnostics, in_file(*path),
                             "left out: another binary has this name");
            diagnose_hint(maker->diagnostics, "add a renamed copy with 'xenolith init module'");
        } else {
            map_put(&maker->arena, &folders, folder, 0);
            text_append(manifest,
                        module_entry(maker, *path, path_relative(&scratch, game_root, *path)));
        }
        diagnostics_free(&problems);
        arena_free(&scratch);
    }
}

static bool check_inputs(Maker *maker, const char *game_root)
{
    const InitRequest *request = maker->request;
    const char *path = request->executable_path;
    if (system_status(path).is_pipe) {
        diagnose_error(maker->diagnostics, in_file(path),
                       "this is a pipe, and a project reads its executable at every build");
        diagnose_hint(maker->diagnostics,
                      "save the executable in the game's folder, and name that");
        return false;
    }
    const Image *image = image_load(&maker->arena, path, maker->diagnostics);
    if (!image) {
        return false;
    }
    if (request->template_folder && !path_is_folder(request->template_folder)) {
        diagnose_error(maker->diagnostics, in_file(request->template_folder), "not a folder");
    } else if (!path_is_inside(&maker->arena, game_root, path)) {
        diagnose_error(maker->diagnostics, in_file(path), "this lies outside the game root %s",
                       game_root);
    } else if (!request->guest_path && (image->is_library || !image->entry_point)) {
        diagnose_error(maker->diagnostics, in_file(path),
                       "this is a library or has no entry point, so no project can start with it");
        diagnose_hint(maker->diagnostics, "'xenolith init module' adds a library to a project");
    } else if (request->runtime == RUNTIME_REXGLUE) {
        sdk_check_image(image, maker->diagnostics);
    }
    return diagnostics_error_count(maker->diagnostics) == 0;
}

typedef struct {
    const char *name, *contents;
    bool is_kept; /* If it exists, even with --force */
} NewFile;

/* The last file is the manifest. Until that is there, a killed run can be repeated. */
static bool replace_files(Maker *maker, const NewFile *files, size_t count)
{
    const InitRequest *request = maker->request;
    for (const NewFile *file = files; file < files + count; file++) {
        const char *path = path_join(&maker->arena, request->root, file->name);
        if (!file->is_kept && !request->force && path_exists(path) &&
            (file == &files[count - 1] ||
             !file_holds(path, file->contents, strlen(file->contents)))) {
            diagnose_error(maker->diagnostics, in_file(path), "this exists; --force replaces it");
        }
    }
    bool written = diagnostics_error_count(maker->diagnostics) == 0;
    for (const NewFile *file = files; written && file < files + count; file++) {
        const char *path = path_join(&maker->arena, request->root, file->name);
        written = (file->is_kept && path_exists(path)) ||
                  file_replace(path, file->contents, strlen(file->contents), maker->diagnostics);
    }
    return written;
}

static bool write_files(Maker *maker, const NewFile *files, size_t count)
{
    const char *root = maker->request->root;
    if (diagnostics_error_count(maker->diagnostics) || !folder_create(root, maker->diagnostics)) {
        return false;
    }
    FolderLock lock = system_lock_folder(root);
    bool written = replace_files(maker, files, count);
    system_unlock_folder(lock);
    return written;
}

/* How the build of a project on the SDK finds its sources. Such a project holds no absolute path,
 * so it says where this tool is only if the PATH will not, and only from its own folder. */
static const char *window_inputs(Maker *maker, const char *list_sources)
{
    const InitRequest *request = maker->request;
    const char *folder = from_root(maker, request->tool_folder), *hint = "";
    if (!host_find_program(&maker->arena, "xenolith") && !path_is_absolute(folder)) {
        hint = arena_format(&maker->arena, " PATHS \"${PROJECT_SOURCE_DIR}/%s\"",
                            for_cmake(maker, folder));
    }
    const TemplateValue values[] = {
        {"project_name", request->name}, {"tool_hint", hint}, {"list_sources", list_sources}, {0}};
    return expand(maker, "inputs", values);
}

static bool write_project(Maker *maker, const char *game_root)
{
    const InitRequest *request = maker->request;
    Arena *arena = &maker->arena;
    bool is_c = request->language == LANGUAGE_C, has_window = request->runtime == RUNTIME_REXGLUE;
    const char *list_sources = expand(maker, "list_sources", (const TemplateValue[]){{0}});
    const TemplateValue values[] = {
        {"project_name", request->name},
        {"runtime", has_window ? "rexglue" : "xenolith"},
        {"list_sources", list_sources},
        {"inputs", has_window ? window_inputs(maker, list_sources) : ""},
        {"language", is_c ? "c" : "c++"},
        {"file_path", for_toml(maker, from_root(maker, request->executable_path))},
        {"game_root", for_toml(maker, from_root(maker, game_root))},
        {"folder_name", folder_name(maker, request->executable_path)},
        {"cmake_game_root", for_cmake(maker, from_root(maker, game_root))},
        {"ignored_game", ignored_game(maker, game_root)},
        {"cmake_languages", is_c ? "C" : "C CXX"},
        {"tool_folder", for_cmake(maker, request->tool_folder)},
        {0}};
    Text manifest = {0};
    text_append(&manifest, expand(maker, "manifest.toml", values));
    if (request->scans_for_modules) {
        append_scanned_modules(maker, &manifest, game_root);
    }
    const NewFile files[] = {
        {"src/main.cpp", has_window ? expand(maker, "main.cpp", values) : "", true},
        {"CMakeLists.txt", expand(maker, "CMakeLists.txt", values), false},
        {"CMakePresets.json", expand(maker, "CMakePresets.json", values), false},
        {".gitignore", expand(maker, "gitignore", values), true},
        {arena_format(arena, "src/%s_hooks.%s", request->name, is_c ? "c" : "cpp"),
         expand(maker, "hooks", values), true},
        {arena_format(arena, "%s_manifest.toml", request->name), keep(maker, &manifest), false},
    };
    const NewFile *last = &files[COUNT_OF(files) - 1];
    const char *path = path_join(arena, request->root, last->name);
    size_t skipped = has_window ? 0 : 1; /* Our own runtime has a main function */
    ConfigProject project;
    return toml_parse(arena, path, last->contents, strlen(last->contents), maker->diagnostics) &&
           write_files(maker, files + skipped, COUNT_OF(files) - skipped) &&
           config_load_project(arena, path, &project, maker->diagnostics);
}

/* The program lies in the build folder, among these files and targets. */
static bool check_name(const InitRequest *request, Diagnostics *diagnostics)
{
    const char *name = request->name;
    bool is_taken =
        string_matches_any_case(
            name, "all|clean|help|generated|CMakeFiles|edit_cache|rebuild_cache|recompiled|"
                  "program_overrides|xenolith_runtime|xenolith_images") ||
        (request->runtime == RUNTIME_REXGLUE &&
         string_matches_any_case(name, "logs|rexruntime|install|preinstall|ALL_BUILD|ZERO_CHECK"));
    if (is_taken) {
        diagnose_error(diagnostics, in_file(NULL), "the build has its own use for the name '%s'",
                       name);
        diagnose_hint(diagnostics, "choose another --project-name");
    }
    return !is_taken;
}

bool init_project(const InitRequest *request, Diagnostics *diagnostics)
{
    Maker maker = {.request = request, .diagnostics = diagnostics};
    const char *game_root = request->game_root
                                ? request->game_root
                                : path_folder(&maker.arena, request->executable_path);
    bool made = check_name(request, diagnostics) && check_inputs(&maker, game_root) &&
                write_project(&maker, game_root);
    arena_free(&maker.arena);
    return made;
}

static bool has_module(Maker *maker, const ConfigProject *project)
{
    const InitRequest *request = maker->request;
    const char *path = path_canonical(&maker->arena, request->executable_path);
    ARRAY_FOR_EACH(config, &project->binaries) {
        if (strcmp(path_canonical(&maker->arena, config->executable_path), path) == 0 ||
            (config->guest_path && strcmp(config->guest_path, request->guest_path) == 0)) {
            diagnose_note(maker->diagnostics, in_file(config->path),
                          "%s is already here, so nothing changes", config->executable_path);
            return true;
        }
    }
    return false;
}

/* Blames the manifest for what is wrong with the text. */
static bool would_load(Maker *maker, const char *path, const Text *text)
{
    Diagnostics problems = {0};
    ConfigProject project;
    bool loads = config_parse_project(&maker->arena, path, text_bytes(text), &project, &problems);
    ARRAY_FOR_EACH(problem, &problems.list) {
        if (problem->severity == SEVERITY_ERROR) {
            diagnose_error(maker->diagnostics, in_file(path), "cannot add the module: %s",
                           problem->message);
        }
    }
    diagnostics_free(&problems);
    return loads;
}

static bool append_module(Maker *maker, const char *path)
{
    const InitRequest *request = maker->request;
    Bytes old;
    if (!file_read(&maker->arena, path, &old, maker->diagnostics)) {
        return false;
    }
    const char *line_end = strstr((const char *)old.data, "\r\n") ? "\r\n" : "\n";
    Text text = {0};
    text_append_bytes(&text, old.data, old.size);
    text_append(&text, old.data[old.size - 1] == '\n' ? "" : line_end);
    for (const char *at = module_entry(maker, request->executable_path, request->guest_path); *at;
         at++) {
        if (*at == '\n') {
            text_append(&text, line_end);
        } else if (*at != '\r') {
            text_append_char(&text, *at);
        }
    }
    bool written = diagnostics_error_count(maker->diagnostics) == 0 &&
                   would_load(maker, path, &text) &&
                   file_replace(path_canonical(&maker->arena, path), text.data, text.length,
                                maker->diagnostics);
    text_free(&text);
    return written;
}

static bool add_module(Maker *maker, const char *path)
{
    ConfigProject project;
    if (!config_load_project(&maker->arena, path, &project, maker->diagnostics)) {
        return false;
    }
    if (project.binaries.items->dialect != DIALECT_REXGLUE_MANIFEST) {
        diagnose_error(maker->diagnostics, in_file(path),
                       "only a manifest, with [project], has modules");
        return false;
    }
    return check_inputs(maker, project.game_root) &&
           (has_module(maker, &project) || append_module(maker, path));
}

bool init_module(const InitRequest *request, Diagnostics *diagnostics)
{
    Maker maker = {.request = request, .diagnostics = diagnostics};
    const char *path = config_find_manifest(&maker.arena, request->root, diagnostics);
    bool added = false;
    if (path) {
        /* Otherwise one of two runs would lose its module. */
        FolderLock lock =
            system_lock_folder(path_folder(&maker.arena, path_canonical(&maker.arena, path)));
        added = add_module(&maker, path);
        system_unlock_folder(lock);
    }
    arena_free(&maker.arena);
    return added;
}
