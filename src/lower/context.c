/* A register is "dirty" while only its variable has it. */
#include "lower/context.h"

#include "lower/borrowing.h"
#include "opt/opt.h"
#include "ppc/convention.h"

typedef struct {
    RegisterSet gets, sets;
    const Transfer *call;              /* The block's last operation, if it is one */
    RegisterSet needed_in, needed_out; /* From either place */
    RegisterSet local_in, local_out;   /* From the variable */
    RegisterSet dirty_in, dirty_out;
    RegisterSet kept; /* In variables across the call, because it may overwrite the context's */
    RegisterSet unstored_in, call_stores, exit_stores;
} BlockState;

typedef struct {
    IrFunction *function;
    const Signature *signature;
    BlockState *blocks;
    Borrowing *borrowings; /* For each block */
    RegisterSet borrowed;
    uint32_t index; /* Of the block that is being rebuilt */
    IrBuilder builder;
} Placement;

static void scan_block(const IrFunction *function, IrBlock block, BlockState *state)
{
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_CALL) {
            state->call = &operation->call->transfer;
        } else if ((operation->opcode == IR_GET || operation->opcode == IR_SET) &&
                   operation->variable < IR_FIRST_EXTRA_VARIABLE) {
            registers_add(operation->opcode == IR_GET ? &state->gets : &state->sets,
                          operation->variable);
        }
    }
}

static void scan_function(Placement *placement)
{
    IrFunction *function = placement->function;
    const Liveness *liveness = opt_remove_dead_code(function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        BlockState *state = &placement->blocks[*index];
        scan_block(function, function->blocks[*index], state);
        state->needed_in = liveness->live_in[*index].registers;
        state->needed_out = liveness_after(liveness, *index).registers;
        if (state->call) {
            state->kept = registers_common(state->needed_out, state->call->disturbed);
        }
    }
}

static void cross_block(void *context, uint32_t index, VariableSet *variables)
{
    BlockState *state = (BlockState *)context + index;
    RegisterSet live = state->local_out = variables->registers;
    if (state->call) {
        live = registers_union(registers_without(live, state->call->clobbered),
                               registers_union(state->kept, state->call->signature.parameters));
    }
    variables->registers = state->local_in =
        registers_union(state->gets, registers_without(live, state->sets));
}

static RegisterSet dirty_before_call(const BlockState *state)
{
    return registers_union(state->dirty_in, state->sets);
}

/* Besides what the callee wants, this is what later code wants only from the context: storing it
 * now spares the host a register across the call. */
static RegisterSet stores_before_call(const BlockState *state)
{
    const Transfer *call = state->call;
    RegisterSet elsewhere =
        registers_union(state->local_out, registers_union(call->clobbered, state->kept));
    RegisterSet later = registers_union(registers_common(state->needed_out, call->surviving),
                                        registers_without(state->needed_out, elsewhere));
    return registers_common(dirty_before_call(state), registers_union(call->stored, later));
}

static RegisterSet after_call(const BlockState *state, RegisterSet dirty)
{
    dirty = registers_without(dirty,
                              registers_union(stores_before_call(state), state->call->clobbered));
    return registers_union(
        dirty, registers_union(state->kept, registers_of(state->call->signature.result)));
}

static RegisterSet dirty_at_end(const BlockState *state)
{
    RegisterSet dirty = dirty_before_call(state);
    return registers_common(state->call ? after_call(state, dirty) : dirty, state->needed_out);
}

/* Where paths meet, a register stays dirty if every path has it in its variable anyway. */
static void find_dirty_registers(Placement *placement)
{
    const Body *body = placement->function->body;
    placement->blocks[0].dirty_in = placement->signature->parameters;
    Flow flow = flow_start(placement->function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        BlockState *state = &placement->blocks[index];
        RegisterSet always = index ? ALL_REGISTERS : NO_REGISTERS, ever = {0};
        GRAPH_FOR_EACH(predecessor, &body->predecessors, index) {
            always = registers_common(always, placement->blocks[*predecessor].dirty_out);
            registers_grow(&ever, placement->blocks[*predecessor].dirty_out);
        }
        registers_grow(&state->dirty_in,
                       registers_union(always, registers_common(ever, state->local_in)));
        if (registers_grow(&state->dirty_out, dirty_at_end(state))) {
            GRAPH_FOR_EACH(successor, &body->flow, index) {
                flow_revisit(&flow, *successor);
            }
        }
    }
}

