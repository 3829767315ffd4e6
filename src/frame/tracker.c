/* Follows the registers through a function, until the state at each block is settled. */
#include "frame/tracker.h"

#include "cfg/flow.h"
#include "ppc/convention.h"

static Place *followed(FrameState *state, uint32_t variable)
{
    return variable < GENERAL_COUNT ? &state->registers[variable]
           : variable == PPC_LR     ? &state->registers[LINK_INDEX]
                                    : NULL;
}

static Place get_variable(Tracker *tracker, uint32_t variable)
{
    const IrFunction *function = tracker->function;
    FrameState *state = &tracker->state;
    if (function->entry_stack && variable == function->entry_stack) {
        return place_in_frame(function, 0);
    }
    if (followed(state, variable)) {
        return *followed(state, variable);
    }
    bool is_intact = variable < IR_FIRST_EXTRA_VARIABLE && registers_have(state->intact, variable);
    return is_intact ? (Place){PLACE_ENTRY, 0, (int32_t)variable} : (Place){0};
}

/* Of a value for r1 that could not be followed. With the frame open, it is most likely one that the
 * function has put aside, unless it comes straight from memory outside the stack. */
static bool frees_allocation(const Tracker *tracker, IrValue set)
{
    const IrOperation *source = ir_operation(tracker->function, set);
    while (source->opcode == IR_SET || source->opcode == IR_CONVERT) {
        source = ir_operation(tracker->function, source->operands[0]);
    }
    bool is_foreign = source->opcode == IR_LOAD &&
                      !place_is_on_stack(tracker->frame->places[source->operands[0]]);
    Place stack = tracker->state.registers[1];
    return stack.kind == PLACE_DYNAMIC ||
           (stack.kind == PLACE_STACK && stack.number < 0 && !is_foreign);
}

static Place as_stack_pointer(Tracker *tracker, IrValue value, Place place)
{
    Frame *frame = tracker->frame;
    /* How deep r1 was when it was put aside may depend on the path, so that is not worth a guess.
     */
    bool is_doubtful = place.kind == PLACE_GUESSED && place.number < 0 &&
                       tracker->state.registers[1].kind == PLACE_DYNAMIC;
    if (is_doubtful || (!place_is_on_stack(place) && frees_allocation(tracker, value))) {
        place.kind = PLACE_DYNAMIC;
        frame->reloads_stack |= tracker->is_settled;
        tracker->state.top = place_merge(tracker->state.top, (Place){0}, false);
    }
    if (place.kind == PLACE_GUESSED) {
        if (tracker->is_settled) {
            ARRAY_PUSH(tracker->function->arena, &frame->checks, (StackCheck){value, place.number});
        }
        place = place_in_frame(tracker->function, place.number);
    } else if (place.kind == PLACE_INDEXED || place.kind == PLACE_DYNAMIC) {
        place = (Place){PLACE_DYNAMIC, place.residue, 0};
    }
    if (tracker->is_settled && place.kind == PLACE_STACK) {
        frame->deepest = MINIMUM(frame->deepest, place.number);
        ARRAY_FOR_EACH(slot, &frame->slots) {
            slot->is_back_chain |= slot->offset == place.number && slot_holder(slot) == PPC_R(1);
        }
    }
    return place;
}

/* The IR takes the condition register apart and puts it together bit by bit, so saving it is easier
 * to see in the instructions. After a call it is no save, since it holds the callee's results too.
 */
static Place moved_conditions(const Tracker *tracker, uint32_t variable, Place place)
{
    enum { FORM = 0xFC0007FE, MFCR = 0x7C000026, MTCRF = 0x7C000120, ONE_FIELD = 1 << 20 };
    const RegisterSet saved = registers_common(SAVED_REGISTERS, CONDITION_REGISTERS);
    if (variable < GENERAL_COUNT ? tracker->state.has_called : !registers_have(saved, variable)) {
        return place;
    }
    uint32_t word = image_word(tracker->function->summaries->program->image, tracker->address);
    if ((word & (FORM | ONE_FIELD)) == MFCR && registers_include(tracker->state.intact, saved)) {
        return (Place){.kind = PLACE_CONDITIONS};
    }
    bool restores = (word & FORM) == MTCRF &&
                    tracker->state.registers[word >> 21 & 31].kind == PLACE_CONDITIONS;
    return restores ? (Place){PLACE_ENTRY, 0, (int32_t)variable} : place;
}

