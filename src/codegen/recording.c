#include "codegen/recording.h"

#include <inttypes.h>
#include <xenolith/profile.h>

#include "base/embedded.h"
#include "base/file.h"
#include "ir/builder.h"

static const IrHelper count = {.name = "XL_COUNT", .flags = HELPER_WRITES_STATE};
static const IrHelper count_branch = {.name = "XL_COUNT_BRANCH", .flags = HELPER_WRITES_STATE};
static const IrHelper count_target = {.name = "XL_COUNT_TARGET", .flags = HELPER_WRITES_STATE};
static const IrHelper save = {.name = "xenolith_save_profile", .flags = HELPER_WRITES_STATE};

static IrValue add_counter(Counters *counters, IrBuilder *builder, uint32_t address,
                           XlCounted counted)
{
    ARRAY_PUSH(&counters->unit->arena, &counters->places, address + counted);
    return ir_constant(builder, IR_I32, counters->places.count - 1);
}

static void add_target_count(IrBuilder *builder, uint32_t address, IrValue target)
{
    IrValue site = ir_constant(builder, IR_I32, address);
    IR_HELP(builder, &count_target, site, target);
}

/* A runtime may then leave without a word to the recorder. */
static bool ends_title(const Program *program, const BasicBlock *block)
{
    const ImageImport *import =
        block->site == SITE_DIRECT ? program->functions.items[block->target].import : NULL;
    return import && import->name &&
           string_matches(import->name, "XamLoaderTerminateTitle|XamLoaderLaunchTitle*|KeBugCheck*|"
                                        "HalReturnToFirmware|ExTerminateTitleProcess");
}

static IrValue count_call(IrBuilder *builder, IrValue old_value, void *context)
{
    Counters *counters = context;
    const Summaries *summaries = builder->function->summaries;
    IrOperation operation = ir_renamed(builder, old_value);
    const BasicBlock *block = operation.opcode == IR_CALL ? &operation.call->block : NULL;
    if (block && site_callee(summaries, block)) {
        IR_HELP(builder, &count,
                add_counter(counters, builder, block->site_address, XL_COUNTS_CALLS));
        if (block->site == SITE_THROUGH_CTR) {
            add_target_count(builder, block->site_address, operation.operands[0]);
        } else if (ends_title(summaries->program, block)) {
            IR_HELP(builder, &save, 0);
        }
    }
    return ir_copy(builder, old_value, NULL);
}

static void count_exit(Counters *counters, IrBuilder *builder, const BasicBlock *block,
                       IrValue exit_value)
{
    const Program *program = builder->function->summaries->program;
    uint32_t address = block->site_address;
    if (block->site != SITE_NONE || !address) {
        return;
    }
    if (block->exit == EXIT_BRANCH) {
        IrValue first = add_counter(counters, builder, address, XL_COUNTS_NOT_TAKEN);
        add_counter(counters, builder, address, XL_COUNTS_TAKEN);
        IR_HELP(builder, &count_branch, first, exit_value);
    } else if (block->exit == EXIT_SWITCH && ARRAY_FIND(&program->switches, address)) {
        add_target_count(builder, address, exit_value);
    } else if (block->exit == EXIT_RETURN &&
               builder->function->source->address == program->image->entry_point &&
               !program->image->is_library) {
        IR_HELP(builder, &save, 0);
    }
}

void recording_instrument(Counters *counters, IrFunction *function)
{
    IrBuilder builder;
    ir_start(&builder, function);
    for (uint32_t position = function->body->postorder.count; position-- > 0;) {
        uint32_t index = function->body->postorder.items[position];
        ir_begin_block(&builder);
        if (index == 0) {
            IR_HELP(&builder, &count,
                    add_counter(counters, &builder, function->source->address, XL_COUNTS_ENTRIES));
        }
        IrValue exit_value = ir_rewrite_block(&builder, index, count_call, counters);
        count_exit(counters, &builder, &function->body->blocks.items[index], exit_value);
        ir_end_block(&builder, index, exit_value);
    }
}

void recording_define_counters(const Counters *counters, uint64_t executable)
{
    enum { PLACES_PER_LINE = 8 };
    Text *text = &counters->unit->declarations;
    if (!counters->places.count) {
        return;
    }
    text_append(text, "#include \"xenolith/profile.h\"\nstatic const uint32_t xl_places[] = {");
    ARRAY_FOR_EACH(place, &counters->places) {
        text_append(text, (place - counters->places.items) % PLACES_PER_LINE ? " 0x" : "\n\t0x");
        text_append_hex(text, *place, 8);
        text_append_char(text, ',');
    }
    text_format(text, "\n};\nXL_DEFINE_COUNTERS(0x%016" PRIx64 "U, %u)\n", executable,
                counters->places.count);
}

void recording_write_recorder(Output *output, const Title *title, const Binary *binary)
{
    const Config *config = binary->config;
    if (!config->records_profile ||
        (binary != title->items && config->runtime != RUNTIME_REXGLUE)) {
        return;
    }
    const EmbeddedFile *file = embedded_files;
    while (strcmp(file->path, "profile/recorder.c") != 0) {
        file++;
    }
    Text text = output_text();
    text_append(&text, "#define XL_PROFILE_PATH ");
    text_append_c_string(&text, config->profile_path);
    text_append(&text, "\n");
    text_append_bytes(&text, file->contents, file->size);
    output_add(output,
               arena_format(&output->arena, "profile_recorder.%s", source_extension(config)),
               &text);
    folder_create(path_folder(&output->arena, config->profile_path), &output->diagnostics);
}
