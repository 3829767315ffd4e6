#include "codegen/functions.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "codegen/device_report.h"
#include "codegen/pipeline.h"
#include "interprocedural/summarize.h"
#include "lift/lift.h"
#include "output/partition.h"

typedef struct {
    const Summaries *summaries;
    const Target *target;
    const GenerateOptions *options;
    Output *output;
    Partition partition;
    json_t **device_rows; /* For each file, so that their order is always the same */
    Arena scratches[PARALLEL_MAX_WORKERS];
    atomic_uint done;
} Generation;

static void translate_entry(Unit *unit, uint32_t index, Arena *scratch)
{
    const Summaries *summaries = unit->summaries;
    const Function *source = &summaries->program->functions.items[index];
    Summary entry = summary_of_entry(scratch, summaries, index);
    if (source->address_taken || emit_short_entry(unit, index, &entry)) {
        IrFunction function = lift_function(scratch, summaries, source, &entry);
        run_passes(&function, NULL);
        (source->address_taken ? emit_function : emit_shared_entry)(unit, &function);
    }
}

void functions_translate(Unit *unit, uint32_t index, Text *dump, Arena *scratch)
{
    const Summaries *summaries = unit->summaries;
    const Function *source = &summaries->program->functions.items[index];
    IrFunction function = lift_function(scratch, summaries, source, &summaries->items[index]);
    run_passes(&function, dump);
    ARRAY_FOR_EACH(access, &function.device_accesses) {
        ARRAY_PUSH(&unit->arena, &unit->device_accesses, *access);
    }
    emit_function(unit, &function);
    if (function.summary->signature.by_value) {
        translate_entry(unit, index, scratch);
    }
}

static void generate_file(void *context, uint32_t number, uint32_t worker)
{
    Generation *generation = context;
    const Program *program = generation->summaries->program;
    Unit unit = {.summaries = generation->summaries};
    Arena *scratch = &generation->scratches[worker];
    FunctionRange range = generation->partition.items[number];
    for (uint32_t index = range.first; index < range.end; index++) {
        const Function *function = &program->functions.items[index];
        if (function->kind != FUNCTION_IMPORT) {
            bool dumps = function->address == generation->options->dump_address;
            functions_translate(&unit, index, dumps ? generation->options->dump : NULL, scratch);
            arena_reset(scratch);
        }
    }
    if (range.first == 0 && range.end > 0) {
        emit_indirect_callers(&unit);
    }
    generation->device_rows[number] = device_report_rows(&unit.device_accesses);
    Text source = output_text();
    emit_finish(&unit, &source);
    output_add(generation->output,
               generation->target->function_file_name(scratch, program->config, number), &source);
    if (generation->options->report_progress) {
        generation->options->report_progress("translating", ++generation->done,
                                             generation->partition.count);
    }
}

void functions_write(Output *output, const Program *program, const Target *target,
                     const GenerateOptions *options)
{
    Arena arena = {0};
    Generation generation = {.summaries = summarize(&arena, program, &options->passes),
                             .target = target,
                             .options = options,
                             .output = output};
    if (options->literal_report) {
        report_literal_functions(options->literal_report, generation.summaries);
    }
    generation.partition = partition_functions(&arena, output, generation.summaries);
    generation.device_rows = ARENA_NEW(&arena, json_t *, generation.partition.count);
    parallel_for(generation.partition.count, generate_file, &generation);
    for (uint32_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        arena_free(&generation.scratches[worker]);
    }
    device_report_write(output, generation.device_rows, generation.partition.count);
    arena_free(&arena);
}
