#include "ir/builder.h"

#include <assert.h>

void ir_start(IrBuilder *builder, IrFunction *function)
{
    *builder = (IrBuilder){
        .function = function,
        .folds = pass_runs(function->summaries->passes, PASS_FOLD, function->source->address),
        .old = *function,
        .renamed = ARENA_NEW(function->arena, IrValue, function->operations.count)};
    uint32_t count = function->operations.count;
    uint32_t capacity = 32 + (count ? count + count / 4 : 8 * function->body->steps.count);
    function->operations = function->spare;
    function->spare = builder->old.operations;
    if (function->operations.capacity < capacity) {
        function->operations.items = arena_reserve(function->arena, capacity, sizeof(IrOperation));
        function->operations.items[0] = (IrOperation){0};
        function->operations.capacity = capacity;
    }
    function->operations.count = 1;
    function->liveness = NULL;
    function->frame = NULL;
    function->blocks = ARENA_NEW(function->arena, IrBlock, function->body->blocks.count);
}

void ir_begin_block(IrBuilder *builder)
{
    builder->block_start = builder->merge_start = builder->function->operations.count;
}

void ir_end_block(IrBuilder *builder, uint32_t index, IrValue exit_value)
{
    IrFunction *function = builder->function;
    function->blocks[index] =
        (IrBlock){builder->block_start, function->operations.count, exit_value};
}

/* Keeps the next operation as it is, and sees that there is room for another. */
static IrValue append(IrBuilder *builder)
{
    IrOperationArray *all = &builder->function->operations;
    if (++all->count == all->capacity) {
        all->items =
            array_grow(builder->function->arena, all->items, &all->capacity, sizeof *all->items);
    }
    return all->count - 1;
}

static bool are_equal(const IrOperation *left, const IrOperation *right)
{
    return left->opcode == right->opcode && left->type == right->type &&
           left->constant == right->constant &&
           memcmp(left->operands, right->operands, sizeof left->operands) == 0;
}

/* Reuses an equal pure operation of this block, if one is still remembered. */
static IrValue append_pure(IrBuilder *builder)
{
    const IrOperation *operation = ir_next(builder);
    uint64_t key =
        operation->opcode + 64U * operation->operands[0] + 8191U * (uint64_t)operation->operands[1];
    /* A helper's address varies from run to run, and the output must not. */
    bool is_helper = operation->opcode == IR_HELPER;
    key += is_helper ? (uint64_t)operation->helper->name[4] << 40 : operation->constant * 31;
    IrValue *bucket = builder->recent[(key * 0x9E3779B97F4A7C15U >> 32) % IR_RECENT_BUCKETS];
    IrValue oldest = is_helper ? builder->merge_start : builder->block_start;
    for (int i = 0; builder->folds && i < IR_BUCKET_SIZE && bucket[i] >= oldest; i++) {
        if (are_equal(ir_operation(builder->function, bucket[i]), operation)) {
            return bucket[i];
        }
    }
    IrValue newer[IR_BUCKET_SIZE - 1];
    memcpy(newer, bucket, sizeof newer);
    memcpy(bucket + 1, newer, sizeof newer);
    return bucket[0] = append(builder);
}

static IrValue simplify(IrBuilder *builder)
{
    IrValue folded = builder->folds ? ir_fold(builder, ir_next(builder)) : 0;
    return folded ? folded : append_pure(builder);
}

IrValue ir_add_next(IrBuilder *builder)
{
    const IrOperation *operation = ir_next(builder);
    if (operation->opcode <= IR_CONSTANT) {
        return operation->opcode == IR_CONSTANT ? append_pure(builder) : simplify(builder);
    }
    if (operation->opcode == IR_GET) {
        return ir_get_variable(builder, operation->variable, operation->type);
    }
    if (operation->opcode == IR_SET) {
        builder->contents[operation->variable] = operation->operands[0];
    } else if (operation->opcode == IR_HELPER && !ir_is_ordered(operation)) {
        return simplify(builder);
    } else if (operation->opcode >= IR_HELPER && ir_is_ordered(operation) &&
               ir_has_effect(operation)) {
        /* An effect other than an access to memory may switch the mode. */
        builder->merge_start = builder->function->operations.count;
    }
    return append(builder);
}

IrType ir_type(const IrBuilder *builder, IrValue value)
{
    return ir_operation(builder->function, value)->type;
}

