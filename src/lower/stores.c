/* Which registers each block writes to the context, and which it keeps in variables. */
#include "lower/plan.h"
#include "opt/opt.h"
#include "ppc/convention.h"

static void scan_block(const IrFunction *function, IrBlock range, BlockPlan *block)
{
    for (IrValue value = range.first; value < range.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_CALL) {
            block->call = &operation->call->transfer;
        } else if ((operation->opcode == IR_GET || operation->opcode == IR_SET) &&
                   operation->variable < IR_FIRST_EXTRA_VARIABLE) {
            registers_add(operation->opcode == IR_GET ? &block->gets : &block->sets,
                          operation->variable);
        }
    }
}

static void scan_function(Plan *plan)
{
    IrFunction *function = plan->function;
    const Liveness *liveness = opt_remove_dead_code(function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        BlockPlan *block = &plan->blocks[*index];
        scan_block(function, function->blocks[*index], block);
        block->needed_in = liveness->live_in[*index].registers;
        block->needed_out = liveness_after(liveness, *index).registers;
        if (block->call) {
            block->kept = registers_common(block->needed_out, block->call->disturbed);
        }
    }
}

static void cross_block(void *context, uint32_t index, VariableSet *variables)
{
    BlockPlan *block = (BlockPlan *)context + index;
    RegisterSet live = block->local_out = variables->registers;
    if (block->call) {
        live = registers_union(registers_without(live, block->call->clobbered),
                               registers_union(block->kept, block->call->signature.parameters));
    }
    variables->registers = block->local_in =
        registers_union(block->gets, registers_without(live, block->sets));
}

static RegisterSet dirty_before_call(const BlockPlan *block)
{
    return registers_union(block->dirty_in, block->sets);
}

/* Besides what the callee wants, this is what later code wants only from the context: storing it
 * now spares the host a register across the call. */
static RegisterSet stores_before_call(const BlockPlan *block)
{
    const Transfer *call = block->call;
    RegisterSet elsewhere =
        registers_union(block->local_out, registers_union(call->clobbered, block->kept));
    RegisterSet later = registers_union(registers_common(block->needed_out, call->surviving),
                                        registers_without(block->needed_out, elsewhere));
    return registers_common(dirty_before_call(block), registers_union(call->stored, later));
}

static RegisterSet after_call(const BlockPlan *block, RegisterSet dirty)
{
    dirty = registers_without(dirty,
                              registers_union(stores_before_call(block), block->call->clobbered));
    return registers_union(
        dirty, registers_union(block->kept, registers_of(block->call->signature.result)));
}

static RegisterSet dirty_at_end(const BlockPlan *block)
{
    RegisterSet dirty = dirty_before_call(block);
    return registers_common(block->call ? after_call(block, dirty) : dirty,
                            registers_without(block->needed_out, block->early));
}

/* Where paths meet, a register stays dirty if every path has it in its variable anyway. */
static void find_dirty_registers(Plan *plan)
{
    const Body *body = plan->function->body;
    plan->blocks[0].dirty_in = plan->signature->parameters;
    Flow flow = flow_start(plan->function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        BlockPlan *block = &plan->blocks[index];
        RegisterSet always = index ? ALL_REGISTERS : NO_REGISTERS, ever = {0};
        GRAPH_FOR_EACH(predecessor, &body->predecessors, index) {
            always = registers_common(always, plan->blocks[*predecessor].dirty_out);
            registers_grow(&ever, plan->blocks[*predecessor].dirty_out);
        }
        registers_grow(&block->dirty_in,
                       registers_union(always, registers_common(ever, block->local_in)));
        if (registers_grow(&block->dirty_out, dirty_at_end(block))) {
            GRAPH_FOR_EACH(successor, &body->flow, index) {
                flow_revisit(&flow, *successor);
            }
        }
    }
}

static RegisterSet stores_on_leaving(const Plan *plan, uint32_t index)
{
    const Body *body = plan->function->body;
    RegisterSet wanted = {0};
    if (body->blocks.items[index].exit == EXIT_RETURN) {
        wanted = registers_without(plan->signature->outputs, registers_of(plan->signature->result));
    }
    GRAPH_FOR_EACH(successor, &body->flow, index) {
        const BlockPlan *next = &plan->blocks[*successor];
        registers_grow(&wanted, registers_without(next->needed_in, next->dirty_in));
    }
    return registers_common(wanted, plan->blocks[index].dirty_out);
}

