#include "summary/frame.h"

#include "summary/flow.h"
#include "summary/register_sets.h"
#include "summary/saves.h"
#include "summary/spills.h"

typedef struct {
    const Summaries *summaries;
    Body *body;
    /* For each step */
    PpcInstruction *instructions;
    PpcEffects *effects;
    PpcRegister *holders; /* Whose save or restore it is part of, or PPC_NO_REGISTER */
    FrameState *states;   /* At the start of each node */
    Saves saves;
    RegisterSet written, intact_on_return;
    bool callee_moves_stack;
    Frame frame;
} Analysis;

static void follow_back_chain(Analysis *analysis, const FrameState *before, FrameState *after,
                              PpcInstruction load)
{
    Value base = before->values[load.a];
    if (value_is(base, VALUE_STACK, 0)) {
        analysis->frame.walks_stack = true;
    } else if ((base.kind == VALUE_DYNAMIC || base.kind == VALUE_STACK) &&
               state_is_stack_pointer(before, base)) {
        after->values[load.d] = value_of(VALUE_STACK, 0);
        analysis->frame.walks_stack |= load.d != 1 && load.d != 11;
    }
}

static bool loads_general_words(PpcInstruction instruction)
{
    return instruction.family == PPC_FAMILY_MEMORY && instruction.flags & PPC_LOADS &&
           (instruction.access_size == 4 || instruction.opcode == PPC_LMW);
}

static Value after_allocation(Value stack_pointer)
{
    return stack_pointer.kind == VALUE_STACK ? value_of(VALUE_DYNAMIC, 0) : stack_pointer;
}

/* To give back a variable-length array, compilers copy the back chain to where r1 is to point. */
static bool stores_back_chain(const FrameState *state, PpcInstruction store)
{
    ValueKind base = state->values[store.a].kind;
    return store.opcode == PPC_STW && store.immediate == 0 && store.a != 0 &&
           (base == VALUE_UNKNOWN || base == VALUE_LOST) && state_has_frame(state) &&
           value_is(state->values[store.d], VALUE_STACK, 0);
}

static PpcRegister follow_access(Analysis *analysis, const FrameState *before, FrameState *after,
                                 PpcInstruction instruction)
{
    Value address = state_address(before, instruction);
    if (instruction.flags & PPC_UPDATES) {
        bool allocates = instruction.a == 1 && address.kind == VALUE_UNKNOWN;
        after->values[instruction.a] = allocates ? after_allocation(before->values[1]) : address;
    }
    if (stores_back_chain(before, instruction)) {
        after->values[instruction.a] = value_of(VALUE_DYNAMIC, 0);
    }
    if (instruction.opcode == PPC_LWZ && instruction.immediate == 0 && instruction.a != 0) {
        follow_back_chain(analysis, before, after, instruction);
    }
    if (address.kind != VALUE_STACK) {
        return PPC_NO_REGISTER;
    }
    PpcRegister holder =
        saves_follow_access(&analysis->saves, before, after, instruction, address.number);
    /* Any word of a caller's frame may be a back chain or a return address. */
    analysis->frame.walks_stack |= analysis->saves.settled && holder == PPC_NO_REGISTER &&
                                   address.number >= 0 && loads_general_words(instruction);
    return holder;
}

static PpcRegister follow_instruction(Analysis *analysis, const FrameState *before,
                                      FrameState *after, uint32_t index)
{
    const PpcInstruction *instruction = &analysis->instructions[index];
    if (instruction->flags & (PPC_LOADS | PPC_STORES)) {
        return follow_access(analysis, before, after, *instruction);
    }
    if (instruction->family == PPC_FAMILY_CONDITION || instruction->family == PPC_FAMILY_SYSTEM) {
        return saves_follow_carrier(before, after, *instruction, analysis->effects[index].writes);
    }
    if (instruction->family == PPC_FAMILY_INTEGER) {
        state_follow_arithmetic(before, after, instruction,
                                analysis->instructions + analysis->body->steps.count);
    }
    return PPC_NO_REGISTER;
}