static RegisterSet stores_on_leaving(const Placement *placement, uint32_t index)
{
    const Body *body = placement->function->body;
    RegisterSet wanted = {0};
    if (body->blocks.items[index].exit == EXIT_RETURN) {
        wanted = registers_without(placement->signature->outputs,
                                   registers_of(placement->signature->result));
    }
    GRAPH_FOR_EACH(successor, &body->flow, index) {
        const BlockState *next = &placement->blocks[*successor];
        registers_grow(&wanted, registers_without(next->needed_in, next->dirty_in));
    }
    return registers_common(wanted, placement->blocks[index].dirty_out);
}

/* A store that one successor of a branch needs serves the other too, though the plan has the
 * register dirty there. Such stores are not repeated. */
static void drop_repeated_stores(Placement *placement)
{
    const Body *body = placement->function->body;
    placement->blocks[0].unstored_in = placement->signature->parameters;
    Flow flow = flow_start(placement->function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        BlockState *state = &placement->blocks[index];
        RegisterSet unstored = registers_union(state->unstored_in, state->sets);
        if (state->call) {
            state->call_stores = registers_common(unstored, stores_before_call(state));
            unstored = after_call(state, unstored);
        }
        state->exit_stores = registers_common(unstored, stores_on_leaving(placement, index));
        unstored = registers_without(unstored, state->exit_stores);
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            if (registers_grow(&placement->blocks[*successor].unstored_in, unstored)) {
                flow_revisit(&flow, *successor);
            }
        }
    }
}

static void plan_borrowing(Placement *placement)
{
    IrFunction *function = placement->function;
    const Body *body = function->body;
    RegisterSet borrowable = function->summary->borrowed;
    ARRAY_FOR_EACH(index, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*index];
        const BlockState *state = &placement->blocks[*index];
        RegisterSet written = registers_union(state->call_stores, state->exit_stores);
        registers_grow(&written, site_effects(function->summaries, block).clobbered);
        /* Resuming after an exception puts the function's own values there. */
        if (body->landing && (*index == 0 || block->site == SITE_RESUME)) {
            written = ALL_REGISTERS;
        }
        written = registers_common(written, block->reaches_return ? borrowable : NO_REGISTERS);
        registers_grow(&placement->borrowed, written);
        placement->borrowings[*index] = (Borrowing){
            .overwrites = !registers_empty(written),
            .consults = state->call && registers_overlap(registers_union(state->call->stored,
                                                                         state->call->clobbered),
                                                         borrowable)};
    }
    lower_plan_borrowing(function, placement->borrowings);
}

static void set_aside(Placement *placement, bool is_due)
{
    IrBuilder *builder = &placement->builder;
    PPC_FOR_EACH_REGISTER(member, is_due ? placement->borrowed : NO_REGISTERS) {
        ir_set_variable(builder, ir_borrowing_variable(builder->function, member),
                        ir_add(builder, (IrOperation){IR_READ_CONTEXT, ir_register_type(member),
                                                      .variable = member}));
    }
}

static void put_back(Placement *placement, bool is_due)
{
    IrBuilder *builder = &placement->builder;
    PPC_FOR_EACH_REGISTER(member, is_due ? placement->borrowed : NO_REGISTERS) {
        IrValue value = ir_get_variable(builder, ir_borrowing_variable(builder->function, member),
                                        ir_register_type(member));
        ir_add(builder, (IrOperation){IR_WRITE_CONTEXT, IR_VOID, 1, .operands = {value},
                                      .variable = member});
    }
}

static void write_context(IrBuilder *builder, RegisterSet set)
{
    PPC_FOR_EACH_REGISTER(member, set) {
        IrValue value = ir_get(builder, member);
        ir_add(builder, (IrOperation){IR_WRITE_CONTEXT, IR_VOID, 1, .operands = {value},
                                      .variable = member});
    }
}

