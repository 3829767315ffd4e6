/* The guest has no unaligned vector access, so compilers build one from aligned pieces and
 * permutes. The host has, so each of these sequences becomes one access at address a:
 *  - vor of lvlx a and lvrx a+16;
 *  - vperm of lvx a and lvx a+16 (or a+15), by lvsl a;
 *  - stvlx a, then stvrx a+16;
 *  - four stvewx, at a, a+4, a+8 and a+12, of a vector rotated by lvsr a. */
#include "frame/frame.h"
#include "opt/opt.h"
#include "opt/queries.h"

typedef struct {
    IrValue base;
    uint32_t offset;
} Address;

typedef struct {
    const IrFunction *function; /* As it was */
    const Place *places;
    IrValue last_write; /* The latest operation that may have changed memory */
    IrValue block_end;
    bool *absorbed; /* Stores that an earlier one has done */
} Matcher;

static const IrHelper permute = {.name = "xl_vperm", .result = IR_VECTOR};
static const IrHelper rotation = {.name = "xl_lvsr", .result = IR_VECTOR};

static const IrOperation *operation_of(const Matcher *matcher, IrValue value)
{
    return ir_operation(matcher->function, value);
}

/* The operation, if it calls that helper. */
static const IrOperation *call_of(const Matcher *matcher, IrValue value, const char *helper)
{
    return calls_helper(operation_of(matcher, value), helper) ? operation_of(matcher, value) : NULL;
}

static Address split(const Matcher *matcher, IrValue value)
{
    Address address = {value, 0};
    for (const IrOperation *sum = operation_of(matcher, value); sum->opcode == IR_ADD;
         sum = operation_of(matcher, address.base)) {
        int side = matcher->places[sum->operands[1]].kind == PLACE_NUMBER;
        if (matcher->places[sum->operands[side]].kind != PLACE_NUMBER) {
            break;
        }
        address = (Address){sum->operands[!side],
                            address.offset + (uint32_t)matcher->places[sum->operands[side]].number};
    }
    return address;
}

/* From one address to the other, or 1, which no sequence has, if that is not known. */
static uint32_t distance(const Matcher *matcher, IrValue from, IrValue to)
{
    Address start = split(matcher, from), end = split(matcher, to);
    return start.base == end.base ? end.offset - start.offset : 1;
}

/* The address before it was rounded down to the size of the access, or 0. */
static IrValue unrounded(const Matcher *matcher, const IrOperation *access, IrOpcode opcode,
                         unsigned size)
{
    const IrOperation *rounding = operation_of(matcher, access->operands[0]);
    Place mask = matcher->places[rounding->operands[1]];
    bool matches = access->opcode == opcode && access->size == size && rounding->opcode == IR_AND &&
                   mask.kind == PLACE_NUMBER && mask.number == -(int32_t)size;
    return matches ? rounding->operands[0] : 0;
}

static IrValue loaded_from(const Matcher *matcher, IrValue value)
{
    return value > matcher->last_write
               ? unrounded(matcher, operation_of(matcher, value), IR_LOAD, 16)
               : 0;
}

/* Each of these returns the address of the unaligned load that the operation amounts to, or 0. */
static IrValue match_permuted_pair(const Matcher *matcher, const IrOperation *operation)
{
    IrValue first = loaded_from(matcher, operation->operands[0]),
            second = loaded_from(matcher, operation->operands[1]);
    const IrOperation *control = call_of(matcher, operation->operands[2], "xl_lvsl");
    if (!first || !second || !control) {
        return 0;
    }
    uint32_t gap = distance(matcher, first, second);
    bool is_aligned_alike = distance(matcher, control->operands[0], first) % 16 == 0;
    return (gap == 15 || gap == 16) && is_aligned_alike ? first : 0;
}

static IrValue match_left_and_right(const Matcher *matcher, IrValue first, IrValue second)
{
    const IrOperation *left = call_of(matcher, first, "xl_lvlx");
    const IrOperation *right = call_of(matcher, second, "xl_lvrx");
    bool matches = left && right && second >= matcher->last_write &&
                   loaded_from(matcher, left->operands[0]) &&
                   distance(matcher, left->operands[1], right->operands[0]) == 16;
    return matches ? left->operands[1] : 0;
}

/* The next operation of the block that touches memory, or 0. */
static IrValue next_ordered(const Matcher *matcher, IrValue value)
{
    while (++value < matcher->block_end) {
        if (ir_is_ordered(operation_of(matcher, value))) {
            return value;
        }
    }
    return 0;
}

static bool merge_left_and_right_stores(IrBuilder *builder, Matcher *matcher, IrValue value)
{
    const IrOperation *left = operation_of(matcher, value);
    IrValue next = next_ordered(matcher, value);
    const IrOperation *right = operation_of(matcher, next);
    if (!calls_helper(right, "xl_stvrx") || right->operands[1] != left->operands[1] ||
        distance(matcher, left->operands[0], right->operands[0]) != 16) {
        return false;
    }
    matcher->absorbed[next] = true;
    ir_store(builder, 16, builder->renamed[left->operands[0]], builder->renamed[left->operands[1]]);
    return true;
}

