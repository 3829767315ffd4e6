#include "codegen/fingerprint.h"

#include <xxhash.h>

#include "base/file.h"
#include "base/system.h"
#include "target/common_files.h"
#include "target/module_names.h"

/* What the command line can change; the files stand for the rest. */
static void describe_settings(Text *text, const Config *config, const GenerateOptions *options)
{
    text_format(text, XENOLITH_VERSION " %d %d %d %d %u %u %u %u\n", options->force,
                config->language, config->disassembly_comments, config->standalone,
                config->max_file_size, config->file_count, config->analysis.max_discovery_passes,
                config->analysis.max_jump_table_entries);
    text_format(text, "%s\n", config->records_profile ? config->profile_path : "");
    ARRAY_FOR_EACH(rule, &options->passes) {
        text_format(text, "%X %X %X\n", rule->disabled, rule->first, rule->last);
    }
}

static uint64_t fingerprint_inputs(const Config *config, const GenerateOptions *options,
                                   uint64_t digest)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    Text text = {0};
    describe_settings(&text, config, options);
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

void fingerprint_title(Title *title, const GenerateOptions *options)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    uint64_t tool = 0; /* Two builds of one version may write different code. */
    file_digest(system_own_path(&arena), &tool, &ignored);
    ARRAY_FOR_EACH(binary, title) {
        binary->fingerprint = fingerprint_inputs(binary->config, options, tool);
    }
    diagnostics_free(&ignored);
    arena_free(&arena);
}

void fingerprint_layout(Title *title)
{
    Arena arena = {0};
    Text text = {0};
    ARRAY_FOR_EACH(binary, title) {
        TableLayout layout = common_table_layout(binary);
        text_format(&text, "%X %X %X %X %X %d %s\n", binary->image->base, binary->image->size,
                    layout.code_base, layout.code_size, layout.table_base,
                    module_is_imported(title, binary),
                    path_relative(&arena, title->items->config->output_folder,
                                  binary->config->output_folder));
    }
    ARRAY_FOR_EACH(binary, title) {
        binary->fingerprint = XXH3_64bits_withSeed(text.data, text.length, binary->fingerprint);
    }
    text_free(&text);
    arena_free(&arena);
}
