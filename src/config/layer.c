#include "config/layer.h"

#include "base/file.h"
#include "config/paths.h"
#include "config/registers.h"

enum { DEEPEST_INCLUDE = 32, MOST_FILES = 4096 };

static void read_register_flag(Table *table, const RegisterFlag *flag, Config *config)
{
    bool is_set = config_has_flag(config, flag);
    if (flag->long_key) {
        table_boolean(table, flag->long_key, &is_set);
    }
    table_boolean(table, flag->key, &is_set);
    for (size_t i = 0; i < COUNT_OF(flag->ranges); i++) {
        for (uint32_t j = 0; j < flag->ranges[i].count; j++) {
            (is_set ? registers_add : registers_remove)(&config->local_registers,
                                                        flag->ranges[i].first + j);
        }
    }
}

static void read_flags(Table *table, Config *config)
{
    for (size_t i = 0; i < REGISTER_FLAG_COUNT; i++) {
        read_register_flag(table, &config_register_flags[i], config);
    }
    table_boolean(table, "skip_msr", &config->skip_msr);
    table_boolean(table, "generate_exception_handlers", &config->generate_exception_handlers);
    /* It only permits an optimisation, and ours needs no permission. */
    table_get(table, "forward_stack_stores", TOML_BOOLEAN);
}

static void read_identity(Table *table, Config *config)
{
    table_input_path(table, "file_path", &config->executable_path);
    table_input_path(table, "patch_file_path", &config->patch_path);
    table_output_path(table, "patched_file_path", &config->patched_path);
    table_string(table, "image_hash", &config->image_hash);
    if (table_find(table, "image_hash")) {
        config->image_hash_location = table_find(table, "image_hash")->location;
    }
    table_input_path(table, "map_file_path", &config->map_path);
    table_output_path(table, "out_directory_path", &config->output_folder);
    table_input_path(table, "template_dir", &config->template_folder);
    table_identifier(table, "project_name", &config->project_name);
    table_string(table, "guest_path", &config->guest_path);
    table_boolean(table, "is_dll", &config->is_library);
}

static void read_analysis(Table *parent, ConfigAnalysis *analysis)
{
    Table table = table_open(parent->reader, table_find(parent, "analysis"));
    table_word(&table, "max_jump_extension", &analysis->max_jump_extension);
    table_word(&table, "data_region_threshold", &analysis->data_region_threshold);
    table_word(&table, "large_function_threshold", &analysis->large_function_threshold);
    table_word(&table, "max_jump_table_entries", &analysis->max_jump_table_entries);
    table_word(&table, "max_discovery_iterations", &analysis->max_discovery_passes);
    table_word(&table, "max_blocks_per_function", &analysis->max_blocks_per_function);
    table_located_addresses(&table, "exception_handler_funcs", &analysis->exception_handlers);
    table_close(&table);
    table_located_addresses(parent, "indirect_calls", &analysis->indirect_calls);
}

static void read_vector_math(Table *parent, ConfigVectorMath *math)
{
    Table table = table_open(parent->reader, table_find(parent, "vector_math"));
    for (int i = 0; i < FAST_INSTRUCTION_COUNT; i++) {
        table_either(&table, config_fast_instruction_name(i), "exact", "fast", &math->fast[i]);
    }
    table_close(&table);
}

static void read_dcbz_size(Table *table, Config *config)
{
    const TomlValue *size = table_get(table, "dcbz_size", TOML_INTEGER);
    if (size && (size->integer == 32 || size->integer == 128)) {
        config->dcbz_size = (uint32_t)size->integer;
    } else if (size) {
        diagnose_error(table->reader->diagnostics, size->location, "'dcbz_size' must be 32 or 128");
    }
}

static void read_host_names(Table *table, Config *config)
{
    Reader *reader = table->reader;
    const TomlValue *sources = table_array(table, "hook_sources");
    ARRAY_FOR_EACH(source, sources) {
        const char *path = value_as_existing_path(reader, reader->folder, source);
        if (path) {
            ARRAY_PUSH(reader->arena, &reader->hook_sources, path);
        }
    }
    registers_read_listed(table);
    const TomlValue *hookable = table_array(table, "hookable");
    ARRAY_FOR_EACH(entry, hookable) {
        ConfigMention mention = {.must_exist = true, .location = entry->location};
        uint32_t address;
        if (entry->type != TOML_INTEGER) {
            mention.name = value_is_identifier(reader, entry) ? entry->string : NULL;
        } else if (value_as_address(reader, entry, &address)) {
            mention.name = arena_format(reader->arena, "sub_%08X", address);
        }
        if (mention.name) {
            ARRAY_PUSH(reader->arena, &config->mentions, mention);
        }
    }
}

