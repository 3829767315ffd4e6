#include "verify/verify.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/parallel.h"
#include "codegen/functions.h"
#include "codegen/pipeline.h"
#include "interprocedural/summarize.h"
#include "lift/lift.h"
#include "verify/builds.h"

enum { STEPS_PER_FILE = 8000, STEPS_PER_FUNCTION = 8 };

typedef struct {
    Builds builds;
    const char *folder;
    Uint32Array file_starts;  /* Each file's first function, then the count of functions */
    Diagnostics *diagnostics; /* For each file */
} Writer;

/* Releases the text. */
static void write_text(const Writer *writer, const char *name, Text *text, Diagnostics *diagnostics)
{
    Arena arena = {0};
    file_write(path_join(&arena, writer->folder, name), text_string(text), text->length,
               diagnostics);
    text_free(text);
    arena_free(&arena);
}

/* `config` gets the copy's configuration, for further changes. */
static Program *copy_for_runner(Arena *arena, const Program *program, Config **config)
{
    Program *copy = arena_copy(arena, program, sizeof *program);
    copy->config = *config = arena_copy(arena, program->config, sizeof **config);
    (*config)->runtime = RUNTIME_XENOLITH;
    (*config)->language = LANGUAGE_C;
    (*config)->disassembly_comments = false;
    return copy;
}

static const Summaries *summarize_reference(Arena *arena, const Program *program)
{
    Config *config;
    Program *copy = copy_for_runner(arena, program, &config);
    copy->profile = NULL;
    config->sealed = config->folds_constants = false;
    config->local_registers = (RegisterSet){0};
    registers_add(&config->mentioned_registers, PPC_SATURATED);
    copy->functions.items =
        arena_copy(arena, copy->functions.items, copy->functions.count * sizeof(Function));
    ARRAY_FOR_EACH(function, &copy->functions) {
        if (function->kind != FUNCTION_IMPORT) {
            function->name = arena_format(arena, "reference_%08X", function->address);
        }
    }
    PassSelection *passes = ARENA_NEW(arena, PassSelection, 1);
    passes_parse(arena, passes, "none");
    Summaries *summaries = arena_copy(arena, summarize(arena, copy, passes), sizeof *summaries);
    summaries->indirect_callers.count = 0;
    for (uint32_t index = 0; index < copy->functions.count; index++) {
        summaries->items[index].required_area = 0;
    }
    return summaries;
}

static const bool *include_callees(Arena *arena, const Summaries *reference,
                                   const Summaries *subject, const bool *selected)
{
    uint32_t count = reference->program->functions.count;
    bool *included = arena_copy(arena, selected, count * sizeof *selected);
    Uint32Array pending = {0};
    for (uint32_t index = 0; index < count; index++) {
        if (selected[index]) {
            ARRAY_PUSH(arena, &pending, index);
        }
    }
    while (pending.count) {
        uint32_t index = ARRAY_POP(&pending);
        const Body *bodies[] = {&reference->items[index].body, &subject->items[index].body};
        for (size_t i = 0; i < COUNT_OF(bodies); i++) {
            ARRAY_FOR_EACH(block, &bodies[i]->blocks) {
                if (block->site == SITE_DIRECT && !included[block->target]) {
                    included[block->target] = true;
                    ARRAY_PUSH(arena, &pending, block->target);
                }
            }
        }
    }
    return included;
}

static Builds plan_builds(Arena *arena, const Program *program, const PassSelection *passes,
                          const bool *selected)
{
    Config *config;
    const Program *subject = copy_for_runner(arena, program, &config);
    Program *unprofiled = arena_copy(arena, subject, sizeof *subject);
    unprofiled->profile = NULL;
    PassSelection *not_inlined = ARENA_NEW(arena, PassSelection, 1);
    ARRAY_FOR_EACH(rule, passes) {
        ARRAY_PUSH(arena, not_inlined, *rule);
    }
    passes_parse(arena, not_inlined, "-inline");
    const Summaries *reference = summarize_reference(arena, program);
    uint32_t *first_blocks = ARENA_NEW(arena, uint32_t, program->functions.count + 1);
    for (uint32_t index = 0; index < program->functions.count; index++) {
        first_blocks[index + 1] = first_blocks[index] + reference->items[index].body.blocks.count;
    }
    Summaries *optimised = arena_copy(arena, summarize(arena, subject, passes), sizeof *optimised);
    optimised->shows_hidden_stores = true;
    return (Builds){.subject = optimised,
                    .reference = reference,
                    .aligned = summarize(arena, unprofiled, not_inlined),
                    .selected = selected,
                    .included = include_callees(arena, reference, optimised, selected),
                    .first_blocks = first_blocks};
}

/* By the reference, which no choice of passes changes, so that bisecting recompiles little. */
static Uint32Array partition(Arena *arena, const Builds *builds)
{
    Uint32Array starts = {0};
    uint32_t count = builds->reference->program->functions.count, size = STEPS_PER_FILE;
    for (uint32_t index = 0; index < count; index++) {
        if (builds->included[index] && size >= STEPS_PER_FILE) {
            ARRAY_PUSH(arena, &starts, index);
            size = 0;
        }
        if (builds->included[index]) {
            size += STEPS_PER_FUNCTION + builds->reference->items[index].body.steps.count;
        }
    }
    ARRAY_PUSH(arena, &starts, count);
    return starts;
}