static Place set_variable(Tracker *tracker, IrValue value)
{
    const IrOperation *set = ir_operation(tracker->function, value);
    Place place = tracker->frame->places[set->operands[0]];
    FrameState *state = &tracker->state;
    uint32_t variable = set->variable;
    if (variable >= IR_FIRST_EXTRA_VARIABLE) {
        track_escape(tracker, variable == tracker->function->entry_stack ? (Place){0} : place);
        return place;
    }
    place = place.kind == PLACE_UNKNOWN ? moved_conditions(tracker, variable, place) : place;
    /* A store in the same block takes the value itself, and does not get the register. */
    for (IrValue packed = set->operands[0]; place.kind == PLACE_CONDITIONS && packed;) {
        const IrOperation *source = ir_operation(tracker->function, packed);
        tracker->frame->places[packed] = place;
        packed = source->opcode == IR_CONVERT ? source->operands[0] : 0;
    }
    if (tracker->is_settled) {
        registers_add(&tracker->written, variable);
    }
    if (variable == PPC_R(1)) {
        place = as_stack_pointer(tracker, value, place);
    }
    if (variable >= GENERAL_COUNT) {
        track_escape(tracker, place);
        place = place_is_on_stack(place) ? (Place){0} : place;
    }
    if (followed(state, variable)) {
        return *followed(state, variable) = place;
    }
    (place_is(place, PLACE_ENTRY, (int32_t)variable) ? registers_add
                                                     : registers_remove)(&state->intact, variable);
    return place;
}

static void note_comparison(Tracker *tracker, Place left, Place right)
{
    Place global = left.kind == PLACE_GLOBAL ? left : right;
    if (tracker->is_settled && global.kind == PLACE_GLOBAL && left.kind != PLACE_NUMBER &&
        right.kind != PLACE_NUMBER) {
        ARRAY_PUSH(tracker->function->arena, &tracker->frame->limits, (uint32_t)global.number);
    }
}

static Place compute(Tracker *tracker, const IrOperation *operation)
{
    const Place *places = tracker->frame->places;
    Place left = places[operation->operands[0]], right = places[operation->operands[1]];
    if (operation->opcode == IR_LESS) {
        note_comparison(tracker, left, right);
    }
    Place result = operation->opcode == IR_SELECT
                       ? place_merge(right, places[operation->operands[2]], false)
                       : place_of_result(tracker->function, operation, left, right);
    /* A distance or a few low bits lead nowhere. */
    bool is_harmless =
        operation->type == IR_BOOL || operation->opcode == IR_SUBTRACT ||
        (operation->opcode == IR_AND && right.kind == PLACE_NUMBER && right.number < 0x10000);
    if (operation->opcode == IR_SUBTRACT && !place_is_on_stack(left)) {
        /* Subtracting once more gives the pointer back, with some index. */
        track_escape(tracker, place_plus(right, (Place){0}));
    } else if (!place_is_on_stack(result) && !is_harmless) {
        track_escape(tracker, left);
        track_escape(tracker, right);
    }
    return result;
}

static Place follow_operation(Tracker *tracker, IrValue value)
{
    const IrOperation *operation = ir_operation(tracker->function, value);
    switch ((IrOpcode)operation->opcode) {
    case IR_MARK:
        tracker->address = ir_marked_step(tracker->function, operation).address;
        break;
    case IR_GET:
        return get_variable(tracker, operation->variable);
    case IR_SET:
        return set_variable(tracker, value);
    case IR_LOAD:
        return track_load(tracker, value);
    case IR_STORE:
        track_store(tracker, value);
        break;
    case IR_HELPER:
        track_helper(tracker, operation);
        break;
    case IR_NOP:
    case IR_CALL:
        break;
    default:
        return compute(tracker, operation);
    }
    return (Place){0};
}

