/* The steps, sites and exits of a body. The other files of this folder do the instructions. */
#include <assert.h>

#include "ir/builder.h"
#include "lift/lift.h"
#include "lift/lifter.h"
#include "summary/register_sets.h"

typedef struct {
    Lifter lifter;
    IrFunction *function;
    uint32_t incoming[PPC_REGISTER_COUNT]; /* The variable that keeps a register's entry value */
} FunctionLifter;

static IrValue lift_branch_condition(IrBuilder *ir, PpcInstruction instruction)
{
    IrValue taken = ir_constant(ir, IR_BOOL, true);
    if (!(instruction.d & PPC_BO_KEEP_CTR)) {
        IrValue count = ir_binary_constant(ir, IR_SUBTRACT, ir_get(ir, PPC_CTR), 1);
        ir_set(ir, PPC_CTR, count);
        IrValue is_zero = ir_binary_constant(ir, IR_EQUAL, ir_convert(ir, IR_I32, count), 0);
        taken = instruction.d & PPC_BO_IF_ZERO ? is_zero : ir_unary(ir, IR_NOT, is_zero);
    }
    if (!(instruction.d & PPC_BO_IGNORE_CONDITION)) {
        IrValue bit = ir_get(ir, PPC_CR(0, instruction.a));
        taken = ir_binary(ir, IR_AND, taken,
                          instruction.d & PPC_BO_IF_TRUE ? bit : ir_unary(ir, IR_NOT, bit));
    }
    return taken;
}

bool lift_plain(Lifter *lifter, PpcInstruction instruction)
{
    static bool (*const families[])(Lifter *, PpcInstruction) = {
        [PPC_FAMILY_INTEGER] = lift_integer, [PPC_FAMILY_CONDITION] = lift_condition,
        [PPC_FAMILY_MEMORY] = lift_memory,   [PPC_FAMILY_SYSTEM] = lift_system,
        [PPC_FAMILY_FLOAT] = lift_float,     [PPC_FAMILY_VECTOR] = lift_vector,
    };
    return families[instruction.family](lifter, instruction);
}

/* Where the summary says that nothing reads the restored value, any value will do. */
static void lift_restore(FunctionLifter *state, RegisterSet restored)
{
    IrBuilder *ir = state->lifter.ir;
    PPC_FOR_EACH_REGISTER(member, restored) {
        IrType type = ir_register_type(member);
        if (state->incoming[member]) {
            ir_set(ir, member, ir_get_variable(ir, state->incoming[member], type));
        } else {
            ir_set(ir, member, ir_constant(ir, type, 0));
        }
    }
}

static void set_link(IrBuilder *ir, uint32_t address)
{
    ir_set(ir, PPC_LR, ir_constant(ir, IR_I64, address + 4));
}

/* Returns the condition, if the step tests one. */
static IrValue lift_step(FunctionLifter *state, uint32_t index)
{
    Lifter *lifter = &state->lifter;
    const IrFunction *function = state->function;
    Step step = function->body->steps.items[index];
    PpcInstruction instruction = body_instruction(function->summaries->program, step);
    ir_add(lifter->ir, (IrOperation){IR_MARK, .constant = index});
    if (step.role == STEP_TEST) {
        return instruction.family == PPC_FAMILY_TRAP
                   ? lift_trap_condition(lifter, instruction)
                   : lift_branch_condition(lifter->ir, instruction);
    }
    if (step.role == STEP_LINK) {
        set_link(lifter->ir, step.address);
    } else if (step.role == STEP_RESTORE) {
        lift_restore(state, ppc_effects(instruction).writes);
    } else if (step.role == STEP_PLAIN || step.role == STEP_SPILL ||
               (step.role == STEP_SAVE_LINK && function->summary->keeps_link)) {
        bool is_lifted = lift_plain(lifter, instruction);
        assert(is_lifted);
    }
    return 0;
}

static IrValue lift_target(const FunctionLifter *state, const Node *node)
{
    IrBuilder *ir = state->lifter.ir;
    PpcRegister holder = node_target_register(state->function->summaries->program, node);
    if (holder == PPC_NO_REGISTER) {
        return 0;
    }
    return ir_binary_constant(ir, IR_AND, ir_convert(ir, IR_I32, ir_get(ir, holder)), ~3U);
}

static IrValue incoming_word(const FunctionLifter *state, PpcRegister member)
{
    IrBuilder *ir = state->lifter.ir;
    return ir_convert(ir, IR_I32, ir_get_variable(ir, state->incoming[member], IR_I64));
}

