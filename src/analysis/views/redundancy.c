/* Tells which manual entries could be deleted, by analysing again without them. */
#include "analysis/branches/jump_tables.h"
#include "analysis/views/survey.h"

static bool finds_function(const Program *unaided, const ConfigFunction *entry)
{
    const Function *function = program_function_at(unaided, entry->address);
    if (entry->parent) {
        const Function *parent = program_function_at(unaided, entry->parent);
        return parent && ARRAY_FIND(&parent->blocks, entry->address);
    }
    if (!function || (entry->shares_registers && !function->is_funclet)) {
        return false;
    }
    /* Sizes written by hand often take in the padding. */
    uint32_t size = entry->size;
    while (size > function->size && image_bytes(unaided->image, entry->address + size - 4, 4) &&
           image_word(unaided->image, entry->address + size - 4) == 0) {
        size -= 4;
    }
    return !entry->size || size == function->size;
}

static bool finds_table(const Program *unaided, const ConfigSwitchTable *entry)
{
    const JumpTable *table =
        program_jump_table_at(unaided, configured_table_branch(unaided->image, entry));
    return table && table->targets.count == entry->targets.count &&
           memcmp(table->targets.items, entry->targets.items,
                  entry->targets.count * sizeof(uint32_t)) == 0;
}

static bool overlaps_code(const Survey *unaided, uint32_t address, uint32_t size)
{
    const Region *end = unaided->regions.items + unaided->regions.count;
    for (const Region *region = survey_region_at(unaided, address);
         region && region < end && region->address < address + size; region++) {
        if (region->kind == REGION_CODE) {
            return true;
        }
    }
    return false;
}

static bool finds_data(const Survey *unaided, const Program *program, const ConfigDataRange *entry)
{
    if (entry->address) {
        return !overlaps_code(unaided, entry->address, entry->size);
    }
    ARRAY_FOR_EACH(range, &program->data_ranges) {
        if (range->kind == DATA_CONFIGURED &&
            image_word(program->image, range->address) == entry->word &&
            overlaps_code(unaided, range->address, range->size)) {
            return false;
        }
    }
    return true;
}

static bool has_kind(const Program *unaided, uint32_t address, FunctionKind kind)
{
    const Function *function = program_destination(unaided, program_function_at(unaided, address));
    return function && function->kind == kind;
}

Redundancy find_redundant_entries(Arena *arena, const Program *program)
{
    const Config *config = program->config;
    bool *functions = ARENA_NEW(arena, bool, config->functions.count);
    bool *tables = ARENA_NEW(arena, bool, config->switch_tables.count);
    bool *ranges = ARENA_NEW(arena, bool, config->data_ranges.count);
    Redundancy redundancy = {
        .functions = functions, .switch_tables = tables, .data_ranges = ranges};
    if (!config->functions.count && !config->switch_tables.count && !config->data_ranges.count &&
        !config->setjmp_address && !config->longjmp_address) {
        return redundancy;
    }
    Config bare = *config;
    bare.functions.count = bare.switch_tables.count = bare.data_ranges.count = 0;
    bare.setjmp_address = bare.longjmp_address = 0;
    Arena scratch = {0};
    Diagnostics ignored = {0};
    const Program *unaided = analyze(&scratch, program->image, &bare, &ignored);
    const Survey *survey = config->data_ranges.count ? survey_program(&scratch, unaided) : NULL;
    for (uint32_t i = 0; i < config->functions.count; i++) {
        functions[i] = finds_function(unaided, &config->functions.items[i]);
    }
    for (uint32_t i = 0; i < config->switch_tables.count; i++) {
        tables[i] = finds_table(unaided, &config->switch_tables.items[i]);
    }
    for (uint32_t i = 0; survey && i < config->data_ranges.count; i++) {
        ranges[i] = finds_data(survey, program, &config->data_ranges.items[i]);
    }
    redundancy.setjmp_address = has_kind(unaided, config->setjmp_address, FUNCTION_SETJMP);
    redundancy.longjmp_address = has_kind(unaided, config->longjmp_address, FUNCTION_LONGJMP);
    diagnostics_free(&ignored);
    arena_free(&scratch);
    return redundancy;
}
