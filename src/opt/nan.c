/* A chain is a set of operations through which a NaN spreads. They run unchecked until something
 * can tell one NaN from another, and then only the chain's ends are tested. If that finds a NaN,
 * the runtime does the chain's steps again, exactly, from its leaves. Assignments and stores wait
 * for the test, which lets a chain grow. */
#include "opt/opt.h"
#include "opt/queries.h"

/* Each leaf holds a register or a stack slot until the test. Another test costs scalars less than
 * those slots do. */
enum { MOST_SCALAR_LEAVES = 12, MOST_LEAVES = 32, MOST_STEPS = 64, MOST_WAITING = 64 };

typedef enum { SETTLED, IN_CHAIN, WAITING } Standing;

typedef struct {
    IrValue last_use;  /* The last operation that needs its exact bits, or 0 */
    bool may_round_up; /* Unchecked, it may be wrong without being a NaN */
    bool is_result;    /* Something that waits needs it */
    bool spreads;      /* To a later step of its chain */
    uint8_t standing;  /* Standing */
    uint8_t slot;      /* Among the leaves and results of the steps */
} Note;

typedef struct {
    IrBuilder builder;
    Note *notes;
    IrValue leaves[MOST_LEAVES], steps[MOST_STEPS], waiting[MOST_WAITING];
    int leaf_count, step_count, waiting_count;
    bool holds_store; /* Among those that wait */
    FloatMode mode;
    IrValue doubts; /* For vectors: the lanes in which a product may have been rounded up */
} Chain;

static const IrHelper no_doubts = {.name = "xl_no_doubts", .result = IR_VECTOR};
static const IrHelper watch_product = {
    .name = "xl_watch_product", .result = IR_VECTOR, .flags = HELPER_FREES_OPERAND};

static const IrOperation *old_operation(const Chain *chain, IrValue value)
{
    return ir_operation(&chain->builder.old, value);
}

/* In a chain a change of sign needs the scalar mode, which a function without scalar arithmetic
 * has promised its callers not to enter. */
static bool spreads_nan(const IrFunction *function, const IrOperation *operation)
{
    const IrHelper *unchecked = helper_of(operation)->unchecked;
    return unchecked && function->summary->reach & mode_reach(unchecked->mode);
}

static bool needs_bits(const Chain *chain, IrValue user, const IrValue *operand)
{
    const IrOperation *operation = old_operation(chain, user);
    if (spreads_nan(chain->builder.function, operation)) {
        return chain->notes[user].last_use;
    }
    unsigned flags = helper_of(operation)->flags;
    if (flags & HELPER_WIDENS) {
        return operand == operation->operands || old_operation(chain, *operand)->type == IR_F64;
    }
    return !(flags & HELPER_IGNORES_NAN_BITS) || chain->notes[*operand].may_round_up;
}

static void find_uses(Chain *chain, IrBlock block)
{
    Note *notes = chain->notes;
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = old_operation(chain, value);
        if (spreads_nan(chain->builder.function, operation)) {
            notes[value].may_round_up = operation->helper->flags & HELPER_MAY_ROUND_UP;
            IR_FOR_EACH_OPERAND(operand, operation) {
                notes[value].may_round_up |= notes[*operand].may_round_up;
            }
        }
    }
    notes[block.exit_value].last_use = block.end;
    for (IrValue value = block.end; value-- > block.first;) {
        IR_FOR_EACH_OPERAND(operand, old_operation(chain, value)) {
            if (!notes[*operand].last_use && needs_bits(chain, value, operand)) {
                notes[*operand].last_use = value;
            }
        }
    }
}

