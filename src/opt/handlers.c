/* The record that a function with an exception handler keeps of itself: see xenolith/frames.h. */
#include "opt/opt.h"
#include "ppc/convention.h"

#define EFFECT(text) {.name = (text), .result = IR_VOID, .flags = HELPER_WRITES_STATE}

static const IrHelper enter_frame = EFFECT("XL_ENTER_FRAME");
static const IrHelper leave_frame = EFFECT("XL_LEAVE_FRAME");
static const IrHelper note_place = EFFECT("XL_PLACE");
static const IrHelper attach_snapshot = EFFECT("XL_ATTACH_SNAPSHOT");
static const IrHelper capture_context = EFFECT("XL_CAPTURE_CONTEXT");
static const IrHelper try_resuming = {.name = "xl_try_resuming",
                                      .result = IR_VOID,
                                      .flags = HELPER_WRITES_STATE | HELPER_TAKES_CONTEXT};

/* For the registers from `first` on, which the helper knows by their distance from it. */
typedef struct {
    PpcRegister first;
    IrHelper helper;
} Capture;

static const Capture captures[] = {
    {PPC_V0, EFFECT("XL_CAPTURE_VECTOR")},     {PPC_LR, EFFECT("XL_CAPTURE_LINK")},
    {PPC_CR0, EFFECT("XL_CAPTURE_CONDITION")}, {PPC_F0, EFFECT("XL_CAPTURE_FLOAT")},
    {PPC_R(0), EFFECT("XL_CAPTURE_GENERAL")},
};

/* A region is a stretch of addresses that every handler treats alike. */
enum { NO_REGION = 0, PROLOGUE_REGION = 1 };

typedef struct {
    IrBuilder builder;
    const Program *program;
    const Body *body;
    RegisterSet captured;
    uint32_t *final_regions; /* For each block: what the record says when control leaves it */
    const BasicBlock *block; /* The one being rewritten */
    uint32_t region;         /* What the record says at this point of it */
} Recorder;

/* NO_REGION for code from elsewhere, which counts as part of the branch that leads to it. */
static uint32_t region_at(const Recorder *recorder, uint32_t address)
{
    const ImageUnwindRecord *record = recorder->body->handler;
    uint32_t offset = address - record->address;
    if (offset >= record->size || offset < record->prologue_size) {
        return offset >= record->size ? NO_REGION : PROLOGUE_REGION;
    }
    return PROLOGUE_REGION + 1 +
           ARRAY_LOWER_BOUND(&recorder->program->handler_boundaries, address + 1);
}

static uint32_t initial_region(const Recorder *recorder, uint32_t index)
{
    uint32_t region = PROLOGUE_REGION;
    bool is_first = true;
    GRAPH_FOR_EACH(source, &recorder->body->predecessors, index) {
        uint32_t incoming = recorder->final_regions[*source];
        region = is_first || incoming == region ? incoming : NO_REGION;
        is_first = false;
    }
    return region;
}

static void find_final_regions(Recorder *recorder)
{
    const Body *body = recorder->body;
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        uint32_t index = body->postorder.items[position];
        const BasicBlock *block = &body->blocks.items[index];
        uint32_t region = initial_region(recorder, index);
        for (uint32_t i = 0; i < block->step_count; i++) {
            uint32_t next = region_at(recorder, body->steps.items[block->first_step + i].address);
            region = next ? next : region;
        }
        bool comes_from_elsewhere = block->site == SITE_RESUME || block->site == SITE_SETJMP;
        recorder->final_regions[index] = comes_from_elsewhere ? NO_REGION : region;
    }
}

/* A call always gives its address; anything else only where the region changes. */
static void pass_step(Recorder *recorder, uint32_t address)
{
    uint32_t region = region_at(recorder, address);
    bool is_call = recorder->block->links && recorder->block->site_address == address;
    if (region > PROLOGUE_REGION && (region != recorder->region || is_call)) {
        IR_HELP(&recorder->builder, &note_place, ir_constant(&recorder->builder, IR_I32, address));
    }
    recorder->region = region ? region : recorder->region;
}

static void capture(Recorder *recorder, RegisterSet set)
{
    IrBuilder *builder = &recorder->builder;
    PPC_FOR_EACH_REGISTER(member, registers_common(set, recorder->captured)) {
        const Capture *kind = captures;
        while (member < kind->first) {
            kind++;
        }
        IrValue number = ir_constant(builder, IR_I32, member - kind->first);
        IR_HELP(builder, &kind->helper, number, ir_get(builder, member));
    }
}

