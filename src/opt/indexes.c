/* Finds the general registers that hold the same constant on every path into a block. */
#include "opt/opt.h"
#include "opt/queries.h"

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

static bool accesses_vector(const IrOperation *operation)
{
    return ir_is_access(operation) && operation->size == 16;
}

void opt_spread_constants(IrFunction *function)
{
    const Body *body = function->body;
    if (!any_operation(function, accesses_vector)) {
        return;
    }
    Contents *on_entry = ARENA_NEW(function->arena, Contents, body->blocks.count);
    memset(on_entry[0], 0xFF, sizeof on_entry[0]);
    Flow flow = flow_start(function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        follow_block(function, &flow, index, on_entry);
    }
    ARRAY_FOR_EACH(index, &body->postorder) {
        IrBlock block = function->blocks[*index];
        for (IrValue value = block.first; value < block.end; value++) {
            IrOperation *get = ir_operation(function, value);
            if (get->opcode == IR_GET && get->variable < PPC_F0 &&
                on_entry[*index][get->variable] != VARYING) {
                *get = *ir_operation(function, on_entry[*index][get->variable]);
            }
        }
    }
    ir_rewrite(function, ir_copy, NULL);
}
