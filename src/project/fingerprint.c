#include "project/fingerprint.h"

#include <xxhash.h>

#include "base/file.h"
#include "base/system.h"

/* What the command line can change; the files stand for the rest. */
static void describe_settings(Text *text, const Config *config, const GenerateOptions *options)
{
    text_format(text, XENOLITH_VERSION " %d %d %d %d %u %u %u %u\n", options->force,
                config->language, config->disassembly_comments, config->standalone,
                config->max_file_size, config->file_count, config->analysis.max_discovery_passes,
                config->analysis.max_jump_table_entries);
    ARRAY_FOR_EACH(rule, &options->passes) {
        text_format(text, "%X %X %X\n", rule->disabled, rule->first, rule->last);
    }
}

/* Where the other binaries lie decides this one's names and its share of the entries. */
static void describe_neighbours(Text *text, Arena *arena, const Title *title, const Config *config)
{
    ARRAY_FOR_EACH(other, title) {
        text_format(text, "%X %X %s\n", other->image->base, other->image->size,
                    path_relative(arena, config->output_folder, other->config->output_folder));
    }
}

uint64_t fingerprint_binary(const Title *title, const Binary *binary,
                            const GenerateOptions *options)
{
    const Config *config = binary->config;
    Arena arena = {0};
    Diagnostics ignored = {0};
    Text text = {0};
    uint64_t digest = 0;
    describe_settings(&text, config, options);
    if (title->count > 1) {
        describe_neighbours(&text, &arena, title, config);
    }
    /* Two builds of one version may write different code. */
    file_digest(system_own_path(&arena), &digest, &ignored);
    ARRAY_FOR_EACH(input, &config->input_files) {
        text_format(&text, "%s %d\n",
                    config->path ? path_relative(&arena, config->output_folder, *input)
                                 : path_name(*input),
                    file_digest(*input, &digest, &ignored));
    }
    digest = XXH3_64bits_withSeed(text.data, text.length, digest);
    text_free(&text);
    diagnostics_free(&ignored);
    arena_free(&arena);
    return digest;
}
