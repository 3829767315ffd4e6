/* Clang does not unroll a loop that holds a call or assembly, so the others get some that is empty.
 */
#include "opt/opt.h"
#include "opt/queries.h"
#include "profile/profile.h"

static bool needs_mark(const IrFunction *function, uint32_t index)
{
    IrBlock block = function->blocks[index];
    bool needs = function->body->blocks.items[index].heads_loop;
    for (IrValue value = block.first; needs && value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        needs = operation->opcode != IR_CALL && !helper_of(operation)->mode;
    }
    return needs;
}

void opt_keep_loops_rolled(IrFunction *function)
{
    static const IrHelper mark = {"XL_STAYS_ROLLED", IR_VOID, .flags = HELPER_WRITES_STATE};
    const Program *program = function->summaries->program;
    if (!function->body->has_loop || program->config->is_for_development ||
        profile_entries(program->profile, function->source->address)) {
        return;
    }
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        ir_begin_block(&builder);
        if (needs_mark(&builder.old, *index)) {
            IR_HELP(&builder, &mark, 0);
        }
        ir_end_block(&builder, *index, ir_rewrite_block(&builder, *index, ir_copy, NULL));
    }
}
