/* The reference counts its own steps, and says which registers and stack slots the optimised build
 * is free to leave otherwise. The subject is left exactly as users get it. */
#include <assert.h>

#include "ir/builder.h"
#include "verify/builds.h"

#define RUNNER_CALL(call) \
    static const IrHelper call = {.name = "verify_" #call, .flags = HELPER_WRITES_STATE}
RUNNER_CALL(visit);
RUNNER_CALL(spoil);
RUNNER_CALL(give_up);
RUNNER_CALL(never_return);
RUNNER_CALL(begin_plain);
RUNNER_CALL(begin_dropped_save);
RUNNER_CALL(begin_kept_save);
RUNNER_CALL(begin_restore);
RUNNER_CALL(begin_spill);

typedef struct {
    IrBuilder builder;
    const Program *program;
    const Summary *subject;
    const IrHelper *purpose; /* Of the accesses since the last call that named one */
} Instrumenter;

uint32_t count_instructions(const Body *body, const Node *node)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->step_count; i++) {
        const Step *step = &body->steps.items[node->first_step + i];
        bool repeats = step->role == STEP_LINK && step != body->steps.items &&
                       step[-1].address == step->address;
        count += !step->from_ladder && !repeats;
    }
    return count;
}

static IrValue mask_of(IrBuilder *builder, RegisterSet set, PpcRegister first)
{
    return ir_constant(builder, IR_I64, set.words[first / 64]);
}

static void announce_node(Instrumenter *state, const Node *node, uint32_t block)
{
    IrBuilder *builder = &state->builder;
    if (node->is_default) {
        IR_HELP(builder, &give_up, 0); /* Only damaged data leads out of a switch's table */
    }
    if (node->site == SITE_DIRECT &&
        state->program->functions.items[node->target].switches_fibers) {
        IR_HELP(builder, &give_up, 0); /* What it saves are registers that callers keep anyway */
    }
    if (node->is_tail && node->exit == EXIT_STOP) {
        IR_HELP(builder, &never_return, 0);
    }
    RegisterSet set = {0}, spoiled = {0};
    for (uint32_t i = 0; i < node->step_count; i++) {
        Step step = state->subject->body.steps.items[node->first_step + i];
        PpcEffects effects = ppc_effects(body_instruction(state->program, step));
        /* What `mr r8,r8` makes of garbage is garbage. */
        RegisterSet writes = registers_without(effects.writes, effects.reads);
        bool is_dropped = step.role == STEP_SAVE || step.role == STEP_SAVE_LINK;
        registers_grow(&set, writes);
        spoiled = (is_dropped ? registers_union : registers_without)(spoiled, writes);
    }
    IrValue number = ir_constant(builder, IR_I32, block);
    IrValue count = ir_constant(builder, IR_I32, count_instructions(builder->function->body, node));
    IrValue scalars = mask_of(builder, set, PPC_R0);
    IR_HELP(builder, &visit, number, count, scalars, mask_of(builder, set, PPC_V0));
    if (spoiled.words[0]) {
        IR_HELP(builder, &spoil, mask_of(builder, spoiled, PPC_R0));
    }
}

static void set_purpose(Instrumenter *state, const IrHelper *purpose, IrValue operand)
{
    if (purpose != state->purpose || operand) {
        IR_HELP(&state->builder, purpose, operand);
        state->purpose = purpose;
    }
}

static void announce_step(Instrumenter *state, Step step)
{
    PpcInstruction instruction = body_instruction(state->program, step);
    if (!(instruction.flags & (PPC_LOADS | PPC_STORES))) {
        return;
    }
    if (step.role == STEP_SPILL) {
        set_purpose(state, &begin_spill,
                    mask_of(&state->builder, ppc_effects(instruction).reads, PPC_R0));
    } else if (step.role != STEP_SAVE && step.role != STEP_SAVE_LINK && step.role != STEP_RESTORE) {
        set_purpose(state, &begin_plain, 0);
    } else if (instruction.flags & PPC_LOADS) {
        set_purpose(state, &begin_restore, 0);
    } else {
        bool is_kept = step.role == STEP_SAVE_LINK && state->subject->keeps_link;
        set_purpose(state, is_kept ? &begin_kept_save : &begin_dropped_save, 0);
    }
}

static IrValue announce_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Instrumenter *state = context;
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    if (operation->opcode == IR_MARK) {
        announce_step(state, state->subject->body.steps.items[operation->constant]);
    } else if (operation->opcode == IR_CALL) {
        set_purpose(state, &begin_plain, 0);
    }
    return ir_copy(builder, old_value, NULL);
}

void instrument_reference(IrFunction *function, const Builds *builds, uint32_t index)
{
    Instrumenter state = {.program = builds->aligned->program,
                          .subject = &builds->aligned->items[index],
                          .purpose = &begin_plain};
    assert(state.subject->body.nodes.count == function->body->nodes.count &&
           state.subject->body.steps.count == function->body->steps.count);
    IrBuilder *builder = &state.builder;
    ir_start(builder, function);
    ARRAY_FOR_EACH(node, &function->body->postorder) {
        ir_begin_block(builder);
        announce_node(&state, &state.subject->body.nodes.items[*node],
                      builds->first_blocks[index] + *node);
        IrValue exit_value = ir_rewrite_block(builder, *node, announce_operation, &state);
        set_purpose(&state, &begin_plain, 0);
        ir_end_block(builder, *node, exit_value);
    }
}
