/* Between calls a register is in its variable, in the context, or in both. It is "dirty" while only
 * the variable has it. */
#include "opt/opt.h"
#include "summary/register_sets.h"

typedef struct {
    RegisterSet gets, sets;
    const Transfer *call;              /* The block's last operation, if it is one */
    RegisterSet needed_in, needed_out; /* From either place */
    RegisterSet local_in, local_out;   /* From the variable */
    RegisterSet dirty_in, dirty_out;
    RegisterSet kept; /* In variables across the call, because it may overwrite the context's */
} BlockState;

typedef struct {
    IrFunction *function;
    const Convention *convention;
    BlockState *blocks;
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
    const VariableSet *live_in = opt_remove_dead_code(function);
    /* What is only ever offered, and was never ours, is not worth rescuing from an override. */
    RegisterSet ours =
        registers_union(STACK_AND_LINK, registers_union(function->summary->demanded,
                                                        placement->convention->parameters));
    registers_grow(&ours, registers_common(placement->convention->outputs, SAVED_REGISTERS));
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        BlockState *state = &placement->blocks[*index];
        scan_block(function, function->blocks[*index], state);
        state->needed_in = live_in[*index].registers;
        state->needed_out = opt_live_out(function, live_in, *index).registers;
        registers_grow(&ours, registers_union(state->gets, state->sets));
        if (state->call) {
            registers_grow(&ours, state->call->used);
        }
    }
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        BlockState *state = &placement->blocks[*index];
        if (state->call) {
            state->kept =
                registers_common(registers_common(state->needed_out, state->call->disturbed), ours);
        }
    }
}

static void find_local_liveness(Placement *placement)
{
    const Body *body = placement->function->body;
    Flow flow = flow_start(placement->function->arena, body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        BlockState *state = &placement->blocks[index];
        if (body->nodes.items[index].exit == EXIT_RETURN) {
            state->local_out = registers_of(placement->convention->result);
        }
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            registers_grow(&state->local_out, placement->blocks[*successor].local_in);
        }
        RegisterSet live = state->local_out;
        if (state->call) {
            live =
                registers_union(registers_without(live, state->call->changes),
                                registers_union(state->kept, state->call->convention.parameters));
        }
        live = registers_union(state->gets, registers_without(live, state->sets));
        if (registers_grow(&state->local_in, live)) {
            flow_revisit_predecessors(&flow, index);
        }
    }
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
        registers_union(state->local_out, registers_union(call->changes, state->kept));
    RegisterSet later = registers_union(registers_common(state->needed_out, call->carried),
                                        registers_without(state->needed_out, elsewhere));
    return registers_common(dirty_before_call(state), registers_union(call->stored, later));
}

static RegisterSet dirty_at_end(const BlockState *state)
{
    RegisterSet dirty = dirty_before_call(state);
    if (state->call) {
        dirty = registers_without(dirty,
                                  registers_union(stores_before_call(state), state->call->changes));
        dirty = registers_union(
            dirty, registers_union(state->kept, registers_of(state->call->convention.result)));
    }
    return registers_common(dirty, state->needed_out);
}

/* Where paths meet, a register stays dirty if every path has it in its variable anyway. */
static void find_dirty_registers(Placement *placement)
{
    const Body *body = placement->function->body;
    placement->blocks[0].dirty_in = placement->convention->parameters;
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

static void write_context(IrBuilder *builder, RegisterSet set)
{
    PPC_FOR_EACH_REGISTER(member, set) {
        IrValue value = ir_get(builder, member);
        ir_add(builder, (IrOperation){IR_WRITE_CONTEXT, IR_VOID, 1, .operands = {value},
                                      .variable = member});
    }
}

static void receive(IrBuilder *builder, IrOpcode source, PpcRegister member)
{
    ir_set(builder, member,
           ir_add(builder, (IrOperation){source, ir_register_type(member), .variable = member}));
}

static void read_context(IrBuilder *builder, RegisterSet set)
{
    PPC_FOR_EACH_REGISTER(member, set) {
        receive(builder, IR_READ_CONTEXT, member);
    }
}

static IrValue expand_call(IrBuilder *builder, IrValue old_value, void *context)
{
    if (ir_operation(&builder->old, old_value)->opcode != IR_CALL) {
        return ir_copy(builder, old_value, NULL);
    }
    const BlockState *state = context;
    const Convention *convention = &state->call->convention;
    write_context(builder, stores_before_call(state));
    PPC_FOR_EACH_REGISTER(member, convention->parameters) {
        ir_add_unary(builder, IR_ARGUMENT, IR_VOID, ir_get(builder, member));
    }
    IrValue call = ir_copy(builder, old_value, NULL);
    if (convention->result != PPC_NO_REGISTER) {
        ir_set(builder, convention->result, call);
    }
    RegisterSet reloaded = registers_common(state->local_out, state->call->changes);
    read_context(builder, registers_without(reloaded, registers_of(convention->result)));
    return call;
}

static RegisterSet stores_on_leaving(const Placement *placement, uint32_t index)
{
    const Body *body = placement->function->body;
    RegisterSet wanted = {0};
    if (body->nodes.items[index].exit == EXIT_RETURN) {
        wanted = registers_without(placement->convention->outputs,
                                   registers_of(placement->convention->result));
    }
    GRAPH_FOR_EACH(successor, &body->flow, index) {
        const BlockState *next = &placement->blocks[*successor];
        registers_grow(&wanted, registers_without(next->needed_in, next->dirty_in));
    }
    return registers_common(wanted, placement->blocks[index].dirty_out);
}

static void rebuild_block(Placement *placement, uint32_t index)
{
    IrBuilder *builder = &placement->builder;
    const Convention *convention = placement->convention;
    BlockState *state = &placement->blocks[index];
    ir_begin_block(builder);
    if (index == 0) {
        PPC_FOR_EACH_REGISTER(member, convention->parameters) {
            receive(builder, IR_PARAMETER, member);
        }
        read_context(builder, registers_without(state->local_in, convention->parameters));
    }
    IrValue exit_value = ir_rewrite_block(builder, index, expand_call, state);
    write_context(builder, stores_on_leaving(placement, index));
    bool gives_result = placement->function->body->nodes.items[index].exit == EXIT_RETURN &&
                        convention->result != PPC_NO_REGISTER;
    ir_end_block(builder, index, gives_result ? ir_get(builder, convention->result) : exit_value);
}

void opt_place_context_traffic(IrFunction *function)
{
    const Body *body = function->body;
    Placement placement = {.function = function,
                           .convention = &function->summary->convention,
                           .blocks = ARENA_NEW(function->arena, BlockState, body->nodes.count)};
    scan_function(&placement);
    find_local_liveness(&placement);
    find_dirty_registers(&placement);
    ir_start(&placement.builder, function);
    ARRAY_FOR_EACH(index, &body->postorder) {
        rebuild_block(&placement, *index);
    }
    function->has_context_traffic = true;
}