static void receive(IrBuilder *builder, PpcRegister member, IrValue value)
{
    ir_set(builder, member, ir_resize(builder, ir_register_type(member), value));
}

static IrValue hand_over(IrBuilder *builder, const Signature *signature, PpcRegister member)
{
    return ir_resize(builder, signature_type(signature, member), ir_get(builder, member));
}

static void read_context(IrBuilder *builder, RegisterSet set)
{
    PPC_FOR_EACH_REGISTER(member, set) {
        receive(builder, member,
                ir_add(builder, (IrOperation){IR_READ_CONTEXT, ir_register_type(member),
                                              .variable = member}));
    }
}

static IrValue expand_call(IrBuilder *builder, IrValue old_value, void *context)
{
    if (ir_operation(&builder->old, old_value)->opcode != IR_CALL) {
        return ir_copy(builder, old_value, NULL);
    }
    Placement *placement = context;
    const BlockState *state = &placement->blocks[placement->index];
    const Signature *signature = &state->call->signature;
    write_context(builder, state->call_stores);
    if (state->call->is_guaranteed_tail) {
        put_back(placement, placement->borrowings[placement->index].puts_back);
        placement->borrowings[placement->index].puts_back = false;
    }
    PPC_FOR_EACH_REGISTER(member, signature->parameters) {
        ir_add_unary(builder, IR_ARGUMENT, IR_VOID, hand_over(builder, signature, member));
    }
    IrValue call = ir_copy(builder, old_value, NULL);
    if (signature->result != PPC_NO_REGISTER) {
        receive(builder, signature->result, call);
    }
    RegisterSet reloaded = registers_common(state->local_out, state->call->clobbered);
    read_context(builder, registers_without(reloaded, registers_of(signature->result)));
    return call;
}

static void rebuild_block(Placement *placement, uint32_t index)
{
    IrBuilder *builder = &placement->builder;
    const Signature *signature = placement->signature;
    BlockState *state = &placement->blocks[index];
    const Borrowing *borrowing = &placement->borrowings[index];
    placement->index = index;
    ir_begin_block(builder);
    set_aside(placement, borrowing->sets_aside_first);
    if (index == 0) {
        PPC_FOR_EACH_REGISTER(member, signature->parameters) {
            receive(builder, member,
                    ir_add(builder, (IrOperation){IR_PARAMETER, signature_type(signature, member),
                                                  .variable = member}));
        }
        read_context(builder, registers_without(state->local_in, signature->parameters));
    }
    IrValue exit_value = ir_rewrite_block(builder, index, expand_call, placement);
    write_context(builder, state->exit_stores);
    set_aside(placement, borrowing->sets_aside_last);
    put_back(placement, borrowing->puts_back);
    bool gives_result = placement->function->body->blocks.items[index].exit == EXIT_RETURN &&
                        signature->result != PPC_NO_REGISTER;
    ir_end_block(builder, index,
                 gives_result ? hand_over(builder, signature, signature->result) : exit_value);
}

void lower_context_traffic(IrFunction *function)
{
    const Body *body = function->body;
    bool borrows = !registers_empty(function->summary->borrowed);
    uint32_t room = body->blocks.count * (borrows ? 2 : 1);
    Placement placement = {.function = function,
                           .signature = &function->summary->signature,
                           .blocks = ARENA_NEW(function->arena, BlockState, room),
                           .borrowings = ARENA_NEW(function->arena, Borrowing, room)};
    scan_function(&placement);
    VariableSet result = {.registers = registers_of(placement.signature->result)};
    liveness_solve(function->arena, body, result, cross_block, placement.blocks);
    find_dirty_registers(&placement);
    drop_repeated_stores(&placement);
    if (borrows) {
        plan_borrowing(&placement);
    }
    ir_start(&placement.builder, function);
    ARRAY_FOR_EACH(index, &body->postorder) {
        rebuild_block(&placement, *index);
    }
    function->has_context_traffic = true;
}