/* Of an instruction that sets r1. A compiler loads it only from its own frame, where it kept it
 * before an allocation. */
static bool loads_foreign_stack(const FrameState *state, PpcInstruction instruction)
{
    return instruction.flags & PPC_LOADS && state->values[1].kind == VALUE_STACK &&
           instruction.a != 31 && state_address(state, instruction).kind != VALUE_STACK;
}

static void follow_step(Analysis *analysis, FrameState *state, uint32_t index)
{
    const Step *step = &analysis->body->steps.items[index];
    const PpcEffects *effects = &analysis->effects[index];
    FrameState before = *state;
    state_forget(state, effects->writes);
    PpcRegister holder = step->role == STEP_PLAIN
                             ? follow_instruction(analysis, &before, state, index)
                             : PPC_NO_REGISTER;
    const PpcInstruction *instruction = &analysis->instructions[index];
    if (state->values[1].kind == VALUE_UNKNOWN && state_has_frame(&before) &&
        !loads_foreign_stack(&before, *instruction)) {
        state->values[1] = value_of(VALUE_LOST, 0);
    }
    if (registers_have(effects->writes, PPC_LR)) {
        state->link_is_moved = instruction->opcode == PPC_MTSPR;
    }
    if (analysis->saves.settled) {
        analysis->holders[index] = holder;
        registers_grow(&analysis->written, effects->writes);
        if (holder == PPC_NO_REGISTER) {
            saves_expose_registers(&analysis->saves, &before, effects->reads);
        } else if (step->from_ladder) {
            registers_add(&analysis->written, holder);
        }
    }
}

static void note_arguments(Analysis *analysis, const FrameState *state)
{
    saves_expose_registers(&analysis->saves, state, ARGUMENT_REGISTERS);
    for (int number = 3; number <= 10; number++) {
        Value value = state->values[number];
        if (value.kind == VALUE_STACK) {
            saves_expose_address(&analysis->saves, value.number);
            const SaveSlot *slot = saves_find(&analysis->saves, value.number, 4);
            analysis->frame.walks_stack |=
                state_is_stack_pointer(state, value) || (slot && slot->holder == PPC_LR);
        }
    }
    /* A funclet is given the whole frame. */
    analysis->frame.walks_stack |= value_is(state->values[12], VALUE_STACK, 0);
}

/* For a blr whose LR is not as on entry. */
static void make_computed_return(Node *node, Value stack_pointer)
{
    node->site = SITE_COMPUTED_RETURN;
    node->is_tail = true;
    node->knows_return_address = stack_pointer.kind == VALUE_STACK && stack_pointer.number <= 0;
    if (stack_pointer.kind == VALUE_UNKNOWN) {
        /* Both r1 and LR come from elsewhere: this resumes some other context. */
        node->site = SITE_THROUGH_LR;
        node->exit = EXIT_STOP;
    }
}

/* A function that is no case of a switch could not undo the saves that are dropped. */
static bool can_leave_switch(const Analysis *analysis, const FrameState *state, bool popped)
{
    RegisterSet locals = registers_without(SAVED_REGISTERS, analysis->summaries->resident);
    RegisterSet unrestored = registers_without(saves_registers(&analysis->saves), state->intact);
    return !registers_overlap(locals, popped ? unrestored : ALL_REGISTERS);
}