static void check_return_address(const FunctionLifter *state, const Node *node)
{
    static const IrHelper check = {.name = "xl_check_tail_call",
                                   .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE};
    IrBuilder *ir = state->lifter.ir;
    IrValue link = ir_convert(ir, IR_I32, ir_get(ir, PPC_LR));
    IrValue expected = incoming_word(state, PPC_LR);
    IR_HELP(ir, &check, link, expected, ir_constant(ir, IR_I32, node->site_address));
}

static void check_frame(const FunctionLifter *state, const Node *node)
{
    static const IrHelper check = {.name = "xl_check_return", .flags = HELPER_WRITES_STATE};
    IrBuilder *ir = state->lifter.ir;
    IrValue link = ir_convert(ir, IR_I32, ir_get(ir, PPC_LR));
    IrValue stack = ir_convert(ir, IR_I32, ir_get(ir, PPC_R(1)));
    IrValue drift = ir_binary(ir, IR_SUBTRACT, stack, incoming_word(state, PPC_R(1)));
    IrValue expected = incoming_word(state, PPC_LR);
    IR_HELP(ir, &check, link, expected, drift, ir_constant(ir, IR_I32, node->site_address));
}

static IrValue lift_site(const FunctionLifter *state, const Node *node, IrValue target)
{
    const IrFunction *function = state->function;
    if (node->links) {
        set_link(state->lifter.ir, node->site_address);
    } else if (node->checks_return_address) {
        check_return_address(state, node);
    }
    IrCall *call = ARENA_NEW(function->arena, IrCall, 1);
    *call = (IrCall){node, site_transfer(function->summaries, function->summary, node)};
    if (node->site == SITE_SWITCH_FIBER) {
        IrValue stack = incoming_word(state, PPC_R(1)), link = incoming_word(state, PPC_LR);
        return ir_add(state->lifter.ir,
                      (IrOperation){IR_CALL, IR_VOID, 2, .operands = {stack, link}, .call = call});
    }
    const Convention *convention = &call->transfer.convention;
    IrType type = node->exit == EXIT_BRANCH ? IR_BOOL : ir_result_type(convention);
    IrValue return_address =
        node->knows_return_address
            ? ir_get_variable(state->lifter.ir, state->incoming[PPC_LR], IR_I64)
            : 0;
    return ir_add(state->lifter.ir,
                  (IrOperation){IR_CALL, type, (target != 0) + (return_address != 0),
                                .operands = {target, return_address}, .call = call});
}

static void keep_incoming_values(FunctionLifter *state)
{
    const Summary *summary = state->function->summary;
    RegisterSet inputs = registers_union(summary->behaviour.uses, summary->behaviour.offered);
    registers_grow(&inputs, summary->convention.outputs);
    RegisterSet kept = registers_common(registers_union(summary->restored, LINK_REGISTER), inputs);
    bool compares_both = state->function->source->switches_fibers;
    ARRAY_FOR_EACH(node, &summary->body.nodes) {
        compares_both |= node->checks_frame;
    }
    if (compares_both) {
        registers_grow(&kept, STACK_AND_LINK);
    }
    PPC_FOR_EACH_REGISTER(member, kept) {
        const char *name =
            arena_format(state->function->arena, "saved_%s", ppc_register_name(member));
        state->incoming[member] = ir_add_variable(state->function, name);
        ir_set_variable(state->lifter.ir, state->incoming[member],
                        ir_get(state->lifter.ir, member));
    }
}

static void lift_node(FunctionLifter *state, uint32_t index)
{
    const Node *node = &state->function->body->nodes.items[index];
    ir_begin_block(state->lifter.ir);
    if (index == 0) {
        keep_incoming_values(state);
    }
    IrValue exit_value = 0;
    for (uint32_t i = 0; i < node->step_count; i++) {
        exit_value = lift_step(state, node->first_step + i);
    }
    IrValue target = lift_target(state, node);
    if (node->site != SITE_NONE) {
        IrValue result = lift_site(state, node, target);
        exit_value = node->exit == EXIT_BRANCH ? result : 0;
    } else if (node->exit == EXIT_SWITCH) {
        exit_value = target;
    } else if (node->checks_frame) {
        check_frame(state, node);
    }
    ir_end_block(state->lifter.ir, index, exit_value);
}

IrFunction lift_function(Arena *arena, const Summaries *summaries, const Function *source,
                         const Summary *summary)
{
    IrFunction function = {.arena = arena,
                           .summaries = summaries,
                           .source = source,
                           .summary = summary,
                           .body = &summary->body};
    IrBuilder builder;
    ir_start(&builder, &function);
    FunctionLifter state = {.lifter = {.ir = &builder,
                                       .config = summaries->program->config,
                                       .tracks_float_status = summary->tracks_float_status},
                            .function = &function};
    for (uint32_t position = function.body->postorder.count; position-- > 0;) {
        lift_node(&state, function.body->postorder.items[position]);
    }
    return function;
}