/* As xenolith/chains.h has them: each step's name and the slots of its operands, then an end. */
static const char *list_steps(Chain *chain)
{
    for (int i = 0; i < chain->leaf_count; i++) {
        chain->notes[chain->leaves[i]].slot = (uint8_t)i;
    }
    Text text = {0};
    text_format(&text, "%d", chain->leaf_count);
    for (int i = 0; i < chain->step_count; i++) {
        const IrOperation *step = old_operation(chain, chain->steps[i]);
        chain->notes[chain->steps[i]].slot = (uint8_t)(chain->leaf_count + i);
        text_format(&text, ", %s_step", step->helper->name);
        IR_FOR_EACH_OPERAND(operand, step) {
            bool is_mixed = step->helper->flags & HELPER_TAKES_SINGLES &&
                            old_operation(chain, *operand)->type == IR_F32;
            text_format(&text, ", %d%s", chain->notes[*operand].slot,
                        is_mixed ? " + XL_HOLDS_SINGLE" : "");
        }
    }
    text_append(&text, ", 0");
    const char *steps = arena_string(chain->builder.function->arena, text.data);
    text_free(&text);
    return steps;
}

static void add_test(Chain *chain, IrValue next)
{
    IrBuilder *builder = &chain->builder;
    const char *steps = list_steps(chain);
    for (int i = 0; i < chain->step_count; i++) {
        const Note *note = &chain->notes[chain->steps[i]];
        IrValue *value = &builder->renamed[chain->steps[i]];
        if (note->is_result || note->last_use >= next) {
            *value = ir_add(builder, (IrOperation){IR_DOUBTFUL, ir_type(builder, *value), 1,
                                                   .operands = {*value},
                                                   .doubt = {note->slot, !note->spreads}});
        }
    }
    for (int i = 0; i < chain->leaf_count; i++) {
        ir_add_unary(builder, IR_ARGUMENT, IR_VOID, builder->renamed[chain->leaves[i]]);
    }
    ir_add(builder, (IrOperation){IR_REPAIR_NAN, IR_VOID, chain->doubts != 0,
                                  .operands = {chain->doubts}, .text = steps});
}

/* `next` is the first operation that has not been looked at. */
static void end_chain(Chain *chain, IrValue next)
{
    IrBuilder *builder = &chain->builder;
    if (chain->step_count == 1) {
        /* A helper's own test is shorter. */
        builder->renamed[chain->steps[0]] = ir_copy(builder, chain->steps[0], NULL);
    } else if (chain->step_count) {
        add_test(chain, next);
    }
    for (int i = 0; i < chain->step_count; i++) {
        chain->notes[chain->steps[i]].standing = SETTLED;
    }
    for (int i = 0; i < chain->waiting_count; i++) {
        builder->renamed[chain->waiting[i]] = ir_copy(builder, chain->waiting[i], NULL);
        chain->notes[chain->waiting[i]].standing = SETTLED;
    }
    chain->leaf_count = chain->step_count = chain->waiting_count = 0;
    chain->holds_store = false;
    chain->doubts = 0;
}

/* What a change of sign changes, or 0. */
static IrValue negated(const IrBuilder *builder, IrValue value)
{
    const IrOperation *operation = ir_operation(builder->function, value);
    return helper_of(operation)->flags & HELPER_NEGATES ? operation->operands[0] : 0;
}

static IrValue add_unchecked(IrBuilder *builder, IrValue old_value)
{
    IrOperation operation = ir_renamed(builder, old_value);
    const IrHelper *helper = operation.helper;
    IrValue *first = operation.operands, *last = first + operation.operand_count - 1;
    operation.helper = helper->unchecked;
    if (helper->opposite && negated(builder, *last)) {
        *last = negated(builder, *last);
        operation.helper = helper->opposite;
    }
    for (int i = 0; i < 2 && helper->of_negated_product; i++) {
        if (negated(builder, first[i])) {
            first[i] = negated(builder, first[i]);
            operation.helper = helper->of_negated_product;
            break;
        }
    }
    return ir_add(builder, operation);
}

static bool is_new_leaf(const Chain *chain, IrValue value)
{
    for (int i = 0; i < chain->leaf_count; i++) {
        if (chain->leaves[i] == value) {
            return false;
        }
    }
    return chain->notes[value].standing != IN_CHAIN;
}

static bool has_room_for(const Chain *chain, const IrOperation *step)
{
    int leaves = chain->leaf_count;
    IR_FOR_EACH_OPERAND(operand, step) {
        leaves += is_new_leaf(chain, *operand);
    }
    return chain->step_count < MOST_STEPS &&
           leaves <= (step->type == IR_VECTOR ? MOST_LEAVES : MOST_SCALAR_LEAVES);
}

