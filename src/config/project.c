/* The three dialects. Each has a shared layer, which may be empty, and a table for each binary:
 *
 *   XenonRecomp        the top level is shared, [main] is the binary
 *   ReXGlue, flat      the top level is the binary
 *   ReXGlue, manifest  [project] and the top level are shared, then [entrypoint] and [[modules]] */
#include "base/file.h"
#include "base/walk.h"
#include "config/binaries.h"
#include "config/layer.h"
#include "config/merge.h"
#include "config/paths.h"
#include "config/sources.h"

enum { MOST_MODULES = 512 };

static ConfigDialect dialect_of(Table *root)
{
    if (table_find(root, "project") || table_find(root, "entrypoint")) {
        return DIALECT_REXGLUE_MANIFEST;
    }
    return table_find(root, "main") ? DIALECT_XENONRECOMP : DIALECT_REXGLUE_FLAT;
}

/* The file name without its extension, with each dot and space replaced. */
static const char *target_name(Arena *arena, const char *executable_path)
{
    char *name = arena_string(arena, path_name(executable_path));
    char *extension = strrchr(name, '.');
    if (extension && extension != name) {
        *extension = '\0';
    }
    for (char *at = name; (at = strpbrk(at, ". "));) {
        *at = '_';
    }
    return name;
}

static const char *default_output_folder(Reader *reader, const Config *config)
{
    if (reader->dialect == DIALECT_XENONRECOMP) {
        return reader->folder;
    }
    const char *generated = path_join(reader->arena, reader->folder, "generated");
    return path_join(reader->arena, generated,
                     string_lower_case(arena_string(reader->arena, config->target_name)));
}

/* Without the device, and without "PROJECT/assets/", in one case and with one kind of slash. */
static const char *plain_guest_path(Arena *arena, const Config *config)
{
    const char *device_end = strchr(config->guest_path, ':');
    char *path =
        string_lower_case(arena_string(arena, device_end ? device_end + 1 : config->guest_path));
    string_replace(path, '\\', '/');
    path += strspn(path, "/");
    const char *assets = string_lower_case(arena_format(arena, "%s/assets/", config->project_name));
    return path + (string_starts_with(path, assets) ? strlen(assets) : 0);
}

static void report_missing(Table *table, const Config *config)
{
    Diagnostics *diagnostics = table->reader->diagnostics;
    diagnose_error(diagnostics, table->value->location, "'%s' is missing",
                   config->executable_path ? "guest_path" : "file_path");
    if (config->executable_path) {
        diagnose_hint(diagnostics, "give the path by which the game loads this module");
    } else if (table_find(table, "switch")) {
        diagnose_hint(diagnostics, "this is a file of jump tables; give the configuration, which "
                                   "names it as 'switch_table_file_path'");
    } else {
        diagnose_hint(diagnostics, "name the executable: file_path = \"default.xex\"");
    }
}

static void settle_update(const Table *table, Config *config)
{
    Reader *reader = table->reader;
    Arena *arena = reader->arena;
    /* ReXGlue applies the update that it finds beside a binary, so a port's addresses assume it. */
    if (!config->patch_path && reader->dialect != DIALECT_XENONRECOMP) {
        const char *beside = path_of_update_beside(arena, config->executable_path);
        config->patch_path = path_exists(beside) ? beside : NULL;
    }
    if (config->patched_path && !config->patch_path) {
        diagnose_warning(reader->diagnostics, config_locate_path(config, config->patched_path),
                         "'patched_file_path' has no effect without 'patch_file_path'");
        config->patched_path = NULL;
    }
}

static void read_binary(Table *table, bool is_module, const Config *shared, ConfigProject *project)
{
    Reader *reader = table->reader;
    if (!table->value) {
        return;
    }
    Config config = merge_inherit(shared);
    config.is_library |= is_module;
    layer_read(table, &config);
    table_close(table);
    if (!config.executable_path || (is_module && !config.guest_path)) {
        report_missing(table, &config);
        return;
    }
    config.target_name = target_name(reader->arena, config.executable_path);
    if (is_module && config.project_name) {
        config.plain_guest_path = plain_guest_path(reader->arena, &config);
    }
    if (!config.output_folder) {
        config.output_folder = default_output_folder(reader, &config);
    }
    settle_update(table, &config);
    merge_settle(reader->arena, &config, reader->diagnostics);
    ARRAY_PUSH(reader->arena, &project->binaries, config);
}