IrValue ir_constant(IrBuilder *builder, IrType type, uint64_t bits)
{
    *ir_next(builder) = (IrOperation){IR_CONSTANT, type, .constant = bits & ir_mask(type)};
    return append_pure(builder);
}

IrValue ir_get_variable(IrBuilder *builder, uint32_t variable, IrType type)
{
    IrValue *contents = &builder->contents[variable];
    if (*contents >= builder->block_start) {
        return ir_resize(builder, type, *contents);
    }
    *ir_next(builder) = (IrOperation){IR_GET, type, .variable = variable};
    return *contents = append(builder);
}

void ir_set_variable(IrBuilder *builder, uint32_t variable, IrValue value)
{
    IrType type = ir_type(builder, value);
    *ir_next(builder) = (IrOperation){IR_SET, type, 1, .operands = {value}, .variable = variable};
    builder->contents[variable] = value;
    append(builder);
}

IrValue ir_get(IrBuilder *builder, PpcRegister source)
{
    return ir_get_variable(builder, source, ir_register_type(source));
}

void ir_set(IrBuilder *builder, PpcRegister target, IrValue value)
{
    assert(ir_type(builder, value) == ir_register_type(target));
    ir_set_variable(builder, target, value);
}

IrValue ir_add_unary(IrBuilder *builder, IrOpcode opcode, IrType type, IrValue operand)
{
    return ir_add(builder, (IrOperation){opcode, type, 1, .operands = {operand}});
}

IrValue ir_unary(IrBuilder *builder, IrOpcode opcode, IrValue operand)
{
    return ir_add_unary(builder, opcode, ir_type(builder, operand), operand);
}

IrValue ir_binary(IrBuilder *builder, IrOpcode opcode, IrValue left, IrValue right)
{
    IrType type = opcode >= IR_EQUAL ? IR_BOOL : ir_type(builder, left);
    *ir_next(builder) = (IrOperation){opcode, type, 2, .operands = {left, right}};
    return simplify(builder);
}

IrValue ir_binary_constant(IrBuilder *builder, IrOpcode opcode, IrValue left, uint64_t right)
{
    bool is_count = IR_TRAITS[opcode] & IR_TAKES_COUNT;
    IrValue constant = ir_constant(builder, is_count ? IR_I32 : ir_type(builder, left), right);
    return ir_binary(builder, opcode, left, constant);
}

IrValue ir_select(IrBuilder *builder, IrValue condition, IrValue if_true, IrValue if_false)
{
    return ir_add(builder, (IrOperation){IR_SELECT, ir_type(builder, if_true), 3,
                                         .operands = {condition, if_true, if_false}});
}

IrValue ir_convert(IrBuilder *builder, IrType type, IrValue value)
{
    if (ir_type(builder, value) == type) {
        return value;
    }
    *ir_next(builder) = (IrOperation){IR_CONVERT, type, 1, .operands = {value}};
    return simplify(builder);
}

IrValue ir_extend_word(IrBuilder *builder, IrValue value)
{
    return ir_add_unary(builder, IR_EXTEND_WORD, IR_I64, value);
}

IrValue ir_bitcast(IrBuilder *builder, IrType type, IrValue value)
{
    return ir_add_unary(builder, IR_BITCAST, type, value);
}

IrValue ir_widen(IrBuilder *builder, IrValue value)
{
    return ir_add_unary(builder, IR_WIDEN, IR_F64, value);
}

IrValue ir_narrow(IrBuilder *builder, IrValue value)
{
    return ir_add_unary(builder, IR_NARROW, IR_F32, value);
}

IrValue ir_resize(IrBuilder *builder, IrType type, IrValue value)
{
    if (ir_type(builder, value) == type) {
        return value;
    }
    return type == IR_F64   ? ir_widen(builder, value)
           : type == IR_F32 ? ir_narrow(builder, value)
                            : ir_convert(builder, type, value);
}

IrValue ir_load(IrBuilder *builder, unsigned size, IrValue address)
{
    IrType type = size == 16 ? IR_VECTOR : size == 8 ? IR_I64 : IR_I32;
    *ir_next(builder) = (IrOperation){IR_LOAD, type, 1, size, .operands = {address}};
    return append(builder);
}