static Place after_callee(Place place, int number, const Effects *effects)
{
    if (!(effects->clobbered_words >> number & 1)) {
        place.kind = place.kind == PLACE_ENTRY ? PLACE_ENTRY_WORD : place.kind;
        return place.kind == PLACE_CONDITIONS ? (Place){0} : place;
    }
    if (number == 1) {
        bool is_known = effects->stack_change != STACK_CHANGE_UNKNOWN;
        return is_known ? place_plus(place, place_of_number(effects->stack_change))
                        : (Place){.kind = PLACE_ANYWHERE};
    }
    /* A funclet works out its parent's frame pointer anew, in the same register. */
    bool may_be_kept = place_is_on_stack(place) && !registers_have(VOLATILE_REGISTERS, number);
    return may_be_kept ? place_merge(place, (Place){0}, false) : (Place){0};
}

static void follow_site(Tracker *tracker, const BasicBlock *block)
{
    FrameState *state = &tracker->state;
    Effects effects = site_effects(tracker->function->summaries, block);
    if (block->site == SITE_SETJMP) {
        track_setjmp(tracker, block);
    }
    for (uint32_t set = general_registers(effects.clobbered); set; set &= set - 1) {
        int number = __builtin_ctz(set);
        state->registers[number] = after_callee(state->registers[number], number, &effects);
    }
    state->intact = registers_without(state->intact, effects.clobbered);
    state->has_called = true;
    Place *link = &state->registers[LINK_INDEX];
    if (block->links || registers_have(effects.clobbered, PPC_LR)) {
        *link = (Place){.kind = block->links ? PLACE_RETURN_ADDRESS : PLACE_UNKNOWN};
    }
    if (block->site == SITE_SWITCH_FIBER || block->checks_return) {
        state->registers[1] = place_in_frame(tracker->function, 0);
        *link = (Place){PLACE_ENTRY, 0, PPC_LR};
    }
}

static RegisterSet intact_registers(const FrameState *state, uint32_t *words)
{
    RegisterSet intact = state->intact;
    *words = 0;
    for (int number = 0; number < GENERAL_COUNT; number++) {
        Place place = state->registers[number];
        *words |= (uint32_t)place_is_entry_of(place, number) << number;
        (place_is(place, PLACE_ENTRY, number) ? registers_add : registers_remove)(&intact, number);
    }
    return intact;
}

static bool has_restored(Tracker *tracker)
{
    PPC_FOR_EACH_REGISTER(index, tracker->state.maybe_filled) {
        PpcRegister holder = slot_holder(&tracker->frame->slots.items[index]);
        if (holder != PPC_R(1) && (registers_have(tracker->state.unloaded, index) ||
                                   !place_is_entry_of(get_variable(tracker, holder), holder))) {
            return false;
        }
    }
    return true;
}

static void follow_block(Tracker *tracker, uint32_t index)
{
    Frame *frame = tracker->frame;
    FrameState *state = &tracker->state;
    const BasicBlock *block = &tracker->function->body->blocks.items[index];
    IrBlock range = tracker->function->blocks[index];
    for (IrValue value = range.first; value < range.end; value++) {
        frame->places[value] = follow_operation(tracker, value);
    }
    BlockFrame *result = &frame->blocks[index];
    result->stack = state->registers[1];
    result->link = state->registers[LINK_INDEX];
    if (tracker->is_settled && (block->site != SITE_NONE || block->exit == EXIT_RETURN)) {
        track_registers_shown(tracker, result);
        result->passes_local = state->registers[3].kind == PLACE_STACK;
        result->has_restored = block->is_default && has_restored(tracker);
        PPC_FOR_EACH_REGISTER(slot, block->is_tail && block->site == SITE_THROUGH_CTR
                                        ? state->unloaded
                                        : NO_REGISTERS) {
            registers_add(&frame->left_saves, slot_holder(&frame->slots.items[slot]));
        }
        frame->has_site |= block->site != SITE_NONE;
        frame->is_private &= result->stack.kind == PLACE_STACK &&
                             (block->exit != EXIT_RETURN || result->stack.number == 0);
        frame->misaligns_stack |= block->site != SITE_NONE && !block_switches_context(block) &&
                                  result->stack.residue != RESIDUE_KNOWN;
    }
    if (block->site != SITE_NONE) {
        follow_site(tracker, block);
    }
    result->stack_after = state->registers[1];
    result->link_after = state->registers[LINK_INDEX];
    if (tracker->is_settled && block->exit == EXIT_RETURN && !block->hook_returns) {
        uint32_t words;
        frame->preserved = registers_common(frame->preserved, intact_registers(state, &words));
        frame->preserved_words &= words;
    }
}