static void read_project_table(Table *root, Config *shared, ConfigProject *project)
{
    Table table = table_open(root->reader, table_find(root, "project"));
    if (table_require(&table, "name") &&
        value_is_identifier(root->reader, table_find(&table, "name"))) {
        shared->project_name = table_find(&table, "name")->string;
    }
    table_input_path(&table, "game_root", &project->game_root);
    layer_read_build_settings(&table, shared);
    table_close(&table);
}

static void read_manifest(Table *root, Config *shared, ConfigProject *project)
{
    Reader *reader = root->reader;
    const TomlValue *entrypoint = table_find(root, "entrypoint");
    const TomlValue *modules = table_array(root, "modules");
    if (!entrypoint || !table_find(root, "project")) {
        diagnose_error(reader->diagnostics, in_file(shared->path), "a manifest needs [%s]",
                       entrypoint ? "project" : "entrypoint");
    }
    if (modules->count > MOST_MODULES) {
        diagnose_error(reader->diagnostics, modules->items[MOST_MODULES].location,
                       "more than %d modules", MOST_MODULES);
        return;
    }
    read_project_table(root, shared, project);
    const char *project_name = shared->project_name;
    layer_read(root, shared);
    table_close(root);
    /* These two identify a binary, so they mean nothing in the shared layer. */
    shared->project_name = project_name;
    shared->guest_path = NULL;

    Table table = table_open(reader, entrypoint);
    read_binary(&table, false, shared, project);
    ARRAY_FOR_EACH(module, modules) {
        table = table_open(reader, module);
        read_binary(&table, true, shared, project);
    }
}

static void read_dialect(Table *root, Config *shared, ConfigProject *project)
{
    if (shared->dialect == DIALECT_XENONRECOMP) {
        layer_read(root, shared);
        table_close(root);
        Table main_table = table_open(root->reader, table_find(root, "main"));
        read_binary(&main_table, false, shared, project);
        return;
    }
    shared->runtime = RUNTIME_REXGLUE;
    if (shared->dialect == DIALECT_REXGLUE_FLAT) {
        shared->project_name = "rex";
        read_binary(root, false, shared, project);
    } else {
        read_manifest(root, shared, project);
    }
}

static void list_input_files(Reader *reader, Config *config)
{
    Walk walk = {.arena = reader->arena, .diagnostics = reader->diagnostics};
    ARRAY_FOR_EACH(path, &reader->input_files) {
        walk_add(&walk, *path);
    }
    if (config->template_folder) {
        if (!path_is_folder(config->template_folder)) {
            diagnose_error(reader->diagnostics, config_locate_path(config, config->template_folder),
                           "'template_dir' names %s, which is not a folder",
                           config->template_folder);
        }
        walk_exclude(&walk, config->output_folder);
        walk_add(&walk, config->template_folder);
    }
    config->input_files = walk.files;
    ARRAY_FOR_EACH(path, &reader->hook_sources) {
        if (path_is_folder(*path)) {
            ARRAY_PUSH(reader->arena, &config->hook_folders, *path);
        }
    }
    const char *named[] = {config->executable_path, config->patch_path, config->map_path,
                           config->profile_path};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (named[i]) {
            ARRAY_PUSH(reader->arena, &config->input_files, named[i]);
        }
    }
}

static void complete_project(Reader *reader, Config *shared, ConfigProject *project)
{
    Config *first = &project->binaries.items[0];
    if (!project->game_root) {
        project->game_root = path_folder(reader->arena, first->executable_path);
    }
    binaries_check(reader, project);
    sources_scan(reader, project, shared);
    merge_settle(reader->arena, shared, reader->diagnostics);
    /* With one binary there is no need to wait for its image to see what belongs to it. */
    if (project->binaries.count == 1) {
        merge_shared(reader->arena, first, NULL, reader->diagnostics);
    }
    ARRAY_FOR_EACH(config, &project->binaries) {
        config->game_root = project->game_root;
        list_input_files(reader, config);
    }
    binaries_check_outputs(reader, project);
}

