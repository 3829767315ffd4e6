#include "codegen/fingerprint.h"

#include <xxhash.h>

#include "base/file.h"
#include "base/system.h"
#include "interprocedural/summarize.h"
#include "target/common_files.h"
#include "target/module_names.h"

/* What the command line can change; the files stand for the rest. */
static void describe_settings(Text *text, const Config *config, const GenerateOptions *options)
{
    text_format(text, XENOLITH_VERSION " %d %d %d %d %u %u %u %u\n", options->force,
                config->language, config->disassembly_comments, config->standalone,
                config->max_file_size, config->file_count, config->analysis.max_discovery_passes,
                config->analysis.max_jump_table_entries);
    text_format(text, "%d %d %s\n", config->is_for_development, config->output_root != NULL,
                config->records_profile ? config->profile_path : "");
    ARRAY_FOR_EACH(rule, &options->passes) {
        text_format(text, "%X %X %X\n", rule->disabled, rule->first, rule->last);
    }
}

static uint64_t digest_text(Text *text, uint64_t seed)
{
    uint64_t digest = XXH3_64bits_withSeed(text->data, text->length, seed);
    text_free(text);
    return digest;
}

/* Of the hook sources, or of all the other inputs. */
static uint64_t fingerprint_files(const Config *config, bool wants_hooks, uint64_t digest)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    Text text = {0};
    Map hooks = {0};
    ARRAY_FOR_EACH(path, &config->hook_files) {
        map_put(&arena, &hooks, map_key_of_string(*path), 0);
    }
    ARRAY_FOR_EACH(input, &config->input_files) {
        if ((map_get(&hooks, map_key_of_string(*input)) != MAP_ABSENT) == wants_hooks) {
            text_format(&text, "%s %d\n",
                        config->path ? path_relative(&arena, config->output_folder, *input)
                                     : path_name(*input),
                        file_digest(*input, &digest, &ignored));
        }
    }
    diagnostics_free(&ignored);
    arena_free(&arena);
    return digest_text(&text, digest);
}

void fingerprint_title(Title *title, const GenerateOptions *options)
{
    Arena arena = {0};
    Diagnostics ignored = {0};
    uint64_t tool = 0; /* Two builds of one version may write different code. */
    file_digest(system_own_path(&arena), &tool, &ignored);
    ARRAY_FOR_EACH(binary, title) {
        const Config *config = binary->config;
        Text settings = {0};
        describe_settings(&settings, config, options);
        uint64_t others = fingerprint_files(config, false, digest_text(&settings, tool));
        binary->fingerprint = fingerprint_files(config, true, others);
        binary->code_fingerprint =
            config->hook_files.count || config->hook_folders.count ? others : 0;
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
        if (binary->code_fingerprint) {
            binary->code_fingerprint =
                XXH3_64bits_withSeed(text.data, text.length, binary->code_fingerprint);
        }
    }
    text_free(&text);
    arena_free(&arena);
}

static void describe_hook(Text *text, const ConfigHook *hook)
{
    text_format(text, "%X %s %d %d %d %d %X %d %X", hook->address, hook->name,
                hook->after_instruction, hook->returns_bool, hook->has_c_linkage,
                hook->on_true.action, hook->on_true.jump_address, hook->on_false.action,
                hook->on_false.jump_address);
    ARRAY_FOR_EACH(argument, &hook->arguments) {
        text_format(text, " %d %d %s", argument->kind, argument->passing,
                    argument->member ? argument->member : "");
    }
    text_append(text, "\n");
}

/* An override may return where the original does not, which can change any function's blocks. */
static void describe_function(Text *text, const Program *program, const Function *function)
{
    text_format(text, "%X %s %d %d %d %d", function->address, function->name, function->kind,
                function->is_label, function->never_returns,
                summary_is_overridable(program, function));
    ARRAY_FOR_EACH(block, &function->blocks) {
        const uint32_t words[] = {block->start, block->end, block->is_dead_end};
        text_append_bytes(text, words, sizeof words);
    }
}

uint64_t fingerprint_code(const Binary *binary)
{
    const Program *program = binary->program;
    const Config *config = program->config;
    Text text = {0};
    text_format(&text, "%d\n", config->mentions.count || config->path);
    text_append_bytes(&text, &config->mentioned_registers, sizeof(RegisterSet));
    ARRAY_FOR_EACH(hook, &config->hooks) {
        describe_hook(&text, hook);
    }
    ARRAY_FOR_EACH(function, &program->functions) {
        describe_function(&text, program, function);
    }
    return digest_text(&text, binary->code_fingerprint);
}
