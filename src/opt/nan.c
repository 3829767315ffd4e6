/* A chain is a tree of operations through which a NaN spreads. They run unchecked, and the last is
 * tested wherever its use can tell one NaN from another. The repair is the same tree as the text of
 * a C expression, of exact helpers over the chain's leaves. */
#include "opt/opt.h"

/* The host passes this many floats in registers, and each leaf holds one until the chain ends. */
enum { MOST_LEAVES = 8, LONGEST_CHAIN = 16, MOST_SHARED_USES = 2 };

typedef struct {
    IrValue leaves[MOST_LEAVES];
    uint8_t leaf_count, length;
} Chain;

typedef struct {
    bool *exact;         /* Some use can tell one NaN from another */
    bool *reaches_exact; /* It is part of a chain that ends in such a use */
    bool *may_round_up;  /* Unchecked, it may be wrong without being a NaN */
    IrValue *doubts;     /* For those: the new value that tells whether it is */
    uint8_t *spreading_uses;
    Chain *chains; /* For each operation that can go unchecked: what it is computed from */
} Deferral;

static const IrHelper watch_product = {.name = "xl_watch_product", .result = IR_VECTOR};
static const IrHelper either = {.name = "xl_vor", .result = IR_VECTOR};

/* In a chain a change of sign needs the scalar mode, which a function without scalar arithmetic
 * has promised its callers not to enter. */
static bool spreads_nan(const IrFunction *function, const IrOperation *operation)
{
    const IrHelper *unchecked =
        operation->opcode == IR_HELPER ? operation->helper->unchecked : NULL;
    return unchecked &&
           (!unchecked->mode || function->summary->reach & mode_reach(unchecked->mode));
}

static bool is_unchecked(const IrFunction *function, const Deferral *deferral, IrValue value)
{
    return spreads_nan(function, ir_operation(function, value)) && !deferral->exact[value];
}

static int leaf_index(const Chain *chain, IrValue value)
{
    for (int i = 0; i < chain->leaf_count; i++) {
        if (chain->leaves[i] == value) {
            return i;
        }
    }
    return -1;
}

static bool add_leaf(Chain *chain, IrValue value)
{
    if (leaf_index(chain, value) < 0) {
        if (chain->leaf_count == MOST_LEAVES) {
            return false;
        }
        chain->leaves[chain->leaf_count++] = value;
    }
    return true;
}

static bool collect_chain(const IrFunction *function, const Deferral *deferral, IrValue value,
                          Chain *chain)
{
    if (++chain->length > LONGEST_CHAIN) {
        return false;
    }
    IR_FOR_EACH_OPERAND(operand, ir_operation(function, value)) {
        if (!(is_unchecked(function, deferral, *operand)
                  ? collect_chain(function, deferral, *operand, chain)
                  : add_leaf(chain, *operand))) {
            return false;
        }
    }
    return true;
}

/* Ends chains at the operation's operands, the longest first, until its own fits. */
static void shorten_chain(const IrFunction *function, Deferral *deferral, IrValue value)
{
    Chain *chain = &deferral->chains[value];
    for (*chain = (Chain){0}; !collect_chain(function, deferral, value, chain);
         *chain = (Chain){0}) {
        IrValue longest = 0;
        IR_FOR_EACH_OPERAND(operand, ir_operation(function, value)) {
            if (is_unchecked(function, deferral, *operand) &&
                deferral->chains[*operand].length > deferral->chains[longest].length) {
                longest = *operand;
            }
        }
        deferral->exact[longest] = true;
    }
}

static bool tells_nans_apart(const IrFunction *function, const IrOperation *operation,
                             const IrValue *operand)
{
    unsigned flags = operation->opcode == IR_HELPER ? operation->helper->flags : 0;
    if (flags & HELPER_WIDENS) {
        return operand == operation->operands || ir_operation(function, *operand)->type == IR_F64;
    }
    return !(flags & HELPER_IGNORES_NAN_BITS);
}

