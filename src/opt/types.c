/* A web is one life of a variable: the sets that reach a common get. A float web is a float if
 * every set is of a single. An integer web is a word if every set has a zero upper word, or if no
 * get needs that word. Values and webs share one numbering, with each IR_SET standing for its web.
 *
 * A single-precision operation passes on all bits of a NaN. Its result counts as a single unless an
 * operand may be a double and some use can see those last bits. */
#include "opt/opt.h"
#include "opt/queries.h"

typedef enum { LONG_NAN_NEEDED = 1, WIDE = 2, UPPER_NEEDED = 4 } Fact;

typedef struct {
    uint32_t parent; /* For union-find; 0 at a root */
    uint8_t facts;   /* Fact, at a root. WIDE is not a single, or perhaps with upper bits. */
    uint8_t round;   /* At a root: the last in which a get or set has relied on the facts */
} Member;

typedef struct {
    IrFunction *function;
    Member *members; /* The values, and then the variables as they are on entry */
    uint8_t round;
    bool is_settled; /* This round has relied on nothing that it changed later */
} Webs;

static Member *web_of(const Webs *webs, uint32_t number)
{
    Member *members = webs->members;
    for (uint32_t parent; (parent = members[number].parent); number = parent) {
        members[number].parent = members[parent].parent ? members[parent].parent : parent;
    }
    return &members[number];
}

static void join(Webs *webs, uint32_t left, uint32_t right)
{
    Member *one = web_of(webs, left), *other = web_of(webs, right);
    if (one != other) {
        one->parent = (uint32_t)(other - webs->members);
    }
}

/* A variable that is live into a block, and a member of its web there. */
typedef struct {
    uint32_t variable, member;
} Life;

typedef ARRAY(Life) LifeArray;

/* Follows one way into a block. The first lists its lives, and the others join those. */
static void arrive(Webs *webs, const VariableSet *live, const uint32_t *current, LifeArray *lives)
{
    ARRAY_FOR_EACH(life, lives) {
        join(webs, current[life->variable], life->member);
    }
    if (lives->count) {
        return;
    }
    Arena *arena = webs->function->arena;
    PPC_FOR_EACH_REGISTER(variable, live->registers) {
        ARRAY_PUSH(arena, lives, (Life){variable, current[variable]});
    }
    PPC_FOR_EACH_REGISTER(extra, live->extras) {
        uint32_t variable = IR_FIRST_EXTRA_VARIABLE + extra;
        ARRAY_PUSH(arena, lives, (Life){variable, current[variable]});
    }
}

static void find_webs(Webs *webs)
{
    IrFunction *function = webs->function;
    const Body *body = function->body;
    const VariableSet *live_in = opt_remove_dead_code(function)->live_in;
    LifeArray *lives = ARENA_NEW(function->arena, LifeArray, body->blocks.count);
    uint32_t current[IR_VARIABLE_LIMIT];
    for (uint32_t variable = 0; variable < IR_VARIABLE_LIMIT; variable++) {
        current[variable] = function->operations.count + variable;
    }
    arrive(webs, &live_in[0], current, &lives[0]);
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        uint32_t index = body->postorder.items[position];
        ARRAY_FOR_EACH(life, &lives[index]) {
            current[life->variable] = life->member;
        }
        IrBlock block = function->blocks[index];
        for (IrValue value = block.first; value < block.end; value++) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->opcode == IR_GET) {
                join(webs, value, current[operation->variable]);
            } else if (operation->opcode == IR_SET) {
                current[operation->variable] = value;
            }
        }
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            arrive(webs, &live_in[*successor], current, &lives[*successor]);
        }
    }
}

static bool holds(const Webs *webs, IrValue value, Fact fact)
{
    return web_of(webs, value)->facts & fact;
}

static void learn(Webs *webs, IrValue value, Fact fact)
{
    Member *web = web_of(webs, value);
    webs->is_settled &= web->facts & fact || web->round != webs->round;
    web->facts |= fact;
}

static bool needs_long_nan_operands(Webs *webs, IrValue value)
{
    const IrOperation *operation = ir_operation(webs->function, value);
    bool is_helper = operation->opcode == IR_HELPER;
    if (operation->opcode == IR_NARROW || (is_helper && ir_ignores_long_nans(operation->helper))) {
        return false;
    }
    bool passes_on = operation->type == IR_F64 && (is_helper || operation->opcode == IR_SET);
    return !passes_on || holds(webs, value, LONG_NAN_NEEDED);
}

static bool has_wide_type(const IrOperation *operation)
{
    return operation->type == IR_I64 || operation->type == IR_F64;
}

static bool any_operand_is_wide(Webs *webs, const IrOperation *operation)
{
    IR_FOR_EACH_OPERAND(operand, operation) {
        if (ir_operation(webs->function, *operand)->type == operation->type &&
            holds(webs, *operand, WIDE)) {
            return true;
        }
    }
    return false;
}

