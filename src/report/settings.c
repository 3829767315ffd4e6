#include "report/settings.h"

#include "report/json.h"

/* Builds an array with one object for each entry of a list. */
#define ENTRIES_JSON(result, list, convert)                                            \
    json_t *result = json_array();                                                     \
    ARRAY_FOR_EACH(entry, list) {                                                      \
        json_array_append_new(result, with_location(convert(entry), entry->location)); \
    }

static json_t *with_location(json_t *object, Location location)
{
    json_object_set_new(object, "file", report_json_text(location.file));
    json_object_set_new(object, "line", json_integer(location.line));
    return object;
}

static json_t *function_json(const ConfigFunction *function)
{
    return json_pack("{sI sI ss? so sb}", "address", (json_int_t)function->address, "size",
                     (json_int_t)function->size, "name", function->name, "parent",
                     report_json_address(function->parent), "share_registers",
                     function->shares_registers);
}

static json_t *switch_table_json(const ConfigSwitchTable *table)
{
    return json_pack("{sI so}", "address", (json_int_t)table->address, "labels",
                     report_json_numbers(&table->targets));
}

static json_t *data_range_json(const ConfigDataRange *range)
{
    return json_pack("{sI sI}", range->address ? "address" : "word",
                     (json_int_t)(range->address ? range->address : range->word), "size",
                     (json_int_t)range->size);
}

static void set_outcome(json_t *hook, HookOutcome outcome, const char *return_key,
                        const char *jump_key)
{
    if (outcome.action == HOOK_RETURN) {
        json_object_set_new(hook, return_key, json_true());
    } else if (outcome.action == HOOK_JUMP) {
        json_object_set_new(hook, jump_key, json_integer(outcome.jump_address));
    }
}

static json_t *hook_json(const ConfigHook *hook)
{
    json_t *registers = json_array();
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        const char *other = argument->kind == HOOK_BASE ? "base" : "ctx";
        json_array_append_new(registers, json_string(argument->member ? argument->member : other));
    }
    json_t *object =
        json_pack("{sI ss so sb}", "address", (json_int_t)hook->address, "name", hook->name,
                  "registers", registers, "after_instruction", hook->after_instruction);
    if (hook->returns_bool) {
        set_outcome(object, hook->on_true, "return_on_true", "jump_address_on_true");
        set_outcome(object, hook->on_false, "return_on_false", "jump_address_on_false");
    } else {
        set_outcome(object, hook->on_true, "return", "jump_address");
    }
    return object;
}

static json_t *shim_json(const ConfigShim *shim)
{
    return json_pack("{sI ss ss}", "address", (json_int_t)shim->address, "name", shim->name,
                     "symbol", shim->symbol);
}

static json_t *device_access_json(const ConfigDeviceAccess *access)
{
    return json_pack("{sI ss ss}", "address", (json_int_t)access->address, "device", access->device,
                     "access", access->is_write ? "write" : "read");
}

static json_t *entries_json(const Config *config)
{
    ENTRIES_JSON(functions, &config->functions, function_json)
    ENTRIES_JSON(switch_tables, &config->switch_tables, switch_table_json)
    ENTRIES_JSON(data_ranges, &config->data_ranges, data_range_json)
    ENTRIES_JSON(hooks, &config->hooks, hook_json)
    ENTRIES_JSON(shims, &config->shims, shim_json)
    ENTRIES_JSON(device_accesses, &config->device_accesses, device_access_json)
    return json_pack("{so so so so so so so so so}", "function_table_base",
                     report_json_address(config->function_table_base), "setjmp_address",
                     report_json_address(config->setjmp_address), "longjmp_address",
                     report_json_address(config->longjmp_address), "functions", functions,
                     "switch_tables", switch_tables, "invalid_instructions", data_ranges,
                     "midasm_hooks", hooks, "shims", shims, "mmio", device_accesses);
}

static json_t *analysis_json(const ConfigAnalysis *analysis)
{
    return json_pack("{sI sI sI sI sI sI so so}", "max_jump_extension",
                     (json_int_t)analysis->max_jump_extension, "data_region_threshold",
                     (json_int_t)analysis->data_region_threshold, "large_function_threshold",
                     (json_int_t)analysis->large_function_threshold, "max_jump_table_entries",
                     (json_int_t)analysis->max_jump_table_entries, "max_discovery_iterations",
                     (json_int_t)analysis->max_discovery_passes, "max_blocks_per_function",
                     (json_int_t)analysis->max_blocks_per_function, "exception_handler_funcs",
                     report_json_numbers(&analysis->exception_handlers), "indirect_calls",
                     report_json_numbers(&analysis->indirect_calls));
}

