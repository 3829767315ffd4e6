#include "config/config.h"

#include <string.h>

Config config_for_executable(const char *executable_path)
{
    return (Config){
        .executable_path = executable_path,
        .language = LANGUAGE_CPP,
        .sealed = true,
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

static int compare_name_to_mention(const void *name, const void *mention)
{
    return strcmp(name, ((const ConfigMention *)mention)->name);
}

const ConfigMention *config_find_mention(const Config *config, const char *name)
{
    if (config->mentions.count == 0) {
        return NULL;
    }
    return bsearch(name, config->mentions.items, config->mentions.count, sizeof(ConfigMention),
                   compare_name_to_mention);
}
