/* Vector arithmetic flushes denormals and scalar arithmetic keeps them. The host stays in whichever
 * mode was needed last, across calls too; FLOAT_MODE_ANY here means that it is not known. */
#include <assert.h>

#include "opt/opt.h"
#include "opt/queries.h"

enum { UNREACHED = FLOAT_MODE_VECTOR + 1 };

typedef struct {
    uint8_t on_entry;  /* FloatMode, or UNREACHED */
    FloatMode wanted;  /* The next one that is needed, if that is clear */
    FloatMode on_exit; /* To enter here, ahead of a loop that wants it */
    bool heads_loop;   /* The body also says so of loops that passes have undone */
} BlockModes;

static FloatMode needed_by(const IrOperation *operation)
{
    return operation->opcode == IR_CALL ? operation->call->transfer.signature.entry_mode
                                        : helper_of(operation)->mode;
}

static FloatMode mode_after(const IrOperation *operation, FloatMode mode)
{
    mode = needed_by(operation) ? needed_by(operation) : mode;
    bool may_leave =
        operation->opcode == IR_CALL && operation->call->transfer.reach & other_modes_reach(mode);
    return may_leave ? FLOAT_MODE_ANY : mode;
}

static bool needs_mode(const IrOperation *operation)
{
    return needed_by(operation) != FLOAT_MODE_ANY;
}

/* `later` has the modes that the block's successors want. */
static FloatMode wanted_mode(const IrFunction *function, IrBlock block, unsigned later)
{
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (needs_mode(operation) ||
            (operation->opcode == IR_CALL && operation->call->transfer.reach & REACHES_HOST)) {
            return needed_by(operation);
        }
    }
    return later == (FLOAT_MODE_SCALAR | FLOAT_MODE_VECTOR) ? FLOAT_MODE_ANY : later;
}

static void find_wanted_modes(const IrFunction *function, BlockModes *blocks)
{
    const Body *body = function->body;
    ARRAY_FOR_EACH(index, &body->postorder) {
        unsigned later = 0;
        GRAPH_FOR_EACH(successor, &body->flow, *index) {
            later |= blocks[*successor].wanted;
            /* Only the head of a loop is walked after a block that leads to it. */
            if (blocks[*successor].on_entry != UNREACHED) {
                blocks[*successor].heads_loop = true;
            } else if (blocks[*successor].heads_loop) {
                blocks[*index].on_exit = blocks[*successor].wanted;
            }
        }
        blocks[*index].wanted = wanted_mode(function, function->blocks[*index], later);
        blocks[*index].on_entry = UNREACHED;
    }
}

static void find_known_modes(const IrFunction *function, BlockModes *blocks)
{
    const Body *body = function->body;
    blocks[0].on_entry = function->summary->signature.entry_mode;
    Flow flow = flow_start(function->arena, body, FLOW_FORWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        IrBlock block = function->blocks[index];
        FloatMode mode = blocks[index].on_entry;
        for (IrValue value = block.first; value < block.end; value++) {
            mode = mode_after(ir_operation(function, value), mode);
        }
        mode = blocks[index].on_exit ? blocks[index].on_exit : mode;
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            uint8_t *known = &blocks[*successor].on_entry;
            uint8_t merged = *known == UNREACHED || *known == mode ? mode : FLOAT_MODE_ANY;
            if (merged != *known) {
                *known = merged;
                flow_revisit(&flow, *successor);
            }
        }
    }
}

static void require(IrBuilder *builder, FloatMode current, FloatMode needed)
{
    if (needed && needed != current) {
        /* Callers trust the summary to say which modes this function may leave the host in. */
        assert(builder->function->summary->reach & mode_reach(needed));
        ir_add(builder, (IrOperation){IR_SET_MODE, .constant = needed});
    }
}

/* Cheaper than IR_WIDEN, but not worth a switch. */
static const IrHelper widen_in_scalar_mode = {
    .name = "xl_widen_in_scalar_mode", .result = IR_F64, .mode = FLOAT_MODE_SCALAR};
static const IrHelper widen_quietly = {
    .name = "xl_widen_quietly", .result = IR_F64, .mode = FLOAT_MODE_SCALAR};

static IrValue copy_in_its_mode(IrBuilder *builder, IrValue old_value, void *context)
{
    FloatMode *mode = context;
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    require(builder, *mode, needed_by(operation));
    *mode = mode_after(operation, *mode);
    if (operation->opcode == IR_WIDEN && *mode == FLOAT_MODE_SCALAR) {
        return IR_HELP(builder, operation->may_quieten ? &widen_quietly : &widen_in_scalar_mode,
                       builder->renamed[operation->operands[0]]);
    }
    return ir_copy(builder, old_value, NULL);
}

void opt_place_float_modes(IrFunction *function)
{
    const Body *body = function->body;
    if (!any_operation(function, needs_mode)) {
        return;
    }
    BlockModes *blocks = ARENA_NEW(function->arena, BlockModes, body->blocks.count);
    find_wanted_modes(function, blocks);
    find_known_modes(function, blocks);
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &body->postorder) {
        FloatMode mode = blocks[*index].on_entry;
        ir_begin_block(&builder);
        IrValue exit_value = ir_rewrite_block(&builder, *index, copy_in_its_mode, &mode);
        require(&builder, mode, blocks[*index].on_exit);
        ir_end_block(&builder, *index, exit_value);
    }
}
