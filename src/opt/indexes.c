/* Finds the general registers that hold the same constant on every path into a block. */
#include "opt/opt.h"

enum { UNREACHED = 0, VARYING = UINT32_MAX };

/* For each general register: an IR_CONSTANT of any block, or one of the above. */
typedef IrValue Contents[PPC_F0];

static bool merge(const IrFunction *function, IrValue *known, IrValue arriving)
{
    bool agrees =
        *known != UNREACHED && *known != VARYING && arriving != VARYING &&
        ir_operation(function, *known)->constant == ir_operation(function, arriving)->constant;
    IrValue before = *known;
    *known = agrees ? before : before == UNREACHED ? arriving : VARYING;
    return *known != before;
}

static void follow_block(const IrFunction *function, Flow *flow, uint32_t index, Contents *on_entry)
{
    Contents contents;
    memcpy(contents, on_entry[index], sizeof contents);
    IrBlock block = function->blocks[index];
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_SET && operation->variable < PPC_F0) {
            IrValue source = operation->operands[0];
            contents[operation->variable] =
                ir_operation(function, source)->opcode == IR_CONSTANT ? source : VARYING;
        }
    }
    GRAPH_FOR_EACH(successor, &function->body->flow, index) {
        for (int i = 0; i < PPC_F0; i++) {
            if (merge(function, &on_entry[*successor][i], contents[i])) {
                flow_revisit(flow, *successor);
            }
        }
    }
}

static IrValue use_constant(IrBuilder *builder, IrValue old_value, void *context)
{
    const IrValue *contents = context;
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    if (operation->opcode == IR_GET && operation->variable < PPC_F0 &&
        contents[operation->variable] != VARYING) {
        return ir_constant(builder, operation->type,
                           ir_operation(&builder->old, contents[operation->variable])->constant);
    }
    return ir_copy(builder, old_value, NULL);
}

void opt_spread_constants(IrFunction *function)
{
    const Body *body = function->body;
    bool has_vectors = false;
    ARRAY_FOR_EACH(operation, &function->operations) {
        has_vectors |= ir_is_access(operation) && operation->size == 16;
    }
    if (!has_vectors) {
        return;
    }
    Contents *on_entry = ARENA_NEW(function->arena, Contents, body->blocks.count);
    memset(on_entry[0], 0xFF, sizeof on_entry[0]);
    Flow flow = flow_start(function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        follow_block(function, &flow, index, on_entry);
    }
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &body->postorder) {
        ir_begin_block(&builder);
        ir_end_block(&builder, *index,
                     ir_rewrite_block(&builder, *index, use_constant, on_entry[*index]));
    }
}
