/* Volatile accesses and volatile assembly keep their order, and a mode switch is one of them. So an
 * operation stays put if it depends on one of them, and one depends on it, with no switch between.
 * Guest loads and stores usually see to that; this pass adds empty assembly where they do not. */
#include "opt/opt.h"

typedef struct {
    bool *held_back; /* Something ordered uses it before the next barrier */
    bool *held_up;   /* It depends on something ordered since the last barrier */
    bool *escapes;   /* It, or a value made from it, is used beyond the next barrier or the block */
    IrValue barrier; /* The latest in the block that is being rewritten */
} Fences;

static bool is_barrier(const IrOperation *operation)
{
    if (operation->opcode == IR_CALL) {
        const Transfer *transfer = &operation->call->transfer;
        return transfer->reach &
               (other_modes_reach(transfer->signature.entry_mode) | REACHES_MODE_SETTING);
    }
    return operation->opcode == IR_SET_MODE ||
           (operation->opcode == IR_HELPER && operation->helper->flags & HELPER_SETS_FLOAT_MODE);
}

static bool depends_on_mode(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER && operation->helper->mode && !ir_is_ordered(operation);
}

static bool find_held_back(const IrFunction *function, IrBlock block, bool branches, Fences *fences)
{
    bool *held_back = fences->held_back;
    bool any_barrier = false;
    IrValue latest_barrier = 0;
    /* For each value, the barrier before it. A use beyond the next one holds nothing. */
    uint32_t *regions = ARENA_NEW(function->arena, uint32_t, block.end - block.first);
    for (IrValue value = block.first; value < block.end; value++) {
        regions[value - block.first] = latest_barrier;
        if (is_barrier(ir_operation(function, value))) {
            latest_barrier = value;
            any_barrier = true;
        }
    }
    if (branches && regions[block.exit_value - block.first] == latest_barrier) {
        held_back[block.exit_value] = true;
    }
    for (IrValue value = block.end; value-- > block.first;) {
        const IrOperation *operation = ir_operation(function, value);
        IR_FOR_EACH_OPERAND(operand, operation) {
            fences->escapes[*operand] |=
                operation->opcode == IR_SET || fences->escapes[value] ||
                regions[*operand - block.first] != regions[value - block.first];
        }
        if (held_back[value] || operation->opcode == IR_STORE || depends_on_mode(operation)) {
            IR_FOR_EACH_OPERAND(operand, operation) {
                held_back[*operand] |=
                    regions[*operand - block.first] == regions[value - block.first];
            }
        }
    }
    return any_barrier;
}

static IrValue pin(IrBuilder *builder, IrValue value)
{
    return ir_add_unary(builder, IR_PIN, ir_type(builder, value), value);
}

static IrValue fence_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Fences *fences = context;
    const IrOperation *old = ir_operation(&builder->old, old_value);
    bool *held_up = &fences->held_up[old_value];
    *held_up = old->opcode == IR_LOAD;
    IR_FOR_EACH_OPERAND(operand, old) {
        *held_up |= *operand > fences->barrier && fences->held_up[*operand];
    }
    fences->barrier = is_barrier(old) ? old_value : fences->barrier;
    IrOperation operation = ir_renamed(builder, old_value);
    if (!depends_on_mode(old)) {
        return ir_add(builder, operation);
    }
    if (old->operand_count > 0 && !*held_up) {
        operation.operands[0] = pin(builder, operation.operands[0]);
        *held_up = true;
    }
    IrValue value = ir_add(builder, operation);
    if (old->type == IR_BOOL && (fences->escapes[old_value] || !fences->held_back[old_value])) {
        /* Clang repeats a comparison beside each use, so uses must not see that it is one. */
        return pin(builder, value);
    }
    if (old->type != IR_VOID && !fences->held_back[old_value]) {
        ir_add_unary(builder, IR_KEEP, IR_VOID, value);
    }
    return value;
}

void opt_fence_float_operations(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    const Body *body = function->body;
    uint32_t count = function->operations.count;
    Fences fences = {.held_back = ARENA_NEW(function->arena, bool, count),
                     .held_up = ARENA_NEW(function->arena, bool, count),
                     .escapes = ARENA_NEW(function->arena, bool, count)};
    bool any_barrier = false;
    ARRAY_FOR_EACH(index, &body->postorder) {
        any_barrier |= find_held_back(function, function->blocks[*index],
                                      body->blocks.items[*index].exit == EXIT_BRANCH, &fences);
    }
    if (any_barrier) {
        IrBuilder builder;
        ir_start(&builder, function);
        ARRAY_FOR_EACH(index, &body->postorder) {
            ir_begin_block(&builder);
            fences.barrier = 0;
            ir_end_block(&builder, *index,
                         ir_rewrite_block(&builder, *index, fence_operation, &fences));
        }
    }
}
