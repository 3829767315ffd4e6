/* Picks the cheaper helper where vector operands are known to be alike, and works independent dot
 * products two at a time. */
#include "opt/opt.h"
#include "opt/queries.h"

enum { FARTHEST_PARTNER = 256 }; /* In operations, of which an instruction has about four */

typedef struct {
    bool *is_splat; /* All its lanes are equal */
    /* For each value, the latest dot product ahead of which it cannot be computed. */
    IrValue *obstacles;
    IrValue block_end;
} Shapes;

#define DOT_HELPER(text, type)                                \
    {.name = text,                                            \
     .result = type,                                          \
     .flags = HELPER_TAKES_CONTEXT | HELPER_IGNORES_NAN_BITS, \
     .mode = FLOAT_MODE_VECTOR}
static const IrHelper squared_length = DOT_HELPER("xl_squared_length", IR_VECTOR);
static const IrHelper dot_products = DOT_HELPER("xl_dot_products", IR_PAIR);
/* With a mode, so that the fences go around these, which fit a register. */
static const IrHelper first = {.name = "XL_FIRST", .result = IR_VECTOR, .mode = FLOAT_MODE_VECTOR};
static const IrHelper second = {
    .name = "XL_SECOND", .result = IR_VECTOR, .mode = FLOAT_MODE_VECTOR};
static const IrHelper permute_one = {.name = "xl_vperm_of_one", .result = IR_VECTOR};

static unsigned dot_lanes(const IrOperation *operation)
{
    return helper_of(operation)->dot_lanes;
}

static bool can_pair(const IrOperation *operation)
{
    return dot_lanes(operation) && operation->operands[0] != operation->operands[1];
}

/* Whatever depends on the vector mode, dot products aside, treats all lanes alike. */
static bool gives_splat(const IrFunction *function, const Shapes *shapes,
                        const IrOperation *operation)
{
    if (calls_helper(operation, "XL_PICK_WORDS")) {
        bool picks_one = true;
        for (int i = 3; i < operation->operand_count; i++) {
            picks_one &= operation->operands[i] == operation->operands[2];
        }
        return picks_one;
    }
    bool is_lanewise = operation->helper->mode == FLOAT_MODE_VECTOR;
    IR_FOR_EACH_OPERAND(operand, operation) {
        is_lanewise &=
            shapes->is_splat[*operand] || ir_operation(function, *operand)->type != IR_VECTOR;
    }
    return is_lanewise || dot_lanes(operation) || calls_helper(operation, "xl_splat");
}

/* The next dot product whose operands can be computed ahead of `dot`. Loads keep their order, and
 * pass nothing else that has one. */
static IrValue find_partner(const IrBuilder *builder, Shapes *shapes, IrValue dot)
{
    bool loads_wait = false;
    shapes->obstacles[dot] = dot;
    for (IrValue value = dot + 1; value < MINIMUM(shapes->block_end, dot + FARTHEST_PARTNER);
         value++) {
        const IrOperation *operation = ir_operation(&builder->old, value);
        if (operation->opcode == IR_CALL || helper_of(operation)->flags & HELPER_SETS_FLOAT_MODE) {
            break;
        }
        if (builder->renamed[value]) {
            continue;
        }
        bool waits = operation->opcode == IR_LOAD ? loads_wait : ir_is_ordered(operation);
        waits |= helper_of(operation)->mode == FLOAT_MODE_SCALAR;
        IR_FOR_EACH_OPERAND(operand, operation) {
            waits |= shapes->obstacles[*operand] == dot;
        }
        if (waits) {
            shapes->obstacles[value] = dot;
            loads_wait |= ir_is_ordered(operation);
        } else if (can_pair(operation)) {
            return value;
        }
    }
    return 0;
}