void ir_store(IrBuilder *builder, unsigned size, IrValue address, IrValue value)
{
    *ir_next(builder) = (IrOperation){IR_STORE, IR_VOID, 2, size, .operands = {address, value}};
    append(builder);
}

IrValue ir_helper(IrBuilder *builder, const IrHelper *helper,
                  const IrValue operands[IR_MAX_OPERANDS])
{
    IrOperation *operation = ir_next(builder);
    *operation = (IrOperation){IR_HELPER, helper->result, .helper = helper};
    for (int i = 0; i < IR_MAX_OPERANDS && operands[i]; i++) {
        operation->operands[operation->operand_count++] = operands[i];
    }
    return ir_add_next(builder);
}

IrValue ir_branch_target(IrBuilder *builder, const BasicBlock *block)
{
    PpcRegister holder = block_target_register(builder->function->summaries->program, block);
    if (holder == PPC_NO_REGISTER) {
        return 0;
    }
    return ir_binary_constant(builder, IR_AND, ir_convert(builder, IR_I32, ir_get(builder, holder)),
                              ~3U);
}

IrValue ir_call(IrBuilder *builder, uint32_t index, IrValue target, IrValue stack, IrValue link)
{
    IrFunction *function = builder->function;
    IrOperation operation = {IR_CALL, .call = ARENA_NEW(function->arena, IrCall, 1)};
    operation.call->block = function->body->blocks.items[index];
    operation.type = operation.call->block.exit == EXIT_BRANCH ? IR_BOOL : IR_VOID;
    const IrValue operands[] = {target, stack, link};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        operation.operands[operation.operand_count] = operands[i];
        operation.operand_count += operands[i] != 0;
    }
    return ir_add(builder, operation);
}

IrValue ir_copy(IrBuilder *builder, IrValue old_value, void *context)
{
    (void)context;
    const IrOperation *old = ir_operation(&builder->old, old_value);
    IrOperation *operation = ir_next(builder);
    *operation = *old;
    /* Most have two operands at most, and renaming an absent one costs less than a branch. */
    for (int i = 0; i < 2 || i < old->operand_count; i++) {
        operation->operands[i] = builder->renamed[old->operands[i]];
    }
    return ir_add_next(builder);
}

void ir_rewrite(IrFunction *function, IrRewriter *rewriter, void *context)
{
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        ir_begin_block(&builder);
        ir_end_block(&builder, *index, ir_rewrite_block(&builder, *index, rewriter, context));
    }
}

/* The block of a copy that only this one leads to, with nothing in between, or 0. */
static uint32_t continuation(const Body *body, uint32_t index)
{
    const BasicBlock *block = &body->blocks.items[index];
    Uint32Array next = graph_successors(&body->flow, index);
    bool continues = block->site == SITE_NONE && block->exit == EXIT_JUMP && next.count == 1 &&
                     graph_successors(&body->predecessors, next.items[0]).count == 1;
    return continues && (block->is_copy || body->blocks.items[next.items[0]].is_copy)
               ? next.items[0]
               : 0;
}

void ir_merge_blocks(IrFunction *function)
{
    const Body *old = function->body;
    Body *body = function->body = body_copy(function->arena, old);
    bool *merged = ARENA_NEW(function->arena, bool, body->blocks.count);
    EdgeArray edges = {0};
    IrBuilder builder;
    ir_start(&builder, function);
    for (uint32_t position = old->postorder.count; position-- > 0;) {
        uint32_t first = old->postorder.items[position], last = first;
        if (merged[first]) {
            continue;
        }
        ir_begin_block(&builder);
        IrValue exit_value = ir_rewrite_block(&builder, first, ir_copy, NULL);
        while (continuation(old, last)) {
            last = continuation(old, last);
            merged[last] = true;
            exit_value = ir_rewrite_block(&builder, last, ir_copy, NULL);
        }
        ir_end_block(&builder, first, exit_value);
        BasicBlock *block = &body->blocks.items[first];
        *block = old->blocks.items[last];
        block->label = old->blocks.items[first].label;
        block->nested = old->blocks.items[first].nested;
        block->is_copy = old->blocks.items[first].is_copy;
        GRAPH_FOR_EACH(successor, &old->flow, last) {
            ARRAY_PUSH(function->arena, &edges, (Edge){first, *successor});
        }
    }
    body_set_flow(body, &edges, function->arena, function->arena);
}
