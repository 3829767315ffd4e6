#include "summary/frame.h"

#include "summary/register_sets.h"
#include "summary/spills.h"

typedef enum {
    VALUE_UNKNOWN,
    VALUE_CONSTANT,
    VALUE_STACK,   /* The stack pointer on entry, plus `number` */
    VALUE_DYNAMIC, /* The stack pointer after an allocation of unknown size */
    /* Carriers: what mflr and mfcr read on entry, on its way to the stack and back. */
    VALUE_LINK,
    VALUE_CONDITION,
    VALUE_MAYBE_CARRIER,
} ValueKind;

typedef struct {
    unsigned kind : 3;
    signed number : 29;
} Value;

enum { LARGEST_NUMBER = 1 << 27, MOST_SLOTS = 160, SAVED_CONDITION = PPC_CR0 + 8 };

typedef struct {
    Value values[32];
    RegisterSet intact; /* As on entry */
    bool reached;
} State;

/* Where a register's incoming value is saved. The condition register goes by SAVED_CONDITION. */
typedef struct {
    int32_t offset, size;
    PpcRegister holds;
    bool before_frame; /* Stored below the stack pointer, where no local variable lives */
} Slot;

typedef struct {
    const Summaries *summaries;
    Body *body;
    const PpcInstruction *instructions;
    const PpcEffects *effects;
    State *states;
    Slot slots[MOST_SLOTS];
    uint32_t slot_count;
    int32_t lowest_slot;
    bool settled;           /* The states are final, so what is seen now counts */
    RegisterSet candidates; /* May be saved and restored; shrinks until nothing speaks against it */
    RegisterSet refuted, written, intact_on_return;
    bool carrier_escapes;
    PpcRegister *moved; /* For each step of a save or restore, whose it is */
    Frame frame;
} Analysis;

static Value value_of(ValueKind kind, int64_t number)
{
    bool fits = number > -LARGEST_NUMBER && number < LARGEST_NUMBER;
    return fits ? (Value){kind, (int32_t)number} : (Value){0};
}

static bool is_value(Value value, ValueKind kind, int32_t number)
{
    return value.kind == kind && value.number == number;
}

static Value sum_of(Value left, Value right)
{
    if (left.kind == VALUE_CONSTANT && right.kind <= VALUE_STACK && right.kind != VALUE_UNKNOWN) {
        return value_of(right.kind, left.number + right.number);
    }
    if (left.kind == VALUE_STACK && right.kind == VALUE_CONSTANT) {
        return value_of(VALUE_STACK, left.number + right.number);
    }
    return (Value){0};
}

static Value base_plus(const State *state, PpcInstruction instruction, Value offset)
{
    return sum_of(instruction.a ? state->values[instruction.a] : value_of(VALUE_CONSTANT, 0),
                  offset);
}

static Value address_of(const State *state, PpcInstruction instruction)
{
    return base_plus(state, instruction,
                     instruction.flags & PPC_INDEXED
                         ? state->values[instruction.b]
                         : value_of(VALUE_CONSTANT, instruction.immediate));
}

static RegisterSet members_of(PpcRegister holder)
{
    RegisterSet set = {0};
    registers_add(&set, holder);
    return holder == (PpcRegister)SAVED_CONDITION
               ? registers_common(SAVED_REGISTERS, CONDITION_REGISTERS)
               : set;
}

/* Something else uses these bytes, so a register saved there must really be stored. */
static void refute_slots(Analysis *analysis, int32_t offset, int32_t size, bool only_in_frame)
{
    if (!analysis->settled || size == 0 || offset + size <= analysis->lowest_slot) {
        return;
    }
    for (const Slot *slot = analysis->slots; slot < analysis->slots + analysis->slot_count;
         slot++) {
        if (offset < slot->offset + slot->size && slot->offset < offset + size &&
            !(only_in_frame && slot->before_frame)) {
            registers_grow(&analysis->refuted, members_of(slot->holds));
        }
    }
}