static void note_return(Analysis *analysis, const FrameState *state, Node *node)
{
    bool popped = value_is(state->values[1], VALUE_STACK, 0);
    if (node->site == SITE_NONE && !registers_have(state->intact, PPC_LR)) {
        ValueKind stack = state->values[1].kind;
        node->checks_frame =
            !node->is_default &&
            (stack == VALUE_LOST || (stack == VALUE_DYNAMIC && !analysis->callee_moves_stack));
        popped |= node->checks_frame;
        if (!node->checks_frame) {
            make_computed_return(node, state->values[1]);
        }
    } else if (node->site == SITE_DIRECT || node->site == SITE_THROUGH_CTR) {
        node->checks_return_address = node->is_tail && popped && state->link_is_moved &&
                                      !registers_have(state->intact, PPC_LR);
    }
    if (node->exit == EXIT_RETURN && node->is_default &&
        !can_leave_switch(analysis, state, popped)) {
        node->site = SITE_NONE;
        node->exit = EXIT_STOP;
    }
    /* Every label that could finish this function is a case, so the default tells callers nothing.
     */
    if (node->exit == EXIT_STOP || (node->is_default && !popped)) {
        return;
    }
    node->leaves_frame_open |= node->site == SITE_THROUGH_CTR && !popped;
    RegisterSet intact =
        (popped ? registers_union : registers_without)(state->intact, STACK_POINTER);
    analysis->intact_on_return = registers_common(analysis->intact_on_return, intact);
}

static void follow_call(Analysis *analysis, FrameState *state, const Node *node)
{
    for (int number = 0; analysis->saves.settled && number < 32; number++) {
        if (state->values[number].kind != VALUE_UNKNOWN) {
            registers_add(&analysis->frame.relied_on, PPC_R(number));
        }
    }
    RegisterSet changes = site_behaviour(analysis->summaries, node).changes;
    if (node->site == SITE_HOOK) {
        saves_expose_registers(&analysis->saves, state, changes);
    }
    state->link_is_moved &= !node->links;
    state_forget(state, node->links ? registers_union(changes, LINK_REGISTER) : changes);
    if (registers_have(changes, PPC_R(1))) {
        state->values[1] = value_of(VALUE_DYNAMIC, 0);
        analysis->callee_moves_stack = true;
    } else if (node->site == SITE_SWITCH_FIBER) {
        state->values[1] = value_of(VALUE_STACK, 0);
    }
}

static void follow_node(Analysis *analysis, FrameState *state, Node *node)
{
    for (uint32_t i = 0; i < node->step_count; i++) {
        follow_step(analysis, state, node->first_step + i);
    }
    bool settled = analysis->saves.settled;
    if (settled && (node->site != SITE_NONE || node->exit == EXIT_RETURN)) {
        note_arguments(analysis, state);
        analysis->frame.misaligns_stack |= node->site != SITE_NONE &&
                                           state->values[1].kind == VALUE_STACK &&
                                           state->values[1].number % STACK_ALIGNMENT != 0;
    }
    if (node->site != SITE_NONE && !node->is_tail) {
        follow_call(analysis, state, node);
    }
    if (node->exit == EXIT_SWITCH &&
        node_target_register(analysis->summaries->program, node) == PPC_LR) {
        state->link_is_moved = false;
    }
    if (settled && node->exit == EXIT_RETURN && !node->hook_returns) {
        note_return(analysis, state, node);
    }
}

/* Settles the states, and then goes over the nodes once more to draw conclusions. */
static void follow_function(Analysis *analysis, Arena *scratch)
{
    Body *body = analysis->body;
    memset(analysis->states, 0, body->nodes.count * sizeof(FrameState));
    analysis->states[0] = (FrameState){.intact = ALL_REGISTERS, .reached = true};
    analysis->states[0].values[1] = value_of(VALUE_STACK, 0);
    analysis->intact_on_return = ALL_REGISTERS;
    saves_restart(&analysis->saves);
    Flow flow = flow_start(scratch, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        FrameState state = analysis->states[index];
        follow_node(analysis, &state, &body->nodes.items[index]);
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            if (state_merge(&analysis->states[*successor], &state)) {
                flow_revisit(&flow, *successor);
            }
        }
    }
    analysis->saves.settled = true;
    ARRAY_FOR_EACH(index, &body->postorder) {
        FrameState state = analysis->states[*index];
        follow_node(analysis, &state, &body->nodes.items[*index]);
    }
}

