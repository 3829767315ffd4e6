#include "codegen/functions.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "codegen/device_report.h"
#include "codegen/hints.h"
#include "codegen/pipeline.h"
#include "codegen/recording.h"
#include "interprocedural/summarize.h"
#include "lift/lift.h"
#include "output/partition.h"
#include "profile/profile.h"

typedef struct {
    const Summaries *summaries;
    const Target *target;
    const GenerateOptions *options;
    Output *output;
    Partition partition;
    uint64_t executable;  /* As a profile that is being recorded knows it */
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
        function.is_shared = !source->address_taken;
        run_passes(&function, NULL);
        (source->address_taken ? emit_function : emit_shared_entry)(unit, &function);
    }
}

static void translate(Unit *unit, uint32_t index, Counters *counters, Text *dump, Arena *scratch)
{
    const Summaries *summaries = unit->summaries;
    const Function *source = &summaries->program->functions.items[index];
    IrFunction function = lift_function(scratch, summaries, source, &summaries->items[index]);
    if (counters) {
        recording_instrument(counters, &function);
    }
    run_passes(&function, dump);
    if (summaries->program->profile) {
        hints_add(unit, &function);
    }
    ARRAY_FOR_EACH(access, &function.device_accesses) {
        ARRAY_PUSH(&unit->arena, &unit->device_accesses, *access);
    }
    emit_function(unit, &function);
    if (function.summary->signature.by_value) {
        translate_entry(unit, index, scratch);
    }
}

void functions_translate(Unit *unit, uint32_t index, Text *dump, Arena *scratch)
{
    translate(unit, index, NULL, dump, scratch);
}

static void generate_file(void *context, uint32_t number, uint32_t worker)
{
    Generation *generation = context;
    const Program *program = generation->summaries->program;
    Unit unit = {.summaries = generation->summaries};
    Arena *scratch = &generation->scratches[worker];
    Counters counters = {.unit = &unit};
    ARRAY_FOR_EACH(index, &generation->partition.items[number].functions) {
        const Function *function = &program->functions.items[*index];
        if (function->kind != FUNCTION_IMPORT) {
            bool dumps = function->address == generation->options->dump_address;
            translate(&unit, *index, program->config->records_profile ? &counters : NULL,
                      dumps ? generation->options->dump : NULL, scratch);
            arena_reset(scratch);
        }
    }
    recording_define_counters(&counters, generation->executable);
    if (number == 0) {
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
    PassSelection passes = options->passes;
    passes.capacity = passes.count;
    bool records = program->config->records_profile;
    if (records) {
        passes_parse(&arena, &passes, "-inline,-routines"); /* So that everything is counted */
    }
    Generation generation = {.summaries = summarize(&arena, program, &passes),
                             .executable = records ? profile_executable(program->image) : 0,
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
    for (uint32_t number = 0; number < generation.partition.count; number++) {
        if (generation.partition.items[number].is_hot) {
            ARRAY_PUSH(&output->arena, &output->hot_files,
                       target->function_file_name(&output->arena, program->config, number));
        }
    }
    device_report_write(output, generation.device_rows, generation.partition.count);
    arena_free(&arena);
}