static const Slot *find_slot(const Analysis *analysis, int32_t offset, int32_t size)
{
    for (uint32_t i = 0; offset >= analysis->lowest_slot && i < analysis->slot_count; i++) {
        if (analysis->slots[i].offset == offset && analysis->slots[i].size == size) {
            return &analysis->slots[i];
        }
    }
    return NULL;
}

/* Whose incoming value a store of `source` would save, or PPC_NO_REGISTER. */
static PpcRegister saved_by(const Analysis *analysis, const State *state, PpcRegister source,
                            int32_t offset, int32_t size)
{
    PpcRegister holder = PPC_NO_REGISTER;
    ValueKind kind = source < PPC_F0 ? state->values[source].kind : VALUE_UNKNOWN;
    if (kind == VALUE_LINK || kind == VALUE_CONDITION) {
        holder = size < 4 ? PPC_NO_REGISTER : kind == VALUE_LINK ? PPC_LR : SAVED_CONDITION;
    } else if (registers_have(state->intact, source) && offset < 0) {
        bool is_whole =
            size >= 8 || (size == 4 && source < PPC_F0 && analysis->summaries->is_32_bit);
        holder = is_whole ? source : PPC_NO_REGISTER;
    }
    return registers_have(analysis->candidates, holder) ? holder : PPC_NO_REGISTER;
}

static bool has_slot(const Analysis *analysis, PpcRegister holder)
{
    for (uint32_t i = 0; i < analysis->slot_count; i++) {
        if (analysis->slots[i].holds == holder) {
            return true;
        }
    }
    return false;
}

static PpcRegister track_store(Analysis *analysis, const State *state, PpcRegister source,
                               int32_t offset, int32_t size)
{
    PpcRegister holder = saved_by(analysis, state, source, offset, size);
    const Slot *slot = find_slot(analysis, offset, size);
    if (holder != PPC_NO_REGISTER && slot && slot->holds == holder) {
        return holder;
    }
    /* A second copy is no save: it is there for someone to read. */
    if (holder != PPC_NO_REGISTER && !slot && !analysis->settled &&
        analysis->slot_count < MOST_SLOTS && !has_slot(analysis, holder)) {
        analysis->slots[analysis->slot_count++] =
            (Slot){offset, size, holder, is_value(state->values[1], VALUE_STACK, 0)};
        analysis->lowest_slot = MINIMUM(analysis->lowest_slot, offset);
        return holder;
    }
    refute_slots(analysis, offset, size, false);
    return PPC_NO_REGISTER;
}

/* `state` already has the target as unknown. */
static PpcRegister track_load(Analysis *analysis, State *state, PpcRegister target, int32_t offset,
                              int32_t size)
{
    const Slot *slot = find_slot(analysis, offset, size);
    if (slot && slot->holds == target) {
        registers_add(&state->intact, target);
        return target;
    }
    if (slot && target < PPC_F0 && slot->holds >= PPC_CR0 && slot->holds < PPC_V0) {
        state->values[target] = value_of(slot->holds == PPC_LR ? VALUE_LINK : VALUE_CONDITION, 0);
        return slot->holds;
    }
    /* Any word of a caller's frame may be a back chain or a return address. */
    analysis->frame.walks_stack |= analysis->settled && offset >= 0 && size == 4 && target < PPC_F0;
    refute_slots(analysis, offset, size, false);
    return PPC_NO_REGISTER;
}

