/* The reference counts its own steps, and says which registers and stack slots the optimised build
 * is free to leave otherwise. The subject is as users get it, but for saying which locals it keeps
 * in variables. */
#include <assert.h>

#include "frame/frame.h"
#include "ir/builder.h"
#include "lift/lift.h"
#include "verify/builds.h"

#define RUNNER_CALL(call) \
    static const IrHelper call = {.name = "verify_" #call, .flags = HELPER_WRITES_STATE}
RUNNER_CALL(visit);
RUNNER_CALL(give_up);
RUNNER_CALL(never_return);
RUNNER_CALL(begin_plain);
RUNNER_CALL(begin_frame_access);
RUNNER_CALL(begin_private_access);
RUNNER_CALL(begin_dropped_save);
RUNNER_CALL(begin_kept_save);
RUNNER_CALL(begin_restore);

typedef struct {
    IrBuilder builder;
    const Program *program;
    const IrHelper **purposes; /* For each step, as the subject's frame analysis sees it */
    const IrHelper *purpose;   /* Of the accesses since the last call that named one */
} Instrumenter;

uint32_t count_instructions(const Body *body, const BasicBlock *block)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < block->step_count; i++) {
        const Step *step = &body->steps.items[block->first_step + i];
        bool repeats = (step->role == STEP_LINK || step->role == STEP_RETURN) &&
                       step != body->steps.items && step[-1].address == step->address;
        count += !step->from_ladder && !repeats;
    }
    return count;
}

static IrValue mask_of(IrBuilder *builder, RegisterSet set, PpcRegister first)
{
    return ir_constant(builder, IR_I64, set.words[first / 64]);
}

static void announce_block(Instrumenter *state, const BasicBlock *block, uint32_t block_index)
{
    IrBuilder *builder = &state->builder;
    if (block->is_default) {
        IR_HELP(builder, &give_up, 0); /* Only damaged data leads out of a switch's table */
    }
    if (block->site == SITE_DIRECT &&
        state->program->functions.items[block->target].switches_fibers) {
        IR_HELP(builder, &give_up, 0); /* What it saves are registers that callers keep anyway */
    }
    if (block->is_tail && block->exit == EXIT_STOP) {
        IR_HELP(builder, &never_return, 0);
    }
    RegisterSet set = {0};
    for (uint32_t i = 0; i < block->step_count; i++) {
        Step step = builder->function->body->steps.items[block->first_step + i];
        PpcEffects effects = ppc_effects(body_instruction(state->program, step));
        /* What `mr r8,r8` makes of garbage is garbage. */
        registers_grow(&set, registers_without(effects.writes, effects.reads));
    }
    IrValue number = ir_constant(builder, IR_I32, block_index);
    IrValue count =
        ir_constant(builder, IR_I32, count_instructions(builder->function->body, block));
    IrValue scalars = mask_of(builder, set, PPC_R0);
    IR_HELP(builder, &visit, number, count, scalars, mask_of(builder, set, PPC_V0));
}

static bool takes_no_address(const IrFunction *subject, const Frame *frame)
{
    uint32_t pointers = 0;
    ARRAY_FOR_EACH(index, &subject->body->postorder) {
        pointers |= frame->blocks[*index].pointers;
    }
    return frame->is_private && !pointers && !subject->summary->literal_reason;
}

static const IrHelper *purpose_of(const IrFunction *subject, const Frame *frame, IrValue value,
                                  bool is_private)
{
    const IrOperation *access = ir_operation(subject, value);
    uint8_t number = frame->slot_numbers[value];
    const Slot *slot = number ? &frame->slots.items[number - 1] : NULL;
    if (!slot || !slot->is_save) {
        Place place = frame->places[access->operands[0]];
        if (place.kind == PLACE_STACK && place.number < 0 && is_private) {
            return &begin_private_access;
        }
        return place.kind == PLACE_STACK || place.kind == PLACE_CHAIN ? &begin_frame_access
                                                                      : &begin_plain;
    }
    bool is_kept = slot_holder(slot) == PPC_R(1) ||
                   registers_have(subject->summary->stored_saves, slot_holder(slot));
    return access->opcode == IR_LOAD ? &begin_restore
           : is_kept                 ? &begin_kept_save
                                     : &begin_dropped_save;
}

static const IrHelper **find_purposes(IrFunction *subject)
{
    const Frame *frame = frame_analyze(subject);
    bool is_private = takes_no_address(subject, frame);
    const IrHelper **purposes =
        ARENA_NEW(subject->arena, const IrHelper *, subject->body->steps.count);
    for (IrValue value = 1, step = 0; value < subject->operations.count; value++) {
        const IrOperation *operation = ir_operation(subject, value);
        step = operation->opcode == IR_MARK ? (uint32_t)operation->constant : step;
        if (ir_is_access(operation)) {
            purposes[step] = purpose_of(subject, frame, value, is_private);
        } else if (operation->opcode == IR_HELPER && operation->helper->flags & HELPER_TAKES_BASE) {
            purposes[step] = &begin_plain;
        }
    }
    return purposes;
}

static void set_purpose(Instrumenter *state, const IrHelper *purpose)
{
    if (purpose && purpose != state->purpose) {
        IR_HELP(&state->builder, purpose, 0);
        state->purpose = purpose;
    }
}

static IrValue announce_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Instrumenter *state = context;
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    if (operation->opcode == IR_MARK) {
        set_purpose(state, state->purposes[operation->constant]);
    } else if (operation->opcode == IR_CALL) {
        set_purpose(state, &begin_plain);
    }
    return ir_copy(builder, old_value, NULL);
}

void instrument_reference(IrFunction *function, const Builds *builds, uint32_t index)
{
    const Summaries *aligned = builds->aligned;
    IrFunction subject =
        lift_function(function->arena, aligned, &aligned->program->functions.items[index],
                      &aligned->items[index]);
    assert(subject.body->blocks.count == function->body->blocks.count &&
           subject.body->steps.count == function->body->steps.count);
    frame_lower_returns(&subject);
    Instrumenter state = {
        .program = aligned->program, .purposes = find_purposes(&subject), .purpose = &begin_plain};
    IrBuilder *builder = &state.builder;
    ir_start(builder, function);
    for (uint32_t position = function->body->postorder.count; position-- > 0;) {
        uint32_t block = function->body->postorder.items[position];
        ir_begin_block(builder);
        announce_block(&state, &subject.body->blocks.items[block],
                       builds->first_blocks[index] + block);
        IrValue exit_value = ir_rewrite_block(builder, block, announce_operation, &state);
        if (function->body->blocks.items[block].site == SITE_NONE) {
            set_purpose(&state, &begin_plain);
        }
        ir_end_block(builder, block, exit_value);
    }
}
