/* A web is one life of a variable: the sets that reach a common get. A float web is a float if
 * every set is of a single. An integer web is a word if every set has a zero upper word, or if no
 * get needs that word. Values and webs share one numbering, with each IR_SET standing for its web.
 *
 * A single-precision operation passes on all bits of a NaN. Its result counts as a single unless an
 * operand may be a double and some use can see those last bits. */
#include "opt/opt.h"

typedef struct {
    IrFunction *function;
    uint32_t *parents; /* Union-find over values, then over the variables live into each block */
    bool *wide;        /* Not a single, or perhaps with upper bits */
    bool *upper_needed;
    bool *long_nan_needed;
} Webs;

static uint32_t web_of(Webs *webs, uint32_t member)
{
    while (webs->parents[member] != member) {
        member = webs->parents[member] = webs->parents[webs->parents[member]];
    }
    return member;
}

static void join(Webs *webs, uint32_t left, uint32_t right)
{
    webs->parents[web_of(webs, left)] = web_of(webs, right);
}

static Uint32Array list_variables(Arena *arena, const VariableSet *set)
{
    Uint32Array list = {0};
    PPC_FOR_EACH_REGISTER(member, set->registers) {
        ARRAY_PUSH(arena, &list, member);
    }
    PPC_FOR_EACH_REGISTER(extra, set->extras) {
        ARRAY_PUSH(arena, &list, IR_FIRST_EXTRA_VARIABLE + extra);
    }
    return list;
}

static void find_webs(Webs *webs)
{
    IrFunction *function = webs->function;
    const Body *body = function->body;
    const VariableSet *live_in = opt_remove_dead_code(function)->live_in;
    Uint32Array *live = ARENA_NEW(function->arena, Uint32Array, body->blocks.count);
    uint32_t *firsts = ARENA_NEW(function->arena, uint32_t, body->blocks.count);
    uint32_t count = function->operations.count;
    ARRAY_FOR_EACH(index, &body->postorder) {
        live[*index] = list_variables(function->arena, &live_in[*index]);
        firsts[*index] = count;
        count += live[*index].count;
    }
    webs->parents = ARENA_NEW(function->arena, uint32_t, count);
    webs->wide = ARENA_NEW(function->arena, bool, count);
    webs->upper_needed = ARENA_NEW(function->arena, bool, count);
    webs->long_nan_needed = ARENA_NEW(function->arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        webs->parents[i] = i;
    }
    uint32_t current[IR_VARIABLE_LIMIT] = {0};
    ARRAY_FOR_EACH(index, &body->postorder) {
        for (uint32_t i = 0; i < live[*index].count; i++) {
            current[live[*index].items[i]] = firsts[*index] + i;
        }
        IrBlock block = function->blocks[*index];
        for (IrValue value = block.first; value < block.end; value++) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->opcode == IR_GET) {
                join(webs, value, current[operation->variable]);
            } else if (operation->opcode == IR_SET) {
                current[operation->variable] = value;
            }
        }
        GRAPH_FOR_EACH(successor, &body->flow, *index) {
            for (uint32_t i = 0; i < live[*successor].count; i++) {
                join(webs, firsts[*successor] + i, current[live[*successor].items[i]]);
            }
        }
    }
}

static bool widens_result(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER && operation->helper->flags & HELPER_WIDENS;
}

static bool needs_long_nan_operands(Webs *webs, IrValue value)
{
    const IrOperation *operation = ir_operation(webs->function, value);
    bool is_helper = operation->opcode == IR_HELPER;
    if (operation->opcode == IR_NARROW || (is_helper && ir_ignores_long_nans(operation->helper))) {
        return false;
    }
    bool passes_on = operation->type == IR_F64 && (is_helper || operation->opcode == IR_SET);
    return !passes_on || webs->long_nan_needed[web_of(webs, value)];
}

static bool is_wide(Webs *webs, IrValue value)
{
    return webs->wide[web_of(webs, value)];
}