/* lmw and stmw count as a save or restore only if they are one for every register. */
static PpcRegister track_multiple(Analysis *analysis, const State *before, State *after,
                                  PpcInstruction instruction, int32_t offset)
{
    RegisterSet all = registers_range(PPC_R(instruction.d), PPC_R(31));
    bool whole = true;
    PPC_FOR_EACH_REGISTER(member, all) {
        int32_t place = offset + 4 * (int32_t)(member - instruction.d);
        whole &= member == (instruction.opcode == PPC_STMW
                                ? track_store(analysis, before, member, place, 4)
                                : track_load(analysis, after, member, place, 4));
    }
    if (analysis->settled && (!whole || registers_overlap(all, analysis->refuted))) {
        registers_grow(&analysis->refuted, all);
    }
    return whole ? PPC_R(instruction.d) : PPC_NO_REGISTER;
}

/* The stack is aligned, and a vector access stays inside its 16 bytes. */
static void refute_access(Analysis *analysis, PpcInstruction instruction, int32_t offset)
{
    int32_t size = MAXIMUM(instruction.access_size, 1);
    switch (instruction.opcode) {
    case PPC_LVRX:
    case PPC_LVRXL:
    case PPC_LVRX128:
    case PPC_LVRXL128:
    case PPC_STVRX:
    case PPC_STVRXL:
    case PPC_STVRX128:
    case PPC_STVRXL128:
        refute_slots(analysis, offset & ~15, offset & 15, false);
        break;
    default:
        refute_slots(analysis, offset,
                     instruction.family == PPC_FAMILY_VECTOR ? MINIMUM(size, 16 - (offset & 15))
                                                             : size,
                     false);
    }
}

static PpcRegister track_access(Analysis *analysis, const State *before, State *after,
                                PpcInstruction instruction)
{
    Value address = address_of(before, instruction);
    bool from_r1 = instruction.a == 1;
    if (instruction.flags & PPC_UPDATES) {
        bool allocates = from_r1 && before->values[1].kind != VALUE_UNKNOWN;
        after->values[instruction.a] =
            address.kind == VALUE_UNKNOWN && allocates ? value_of(VALUE_DYNAMIC, 0) : address;
    }
    if (instruction.opcode == PPC_LWZ && instruction.immediate == 0 && instruction.a != 0) {
        Value base = before->values[instruction.a], top = before->values[1];
        if (is_value(base, VALUE_STACK, 0)) {
            analysis->frame.walks_stack = true;
        } else if ((base.kind == VALUE_DYNAMIC || base.kind == VALUE_STACK) &&
                   is_value(base, top.kind, top.number)) {
            after->values[instruction.d] = value_of(VALUE_STACK, 0); /* The back chain */
            analysis->frame.walks_stack |= instruction.d != 1 && instruction.d != 11;
        }
    }
    if (address.kind != VALUE_STACK) {
        return PPC_NO_REGISTER;
    }
    if (instruction.opcode == PPC_STMW || instruction.opcode == PPC_LMW) {
        return track_multiple(analysis, before, after, instruction, address.number);
    }
    if ((instruction.flags & (PPC_PLAIN_ACCESS | PPC_UPDATES | PPC_REVERSED | PPC_SIGN_EXTENDS)) !=
        PPC_PLAIN_ACCESS) {
        refute_access(analysis, instruction, address.number);
        return PPC_NO_REGISTER;
    }
    PpcRegister data = ppc_data_register(instruction);
    return instruction.flags & PPC_STORES
               ? track_store(analysis, before, data, address.number, instruction.access_size)
               : track_load(analysis, after, data, address.number, instruction.access_size);
}

static bool all_intact(const State *state, RegisterSet set)
{
    return registers_include(state->intact, set);
}