static IrValue add_step(Chain *chain, IrValue value)
{
    IrBuilder *builder = &chain->builder;
    const IrOperation *step = old_operation(chain, value);
    if (!has_room_for(chain, step)) {
        end_chain(chain, value);
    }
    /* A change of sign alone is exact. */
    if (!step->helper->mode && chain->notes[step->operands[0]].standing != IN_CHAIN) {
        return ir_copy(builder, value, NULL);
    }
    IR_FOR_EACH_OPERAND(operand, step) {
        chain->notes[*operand].spreads = true;
        if (is_new_leaf(chain, *operand)) {
            chain->leaves[chain->leaf_count++] = *operand;
        }
    }
    IrValue result = add_unchecked(builder, value);
    chain->notes[value].standing = IN_CHAIN;
    chain->steps[chain->step_count++] = value;
    chain->mode = step->helper->unchecked->mode;
    if (step->helper->flags & HELPER_MAY_ROUND_UP) {
        IrValue doubts = chain->doubts ? chain->doubts : IR_HELP(builder, &no_doubts, 0);
        chain->doubts = IR_HELP(builder, &watch_product, result, doubts);
    }
    return result;
}

static bool has_to_wait(const Chain *chain, IrValue value, bool is_step)
{
    const IrOperation *operation = old_operation(chain, value);
    bool waits = chain->holds_store && ir_is_ordered(operation);
    /* Compilers see a minimum only if it compares the very values that it chooses from. */
    bool compares = operation->type == IR_BOOL;
    IR_FOR_EACH_OPERAND(operand, operation) {
        Standing standing = chain->notes[*operand].standing;
        waits |= standing == WAITING || (standing == IN_CHAIN && !is_step &&
                                         (compares || needs_bits(chain, value, operand)));
    }
    return waits;
}

/* A chain must be redone in the mode that it ran in, and arguments belong to the next call. */
static bool ends_chain(const Chain *chain, const IrOperation *operation, bool spreads)
{
    if (operation->opcode != IR_HELPER) {
        return operation->opcode == IR_ARGUMENT || operation->opcode == IR_CALL;
    }
    FloatMode mode = spreads ? operation->helper->unchecked->mode : operation->helper->mode;
    return ir_is_ordered(operation) || (mode && mode != chain->mode);
}

/* An operation that waits gets its new value when the chain ends. */
static IrValue defer_check(IrBuilder *builder, IrValue value, void *context)
{
    Chain *chain = context;
    const IrOperation *operation = old_operation(chain, value);
    bool spreads = spreads_nan(builder->function, operation);
    bool is_step = spreads && chain->notes[value].last_use;
    bool waits = has_to_wait(chain, value, is_step);
    bool can_wait = !spreads && operation->opcode != IR_LOAD && chain->waiting_count < MOST_WAITING;
    if (ends_chain(chain, operation, spreads) || (waits && !can_wait)) {
        end_chain(chain, value);
        waits = false;
    }
    if (waits) {
        IR_FOR_EACH_OPERAND(operand, operation) {
            chain->notes[*operand].is_result |= needs_bits(chain, value, operand);
        }
        chain->notes[value].standing = WAITING;
        chain->waiting[chain->waiting_count++] = value;
        chain->holds_store |= ir_is_ordered(operation);
        return 0;
    }
    if (is_step) {
        return add_step(chain, value);
    }
    return spreads ? add_unchecked(builder, value) : ir_copy(builder, value, NULL);
}

void opt_defer_nan_checks(IrFunction *function)
{
    if (function->body->first_mode == FLOAT_MODE_ANY) {
        return;
    }
    opt_note_origins(function);
    Chain chain = {.notes = ARENA_NEW(function->arena, Note, function->operations.count)};
    IrBuilder *builder = &chain.builder;
    ir_start(builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        IrBlock block = builder->old.blocks[*index];
        find_uses(&chain, block);
        ir_begin_block(builder);
        ir_rewrite_block(builder, *index, defer_check, &chain);
        end_chain(&chain, block.end);
        ir_end_block(builder, *index, builder->renamed[block.exit_value]);
    }
}
