/* Volatile accesses and volatile assembly keep their order, and a mode switch is one of them. So an
 * operation stays put if it depends on one of them, and one depends on it, with no switch between.
 * Guest loads and stores usually see to that; this pass adds empty assembly where they do not. */
#include "opt/opt.h"

typedef struct {
    bool *held_back; /* Something ordered uses it before the next barrier */
    bool *held_up;   /* It depends on something ordered since the last barrier */
    bool *escapes;   /* It, or a value made from it, is used beyond the next barrier or the block */
} Fences;

static bool is_barrier(const IrOperation *operation)
{
    if (operation->opcode == IR_CALL) {
        const Transfer *transfer = &operation->call->transfer;
        unsigned other_modes = (REACHES_SCALAR_MODE | REACHES_VECTOR_MODE) &
                               ~mode_reach(transfer->convention.entry_mode);
        return transfer->reach & (other_modes | REACHES_MODE_SETTING);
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

static void hold_up(IrBuilder *builder, IrValue *operand)
{
    *operand = ir_add_unary(builder, IR_PIN, ir_type(builder, *operand), *operand);
}

static void fence_block(IrBuilder *builder, Fences *fences, uint32_t index)
{
    IrBlock block = builder->old.blocks[index];
    IrValue barrier = 0;
    ir_begin_block(builder);
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *old = ir_operation(&builder->old, value);
        if (old->opcode == IR_NOP) {
            continue;
        }
        bool *held_up = &fences->held_up[value];
        *held_up = old->opcode == IR_LOAD;
        IR_FOR_EACH_OPERAND(operand, old) {
            *held_up |= *operand > barrier && fences->held_up[*operand];
        }
        IrOperation operation = ir_renamed(builder, value);
        if (depends_on_mode(old) && old->operand_count > 0 && !*held_up) {
            hold_up(builder, &operation.operands[0]);
            *held_up = true;
        }
        builder->renamed[value] = ir_add(builder, operation);
        if (depends_on_mode(old) && old->type == IR_BOOL &&
            (fences->escapes[value] || !fences->held_back[value])) {
            /* Clang repeats a comparison beside each use, so uses must not see that it is one. */
            hold_up(builder, &builder->renamed[value]);
        } else if (depends_on_mode(old) && old->type != IR_VOID && !fences->held_back[value]) {
            ir_add_unary(builder, IR_KEEP, IR_VOID, builder->renamed[value]);
        }
        barrier = is_barrier(old) ? value : barrier;
    }
    ir_end_block(builder, index, builder->renamed[block.exit_value]);
}

void opt_fence_float_operations(IrFunction *function)
{
    if (function->summary->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    const Body *body = function->body;
    uint32_t count = function->operations.count;
    Fences fences = {ARENA_NEW(function->arena, bool, count),
                     ARENA_NEW(function->arena, bool, count),
                     ARENA_NEW(function->arena, bool, count)};
    bool any_barrier = false;
    ARRAY_FOR_EACH(index, &body->postorder) {
        any_barrier |= find_held_back(function, function->blocks[*index],
                                      body->nodes.items[*index].exit == EXIT_BRANCH, &fences);
    }
    if (any_barrier) {
        IrBuilder builder;
        ir_start(&builder, function);
        ARRAY_FOR_EACH(index, &body->postorder) {
            fence_block(&builder, &fences, *index);
        }
    }
}