/* Moves between a carrier and the register that it carries. */
static PpcRegister track_carrier(const State *before, State *after, PpcInstruction instruction,
                                 RegisterSet writes)
{
    bool names_link = ppc_special_register(instruction) == PPC_SPR_LR;
    RegisterSet conditions = members_of((PpcRegister)SAVED_CONDITION);
    ValueKind held = before->values[instruction.d].kind;
    if (instruction.opcode == PPC_MFSPR && names_link && all_intact(before, LINK_REGISTER)) {
        after->values[instruction.d] = value_of(VALUE_LINK, 0);
        return PPC_LR;
    }
    if (instruction.opcode == PPC_MFCR && all_intact(before, conditions)) {
        after->values[instruction.d] = value_of(VALUE_CONDITION, 0);
        return (PpcRegister)SAVED_CONDITION;
    }
    if ((instruction.opcode == PPC_MTSPR && names_link && held == VALUE_LINK) ||
        (instruction.family == PPC_FAMILY_CONDITION && held == VALUE_CONDITION &&
         (instruction.opcode == PPC_MTCRF || instruction.opcode == PPC_MTOCRF) &&
         registers_include(conditions, writes))) {
        registers_grow(&after->intact, writes);
        return held == VALUE_LINK ? PPC_LR : (PpcRegister)SAVED_CONDITION;
    }
    return PPC_NO_REGISTER;
}

/* Whether r1 gets what the step computes. GCC goes by way of r11, and restores registers between.
 */
static bool sets_stack_pointer(const Analysis *analysis, uint32_t index)
{
    enum { MOVE_R11_TO_R1 = 0x7D615B78 };
    const PpcInstruction *step = &analysis->instructions[index];
    const PpcInstruction *end = analysis->instructions + analysis->body->steps.count;
    if (step->d != 11) {
        return step->d == 1;
    }
    do {
        step++;
    } while (step != end && step->family != PPC_FAMILY_BRANCH && step->word != MOVE_R11_TO_R1 &&
             !registers_have(ppc_effects(*step).writes, PPC_R(11)));
    return step != end && step->word == MOVE_R11_TO_R1;
}

static void track_arithmetic(const Analysis *analysis, const State *before, State *after,
                             uint32_t index)
{
    PpcInstruction instruction = analysis->instructions[index];
    Value source = before->values[instruction.d];
    if (instruction.opcode == PPC_ADDI || instruction.opcode == PPC_ADDIS) {
        int64_t scale = instruction.opcode == PPC_ADDIS ? 0x10000 : 1;
        Value sum =
            base_plus(before, instruction, value_of(VALUE_CONSTANT, instruction.immediate * scale));
        /* An epilogue pops its frame through r31 even after a funclet has recomputed r31, or a
         * callee has restored only its low word. */
        bool pops =
            instruction.a == 31 && instruction.immediate > 0 && sets_stack_pointer(analysis, index);
        bool stays_dynamic =
            instruction.d == 1 && instruction.a == 1 && source.kind == VALUE_DYNAMIC;
        after->values[instruction.d] = stays_dynamic ? source
                                       : sum.kind == VALUE_UNKNOWN && pops
                                           ? value_of(VALUE_STACK, 0)
                                           : sum;
    } else if (instruction.opcode == PPC_ADD) {
        after->values[instruction.d] =
            sum_of(before->values[instruction.a], before->values[instruction.b]);
    } else if (instruction.opcode == PPC_ORI && source.kind == VALUE_CONSTANT) {
        after->values[instruction.a] =
            value_of(VALUE_CONSTANT, source.number | instruction.immediate);
    } else if (instruction.opcode == PPC_OR && instruction.d == instruction.b) {
        after->values[instruction.a] = source;
    }
}

static void forget(State *state, RegisterSet set)
{
    state->intact = registers_without(state->intact, set);
    for (uint32_t general = (uint32_t)set.words[0]; general; general &= general - 1) {
        state->values[__builtin_ctz(general)] = (Value){0};
    }
}

/* A carrier that anything but its own save or restore can see must really be computed. */
static void expose_carriers(Analysis *analysis, const State *state, RegisterSet seen)
{
    for (uint32_t general = (uint32_t)seen.words[0]; general; general &= general - 1) {
        analysis->carrier_escapes |= state->values[__builtin_ctz(general)].kind >= VALUE_LINK;
    }
}

