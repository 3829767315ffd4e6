/* Volatile accesses and volatile assembly keep their order, and a mode switch is one of them. So an
 * operation stays put if it depends on one of them, and one depends on it, with no switch between.
 * Guest loads and stores usually see to that; this pass adds empty assembly where they do not. */
#include "opt/opt.h"
#include "opt/queries.h"

typedef struct {
    IrValue region; /* The latest barrier before it in its block, or 0 */
    bool held_back; /* Something ordered uses it before the next barrier */
    bool held_up;   /* It depends on something ordered since the last barrier */
    bool escapes;   /* It, or a value made from it, is used beyond the next barrier or the block */
} Hold;

static bool is_barrier(const IrOperation *operation)
{
    if (operation->opcode == IR_CALL) {
        const Transfer *transfer = &operation->call->transfer;
        return transfer->reach &
               (other_modes_reach(transfer->signature.entry_mode) | REACHES_MODE_SETTING);
    }
    return operation->opcode == IR_SET_MODE || helper_of(operation)->flags & HELPER_SETS_FLOAT_MODE;
}

static bool depends_on_mode(const IrOperation *operation)
{
    return helper_of(operation)->mode && !ir_is_ordered(operation);
}

static void find_held_back(const IrFunction *function, uint32_t index, Hold *holds)
{
    IrBlock block = function->blocks[index];
    IrValue barrier = 0;
    for (IrValue value = block.first; value < block.end; value++) {
        holds[value].region = barrier;
        barrier = is_barrier(ir_operation(function, value)) ? value : barrier;
    }
    if (function->body->blocks.items[index].exit == EXIT_BRANCH) {
        holds[block.exit_value].held_back = holds[block.exit_value].region == barrier;
    }
    for (IrValue value = block.end; value-- > block.first;) {
        const IrOperation *operation = ir_operation(function, value);
        Hold user = holds[value];
        bool holds_back =
            user.held_back || operation->opcode == IR_STORE || depends_on_mode(operation);
        IR_FOR_EACH_OPERAND(operand, operation) {
            /* A use beyond the next barrier holds nothing. */
            bool is_beyond = holds[*operand].region != user.region;
            holds[*operand].escapes |= operation->opcode == IR_SET || user.escapes || is_beyond;
            holds[*operand].held_back |= holds_back && !is_beyond;
        }
    }
}

static IrValue pin(IrBuilder *builder, IrValue value)
{
    return ir_add_unary(builder, IR_PIN, ir_type(builder, value), value);
}

static IrValue fence_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Hold *holds = context, *hold = &holds[old_value];
    const IrOperation *old = ir_operation(&builder->old, old_value);
    hold->held_up = old->opcode == IR_LOAD;
    IR_FOR_EACH_OPERAND(operand, old) {
        hold->held_up |= holds[*operand].region == hold->region && holds[*operand].held_up;
    }
    if (!depends_on_mode(old)) {
        return ir_copy(builder, old_value, NULL);
    }
    IrOperation operation = ir_renamed(builder, old_value);
    if (old->operand_count > 0 && !hold->held_up) {
        operation.operands[0] = pin(builder, operation.operands[0]);
        hold->held_up = true;
    }
    IrValue value = ir_add(builder, operation);
    if (old->type == IR_BOOL && (hold->escapes || !hold->held_back)) {
        /* Clang repeats a comparison beside each use, so uses must not see that it is one. */
        return pin(builder, value);
    }
    if (old->type != IR_VOID && !hold->held_back) {
        ir_add_unary(builder, IR_KEEP, IR_VOID, value);
    }
    return value;
}

void opt_fence_float_operations(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY || !any_operation(function, is_barrier)) {
        return;
    }
    Hold *holds = ARENA_NEW(function->arena, Hold, function->operations.count);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        find_held_back(function, *index, holds);
    }
    ir_rewrite(function, fence_operation, holds);
}