static void set_texts(json_t *binary, const Config *config)
{
    const char *const texts[][2] = {
        {"name", config->target_name},
        {"project_name", config->project_name},
        {"file_path", config->executable_path},
        {"patch_file_path", config->patch_path},
        {"patched_file_path", config->patched_path},
        {"image_hash", config->image_hash},
        {"map_file_path", config->map_path},
        {"profile", config->profile_path},
        {"out_directory_path", config->output_folder},
        {"template_dir", config->template_folder},
        {"guest_path", config->guest_path},
        {"runtime", config->runtime == RUNTIME_REXGLUE ? "rexglue" : "xenolith"},
        {"sdk_version", config->sdk_version},
        {"language", config->language == LANGUAGE_C ? "c" : "c++"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        json_object_set_new(binary, texts[i][0], report_json_text(texts[i][1]));
    }
}

static void set_flags(json_t *binary, const Config *config)
{
    json_object_update_new(
        binary, json_pack("{sb sb sb sb sb}", "is_dll", config->is_library, "sealed",
                          config->sealed, "disassembly_comments", config->disassembly_comments,
                          "generate_exception_handlers", config->generate_exception_handlers,
                          "skip_msr", config->skip_msr));
    json_object_set_new(binary, "standalone", json_boolean(config->standalone));
    json_object_set_new(binary, "fold_constants", json_boolean(config->folds_constants));
    json_object_set_new(binary, "fast_setjmp", json_boolean(config->fast_setjmp));
    json_object_set_new(binary, "exact_float_status", json_boolean(config->exact_float_status));
    for (int i = 0; i < REGISTER_FLAG_COUNT; i++) {
        const RegisterFlag *flag = &config_register_flags[i];
        json_object_set_new(binary, flag->key, json_boolean(config_has_flag(config, flag)));
    }
    json_t *vector_math = json_object();
    for (int i = 0; i < FAST_INSTRUCTION_COUNT; i++) {
        json_object_set_new(vector_math, config_fast_instruction_name(i),
                            json_string(config->vector_math.fast[i] ? "fast" : "exact"));
    }
    json_object_set_new(binary, "vector_math", vector_math);
}

/* Every word of the hook sources is a mention; only those known to be functions are of interest. */
static void set_host_names(json_t *binary, const Config *config)
{
    json_t *functions = json_array(), *registers = json_array();
    ARRAY_FOR_EACH(mention, &config->mentions) {
        if (mention->must_exist) {
            json_array_append_new(functions, json_string(mention->name));
        }
    }
    PPC_FOR_EACH_REGISTER(member, config->mentioned_registers) {
        json_array_append_new(registers, json_string(ppc_register_name(member)));
    }
    json_object_set_new(binary, "hookable", functions);
    json_object_set_new(binary, "mentioned_registers", registers);
}

static json_t *binary_json(const Config *config)
{
    json_t *binary = json_object(), *input_files = json_array();
    set_texts(binary, config);
    set_flags(binary, config);
    json_object_update_new(binary, json_pack("{si si si so}", "dcbz_size", (int)config->dcbz_size,
                                             "file_count", (int)config->file_count,
                                             "max_file_size_bytes", (int)config->max_file_size,
                                             "analysis", analysis_json(&config->analysis)));
    json_object_update_new(binary, entries_json(config));
    set_host_names(binary, config);
    ARRAY_FOR_EACH(path, &config->input_files) {
        json_array_append_new(input_files, report_json_text(*path));
    }
    json_object_set_new(binary, "input_files", input_files);
    return binary;
}

void report_settings_json(Text *text, const ConfigProject *project)
{
    static const char *const dialects[] = {
        [DIALECT_NONE] = "none",
        [DIALECT_XENONRECOMP] = "xenonrecomp",
        [DIALECT_REXGLUE_FLAT] = "rexglue-flat",
        [DIALECT_REXGLUE_MANIFEST] = "rexglue-manifest",
    };
    json_t *binaries = json_array();
    ARRAY_FOR_EACH(config, &project->binaries) {
        json_array_append_new(binaries, binary_json(config));
    }
    const Config *first = &project->binaries.items[0];
    json_t *root = json_pack("{ss so so so*}", "dialect", dialects[first->dialect], "game_root",
                             report_json_text(project->game_root), "binaries", binaries, "shared",
                             first->shared ? entries_json(first->shared) : NULL);
    report_json_append(text, root, JSON_INDENT(2));
    text_append_char(text, '\n');
}

static void append_counts(Text *text, const Config *config)
{
    text_format(text,
                "  functions: %u, switch tables: %u, data ranges: %u, mid-function hooks: %u\n",
                config->functions.count, config->switch_tables.count, config->data_ranges.count,
                config->hooks.count);
}

void report_settings(Text *text, const ConfigProject *project)
{
    ARRAY_FOR_EACH(config, &project->binaries) {
        text_append_printable(text, config->target_name);
        text_append(text, ": ");
        text_append_printable(text, config->executable_path);
        text_format(text, "\n  %s %s in ", config->sealed ? "sealed" : "open",
                    config->language == LANGUAGE_C ? "C" : "C++");
        text_append_printable(text, config->output_folder);
        text_append(text, "\n");
        append_counts(text, config);
    }
    if (project->binaries.items[0].shared) {
        text_append(text, "for whichever binary holds the address:\n");
        append_counts(text, project->binaries.items[0].shared);
    }
}