static void track_step(Analysis *analysis, State *state, uint32_t index)
{
    const Step *step = &analysis->body->steps.items[index];
    PpcInstruction instruction = analysis->instructions[index];
    PpcEffects effects = analysis->effects[index];
    State before = *state;
    forget(state, effects.writes);
    PpcRegister moved = PPC_NO_REGISTER;
    if (step->role != STEP_PLAIN) {
    } else if (instruction.flags & (PPC_LOADS | PPC_STORES)) {
        moved = track_access(analysis, &before, state, instruction);
    } else if (instruction.family == PPC_FAMILY_INTEGER) {
        track_arithmetic(analysis, &before, state, index);
    } else if (instruction.family <= PPC_FAMILY_SYSTEM) {
        moved = track_carrier(&before, state, instruction, effects.writes);
    }
    if (analysis->settled) {
        analysis->moved[index] = moved;
        registers_grow(&analysis->written, effects.writes);
        if (moved == PPC_NO_REGISTER) {
            expose_carriers(analysis, &before, effects.reads);
        } else if (step->from_ladder) {
            registers_add(&analysis->written, moved);
        }
    }
}

static void note_arguments(Analysis *analysis, const State *state)
{
    expose_carriers(analysis, state, ARGUMENT_REGISTERS);
    for (int number = 3; number <= 10; number++) {
        Value value = state->values[number], top = state->values[1];
        if (value.kind == VALUE_STACK) {
            refute_slots(analysis, value.number, 1, true);
            const Slot *slot = find_slot(analysis, value.number, 4);
            analysis->frame.walks_stack |=
                is_value(value, top.kind, top.number) || (slot && slot->holds == PPC_LR);
        }
    }
    /* A funclet is given the whole frame. */
    analysis->frame.walks_stack |= is_value(state->values[12], VALUE_STACK, 0);
}

static RegisterSet saved_registers(const Analysis *analysis)
{
    RegisterSet saved = {0};
    for (uint32_t i = 0; i < analysis->slot_count; i++) {
        registers_grow(&saved, members_of(analysis->slots[i].holds));
    }
    return saved;
}

static void note_return(Analysis *analysis, const State *state, Node *node)
{
    bool popped = is_value(state->values[1], VALUE_STACK, 0);
    if (node->hook_returns) {
        return;
    }
    if (node->site == SITE_NONE && !all_intact(state, LINK_REGISTER)) {
        node->site = SITE_COMPUTED_RETURN;
        node->knows_return_address =
            state->values[1].kind == VALUE_STACK && state->values[1].number <= 0;
        node->is_tail = true;
        if (state->values[1].kind == VALUE_UNKNOWN) {
            /* Both r1 and LR come from elsewhere: this resumes some other context. */
            node->site = SITE_THROUGH_LR;
            node->exit = EXIT_STOP;
            return;
        }
    }
    /* A function that is no case of this switch could not undo the saves that are dropped. */
    RegisterSet locals = registers_without(SAVED_REGISTERS, analysis->summaries->resident);
    RegisterSet unrestored = registers_without(saved_registers(analysis), state->intact);
    if (node->is_default &&
        !registers_empty(popped ? registers_common(locals, unrestored) : locals)) {
        node->site = SITE_NONE;
        node->exit = EXIT_STOP;
        return;
    }
    if (node->site == SITE_THROUGH_CTR && !popped) {
        node->leaves_frame_open = true;
    }
    RegisterSet intact = registers_without(state->intact, STACK_POINTER);
    analysis->intact_on_return = registers_common(
        analysis->intact_on_return, popped ? registers_union(intact, STACK_POINTER) : intact);
}