static bool gives_wide(Webs *webs, IrValue value)
{
    const IrOperation *operation = ir_operation(webs->function, value);
    const IrHelper *twin;
    switch ((IrOpcode)operation->opcode) {
    case IR_WIDEN:
        return false;
    case IR_SET:
    case IR_OR:
    case IR_XOR:
    case IR_SELECT:
        return any_operand_is_wide(webs, operation);
    case IR_AND:
        return holds(webs, operation->operands[0], WIDE) &&
               holds(webs, operation->operands[1], WIDE);
    case IR_HELPER:
        if (operation->helper->flags & HELPER_WIDENS) {
            return holds(webs, value, LONG_NAN_NEEDED) && any_operand_is_wide(webs, operation);
        }
        twin = operation->helper->on_singles;
        return !twin || twin->result != IR_F32 || any_operand_is_wide(webs, operation);
    default:
        return operation->type == IR_F64 ||
               ir_known_zeros(webs->function, value) >> 32 != UINT32_MAX;
    }
}

/* One round, as is spread_need. */
static void spread_width(Webs *webs)
{
    const IrFunction *function = webs->function;
    for (uint32_t position = function->body->postorder.count; position-- > 0;) {
        IrBlock block = function->blocks[function->body->postorder.items[position]];
        for (IrValue value = block.first; value < block.end; value++) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->opcode == IR_GET) {
                web_of(webs, value)->round = webs->round;
            } else if (has_wide_type(operation) && !holds(webs, value, WIDE) &&
                       gives_wide(webs, value)) {
                learn(webs, value, WIDE);
            }
        }
    }
}

/* Whether the low word of the result comes from the low words of the operands alone. */
static bool works_on_words(const IrFunction *function, const IrOperation *operation)
{
    IrOpcode opcode = operation->opcode;
    if (opcode == IR_SHIFT_LEFT) {
        const IrOperation *count = constant_operand(function, operation, opcode);
        return count && count->constant < 32;
    }
    return (opcode >= IR_ADD && opcode <= IR_XOR) ||
           (opcode >= IR_NOT && opcode <= IR_EXTEND_WORD) || opcode == IR_SELECT;
}

static bool needs_upper(Webs *webs, IrValue value)
{
    return holds(webs, value, UPPER_NEEDED) && holds(webs, value, WIDE);
}

static bool needs_upper_operands(Webs *webs, IrValue value)
{
    const IrOperation *operation = ir_operation(webs->function, value);
    if (operation->opcode != IR_SET && !works_on_words(webs->function, operation)) {
        return true;
    }
    return operation->type == IR_I64 && needs_upper(webs, value);
}

static inline void spread_need(Webs *webs, Fact need, bool (*needs_operands)(Webs *, IrValue))
{
    const IrFunction *function = webs->function;
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        IrBlock block = function->blocks[*index];
        learn(webs, block.exit_value, need);
        for (IrValue value = block.end; value-- > block.first;) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->operand_count > 0 && needs_operands(webs, value)) {
                IR_FOR_EACH_OPERAND(operand, operation) {
                    learn(webs, *operand, need);
                }
            } else if (operation->opcode == IR_SET) {
                web_of(webs, value)->round = webs->round;
            }
        }
    }
}

/* Compiled code settles in a few rounds. A function built to take one for each of its loops is left
 * as it is. */
static bool settles(Webs *webs, Fact fact)
{
    enum { MOST_ROUNDS = 64 };
    webs->is_settled = false;
    for (int count = 0; count < MOST_ROUNDS && !webs->is_settled; count++) {
        webs->round++;
        webs->is_settled = true;
        if (fact == WIDE) {
            spread_width(webs);
        } else if (fact == UPPER_NEEDED) {
            spread_need(webs, fact, needs_upper_operands);
        } else {
            spread_need(webs, fact, needs_long_nan_operands);
        }
    }
    return webs->is_settled;
}

static IrValue narrow_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Webs *webs = context;
    const IrOperation *old = ir_operation(&builder->old, old_value);
    if (!has_wide_type(old)) {
        return ir_copy(builder, old_value, NULL);
    }
    IrOperation operation = ir_renamed(builder, old_value);
    if (helper_of(old)->flags & HELPER_WIDENS && !holds(webs, old_value, WIDE)) {
        return ir_widen(builder, operation.operands[0]);
    }
    IrType type = operation.type;
    bool is_variable = operation.opcode == IR_GET || operation.opcode == IR_SET;
    bool narrows = type == IR_F64
                       ? is_variable && !holds(webs, old_value, WIDE)
                       : !needs_upper(webs, old_value) &&
                             (is_variable || works_on_words(builder->function, &operation));
    if (!narrows) {
        return ir_add(builder, operation);
    }
    if (operation.opcode == IR_CONVERT || operation.opcode == IR_EXTEND_WORD) {
        return ir_convert(builder, IR_I64, operation.operands[0]);
    }
    operation.type = type == IR_F64 ? IR_F32 : IR_I32;
    IR_FOR_EACH_OPERAND(operand, &operation) {
        if (ir_type(builder, *operand) == type) {
            *operand = ir_resize(builder, operation.type, *operand);
        }
    }
    IrValue value = ir_add(builder, operation);
    return operation.opcode == IR_SET ? value : ir_resize(builder, type, value);
}

void opt_narrow_types(IrFunction *function)
{
    uint32_t count = function->operations.count + IR_VARIABLE_LIMIT;
    Webs webs = {.function = function, .members = ARENA_NEW(function->arena, Member, count)};
    find_webs(&webs);
    if ((function->body->first_mode == FLOAT_MODE_ANY || settles(&webs, LONG_NAN_NEEDED)) &&
        settles(&webs, WIDE) && settles(&webs, UPPER_NEEDED)) {
        ir_rewrite(function, narrow_operation, &webs);
    }
}
