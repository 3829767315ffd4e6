/* The steps, sites and exits of a body. The other files of this folder do the instructions. */
#include <assert.h>

#include "ir/builder.h"
#include "lift/lift.h"
#include "lift/lifter.h"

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

static void set_link(IrBuilder *ir, uint32_t address)
{
    ir_set(ir, PPC_LR, ir_constant(ir, IR_I64, address + 4));
}

/* Compilers clear or fill a register by combining it with itself, whatever it holds. */
static PpcRegister cancelled_operand(PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_SUBFC:
    case PPC_SUBFE:
        return instruction.a == instruction.b && !instruction.overflow ? PPC_R(instruction.a)
                                                                       : PPC_NO_REGISTER;
    case PPC_VCMPEQUW:
    case PPC_VCMPEQUW128:
    case PPC_VSUBUWM:
        return instruction.a == instruction.b ? PPC_V(instruction.a) : PPC_NO_REGISTER;
    default:
        return PPC_NO_REGISTER;
    }
}

/* Such an operand is taken to be zero, so that the instruction does not count as reading it. */
static void lift_instruction(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    PpcRegister cancelled = cancelled_operand(instruction);
    IrValue before = ir->contents[cancelled];
    if (cancelled != PPC_NO_REGISTER) {
        ir->contents[cancelled] = ir_constant(ir, ir_register_type(cancelled), 0);
    }
    bool is_lifted = lift_plain(lifter, instruction);
    assert(is_lifted);
    if (instruction.a != instruction.d) {
        ir->contents[cancelled] = before;
    }
}

static IrValue lift_return(IrBuilder *ir, const BranchGuess *guess)
{
    if (guess->kind == GUESS_RETURN) {
        ir_set(ir, PPC_LR, ir_get(ir, PPC_CTR));
        return 0;
    }
    IrValue target = ir_convert(ir, IR_I32, ir_get(ir, PPC_CTR));
    return ir_binary(ir, IR_EQUAL, target, ir_convert(ir, IR_I32, ir_get(ir, PPC_LR)));
}

/* Returns the condition, if the step tests one. */
static IrValue lift_step(Lifter *lifter, uint32_t index)
{
    const IrFunction *function = lifter->ir->function;
    Step step = function->body->steps.items[index];
    PpcInstruction instruction = body_instruction(function->summaries->program, step);
    *ir_next(lifter->ir) = (IrOperation){IR_MARK, .constant = index};
    ir_add_next(lifter->ir);
    if (step.role == STEP_TEST) {
        return instruction.family == PPC_FAMILY_TRAP
                   ? lift_trap_condition(lifter, instruction)
                   : lift_branch_condition(lifter->ir, instruction);
    }
    if (step.role == STEP_RETURN) {
        return lift_return(lifter->ir,
                           ARRAY_FIND(&function->summaries->program->guesses, step.address));
    }
    if (step.role == STEP_LINK) {
        set_link(lifter->ir, step.address);
    } else if (step.role == STEP_PLAIN) {
        lift_interrupt(lifter, instruction, step.address);
        lift_instruction(lifter, instruction);
    }
    return 0;
}

static void lift_block(Lifter *lifter, uint32_t index)
{
    IrBuilder *ir = lifter->ir;
    const BasicBlock *block = &ir->function->body->blocks.items[index];
    ir_begin_block(ir);
    IrValue exit_value = 0;
    for (uint32_t i = 0; i < block->step_count; i++) {
        exit_value = lift_step(lifter, block->first_step + i);
    }
    IrValue target = ir_branch_target(ir, block);
    if (block->site != SITE_NONE) {
        if (block->links) {
            set_link(ir, block->site_address);
        }
        IrValue result = ir_call(ir, index, target, 0, 0);
        exit_value = block->exit == EXIT_BRANCH ? result : 0;
    } else if (block->exit == EXIT_SWITCH) {
        exit_value = target;
    } else if (block->is_guess) {
        static const IrHelper leads_to = {"XL_LEADS_TO", IR_BOOL, .flags = HELPER_READS_STATE};
        uint32_t guess = ir->function->summaries->program->functions.items[block->target].address;
        target = ir_convert(ir, IR_I32, ir_get(ir, PPC_CTR));
        exit_value = IR_HELP(ir, &leads_to, target, ir_constant(ir, IR_I32, guess));
    }
    ir_end_block(ir, index, exit_value);
}

IrFunction lift_function(Arena *arena, const Summaries *summaries, const Function *source,
                         const Summary *summary)
{
    IrFunction function = {.arena = arena,
                           .summaries = summaries,
                           .source = source,
                           .summary = summary,
                           .body = body_copy(arena, &summary->body)};
    IrBuilder builder;
    ir_start(&builder, &function);
    Lifter lifter = {.ir = &builder,
                     .config = summaries->program->config,
                     .tracks_float_status = summary->tracks_float_status ||
                                            summaries->program->scales_float_results ||
                                            summaries->program->config->exact_float_status};
    for (uint32_t position = function.body->postorder.count; position-- > 0;) {
        lift_block(&lifter, function.body->postorder.items[position]);
    }
    return function;
}