static IrValue get_stack_pointer(IrBuilder *builder)
{
    return ir_convert(builder, IR_I32, ir_get(builder, PPC_R(1)));
}

static void enter(Recorder *recorder)
{
    IrBuilder *builder = &recorder->builder;
    IrValue entry = ir_constant(builder, IR_I32, recorder->body->handler->entry_address);
    IR_HELP(builder, &enter_frame, entry, get_stack_pointer(builder));
    if (!recorder->body->landing) {
        return;
    }
    /* The functions that an exception cuts short never restore what they changed in the context. */
    RegisterSet in_context =
        registers_without(builder->function->summaries->in_context, STACK_POINTER);
    IR_HELP(builder, &attach_snapshot, 0);
    IR_HELP(builder, &capture_context, 0);
    capture(recorder, registers_without(ALL_REGISTERS, in_context));
}

/* A call ends its block, so what it changes is captured at the start of the next. */
static void capture_after_sites(Recorder *recorder, uint32_t index)
{
    RegisterSet changed = {0};
    GRAPH_FOR_EACH(source, &recorder->body->predecessors, index) {
        const BasicBlock *block = &recorder->body->blocks.items[*source];
        registers_grow(&changed,
                       block->site == SITE_SETJMP
                           ? ALL_REGISTERS
                           : site_effects(recorder->builder.function->summaries, block).clobbered);
    }
    capture(recorder, changed);
}

static IrValue record_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Recorder *recorder = context;
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    if (operation->opcode == IR_CALL && recorder->block->exit == EXIT_RETURN) {
        IR_HELP(builder, &leave_frame, 0);
    }
    IrValue value = ir_copy(builder, old_value, NULL);
    if (operation->opcode == IR_MARK) {
        pass_step(recorder, ir_marked_step(&builder->old, operation).address);
    } else if (operation->opcode == IR_SET && operation->variable < IR_FIRST_EXTRA_VARIABLE) {
        capture(recorder, registers_of(operation->variable));
    }
    return value;
}

static void record_block(Recorder *recorder, uint32_t index)
{
    IrBuilder *builder = &recorder->builder;
    recorder->block = &recorder->body->blocks.items[index];
    recorder->region = initial_region(recorder, index);
    ir_begin_block(builder);
    if (index == 0) {
        enter(recorder);
    }
    capture_after_sites(recorder, index);
    IrValue exit_value = ir_rewrite_block(builder, index, record_operation, recorder);
    if (recorder->block->site == SITE_NONE && recorder->block->exit == EXIT_RETURN) {
        IR_HELP(builder, &leave_frame, 0);
    }
    ir_end_block(builder, index, exit_value);
}

static void drop_unread_captures(IrFunction *function)
{
    RegisterSet read =
        liveness_after(opt_remove_dead_code(function), function->body->landing).registers;
    registers_add(&read, PPC_R(1)); /* It also tells which frame a jump means. */
    ARRAY_FOR_EACH(operation, &function->operations) {
        for (size_t i = 0; i < COUNT_OF(captures) && operation->opcode == IR_HELPER; i++) {
            if (operation->helper == &captures[i].helper &&
                !registers_have(read,
                                captures[i].first +
                                    ir_operation(function, operation->operands[0])->constant)) {
                *operation = (IrOperation){.opcode = IR_NOP};
            }
        }
    }
    function->liveness = NULL;
}

static void record_frame(IrFunction *function)
{
    const Body *body = function->body;
    Recorder recorder = {.program = function->summaries->program,
                         .body = body,
                         .final_regions = ARENA_NEW(function->arena, uint32_t, body->blocks.count)};
    if (body->landing) {
        recorder.captured = registers_union(SAVED_REGISTERS, STACK_AND_LINK);
    }
    find_final_regions(&recorder);
    ir_start(&recorder.builder, function);
    ARRAY_FOR_EACH(index, &body->postorder) {
        record_block(&recorder, *index);
    }
    if (body->landing) {
        drop_unread_captures(function);
    }
}

static IrValue resume_before_switch(IrBuilder *builder, IrValue old_value, void *context)
{
    (void)context;
    IrOperation operation = ir_renamed(builder, old_value);
    if (operation.opcode == IR_CALL && block_switches_context(&operation.call->block)) {
        IR_HELP(builder, &try_resuming, get_stack_pointer(builder), operation.operands[0]);
    }
    return ir_add(builder, operation);
}

void opt_record_frames(IrFunction *function)
{
    if (function->body->handler) {
        record_frame(function);
    }
    if (body_may_resume_others(function->summaries->program, function->body)) {
        ir_rewrite(function, resume_before_switch, NULL);
    }
}