static IrValue simplify(IrBuilder *builder, const Shapes *shapes, IrValue old_value)
{
    const IrOperation *old = ir_operation(&builder->old, old_value);
    if (old->opcode != IR_HELPER) {
        return ir_copy(builder, old_value, NULL);
    }
    IrOperation operation = ir_renamed(builder, old_value);
    const IrValue *operands = operation.operands;
    bool of_one = operands[0] == operands[1], of_splat = shapes->is_splat[old->operands[0]];
    if (of_one && dot_lanes(old)) {
        IrValue lanes = ir_constant(builder, IR_I32, dot_lanes(old));
        return IR_HELP(builder, &squared_length, operands[0], lanes);
    }
    if (of_one && calls_helper(old, "xl_vperm")) {
        return IR_HELP(builder, &permute_one, operands[0], operands[2]);
    }
    if (of_one && of_splat && calls_helper(old, "XL_PICK_WORDS")) {
        return operands[0];
    }
    if (of_splat && old->helper->on_splat) {
        operation.helper = old->helper->on_splat;
    }
    return ir_add(builder, operation);
}

/* Copies what `user` needs from between `dot` and itself, in the order in which it stands. */
static void copy_early(IrBuilder *builder, const Shapes *shapes, IrValue dot, IrValue user)
{
    bool needed[FARTHEST_PARTNER] = {false}, needs_loads = false;
    needed[user - dot] = true;
    for (IrValue value = user; value > dot; value--) {
        const IrOperation *operation = ir_operation(&builder->old, value);
        bool is_load = operation->opcode == IR_LOAD;
        needed[value - dot] =
            !builder->renamed[value] && (needed[value - dot] || (is_load && needs_loads));
        needs_loads |= is_load && needed[value - dot];
        IR_FOR_EACH_OPERAND(operand, operation) {
            if (*operand > dot) {
                needed[*operand - dot] |= needed[value - dot];
            }
        }
    }
    for (IrValue value = dot + 1; value < user; value++) {
        if (needed[value - dot]) {
            builder->renamed[value] = simplify(builder, shapes, value);
        }
    }
}

static IrValue rewrite(IrBuilder *builder, IrValue old_value, void *context)
{
    Shapes *shapes = context;
    if (builder->renamed[old_value]) {
        return builder->renamed[old_value];
    }
    bool pairs = can_pair(ir_operation(&builder->old, old_value));
    IrValue partner = pairs ? find_partner(builder, shapes, old_value) : 0;
    if (!partner) {
        return simplify(builder, shapes, old_value);
    }
    copy_early(builder, shapes, old_value, partner);
    IrOperation left = ir_renamed(builder, old_value), right = ir_renamed(builder, partner);
    IrValue left_lanes = ir_constant(builder, IR_I32, dot_lanes(&left));
    IrValue right_lanes = ir_constant(builder, IR_I32, dot_lanes(&right));
    IrValue pair = IR_HELP(builder, &dot_products, left.operands[0], left.operands[1], left_lanes,
                           right.operands[0], right.operands[1], right_lanes);
    builder->renamed[partner] = IR_HELP(builder, &second, pair);
    return IR_HELP(builder, &first, pair);
}

static bool computes_vector(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER && operation->type == IR_VECTOR;
}

void opt_simplify_vectors(IrFunction *function)
{
    if (!any_operation(function, computes_vector)) {
        return;
    }
    uint32_t count = function->operations.count;
    Shapes shapes = {.is_splat = ARENA_NEW(function->arena, bool, count),
                     .obstacles = ARENA_NEW(function->arena, IrValue, count)};
    for (IrValue value = 1; value < count; value++) {
        const IrOperation *operation = ir_operation(function, value);
        shapes.is_splat[value] =
            computes_vector(operation) && gives_splat(function, &shapes, operation);
    }
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        ir_begin_block(&builder);
        shapes.block_end = builder.old.blocks[*index].end;
        ir_end_block(&builder, *index, ir_rewrite_block(&builder, *index, rewrite, &shapes));
    }
}