static bool any_operand_is_wide(Webs *webs, const IrOperation *operation)
{
    IR_FOR_EACH_OPERAND(operand, operation) {
        if (ir_operation(webs->function, *operand)->type == operation->type &&
            is_wide(webs, *operand)) {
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
    case IR_GET:
    case IR_WIDEN:
        return false;
    case IR_SET:
    case IR_OR:
    case IR_XOR:
    case IR_SELECT:
        return any_operand_is_wide(webs, operation);
    case IR_AND:
        return is_wide(webs, operation->operands[0]) && is_wide(webs, operation->operands[1]);
    case IR_HELPER:
        if (widens_result(operation)) {
            return webs->long_nan_needed[web_of(webs, value)] &&
                   any_operand_is_wide(webs, operation);
        }
        twin = operation->helper->on_singles;
        return !twin || twin->result != IR_F32 || any_operand_is_wide(webs, operation);
    default:
        return operation->type == IR_F64 ||
               ir_known_zeros(webs->function, value) >> 32 != UINT32_MAX;
    }
}

static bool has_wide_type(const IrOperation *operation)
{
    return operation->type == IR_I64 || operation->type == IR_F64;
}

/* One round, as is spread_need. Returns whether another is needed. */
static bool spread_width(Webs *webs)
{
    const IrFunction *function = webs->function;
    bool again = false;
    for (uint32_t position = function->body->postorder.count; position-- > 0;) {
        IrBlock block = function->blocks[function->body->postorder.items[position]];
        for (IrValue value = block.first; value < block.end; value++) {
            const IrOperation *operation = ir_operation(function, value);
            if (has_wide_type(operation) && !is_wide(webs, value) && gives_wide(webs, value)) {
                webs->wide[web_of(webs, value)] = true;
                again |= operation->opcode == IR_SET;
            }
        }
    }
    return again;
}

/* Whether the low word of the result comes from the low words of the operands alone. */
static bool works_on_words(const IrFunction *function, const IrOperation *operation)
{
    IrOpcode opcode = operation->opcode;
    if (opcode == IR_SHIFT_LEFT) {
        const IrOperation *count = ir_operation(function, operation->operands[1]);
        return count->opcode == IR_CONSTANT && count->constant < 32;
    }
    return (opcode >= IR_ADD && opcode <= IR_XOR) ||
           (opcode >= IR_NOT && opcode <= IR_EXTEND_WORD) || opcode == IR_SELECT;
}

static bool needs_upper(Webs *webs, IrValue value)
{
    return webs->upper_needed[web_of(webs, value)] && is_wide(webs, value);
}

static bool needs_upper_operands(Webs *webs, IrValue value)
{
    const IrOperation *operation = ir_operation(webs->function, value);
    if (operation->opcode != IR_SET && !works_on_words(webs->function, operation)) {
        return true;
    }
    return operation->type == IR_I64 && needs_upper(webs, value);
}

static inline bool spread_need(Webs *webs, bool *needs, bool (*needs_operands)(Webs *, IrValue))
{
    const IrFunction *function = webs->function;
    bool again = false;
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        IrBlock block = function->blocks[*index];
        again |= !needs[web_of(webs, block.exit_value)];
        needs[web_of(webs, block.exit_value)] = true;
        for (IrValue value = block.end; value-- > block.first;) {
            const IrOperation *operation = ir_operation(function, value);
            if (operation->operand_count == 0 || !needs_operands(webs, value)) {
                continue;
            }
            IR_FOR_EACH_OPERAND(operand, operation) {
                bool *needed = &needs[web_of(webs, *operand)];
                again |= !*needed && ir_operation(function, *operand)->opcode == IR_GET;
                *needed = true;
            }
        }
    }
    return again;
}

static bool spread_need_of_upper_words(Webs *webs)
{
    return spread_need(webs, webs->upper_needed, needs_upper_operands);
}

static bool spread_need_of_long_nans(Webs *webs)
{
    return webs->function->body->first_mode != FLOAT_MODE_ANY &&
           spread_need(webs, webs->long_nan_needed, needs_long_nan_operands);
}

static IrValue narrow_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    Webs *webs = context;
    IrOperation operation = ir_renamed(builder, old_value);
    if (widens_result(&operation) && !is_wide(webs, old_value)) {
        return ir_widen(builder, operation.operands[0]);
    }
    IrType type = operation.type;
    bool is_variable = operation.opcode == IR_GET || operation.opcode == IR_SET;
    bool narrows = type == IR_F64
                       ? is_variable && !is_wide(webs, old_value)
                       : type == IR_I64 && !needs_upper(webs, old_value) &&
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

/* Compiled code settles in a few rounds. A function built to take one for each of its loops is left
 * as it is. */
static bool settles(Webs *webs, bool (*round)(Webs *))
{
    enum { MOST_ROUNDS = 64 };
    for (int count = 0; count < MOST_ROUNDS; count++) {
        if (!round(webs)) {
            return true;
        }
    }
    return false;
}

void opt_narrow_types(IrFunction *function)
{
    Webs webs = {.function = function};
    find_webs(&webs);
    if (settles(&webs, spread_need_of_long_nans) && settles(&webs, spread_width) &&
        settles(&webs, spread_need_of_upper_words)) {
        ir_rewrite(function, narrow_operation, &webs);
    }
}