static bool parse_project(Arena *arena, const char *path, Bytes text, StringArray sources,
                          ConfigProject *project, Diagnostics *diagnostics)
{
    *project = (ConfigProject){0};
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    path = arena_string(arena, path);
    Reader reader = {arena, diagnostics, .folder = path_folder(arena, path), .size_read = text.size,
                     .origins = ARENA_NEW(arena, ConfigOrigins, 1)};
    Table layer_keys = layer_list_keys(&reader);
    reader.layer_keys = &layer_keys;
    Table root = table_open(&reader, reader_parse(&reader, path, text));
    if (!root.value) {
        return false;
    }
    Config *shared = ARENA_NEW(arena, Config, 1);
    *shared = config_for_executable(NULL);
    shared->path = path;
    shared->origins = reader.origins;
    shared->sealed = shared->folds_constants = false;
    shared->dialect = reader.dialect = dialect_of(&root);
    shared->standalone = shared->dialect != DIALECT_XENONRECOMP;
    read_dialect(&root, shared, project);
    ARRAY_FOR_EACH(source, &sources) {
        ARRAY_PUSH(arena, &reader.hook_sources, *source);
    }
    if (diagnostics_error_count(diagnostics) == earlier_errors && project->binaries.count) {
        complete_project(&reader, shared, project);
    }
    return diagnostics_error_count(diagnostics) == earlier_errors;
}

bool config_parse_project(Arena *arena, const char *path, Bytes text, ConfigProject *project,
                          Diagnostics *diagnostics)
{
    return parse_project(arena, path, text, (StringArray){0}, project, diagnostics);
}

bool config_load_with_sources(Arena *arena, const char *path, StringArray sources,
                              ConfigProject *project, Diagnostics *diagnostics)
{
    Bytes text;
    return reader_read_file(&(Reader){.arena = arena, .diagnostics = diagnostics}, path,
                            in_file(path), &text) &&
           parse_project(arena, path, text, sources, project, diagnostics);
}

bool config_load_project(Arena *arena, const char *path, ConfigProject *project,
                         Diagnostics *diagnostics)
{
    return config_load_with_sources(arena, path, (StringArray){0}, project, diagnostics);
}

ConfigProject config_project_for_executable(Arena *arena, const char *executable_path)
{
    Config config = config_for_executable(executable_path);
    config.target_name = target_name(arena, executable_path);
    ARRAY_PUSH(arena, &config.input_files, executable_path);
    ConfigProject project = {.game_root = path_folder(arena, executable_path)};
    ARRAY_PUSH(arena, &project.binaries, config);
    return project;
}

const char *config_find_manifest(Arena *arena, const char *folder, Diagnostics *diagnostics)
{
    static const char *const patterns[] = {"*_manifest.toml", "*.toml"};
    StringArray names = {0}, candidates = {0};
    if (!folder_list(arena, folder, &names, diagnostics)) {
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(patterns) && candidates.count == 0; i++) {
        ARRAY_FOR_EACH(name, &names) {
            const char *path = path_join(arena, folder, *name);
            if (**name != '.' && string_matches_any_case(*name, patterns[i]) &&
                !path_is_folder(path)) {
                ARRAY_PUSH(arena, &candidates, path);
            }
        }
    }
    if (candidates.count == 1) {
        return candidates.items[0];
    }
    if (candidates.count) {
        diagnose_error(diagnostics, in_file(NULL), "both %s and %s could be the configuration",
                       candidates.items[0], candidates.items[1]);
    } else {
        diagnose_error(diagnostics, in_file(NULL), "there is no .toml file in %s",
                       path_canonical(arena, folder));
    }
    diagnose_hint(diagnostics, "name the configuration on the command line");
    return NULL;
}

const Config *config_find_target(const ConfigProject *project, const char *name,
                                 Diagnostics *diagnostics)
{
    /* Backwards, so that a module wins over an entry point of the same name. */
    for (uint32_t i = project->binaries.count; i-- > 0;) {
        if (strcmp(project->binaries.items[i].target_name, name) == 0) {
            return &project->binaries.items[i];
        }
    }
    Text names = {0};
    ARRAY_FOR_EACH(config, &project->binaries) {
        text_format(&names, "%s%s", names.length ? ", " : "", config->target_name);
    }
    diagnose_error(diagnostics, in_file(project->binaries.items[0].path), "there is no target '%s'",
                   name);
    diagnose_hint(diagnostics, "the targets are %s", text_string(&names));
    text_free(&names);
    return NULL;
}
