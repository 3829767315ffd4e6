#include "fuzz/support.h"

#include <assert.h>
#include <stdio.h>

#include "codegen/functions.h"
#include "interprocedural/summarize.h"
#include "report/report.h"
#include "report/search.h"
#include "target/host_points.h"

Bytes take_part(Bytes *input)
{
    const uint8_t *end = memmem(input->data, input->size, PART_SEPARATOR, PART_SEPARATOR_SIZE);
    Bytes part = {input->data, end ? (size_t)(end - input->data) : input->size};
    size_t taken = part.size + (end ? PART_SEPARATOR_SIZE : 0);
    *input = (Bytes){input->data + taken, input->size - taken};
    return part;
}

void write_input_file(const char *path, Bytes contents)
{
    /* File systems flush a file that is truncated and written again. */
    remove(path);
    FILE *file = fopen(path, "wb");
    assert(file);
    size_t written = fwrite(contents.data, 1, contents.size, file);
    assert(fclose(file) == 0 && written == contents.size);
}

void check_image(const Image *image)
{
    ARRAY_FOR_EACH(section, &image->sections) {
        assert(image_bytes(image, section->address, section->size));
        assert(image_section_at(image, section->address + section->size - 1) == section);
    }
    ARRAY_FOR_EACH(import, &image->imports) {
        assert(image_bytes(image, import->record_address, 4));
    }
    ARRAY_FOR_EACH(export, &image->exports) {
        assert(image_bytes(image, export->address, 1));
    }
    ARRAY_FOR_EACH(record, &image->unwind_records) {
        assert(image_bytes(image, record->address, record->size));
    }
}

void check_program(const Program *program)
{
    ARRAY_FOR_EACH(function, &program->functions) {
        assert(function == program->functions.items || function[-1].address < function->address);
        assert(string_is_identifier(function->name));
        assert(function->kind == FUNCTION_IMPORT ||
               ARRAY_FIND(&function->blocks, function->address));
        ARRAY_FOR_EACH(block, &function->blocks) {
            assert(block->start < block->end && image_is_code(program->image, block->end - 4));
            assert(block == function->blocks.items || block[-1].end <= block->start);
        }
        ARRAY_FOR_EACH(point, &function->resume_points) {
            assert(ARRAY_FIND(&function->blocks, *point));
        }
    }
}

static void make_reports(Arena *arena, const Program *program, const Diagnostics *problems)
{
    Text text = {0};
    const Survey *survey = survey_program(arena, program);
    report_summary(&text, survey, problems);
    report_redundancy(&text, program->config, find_redundant_entries(arena, program));
    const References *references = references_find(arena, survey);
    report_matches(&text, search_program(arena, references, "1"));
    report_program_json(&text, references, (ImportArray){0}, problems);
    report_page(&text, references, problems);
    report_switch_tables(&text, program);
    ARRAY_FOR_EACH(region, &survey->regions) {
        report_users(&text, references, region->address);
        report_region_listing(&text, references, region);
        report_explanation(&text, survey_explain(arena, survey, region->address));
        report_explanation(&text,
                           survey_explain(arena, survey, region->address + region->size - 1));
    }
    report_address_listing(&text, references, program->image->base + 4);
    text_free(&text);
}

static void translate_program(Arena *arena, const Program *program, Translation how)
{
    PassSelection passes = {0};
    ARRAY_PUSH(arena, &passes, (PassRule){how.disabled_passes, 0, UINT32_MAX});
    Unit unit = {.summaries = summarize(arena, program, &passes)};
    Text text = {0};
    for (uint32_t index = 0; index < program->functions.count; index++) {
        if (program->functions.items[index].kind != FUNCTION_IMPORT) {
            Arena scratch = {0};
            functions_translate(&unit, index, how.dumps ? &text : NULL, &scratch);
            arena_free(&scratch);
        }
    }
    emit_finish(&unit, &text);
    text_free(&text);
}

void translate_image(Arena *arena, const Image *image, const Config *config, Translation how)
{
    Diagnostics problems = {0};
    config_check_supported(config, &problems);
    config = config_for_image(arena, config, image, &problems);
    if (diagnostics_error_count(&problems) == 0) {
        const Program *program = analyze(arena, image, config, &problems);
        check_program(program);
        check_host_points(program, &problems);
        if (how.reports) {
            make_reports(arena, program, &problems);
        }
        translate_program(arena, program, how);
    }
    diagnostics_free(&problems);
}