static void track_node(Analysis *analysis, State *state, Node *node)
{
    for (uint32_t i = 0; i < node->step_count; i++) {
        track_step(analysis, state, node->first_step + i);
    }
    if (analysis->settled && (node->site != SITE_NONE || node->exit == EXIT_RETURN)) {
        note_arguments(analysis, state);
    }
    if (node->site != SITE_NONE && !node->is_tail) {
        for (int number = 0; analysis->settled && number < 32; number++) {
            if (state->values[number].kind != VALUE_UNKNOWN) {
                registers_add(&analysis->frame.relied_on, PPC_R(number));
            }
        }
        RegisterSet changes = site_behaviour(analysis->summaries, node).changes;
        if (node->site == SITE_HOOK) {
            expose_carriers(analysis, state, changes);
        }
        forget(state, node->links ? registers_union(changes, LINK_REGISTER) : changes);
        if (registers_have(changes, PPC_R(1))) {
            state->values[1] = value_of(VALUE_DYNAMIC, 0);
        } else if (node->site == SITE_SWITCH_FIBER) {
            state->values[1] = value_of(VALUE_STACK, 0);
        }
    }
    if (analysis->settled && node->exit == EXIT_RETURN) {
        note_return(analysis, state, node);
    }
}

static Value merge_values(Value left, Value right, bool is_stack_pointer)
{
    if (is_value(left, right.kind, right.number)) {
        return left;
    }
    if (left.kind >= VALUE_LINK || right.kind >= VALUE_LINK) {
        return value_of(VALUE_MAYBE_CARRIER, 0);
    }
    bool in_stack = left.kind >= VALUE_STACK && right.kind >= VALUE_STACK;
    return value_of(in_stack && is_stack_pointer ? VALUE_DYNAMIC : VALUE_UNKNOWN, 0);
}

static bool merge_states(State *target, const State *source)
{
    if (!target->reached) {
        *target = *source;
        return true;
    }
    bool changed = !all_intact(source, target->intact);
    target->intact = registers_common(target->intact, source->intact);
    for (int number = 0; number < 32; number++) {
        Value merged = merge_values(target->values[number], source->values[number], number == 1);
        changed |= !is_value(target->values[number], merged.kind, merged.number);
        target->values[number] = merged;
    }
    return changed;
}

static void track_function(Analysis *analysis, bool *stale)
{
    Body *body = analysis->body;
    memset(analysis->states, 0, body->nodes.count * sizeof(State));
    analysis->states[0] = (State){.intact = ALL_REGISTERS, .reached = true};
    analysis->states[0].values[1] = value_of(VALUE_STACK, 0);
    analysis->slot_count = 0;
    analysis->lowest_slot = INT32_MAX;
    analysis->settled = analysis->carrier_escapes = false;
    analysis->intact_on_return = ALL_REGISTERS;
    stale[0] = true;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t position = body->postorder.count; position-- > 0;) {
            uint32_t index = body->postorder.items[position];
            if (stale[index]) {
                stale[index] = false;
                State state = analysis->states[index];
                track_node(analysis, &state, &body->nodes.items[index]);
                GRAPH_FOR_EACH(successor, &body->flow, index) {
                    stale[*successor] |= merge_states(&analysis->states[*successor], &state);
                }
            }
        }
        ARRAY_FOR_EACH(index, &body->postorder) {
            again |= stale[*index];
        }
    }
    analysis->settled = true;
    ARRAY_FOR_EACH(index, &body->postorder) {
        track_node(analysis, &analysis->states[*index], &body->nodes.items[*index]);
    }
}

static RegisterSet find_droppable(const Analysis *analysis)
{
    RegisterSet saved = {0};
    for (uint32_t i = 0; i < analysis->slot_count; i++) {
        PpcRegister holder = analysis->slots[i].holds;
        RegisterSet members = members_of(holder);
        bool is_carried = holder >= PPC_CR0 && holder < PPC_V0;
        /* A register that is stored but never changed is stored for someone else to read. */
        bool is_save =
            is_carried ? !analysis->carrier_escapes : registers_have(analysis->written, holder);
        if (is_save && registers_include(analysis->intact_on_return, members) &&
            !registers_overlap(members, analysis->summaries->resident)) {
            registers_grow(&saved, members);
        }
    }
    return saved;
}

