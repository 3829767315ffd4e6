#include "opt/opt.h"

void opt_fold_branches(IrFunction *function)
{
    const Body *body = function->body;
    bool changes = false;
    ARRAY_FOR_EACH(index, &body->postorder) {
        const IrOperation *condition = ir_operation(function, function->blocks[*index].exit_value);
        if (body->blocks.items[*index].exit == EXIT_BRANCH && condition->opcode == IR_CONSTANT) {
            Uint32Array sides = graph_successors(&body->flow, *index);
            ir_keep_successor(function, *index, sides.items[condition->constant ? 0 : 1]);
            changes = true;
        }
    }
    if (changes) {
        ir_update_flow(function);
        ir_rewrite(function, ir_copy, NULL);
    }
}