/* The function's own name goes to a wrapper in the plan, which sees it enter and leave. */
static void translate_reference(Unit *unit, const Builds *builds, uint32_t index, Arena *scratch)
{
    const Function *source = &builds->reference->program->functions.items[index];
    IrFunction function =
        lift_function(scratch, builds->reference, source, &builds->reference->items[index]);
    instrument_reference(&function, builds, index);
    run_passes(&function, NULL);
    Function renamed = *source;
    renamed.name = arena_format(scratch, "body_of_%s", source->name);
    function.source = &renamed;
    emit_function(unit, &function);
}

static void write_functions(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const Writer *writer = context;
    const Builds *builds = &writer->builds;
    bool is_reference = job % 2;
    const uint32_t *range = &writer->file_starts.items[job / 2];
    Unit unit = {.summaries = is_reference ? builds->reference : builds->subject};
    Arena scratch = {0};
    for (uint32_t index = range[0]; index < range[1]; index++) {
        if (!builds->included[index] ||
            unit.summaries->program->functions.items[index].kind == FUNCTION_IMPORT) {
            continue;
        }
        if (is_reference) {
            translate_reference(&unit, builds, index, &scratch);
        } else {
            functions_translate(&unit, index, NULL, &scratch);
        }
        arena_reset(&scratch);
    }
    if (job == 0) {
        emit_indirect_callers(&unit);
    }
    Text source = {0};
    emit_finish(&unit, &source);
    write_text(writer,
               arena_format(&scratch, "%s.%u.c", is_reference ? "reference" : "subject", job / 2),
               &source, &writer->diagnostics[job]);
    arena_free(&scratch);
}

static void write_embedded(const Writer *writer, const EmbeddedFile *file, const char *from,
                           const char *to, Diagnostics *diagnostics)
{
    if (string_starts_with(file->path, from)) {
        Text text = {0}, name = {0};
        const char *slash = strchr(file->path, '/');
        text_format(&name, "%s%s", to, slash + 1);
        if (string_starts_with(from, "support/")) {
            text_append(&text, "#include \"../library/ppc_config.h\"\n");
        }
        text_append_bytes(&text, file->contents, file->size);
        write_text(writer, name.data, &text, diagnostics);
        text_free(&name);
    }
}

/* The runner stands in for all of the support code but that of instructions. */
static void write_runner(const Writer *writer, Diagnostics *diagnostics)
{
    static const char *const copies[][2] = {
        {"include/", ""},
        {"include/", "runtime/include/"},
        {"verify/plan.h", ""},
        {"verify/ppc_config.h", ""},
        {"verify/", "runtime/library/"},
        {"support/callers", "runtime/standalone/"},
        {"support/chains", "runtime/standalone/"},
        {"support/devices", "runtime/standalone/"},
        {"support/float", "runtime/standalone/"},
        {"support/integer", "runtime/standalone/"},
        {"support/reservation", "runtime/standalone/"},
        {"support/routines", "runtime/standalone/"},
        {"support/vector", "runtime/standalone/"},
    };
    for (const EmbeddedFile *file = embedded_files; file->path; file++) {
        for (size_t i = 0; i < COUNT_OF(copies); i++) {
            write_embedded(writer, file, copies[i][0], copies[i][1], diagnostics);
        }
    }
}

/* Import slots are filled as a loader might, so that code which relied on the file's would show. */
static void write_image(const Writer *writer, const Image *image, Diagnostics *diagnostics)
{
    enum { FIRST_VARIABLE = 0x50000000, VARIABLE_SIZE = 0x1000 };
    size_t size = image->size;
    while (size > 1 && !image->memory[size - 1]) {
        size--;
    }
    Text memory = {0};
    text_append_bytes(&memory, image->memory, size);
    ARRAY_FOR_EACH(import, &image->imports) {
        uint32_t offset = import->record_address - image->base;
        if (bytes_contain((Bytes){image->memory, size}, offset, sizeof(uint32_t))) {
            store_big32((uint8_t *)memory.data + offset,
                        import->thunk_address ? import->thunk_address
                                              : FIRST_VARIABLE + VARIABLE_SIZE * import->ordinal);
        }
    }
    write_text(writer, VERIFY_IMAGE_NAME, &memory, diagnostics);
}

bool verify_write(const Program *program, const PassSelection *passes, const bool *selected,
                  const char *folder, Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    Arena arena = {0};
    Writer writer = {.builds = plan_builds(&arena, program, passes, selected), .folder = folder};
    writer.file_starts = partition(&arena, &writer.builds);
    uint32_t job_count = 2 * (writer.file_starts.count - 1);
    writer.diagnostics = ARENA_NEW(&arena, Diagnostics, job_count);
    parallel_for(job_count, write_functions, &writer);
    for (uint32_t job = 0; job < job_count; job++) {
        diagnostics_move(diagnostics, &writer.diagnostics[job]);
    }
    Text plan = {0};
    append_plan(&plan, &writer.builds);
    write_text(&writer, "plan.c", &plan, diagnostics);
    write_runner(&writer, diagnostics);
    write_image(&writer, program->image, diagnostics);
    arena_free(&arena);
    return diagnostics_error_count(diagnostics) == earlier_errors;
}
