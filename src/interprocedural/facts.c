/* What one function does by itself, read off its IR. */
#include "interprocedural/solver.h"
#include "ir/builder.h"
#include "lift/lift.h"
#include "ppc/convention.h"

typedef struct {
    const IrFunction *function;
    const Frame *frame;
    LocalFacts *facts;
    bool *needed; /* For each value */
} Gatherer;

/* If the value only adds to a sticky bit, marks what it adds. */
static bool adds_to_sticky_bit(Gatherer *gatherer, IrValue value, PpcRegister bit)
{
    const IrOperation *operation = ir_operation(gatherer->function, value);
    for (; operation->opcode == IR_OR;
         operation = ir_operation(gatherer->function, operation->operands[0])) {
        gatherer->needed[operation->operands[1]] = true;
    }
    return operation->opcode == IR_GET && operation->variable == bit;
}

/* Of the last write of a register in its block. Returns whether its value counts as read. */
static bool note_write(Gatherer *gatherer, BlockFacts *block, IrValue set)
{
    const IrOperation *operation = ir_operation(gatherer->function, set);
    PpcRegister target = operation->variable;
    Place place = gatherer->frame->places[set];
    if (registers_have(STICKY_BITS, target) &&
        adds_to_sticky_bit(gatherer, operation->operands[0], target)) {
        return false;
    }
    registers_add(&block->writes, target);
    if (place_is_entry_of(place, target)) {
        registers_add(&block->restores, target);
    } else if (target < PPC_F0 && place_is_entry_of(place, PPC_LR)) {
        block->link_holders |= 1U << target;
    } else if (target < PPC_F0 && place.kind == PLACE_CONDITIONS) {
        block->condition_holders |= 1U << target;
    } else {
        gatherer->facts->sets_wide_link |=
            target == PPC_LR &&
            ir_known_zeros(gatherer->function, operation->operands[0]) >> 32 != UINT32_MAX;
        return true;
    }
    return false;
}

/* The slot of a saved register that the operation fills or reads, or null. */
static const Slot *save_of(const Frame *frame, IrValue value)
{
    uint8_t number = frame->slot_numbers[value];
    const Slot *slot = number ? &frame->slots.items[number - 1] : NULL;
    return slot && slot->is_save && slot_holder(slot) != PPC_R(1) ? slot : NULL;
}

/* The argument register that a variadic function spills here, whether or not it was passed. */
static PpcRegister spilled_argument(const Frame *frame, const IrOperation *store)
{
    Place address = frame->places[store->operands[0]], value = frame->places[store->operands[1]];
    bool spills = store->opcode == IR_STORE && address.kind == PLACE_STACK &&
                  (frame->starts_argument_list || (address.number >= 0 && store->size == 8)) &&
                  value.kind == PLACE_ENTRY && registers_have(ARGUMENT_REGISTERS, value.number);
    return spills ? (PpcRegister)value.number : PPC_NO_REGISTER;
}

/* Whether the call goes to an address that is neither a constant nor simply fetched. */
static bool is_target_computed(const Gatherer *gatherer, const IrOperation *call)
{
    const BasicBlock *block = &call->call->block;
    if (!(block->links || block->site == SITE_THROUGH_CTR) || block->is_default) {
        return false;
    }
    IrValue target = call->operands[0];
    const IrOperation *source = ir_operation(gatherer->function, target);
    while (source->opcode == IR_CONVERT || source->opcode == IR_AND) {
        target = source->operands[0];
        source = ir_operation(gatherer->function, target);
    }
    return target && source->opcode != IR_LOAD && source->opcode != IR_GET &&
           gatherer->frame->places[target].kind != PLACE_NUMBER;
}

/* The entry is often empty. */
static uint32_t first_block(const Body *body)
{
    Uint32Array successors = graph_successors(&body->flow, 0);
    return body->blocks.items[0].step_count == 0 && successors.count == 1 ? successors.items[0] : 0;
}