/* The vector that a stvewx takes its word from, or 0. */
static IrValue word_source(const Matcher *matcher, IrValue store, IrValue start, uint32_t offset)
{
    IrValue address = unrounded(matcher, operation_of(matcher, store), IR_STORE, 4);
    const IrOperation *word =
        call_of(matcher, operation_of(matcher, store)->operands[1], "xl_word_at");
    return address && word && distance(matcher, start, address) == offset ? word->operands[0] : 0;
}

static bool merge_word_stores(IrBuilder *builder, Matcher *matcher, IrValue value)
{
    IrValue start = unrounded(matcher, operation_of(matcher, value), IR_STORE, 4),
            stores[4] = {value};
    IrValue source = start ? word_source(matcher, value, start, 0) : 0;
    const IrOperation *rotated = call_of(matcher, source, "xl_vperm");
    const IrOperation *shift = rotated ? call_of(matcher, rotated->operands[2], "xl_lvsr") : NULL;
    if (!shift || rotated->operands[0] != rotated->operands[1] ||
        distance(matcher, shift->operands[0], start) % 16 != 0) {
        return false;
    }
    for (uint32_t i = 1; i < 4; i++) {
        stores[i] = next_ordered(matcher, stores[i - 1]);
        if (word_source(matcher, stores[i], start, 4 * i) != source) {
            return false;
        }
    }
    for (int i = 1; i < 4; i++) {
        matcher->absorbed[stores[i]] = true;
    }
    /* The words are aligned even if the address is not, so that much of the rotation remains. */
    IrValue vector = builder->renamed[rotated->operands[0]];
    IrValue rest = ir_binary_constant(builder, IR_AND, builder->renamed[shift->operands[0]], 3);
    IrValue control = IR_HELP(builder, &rotation, rest);
    IrValue address = ir_binary_constant(builder, IR_AND, builder->renamed[start], ~3U);
    ir_store(builder, 16, address, IR_HELP(builder, &permute, vector, vector, control));
    return true;
}

/* These look only at the low four bits of their last operand, which in the frame are known. */
static bool takes_alignment(const IrOperation *operation)
{
    return calls_helper(operation, "xl_lvsl") || calls_helper(operation, "xl_lvsr") ||
           calls_helper(operation, "xl_lvlx") || calls_helper(operation, "xl_word_at");
}

static IrValue merge_or_copy(IrBuilder *builder, Matcher *matcher, IrValue value)
{
    const IrOperation *old = operation_of(matcher, value);
    IrValue address = 0;
    if (calls_helper(old, "xl_vperm")) {
        address = match_permuted_pair(matcher, old);
    } else if (calls_helper(old, "xl_vor")) {
        address = match_left_and_right(matcher, old->operands[0], old->operands[1]) |
                  match_left_and_right(matcher, old->operands[1], old->operands[0]);
    } else if ((calls_helper(old, "xl_stvlx") &&
                merge_left_and_right_stores(builder, matcher, value)) ||
               (old->opcode == IR_STORE && merge_word_stores(builder, matcher, value))) {
        return 0;
    }
    if (address) {
        /* The new load stands for the pieces, which remain only if something else uses them. */
        IR_FOR_EACH_OPERAND(operand, old) {
            const IrOperation *left = call_of(matcher, *operand, "xl_lvlx");
            IrValue piece = left ? left->operands[0] : *operand;
            ir_operation(builder->function, builder->renamed[piece])->is_optional = true;
        }
        return ir_load(builder, 16, builder->renamed[address]);
    }
    IrOperation operation = ir_renamed(builder, value);
    int last = old->operand_count - 1;
    if (takes_alignment(old) && matcher->places[old->operands[last]].residue) {
        operation.operands[last] =
            ir_constant(builder, IR_I32, matcher->places[old->operands[last]].residue & 15);
    }
    return ir_add(builder, operation);
}

static IrValue rewrite(IrBuilder *builder, IrValue old_value, void *context)
{
    Matcher *matcher = context;
    IrValue value = matcher->absorbed[old_value] ? 0 : merge_or_copy(builder, matcher, old_value);
    const IrOperation *old = operation_of(matcher, old_value);
    if (old->opcode != IR_LOAD && ir_is_ordered(old) && ir_has_effect(old)) {
        matcher->last_write = old_value;
    }
    return value;
}

static bool is_unaligned_piece(const IrOperation *operation)
{
    return takes_alignment(operation) || calls_helper(operation, "xl_stvlx");
}

void opt_merge_unaligned_accesses(IrFunction *function)
{
    if (!any_operation(function, is_unaligned_piece)) {
        return;
    }
    const Place *places = frame_analyze(function)->places;
    IrBuilder builder;
    ir_start(&builder, function);
    Matcher matcher = {&builder.old, places,
                       .absorbed = ARENA_NEW(function->arena, bool, builder.old.operations.count)};
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        ir_begin_block(&builder);
        matcher.last_write = 0;
        matcher.block_end = builder.old.blocks[*index].end;
        ir_end_block(&builder, *index, ir_rewrite_block(&builder, *index, rewrite, &matcher));
    }
}
