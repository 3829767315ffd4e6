/* Rebuilds a function with the context traffic that has been planned for it. */
#include "lower/context.h"

#include "ir/builder.h"
#include "lower/plan.h"
#include "ppc/convention.h"

typedef struct {
    Plan plan;
    const BlockPlan *block; /* The one being rebuilt */
    IrBuilder builder;
} Lowering;

static IrValue read_place(IrBuilder *builder, PpcRegister member)
{
    return ir_add(builder,
                  (IrOperation){IR_READ_CONTEXT, ir_register_type(member), .variable = member});
}

static void write_place(IrBuilder *builder, PpcRegister member, IrValue value)
{
    ir_add(builder,
           (IrOperation){IR_WRITE_CONTEXT, IR_VOID, 1, .operands = {value}, .variable = member});
}

static void set_aside(Lowering *lowering, bool is_due)
{
    IrBuilder *builder = &lowering->builder;
    PPC_FOR_EACH_REGISTER(member, is_due ? lowering->plan.borrowed : NO_REGISTERS) {
        uint32_t variable = ir_borrowing_variable(builder->function, member);
        ir_set_variable(builder, variable, read_place(builder, member));
    }
}

static void put_back(Lowering *lowering, bool is_due)
{
    IrBuilder *builder = &lowering->builder;
    PPC_FOR_EACH_REGISTER(member, is_due ? lowering->plan.borrowed : NO_REGISTERS) {
        uint32_t variable = ir_borrowing_variable(builder->function, member);
        write_place(builder, member, ir_get_variable(builder, variable, ir_register_type(member)));
    }
}

static void write_context(IrBuilder *builder, RegisterSet set)
{
    PPC_FOR_EACH_REGISTER(member, set) {
        write_place(builder, member, ir_get(builder, member));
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
        receive(builder, member, read_place(builder, member));
    }
}

static IrValue expand_call(IrBuilder *builder, IrValue old_value, void *context)
{
    if (ir_operation(&builder->old, old_value)->opcode != IR_CALL) {
        return ir_copy(builder, old_value, NULL);
    }
    Lowering *lowering = context;
    const BlockPlan *block = lowering->block;
    const Signature *signature = &block->call->signature;
    write_context(builder, block->call_stores);
    put_back(lowering, block->puts_back && block->call->is_guaranteed_tail);
    PPC_FOR_EACH_REGISTER(member, signature->parameters) {
        ir_add_unary(builder, IR_ARGUMENT, IR_VOID, hand_over(builder, signature, member));
    }
    IrValue call = ir_copy(builder, old_value, NULL);
    if (signature->result != PPC_NO_REGISTER) {
        receive(builder, signature->result, call);
    }
    RegisterSet reloaded = registers_common(block->local_out, block->call->clobbered);
    read_context(builder, registers_without(reloaded, registers_of(signature->result)));
    return call;
}

static void rebuild_block(Lowering *lowering, uint32_t index)
{
    IrBuilder *builder = &lowering->builder;
    const Signature *signature = lowering->plan.signature;
    const BlockPlan *block = lowering->block = &lowering->plan.blocks[index];
    ir_begin_block(builder);
    set_aside(lowering, block->sets_aside_first);
    if (index == 0) {
        PPC_FOR_EACH_REGISTER(member, signature->parameters) {
            receive(builder, member,
                    ir_add(builder, (IrOperation){IR_PARAMETER, signature_type(signature, member),
                                                  .variable = member}));
        }
        read_context(builder, registers_without(block->local_in, signature->parameters));
    }
    IrValue exit_value = ir_rewrite_block(builder, index, expand_call, lowering);
    write_context(builder, block->exit_stores);
    set_aside(lowering, block->sets_aside_last);
    put_back(lowering, block->puts_back && !(block->call && block->call->is_guaranteed_tail));
    bool gives_result = builder->function->body->blocks.items[index].exit == EXIT_RETURN &&
                        signature->result != PPC_NO_REGISTER;
    ir_end_block(builder, index,
                 gives_result ? hand_over(builder, signature, signature->result) : exit_value);
}

void lower_context_traffic(IrFunction *function)
{
    Lowering lowering = {.plan = plan_context_stores(function)};
    if (!registers_empty(function->summary->borrowed)) {
        plan_borrowing(&lowering.plan);
    }
    ir_start(&lowering.builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        rebuild_block(&lowering, *index);
    }
    function->has_context_traffic = true;
}
