#include "config/sources.h"

#include "base/file.h"
#include "base/walk.h"
#include "config/declarations.h"
#include "config/merge.h"
#include "config/registers.h"
#include "scan/scan.h"

static bool has_address_form(const char *name)
{
    return string_starts_with(name, "sub_") && strlen(name) == 12 &&
           strspn(name + 4, "0123456789ABCDEFabcdef") == 8;
}

static StringArray list_sources(Reader *reader, const ConfigProject *project)
{
    Walk walk = {reader->arena, reader->diagnostics, .wants_file = scan_wants_file};
    ARRAY_FOR_EACH(binary, &project->binaries) {
        walk_exclude(&walk, binary->output_folder);
        walk_exclude(&walk, path_join(reader->arena, binary->output_folder, "xenolith"));
    }
    ARRAY_FOR_EACH(path, &reader->hook_sources) {
        walk_add(&walk, *path);
    }
    return walk.files;
}

/* Among equal names, one that must exist comes first. */
static int compare_mentions(const void *left_item, const void *right_item)
{
    const ConfigMention *left = left_item, *right = right_item;
    int order = strcmp(left->name, right->name);
    return order ? order : right->must_exist - left->must_exist;
}

/* Ports paste configured names together in macros, where no scan can see them. */
static void mention_named_functions(Arena *arena, const Config *source, Config *config)
{
    ARRAY_FOR_EACH(function, &source->functions) {
        if (function->name) {
            ARRAY_PUSH(arena, &config->mentions,
                       (ConfigMention){.name = function->name, .location = function->location});
        }
    }
}

/* From the address of one register, code can reach the others of its kind. Through a field, as in
 * &ctx.r3.u32, that is only likely from the first. */
static RegisterSet registers_reached(const SourceWord *word)
{
    uint32_t number;
    const ContextMember *member =
        word->may_be_member ? context_find_member(word->name, &number) : NULL;
    if (!member) {
        return (RegisterSet){0};
    }
    bool may_be_indexed = word->has_address_taken || (word->has_field_address_taken && number == 0);
    return may_be_indexed && member->run_length
               ? context_member_registers(member, 0, member->run_length)
               : context_member_registers(member, number, 1);
}

static void complete_mentions(const Scan *scan, const Config *shared, Config *config)
{
    Arena *arena = scan->arena;
    mention_named_functions(arena, shared, config);
    mention_named_functions(arena, config, config);
    ARRAY_FOR_EACH(word, &scan->words) {
        ARRAY_PUSH(arena, &config->mentions,
                   (ConfigMention){word->name, has_address_form(word->name), word->location,
                                   word->is_only_defined, word->override});
        registers_grow(&config->mentioned_registers, registers_reached(word));
    }
    ARRAY_SORT(&config->mentions, compare_mentions);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(mention, &config->mentions) {
        if (kept == 0 || strcmp(config->mentions.items[kept - 1].name, mention->name) != 0) {
            config->mentions.items[kept++] = *mention;
        } else if (mention->override.line) {
            config->mentions.items[kept - 1].override = mention->override;
        }
    }
    config->mentions.count = kept;
}

static void scan_files(Reader *reader, StringArray files, ConfigProject *project, Config *shared)
{
    Scan scan = {.arena = reader->arena, .diagnostics = reader->diagnostics};
    Arena scratch = {0};
    ARRAY_FOR_EACH(path, &files) {
        if (scan_file(&scan, *path, &scratch)) {
            ARRAY_PUSH(reader->arena, &reader->input_files, *path);
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
    declarations_resolve(reader, &scan.declarations, shared);
    ARRAY_FOR_EACH(binary, &project->binaries) {
        binary->hook_files = files;
        binary->has_host_code = reader->hook_sources.count || binary->mentions.count ||
                                binary->hooks.count || shared->hooks.count;
        registers_grow(&binary->mentioned_registers, reader->hook_registers);
        complete_mentions(&scan, shared, binary);
    }
}

void sources_scan(Reader *reader, ConfigProject *project, Config *shared)
{
    scan_files(reader, list_sources(reader, project), project, shared);
}

bool config_scan_for_executable(Arena *arena, StringArray sources, ConfigProject *project,
                                Diagnostics *diagnostics)
{
    Reader reader = {.arena = arena, .diagnostics = diagnostics, .hook_sources = sources};
    Config *config = project->binaries.items;
    scan_files(&reader, sources, project, config);
    merge_settle(arena, config, diagnostics);
    config->folds_constants = !config->has_host_code;
    ARRAY_FOR_EACH(path, &reader.input_files) {
        ARRAY_PUSH(arena, &config->input_files, *path);
    }
    return diagnostics_error_count(diagnostics) == 0;
}