/* A store that one successor of a branch needs serves the other too, though the plan has the
 * register dirty there. Such stores are not repeated. */
static void drop_repeated_stores(Plan *plan)
{
    const Body *body = plan->function->body;
    plan->blocks[0].unstored_in = plan->signature->parameters;
    Flow flow = flow_start(plan->function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        BlockPlan *block = &plan->blocks[index];
        RegisterSet unstored = registers_union(block->unstored_in, block->sets);
        if (block->call) {
            block->call_stores = registers_common(unstored, stores_before_call(block));
            unstored = after_call(block, unstored);
        }
        block->exit_stores = registers_common(
            unstored, registers_union(block->early, stores_on_leaving(plan, index)));
        unstored = registers_without(unstored, block->exit_stores);
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            if (registers_grow(&plan->blocks[*successor].unstored_in, unstored)) {
                flow_revisit(&flow, *successor);
            }
        }
    }
}

static void place_stores(Plan *plan)
{
    ARRAY_FOR_EACH(index, &plan->function->body->postorder) {
        BlockPlan *block = &plan->blocks[*index];
        block->dirty_in = block->dirty_out = block->unstored_in = NO_REGISTERS;
    }
    find_dirty_registers(plan);
    drop_repeated_stores(plan);
}

static void find_fresh_registers(void *context, uint32_t index, VariableSet *variables)
{
    BlockPlan *block = (BlockPlan *)context + index;
    RegisterSet wanted = variables->registers;
    block->fresh = registers_common(wanted, block->sets);
    if (block->call) {
        block->fresh = registers_without(block->fresh, block->call->clobbered);
        RegisterSet replaced = registers_without(block->call->clobbered, block->call->surviving);
        wanted = registers_union(registers_without(wanted, replaced), block->call->stored);
    }
    variables->registers = registers_without(wanted, block->sets);
}

/* A late store runs only on the paths that need it, but its code is there once for each of them.
 * These are the registers for which that comes to far more than one store for each assignment. */
static RegisterSet choose_early_registers(const Plan *plan)
{
    /* Costs, in halves of a store. An early one also runs where it is not needed. */
    enum { LATE_STORE = 2, EARLY_STORE = 3, LEAST_GAIN = 7 };
    int32_t gains[PPC_REGISTER_COUNT] = {0};
    RegisterSet stored = {0}, early = {0};
    ARRAY_FOR_EACH(index, &plan->function->body->postorder) {
        const BlockPlan *block = &plan->blocks[*index];
        RegisterSet late = registers_union(block->call_stores, block->exit_stores);
        PPC_FOR_EACH_REGISTER(member, registers_without(late, block->sets)) {
            gains[member] += LATE_STORE;
        }
        PPC_FOR_EACH_REGISTER(member, registers_without(block->fresh, late)) {
            gains[member] -= EARLY_STORE;
        }
        registers_grow(&stored, late);
    }
    PPC_FOR_EACH_REGISTER(member, registers_without(stored, STACK_AND_LINK)) {
        if (gains[member] >= LEAST_GAIN && member != plan->signature->result) {
            registers_add(&early, member);
        }
    }
    return early;
}

static void store_early_where_shorter(Plan *plan)
{
    enum { FEWEST_BLOCKS = 8 }; /* With fewer there is nothing to gain */
    IrFunction *function = plan->function;
    if (function->body->postorder.count < FEWEST_BLOCKS) {
        return;
    }
    VariableSet outputs = {.registers = plan->signature->outputs};
    liveness_solve(function->arena, function->body, outputs, find_fresh_registers, plan->blocks);
    RegisterSet early = choose_early_registers(plan);
    if (!registers_empty(early)) {
        ARRAY_FOR_EACH(index, &function->body->postorder) {
            BlockPlan *block = &plan->blocks[*index];
            block->early = registers_common(early, block->fresh);
        }
        place_stores(plan);
    }
}

Plan plan_context_stores(IrFunction *function)
{
    /* Borrowing adds at most one block for each. */
    uint32_t room =
        function->body->blocks.count * (registers_empty(function->summary->borrowed) ? 1 : 2);
    Plan plan = {function, &function->summary->signature,
                 .blocks = ARENA_NEW(function->arena, BlockPlan, room)};
    scan_function(&plan);
    VariableSet result = {.registers = registers_of(plan.signature->result)};
    liveness_solve(function->arena, function->body, result, cross_block, plan.blocks);
    place_stores(&plan);
    store_early_where_shorter(&plan);
    return plan;
}