static bool merge_place(Place *known, Place other, bool is_loop)
{
    Place old = *known;
    if (!place_is(old, other.kind, other.number) || old.residue != other.residue) {
        *known = place_merge(old, other, is_loop);
    }
    return !place_is(old, known->kind, known->number) || old.residue != known->residue;
}

static bool merge_state(FrameState *target, const FrameState *source, bool is_loop)
{
    if (!target->reached) {
        *target = *source;
        return true;
    }
    bool changed = !registers_include(source->intact, target->intact) ||
                   !registers_include(source->filled, target->filled) ||
                   source->has_called > target->has_called;
    target->has_called |= source->has_called;
    target->intact = registers_common(target->intact, source->intact);
    target->filled = registers_common(target->filled, source->filled);
    changed |= registers_grow(&target->maybe_filled, source->maybe_filled);
    changed |= registers_grow(&target->unloaded, source->unloaded);
    changed |= merge_place(&target->top, source->top, is_loop);
    for (int number = 0; number < FOLLOWED_COUNT; number++) {
        changed |= merge_place(&target->registers[number], source->registers[number], is_loop);
    }
    Place *stack = &target->registers[1];
    *stack = stack->kind == PLACE_INDEXED ? (Place){PLACE_DYNAMIC, stack->residue, 0} : *stack;
    return changed;
}

static FrameState state_on_entry(const IrFunction *function)
{
    FrameState state = {.intact = ALL_REGISTERS, .reached = true};
    for (int number = 0; number < FOLLOWED_COUNT; number++) {
        state.registers[number] = (Place){PLACE_ENTRY, 0, number == LINK_INDEX ? PPC_LR : number};
    }
    for (int number = 0; function->given_places && number < GENERAL_COUNT; number++) {
        Place given = function->given_places[number];
        state.registers[number] = place_is_on_stack(given) ? given : state.registers[number];
    }
    state.registers[1] = state.top = place_in_frame(function, 0);
    return state;
}

static const FrameState *settle_states(Tracker *tracker)
{
    const Body *body = tracker->function->body;
    FrameState *states = ARENA_NEW(tracker->function->arena, FrameState, body->blocks.count);
    states[0] = state_on_entry(tracker->function);
    Flow flow = flow_start(tracker->function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        tracker->state = states[index];
        follow_block(tracker, index);
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            if (merge_state(&states[*successor], &tracker->state,
                            body->blocks.items[*successor].heads_loop)) {
                flow_revisit(&flow, *successor);
            }
        }
    }
    return states;
}

const Frame *frame_analyze(IrFunction *function)
{
    if (function->frame) {
        return function->frame;
    }
    Arena *arena = function->arena;
    const Body *body = function->body;
    Frame *frame = ARENA_NEW(arena, Frame, 1);
    *frame = (Frame){.places = ARENA_NEW(arena, Place, function->operations.count),
                     .slot_numbers = ARENA_NEW(arena, uint8_t, function->operations.count),
                     .blocks = ARENA_NEW(arena, BlockFrame, body->blocks.count),
                     .preserved = ALL_REGISTERS,
                     .preserved_words = UINT32_MAX,
                     .is_private = !body->handler}; /* Funclets reach into their parent's frame. */
    Tracker tracker = {.function = function, .frame = frame, .address = function->source->address};
    const FrameState *states = settle_states(&tracker);
    tracker.is_settled = true;
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        tracker.state = states[body->postorder.items[position]];
        follow_block(&tracker, body->postorder.items[position]);
    }
    ARRAY_FOR_EACH(step, &body->steps) {
        /* A ladder saves all the registers from one on, whichever of them the function writes. */
        if (step->from_ladder && !body->blocks.items[0].reaches_return) {
            tracker.written = ALL_REGISTERS;
        }
    }
    track_conclusions(&tracker, body->blocks.items[0].reaches_return);
    return function->frame = frame;
}
