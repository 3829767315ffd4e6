#include "config/config.h"

#include "base/path.h"
#include "config/paths.h"
#include "image/update.h"
#include "ppc/convention.h"

Config config_for_executable(const char *executable_path)
{
    return (Config){
        .executable_path = executable_path,
        .language = LANGUAGE_CPP,
        .sealed = true,
        .folds_constants = true,
        .standalone = true,
        .disassembly_comments = true,
        .max_file_size = 1 << 20,
        /* The cache line. Retail code steps its dcbz loops by this much. */
        .dcbz_size = 128,
        /* Table and block limits are past what a compiler emits, so that no user must raise one. */
        .analysis = {.max_jump_extension = 65536,
                     .data_region_threshold = 16,
                     .large_function_threshold = 1 << 20,
                     .max_jump_table_entries = 65536,
                     .max_discovery_passes = 1000,
                     .max_blocks_per_function = 1000000},
    };
}

const RegisterFlag config_register_flags[REGISTER_FLAG_COUNT] = {
    {"skip_lr", NULL, {{PPC_LR, 1}}},
    {"ctr_as_local", "ctr_as_local_variable", {{PPC_CTR, 1}}},
    {"xer_as_local", "xer_as_local_variable", {{PPC_CA, 4}}},
    {"reserved_as_local", "reserved_register_as_local_variable", {{PPC_RESERVED_ADDRESS, 2}}},
    {"cr_as_local", "cr_registers_as_local_variables", {{PPC_CR0, 32}}},
    {"non_argument_as_local",
     "non_argument_registers_as_local_variables",
     {{PPC_R(0), 1}, {PPC_R(11), 2}, {PPC_F(0), 1}, {PPC_V(32), 32}}},
    {"non_volatile_as_local",
     "non_volatile_registers_as_local_variables",
     {{PPC_R(14), 18}, {PPC_F(14), 18}, {PPC_V(14), 18}, {PPC_V(64), 64}}},
};

bool config_has_flag(const Config *config, const RegisterFlag *flag)
{
    return registers_have(config->local_registers, flag->ranges[0].first);
}

const char *config_fast_instruction_name(FastInstruction instruction)
{
    static const char *const names[FAST_INSTRUCTION_COUNT] = {
        "vmaddfp", "vnmsubfp", "vmsum3fp128", "vmsum4fp128", "vrefp",  "vrsqrtefp", "vexptefp",
        "fres",    "frsqrte",  "vaddfp",      "vsubfp",      "vmaxfp", "vminfp"};
    return names[instruction];
}

static int compare_name_to_mention(const void *name, const void *mention)
{
    return strcmp(name, ((const ConfigMention *)mention)->name);
}

void config_for_development(Config *config)
{
    config->is_for_development = config->has_host_code = true;
    config->sealed = false;
    config->local_registers = NO_REGISTERS;
    config->mentioned_registers = ALL_REGISTERS;
}

void config_move_output(Arena *arena, Config *config, const char *root)
{
    const char *inner =
        path_relative(arena, path_folder(arena, config->path), config->output_folder);
    while (string_matches(inner, "..|../*")) {
        inner += inner[2] ? 3 : 2;
    }
    config->output_root = root;
    config->output_folder =
        path_join(arena, root, path_is_absolute(inner) ? config->target_name : inner);
}

const ConfigMention *config_find_mention(const Config *config, const char *name)
{
    if (config->mentions.count == 0) {
        return NULL;
    }
    return bsearch(name, config->mentions.items, config->mentions.count, sizeof(ConfigMention),
                   compare_name_to_mention);
}

static Location locate(const Config *config, uint64_t key)
{
    uint32_t index = config->origins ? map_get(&config->origins->indices, key) : MAP_ABSENT;
    return index == MAP_ABSENT ? in_file(config->path) : config->origins->locations.items[index];
}

Location config_locate_path(const Config *config, const char *path)
{
    return locate(config, map_key_of_string(path));
}

Location config_locate_address(const Config *config, uint32_t address)
{
    return locate(config, address);
}

static bool require_file(const Config *config, const char *key, const char *path,
                         Diagnostics *diagnostics)
{
    if (!config->path || !path) {
        return true;
    }
    Location location = config_locate_path(config, path);
    if (path_is_folder(path)) {
        diagnose_error(diagnostics, location, "'%s' names %s, which is a folder", key, path);
        diagnose_hint(diagnostics, "add the name of the file in it");
        return false;
    }
    return path_require(path, key, location, diagnostics);
}

static bool is_wanted_version(Arena *arena, const Config *config, const Image *image,
                              Diagnostics *diagnostics)
{
    const char *found = config->image_hash ? image_hash(arena, image) : NULL;
    if (!found || string_equals_any_case(config->image_hash, found)) {
        return true;
    }
    diagnose_error(diagnostics, config->image_hash_location,
                   "these settings are for another version than %s %s a title update", image->path,
                   config->patch_path ? "with" : "without");
    diagnose_hint(diagnostics,
                  "get that version, or check every address and set: image_hash = \"%s\"", found);
    return false;
}

const Image *config_load_image(Arena *arena, const Config *config, Bytes *patched,
                               Diagnostics *diagnostics)
{
    *patched = (Bytes){0};
    if (!require_file(config, "file_path", config->executable_path, diagnostics) ||
        !require_file(config, "patch_file_path", config->patch_path, diagnostics) ||
        !require_file(config, "map_file_path", config->map_path, diagnostics)) {
        return NULL;
    }
    const Image *image = NULL;
    if (!config->patch_path) {
        image = image_load(arena, config->executable_path, diagnostics);
    } else if (update_apply(arena, config->executable_path, config->patch_path, patched,
                            diagnostics)) {
        image = image_parse(arena, config->executable_path, *patched, diagnostics);
    }
    return image && is_wanted_version(arena, config, image, diagnostics) ? image : NULL;
}