static StepRole role_in_save(PpcInstruction instruction, PpcRegister moved)
{
    bool is_carried = moved >= PPC_CR0 && moved < PPC_V0;
    if (instruction.flags & PPC_LOADS) {
        return is_carried ? STEP_SAVE : STEP_RESTORE;
    }
    if (instruction.flags & PPC_STORES || instruction.opcode == PPC_MFSPR ||
        instruction.opcode == PPC_MFCR) {
        return moved == PPC_LR ? STEP_SAVE_LINK : STEP_SAVE;
    }
    return STEP_RESTORE;
}

static void assign_roles(Analysis *analysis)
{
    Body *body = analysis->body;
    RegisterSet *restored = &analysis->frame.restored;
    /* lmw and stmw cannot be dropped in part. */
    for (uint32_t i = 0; i < body->steps.count; i++) {
        PpcInstruction instruction = analysis->instructions[i];
        if (instruction.opcode == PPC_STMW || instruction.opcode == PPC_LMW) {
            RegisterSet all = registers_range(PPC_R(instruction.d), PPC_R(31));
            if (analysis->moved[i] != PPC_NO_REGISTER && !registers_include(*restored, all)) {
                *restored = registers_without(*restored, registers_range(PPC_R(14), PPC_R(31)));
            }
        }
    }
    for (uint32_t i = 0; i < body->steps.count; i++) {
        if (registers_have(*restored, analysis->moved[i])) {
            body->steps.items[i].role = role_in_save(analysis->instructions[i], analysis->moved[i]);
        }
    }
}

Frame frame_analyze(const Summaries *summaries, const Function *function, Body *body,
                    StepDecoder *decoder, Arena *scratch)
{
    PpcInstruction *instructions = ARENA_NEW(scratch, PpcInstruction, body->steps.count);
    PpcEffects *effects = ARENA_NEW(scratch, PpcEffects, body->steps.count);
    Analysis analysis = {
        .summaries = summaries,
        .body = body,
        .instructions = instructions,
        .effects = effects,
        .states = ARENA_NEW(scratch, State, body->nodes.count),
        .moved = ARENA_NEW(scratch, PpcRegister, body->steps.count),
        .candidates = registers_union(SAVED_REGISTERS, LINK_REGISTER),
    };
    for (uint32_t i = 0; i < body->steps.count; i++) {
        Step *step = &body->steps.items[i];
        step->role = step->role >= STEP_SAVE ? STEP_PLAIN : step->role;
        const DecodedStep *decoded = step_decode(decoder, summaries->program, *step);
        instructions[i] = decoded->instruction;
        effects[i] = decoded->effects;
        analysis.moved[i] = PPC_NO_REGISTER;
    }
    bool *stale = ARENA_NEW(scratch, bool, body->nodes.count);
    do {
        analysis.candidates = registers_without(analysis.candidates, analysis.refuted);
        track_function(&analysis, stale);
    } while (registers_overlap(analysis.candidates, analysis.refuted));
    body_find_returns(body, scratch);

    Frame *frame = &analysis.frame;
    frame->preserved = saved_registers(&analysis);
    registers_grow(&frame->relied_on, registers_union(frame->preserved, STACK_POINTER));
    frame->preserved = registers_common(registers_union(frame->preserved, STACK_POINTER),
                                        analysis.intact_on_return);
    if (pass_runs(summaries->passes, PASS_SAVES, function->address)) {
        frame->restored = find_droppable(&analysis);
        assign_roles(&analysis);
        mark_general_spills(body, analysis.instructions);
        for (uint32_t index = 0; index < body->nodes.count; index++) {
            mark_float_spills(body, analysis.instructions, &body->nodes.items[index],
                              analysis.states[index].intact);
        }
    }
    return *frame;
}