static void find_chains(const IrFunction *function, Deferral *deferral, IrBlock block)
{
    bool *reaches_exact = deferral->reaches_exact;
    bool mode_changes = false;
    deferral->exact[block.exit_value] = true;
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (spreads_nan(function, operation)) {
            deferral->may_round_up[value] = operation->helper->flags & HELPER_MAY_ROUND_UP;
            IR_FOR_EACH_OPERAND(operand, operation) {
                deferral->may_round_up[value] |= deferral->may_round_up[*operand];
            }
        }
    }
    for (IrValue value = block.end; value-- > block.first;) {
        const IrOperation *operation = ir_operation(function, value);
        unsigned flags = operation->opcode == IR_HELPER ? operation->helper->flags : 0;
        mode_changes |= flags & HELPER_SETS_FLOAT_MODE;
        IR_FOR_EACH_OPERAND(operand, operation) {
            if (spreads_nan(function, operation)) {
                reaches_exact[*operand] |= deferral->exact[value] || reaches_exact[value];
                /* Every chain through it would keep all of its leaves in registers. */
                deferral->exact[*operand] |=
                    reaches_exact[*operand] &&
                    ++deferral->spreading_uses[*operand] > MOST_SHARED_USES;
            } else if (deferral->may_round_up[*operand] ||
                       tells_nans_apart(function, operation, operand)) {
                deferral->exact[*operand] = true;
            }
        }
    }
    for (IrValue value = block.first; value < block.end; value++) {
        /* A chain must be redone in the mode that it ran in. */
        deferral->exact[value] |= mode_changes;
        if (spreads_nan(function, ir_operation(function, value)) &&
            (deferral->exact[value] || reaches_exact[value])) {
            shorten_chain(function, deferral, value);
        }
    }
}

static void print_chain(Text *text, const IrFunction *function, const Chain *chain, IrValue value)
{
    int leaf = leaf_index(chain, value);
    if (leaf >= 0) {
        text_append_char(text, (char)('a' + leaf));
        return;
    }
    const IrOperation *operation = ir_operation(function, value);
    text_append(text, operation->helper->name);
    IR_FOR_EACH_OPERAND(operand, operation) {
        text_append(text, operand == operation->operands ? "(" : ", ");
        print_chain(text, function, chain, *operand);
    }
    text_append_char(text, ')');
}

static IrValue gather_doubts(IrBuilder *builder, const Deferral *deferral, const IrOperation *old,
                             IrValue result)
{
    IrValue doubts = 0;
    IR_FOR_EACH_OPERAND(operand, old) {
        IrValue more = deferral->doubts[*operand];
        if (more && more != doubts) {
            doubts = doubts ? IR_HELP(builder, &either, doubts, more) : more;
        }
    }
    if (old->helper->flags & HELPER_MAY_ROUND_UP) {
        doubts = doubts ? doubts : ir_constant(builder, IR_VECTOR, 0);
        return IR_HELP(builder, &watch_product, result, doubts);
    }
    return doubts;
}

static IrValue defer_check(IrBuilder *builder, IrValue old_value, void *context)
{
    const Deferral *deferral = context;
    IrOperation operation = ir_renamed(builder, old_value);
    if (!spreads_nan(builder->function, &operation)) {
        return ir_add(builder, operation);
    }
    Chain chain = {0};
    if (deferral->exact[old_value]) {
        /* Ending a later chain may have given this one another leaf. It then stays as it was. */
        if (!collect_chain(&builder->old, deferral, old_value, &chain)) {
            chain = deferral->chains[old_value];
        }
        if (chain.length == 1) {
            return ir_add(builder, operation);
        }
    }
    IrValue *last = &operation.operands[operation.operand_count - 1];
    const IrOperation *negation = ir_operation(builder->function, *last);
    if (operation.helper->opposite && negation->opcode == IR_HELPER &&
        negation->helper->flags & HELPER_NEGATES) {
        *last = negation->operands[0];
        operation.helper = operation.helper->opposite;
    } else {
        operation.helper = operation.helper->unchecked;
    }
    IrValue value = ir_add(builder, operation);
    IrValue doubts =
        gather_doubts(builder, deferral, ir_operation(&builder->old, old_value), value);
    if (!deferral->exact[old_value]) {
        deferral->doubts[old_value] = doubts;
        return value;
    }
    Text text = {0};
    print_chain(&text, &builder->old, &chain, old_value);
    for (int i = 0; i < chain.leaf_count; i++) {
        ir_add_unary(builder, IR_ARGUMENT, IR_VOID, builder->renamed[chain.leaves[i]]);
    }
    value =
        ir_add(builder, (IrOperation){IR_REPAIR_NAN, operation.type, doubts ? 2 : 1,
                                      .operands = {value, doubts},
                                      .text = arena_string(builder->function->arena, text.data)});
    text_free(&text);
    return value;
}

void opt_defer_nan_checks(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    uint32_t count = function->operations.count;
    Deferral deferral = {
        ARENA_NEW(function->arena, bool, count),    ARENA_NEW(function->arena, bool, count),
        ARENA_NEW(function->arena, bool, count),    ARENA_NEW(function->arena, IrValue, count),
        ARENA_NEW(function->arena, uint8_t, count), ARENA_NEW(function->arena, Chain, count)};
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        find_chains(function, &deferral, function->blocks[*index]);
    }
    ir_rewrite(function, defer_check, &deferral);
}