static RegisterSet find_droppable(const Analysis *analysis)
{
    const Saves *saves = &analysis->saves;
    RegisterSet droppable = {0};
    for (uint32_t i = 0; i < saves->count; i++) {
        PpcRegister holder = saves->slots[i].holder;
        RegisterSet members = holder_members(holder);
        /* A register that is stored but never changed is stored for someone else to read. */
        bool is_save = holder_has_carrier(holder) ? !saves->carrier_escapes
                                                  : registers_have(analysis->written, holder);
        if (is_save && registers_include(analysis->intact_on_return, members) &&
            !registers_overlap(members, analysis->summaries->resident)) {
            registers_grow(&droppable, members);
        }
    }
    /* lmw and stmw cannot be dropped in part. */
    for (uint32_t i = 0; i < analysis->body->steps.count; i++) {
        PpcInstruction instruction = analysis->instructions[i];
        if ((instruction.opcode == PPC_STMW || instruction.opcode == PPC_LMW) &&
            analysis->holders[i] != PPC_NO_REGISTER &&
            !registers_include(droppable, registers_range(PPC_R(instruction.d), PPC_R(31)))) {
            droppable = registers_without(droppable, registers_range(PPC_R(14), PPC_R(31)));
        }
    }
    return droppable;
}

static StepRole role_in_save(PpcInstruction instruction, PpcRegister holder)
{
    if (instruction.flags & PPC_LOADS) {
        return holder_has_carrier(holder) ? STEP_SAVE : STEP_RESTORE;
    }
    if (instruction.flags & PPC_STORES || instruction.opcode == PPC_MFSPR ||
        instruction.opcode == PPC_MFCR) {
        return holder == PPC_LR ? STEP_SAVE_LINK : STEP_SAVE;
    }
    return STEP_RESTORE;
}

static void assign_roles(const Analysis *analysis)
{
    Body *body = analysis->body;
    for (uint32_t i = 0; i < body->steps.count; i++) {
        if (registers_have(analysis->frame.restored, analysis->holders[i])) {
            body->steps.items[i].role =
                role_in_save(analysis->instructions[i], analysis->holders[i]);
        }
    }
    mark_spills(body, analysis->instructions, analysis->states);
}

/* Takes back the roles that an earlier analysis gave. */
static void decode_steps(Analysis *analysis, StepDecoder *decoder, Arena *scratch)
{
    uint32_t count = analysis->body->steps.count;
    analysis->instructions = ARENA_NEW(scratch, PpcInstruction, count);
    analysis->effects = ARENA_NEW(scratch, PpcEffects, count);
    analysis->holders = ARENA_NEW(scratch, PpcRegister, count);
    for (uint32_t i = 0; i < count; i++) {
        Step *step = &analysis->body->steps.items[i];
        step->role = step->role >= STEP_SAVE ? STEP_PLAIN : step->role;
        const DecodedStep *decoded = step_decode(decoder, analysis->summaries->program, *step);
        analysis->instructions[i] = decoded->instruction;
        analysis->effects[i] = decoded->effects;
        analysis->holders[i] = PPC_NO_REGISTER;
    }
}

Frame frame_analyze(const Summaries *summaries, const Function *function, Body *body,
                    StepDecoder *decoder, Arena *scratch)
{
    Analysis analysis = {
        .summaries = summaries,
        .body = body,
        .states = ARENA_NEW(scratch, FrameState, body->nodes.count),
        .saves = {.is_32_bit = summaries->is_32_bit,
                  .candidates = registers_union(SAVED_REGISTERS, LINK_REGISTER)},
    };
    decode_steps(&analysis, decoder, scratch);
    do {
        follow_function(&analysis, scratch);
    } while (registers_overlap(analysis.saves.candidates, analysis.saves.refuted));
    body_find_returns(body, scratch);

    Frame *frame = &analysis.frame;
    RegisterSet saved = registers_union(saves_registers(&analysis.saves), STACK_POINTER);
    registers_grow(&frame->relied_on, saved);
    frame->preserved = registers_common(saved, analysis.intact_on_return);
    if (pass_runs(summaries->passes, PASS_SAVES, function->address)) {
        frame->restored = find_droppable(&analysis);
        assign_roles(&analysis);
    }
    return *frame;
}
