#include "project/project.h"

#include <stdio.h>

#include "base/file.h"
#include "base/parallel.h"
#include "emit/emit.h"
#include "lift/lift.h"
#include "opt/opt.h"
#include "project/interface.h"

/* Measured on real programs, with disassembly comments. */
enum { BYTES_PER_STEP = 60, BYTES_PER_FUNCTION = 400 };

typedef struct {
    const Summaries *summaries;
    const GenerateOptions *options;
    Uint32Array file_starts; /* Each file's first function, then the count of functions */
    Output outputs[PARALLEL_MAX_WORKERS];
} Generation;

static Uint32Array partition(Arena *arena, const Summaries *summaries)
{
    const Program *program = summaries->program;
    Uint32Array starts = {0};
    uint64_t size = 0;
    ARRAY_PUSH(arena, &starts, 0);
    for (uint32_t index = 0; index < program->functions.count; index++) {
        uint64_t more = BYTES_PER_FUNCTION +
                        (uint64_t)BYTES_PER_STEP * summaries->items[index].body.steps.count;
        if (size > 0 && size + more > program->config->max_file_size) {
            ARRAY_PUSH(arena, &starts, index);
            size = 0;
        }
        size += more;
    }
    ARRAY_PUSH(arena, &starts, program->functions.count);
    return starts;
}

static void translate(const Generation *generation, Unit *unit, uint32_t index, Arena *scratch,
                      Diagnostics *diagnostics)
{
    const Summaries *summaries = generation->summaries;
    const GenerateOptions *options = generation->options;
    const Function *source = &summaries->program->functions.items[index];
    Uint32Array untranslated = {0};
    IrFunction function =
        lift_function(scratch, summaries, source, &summaries->items[index], &untranslated);
    optimize(&function, source->address == options->dump_address ? options->dump : NULL);
    emit_function(unit, &function);
    if (function.summary->convention.by_value) {
        Summary entry = summary_of_entry(scratch, summaries, index);
        function = lift_function(scratch, summaries, source, &entry, &untranslated);
        optimize(&function, NULL);
        emit_function(unit, &function);
    }
    ARRAY_FOR_EACH(address, &untranslated) {
        const Image *image = summaries->program->image;
        diagnose(diagnostics, options->force ? SEVERITY_WARNING : SEVERITY_ERROR,
                 at_address(image->path, *address), "cannot translate the instruction 0x%08X",
                 image_word(image, *address));
    }
}

static void generate_file(void *context, uint32_t number, uint32_t worker)
{
    Generation *generation = context;
    const Program *program = generation->summaries->program;
    Output *output = &generation->outputs[worker];
    Unit unit = {.summaries = generation->summaries};
    Arena scratch = {0};
    const uint32_t *starts = generation->file_starts.items;
    for (uint32_t index = starts[number]; index < starts[number + 1]; index++) {
        if (program->functions.items[index].kind != FUNCTION_IMPORT) {
            translate(generation, &unit, index, &scratch, &output->diagnostics);
            arena_reset(&scratch);
        }
    }
    Text source = output_text();
    emit_finish(&unit, &source);
    output_add(
        output,
        arena_format(&scratch, "ppc_recomp.%u.%s", number, source_extension(program->config)),
        &source);
    arena_free(&scratch);
}

static bool is_stale(const char *name, const void *context)
{
    const Generation *generation = context;
    const char *prefix = "ppc_recomp.", *dot = strrchr(name, '.');
    bool has_functions = string_starts_with(name, prefix);
    if (!has_functions && !string_starts_with(name, "ppc_func_mapping.")) {
        return false;
    }
    return strcmp(dot + 1, source_extension(generation->summaries->program->config)) != 0 ||
           (has_functions &&
            strtoul(name + strlen(prefix), NULL, 10) >= generation->file_starts.count - 1);
}

bool project_generate(const Program *program, const GenerateOptions *options,
                      Diagnostics *diagnostics)
{
    const char *folder = program->config->output_folder;
    if (!folder_create(folder, diagnostics)) {
        return false;
    }
    Arena arena = {0};
    Generation generation = {.summaries = summarize(&arena, program, &options->passes),
                             .options = options};
    generation.file_starts = partition(&arena, generation.summaries);
    for (uint32_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        generation.outputs[worker].folder = folder;
    }
    interface_write(&generation.outputs[0], program);
    parallel_for(generation.file_starts.count - 1, generate_file, &generation);
    bool written = output_finish(generation.outputs, PARALLEL_MAX_WORKERS, true, diagnostics);
    if (written) {
        output_remove_stale(folder, is_stale, &generation, diagnostics);
    }
    arena_free(&arena);
    return written;
}