void layer_read_build_settings(Table *table, Config *config)
{
    bool is_c = config->language == LANGUAGE_C;
    table_either(table, "language", "c++", "c", &is_c);
    config->language = is_c ? LANGUAGE_C : LANGUAGE_CPP;
    bool is_rexglue = config->runtime == RUNTIME_REXGLUE;
    table_either(table, "runtime", "xenolith", "rexglue", &is_rexglue);
    config->runtime = is_rexglue ? RUNTIME_REXGLUE : RUNTIME_XENOLITH;

    table_string(table, "sdk_version", &config->sdk_version);
    if (table_find(table, "sdk_version")) {
        config->sdk_version_location = table_find(table, "sdk_version")->location;
    }
    table_input_path(table, "profile", &config->profile_path);
    table_boolean(table, "sealed", &config->sealed);
    table_boolean(table, "fold_constants", &config->folds_constants);
    table_boolean(table, "exact_float_status", &config->exact_float_status);
    table_boolean(table, "fast_setjmp", &config->fast_setjmp);
    table_boolean(table, "standalone", &config->standalone);
    table_boolean(table, "disassembly_comments", &config->disassembly_comments);
    table_bounded(table, "file_count", 1, 1 << 16, &config->file_count);
    table_bounded(table, "max_file_size_bytes", SMALLEST_FILE_SIZE, LARGEST_FILE_SIZE,
                  &config->max_file_size);
    read_dcbz_size(table, config);
    read_host_names(table, config);
}

static bool may_include(Reader *reader, const TomlValue *entry, const char *canonical_path)
{
    ARRAY_FOR_EACH(open_file, &reader->open_files) {
        if (strcmp(*open_file, canonical_path) == 0) {
            diagnose_error(reader->diagnostics, entry->location, "circular include of %s",
                           entry->string);
            return false;
        }
    }
    if (reader->open_files.count >= DEEPEST_INCLUDE) {
        diagnose_error(reader->diagnostics, entry->location, "includes nest deeper than %d levels",
                       DEEPEST_INCLUDE);
        return false;
    }
    /* Files that each include the next one twice would take for ever. */
    if (reader->input_files.count >= MOST_FILES) {
        diagnose_error(reader->diagnostics, entry->location, "more than %d includes", MOST_FILES);
        return false;
    }
    return true;
}

static bool include_file(Reader *reader, const TomlValue *entry, Config *config)
{
    const char *folder = path_folder(reader->arena, entry->location.file);
    const char *path = value_as_existing_path(reader, folder, entry);
    const char *canonical_path = path ? path_canonical(reader->arena, path) : NULL;
    const TomlValue *root = path && may_include(reader, entry, canonical_path)
                                ? reader_parse_file(reader, path, entry->location)
                                : NULL;
    if (!root) {
        return false;
    }
    ARRAY_PUSH(reader->arena, &reader->open_files, canonical_path);
    Table table = table_open(reader, root);
    layer_read(&table, config);
    table_close(&table);
    reader->open_files.count--;
    return true;
}

void layer_read(Table *table, Config *config)
{
    Reader *reader = table->reader;
    const TomlValue *includes = table_array(table, "includes");
    ARRAY_FOR_EACH(entry, includes) {
        reader->include_failed = reader->include_failed || !include_file(reader, entry, config);
    }
    read_identity(table, config);
    layer_read_build_settings(table, config);
    read_flags(table, config);
    read_analysis(table, &config->analysis);
    read_vector_math(table, &config->vector_math);
    layer_read_entries(table, config);
}

Table layer_list_keys(Reader *reader)
{
    static const TomlValue empty = {.type = TOML_TABLE, .key = ""};
    Table table = table_open(reader, &empty);
    layer_read(&table, &(Config){0});
    return table;
}