static RegisterSet gather_block(Gatherer *gatherer, uint32_t index)
{
    const IrFunction *function = gatherer->function;
    BlockFacts *facts = &gatherer->facts->blocks[index];
    IrBlock block = function->blocks[index];
    bool *needed = gatherer->needed;
    RegisterSet written = {0}, packed = {0}; /* The latter go into a copy of the conditions */
    needed[block.exit_value] = true;
    for (IrValue value = block.end; value-- > block.first;) {
        const IrOperation *operation = ir_operation(function, value);
        const Slot *save = save_of(gatherer->frame, value);
        bool is_register = operation->variable < IR_FIRST_EXTRA_VARIABLE;
        if (save) {
            /* Without a call, nothing can make the function keep the slot in memory later on. */
            needed[operation->operands[0]] |=
                !gatherer->frame->is_private || gatherer->frame->has_site;
            if (needed[value]) {
                registers_add(&gatherer->facts->entry_reads, slot_holder(save));
            }
            continue;
        }
        PpcRegister spilled = spilled_argument(gatherer->frame, operation);
        if (spilled != PPC_NO_REGISTER) {
            needed[operation->operands[0]] = true;
            registers_add(&gatherer->facts->entry_reads, spilled);
            continue;
        }
        gatherer->facts->computes_target |=
            operation->opcode == IR_CALL && is_target_computed(gatherer, operation);
        if (operation->opcode == IR_SET && is_register) {
            needed[value] =
                !registers_have(written, operation->variable) && note_write(gatherer, facts, value);
            needed[value] |= registers_have(packed, operation->variable);
            registers_add(&written, operation->variable);
            packed = gatherer->frame->places[value].kind == PLACE_CONDITIONS ? CONDITION_REGISTERS
                                                                             : packed;
        } else if (operation->opcode == IR_SET || ir_has_effect(operation)) {
            needed[value] = true;
        }
        if (needed[value] && operation->opcode == IR_GET && is_register) {
            registers_add(&facts->reads, operation->variable);
        }
        IR_FOR_EACH_OPERAND(operand, operation) {
            needed[*operand] |= needed[value];
        }
    }
    if (index == first_block(function->body)) {
        RegisterSet replaced = registers_without(written, facts->restores);
        gatherer->facts->packed_conditions =
            registers_union(packed, registers_without(CONDITION_REGISTERS, replaced));
    }
    return written;
}

static Uint32Array copy_numbers(Arena *arena, Uint32Array numbers)
{
    numbers.items = arena_copy(arena, numbers.items, numbers.count * sizeof *numbers.items);
    return numbers;
}

static const Body *keep_body(Worker *worker, const Body *changed)
{
    Body *body = body_copy(&worker->temporary, changed);
    EdgeArray edges = body_edges(&worker->scratch, changed);
    body_set_flow(body, &edges, &worker->temporary, &worker->scratch);
    return body;
}

static Frame keep_frame(Arena *arena, const Frame *analysed, uint32_t block_count)
{
    Frame frame = *analysed;
    frame.places = NULL;
    frame.slot_numbers = NULL;
    frame.checks.count = 0;
    frame.slots.items = arena_copy(arena, frame.slots.items, frame.slots.count * sizeof(Slot));
    frame.blocks = arena_copy(arena, frame.blocks, block_count * sizeof(BlockFrame));
    frame.markers = copy_numbers(arena, frame.markers);
    frame.limits = copy_numbers(arena, frame.limits);
    return frame;
}

void facts_gather(Solver *solver, Worker *worker, uint32_t index)
{
    const Summary *summary = &solver->summaries->items[index];
    LocalFacts *facts = &solver->facts[index];
    IrFunction function =
        lift_function(&worker->scratch, solver->summaries, solver_function(solver, index), summary);
    frame_lower_returns(&function);
    const Frame *frame = frame_analyze(&function);
    const Body *body = function.body;
    *facts = (LocalFacts){.body = function.entry_stack ? keep_body(worker, body) : &summary->body,
                          .blocks = ARENA_NEW(&worker->temporary, BlockFacts, body->blocks.count),
                          .frame = keep_frame(&worker->temporary, frame, body->blocks.count)};
    Gatherer gatherer = {&function, frame, facts,
                         ARENA_NEW(&worker->scratch, bool, function.operations.count)};
    bool hands_link_on = false;
    ARRAY_FOR_EACH(position, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*position];
        RegisterSet written = gather_block(&gatherer, *position);
        registers_grow(&facts->written, block->reaches_return ? written : NO_REGISTERS);
        const Summary *callee = site_callee(solver->summaries, block);
        if (callee && block->site != SITE_DIRECT) {
            facts->calls[callee - solver_targets(solver, 0)] = true;
        }
        hands_link_on |= (block->site == SITE_DIRECT || block->site == SITE_THROUGH_CTR) &&
                         !block->links && frame->blocks[*position].link.kind == PLACE_UNKNOWN;
    }
    facts->sets_wide_link &= hands_link_on;
    if (body->handler) {
        registers_add(&facts->entry_reads, PPC_R(1)); /* Handlers know a frame by it. */
    }
}
