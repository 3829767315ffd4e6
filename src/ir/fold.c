/* Simplifications made while building. The host compiler would find most of them too; they are here
 * because later passes must see through these forms, and because less text compiles sooner. */
#include "ir/builder.h"

static IrOperation operation_of(const IrBuilder *builder, IrValue value)
{
    return *ir_operation(builder->function, value);
}

static uint64_t sign_extended(uint64_t value, unsigned width)
{
    uint64_t sign = UINT64_C(1) << (width - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static uint64_t zeros_of(const IrFunction *function, IrValue value, int depth)
{
    const IrOperation *operation = ir_operation(function, value);
    uint64_t beyond = ~ir_mask(operation->type);
    if (operation->opcode == IR_CONSTANT) {
        return ~operation->constant;
    }
    if (operation->opcode == IR_LOAD && operation->size < 4) {
        return UINT64_MAX << 8 * operation->size;
    }
    if (depth == 0 || operation->operand_count == 0) {
        return beyond;
    }
    IrValue left = operation->operands[0], right = operation->operands[1];
    const IrOperation *count = ir_operation(function, right);
    switch ((IrOpcode)operation->opcode) {
    case IR_CONVERT:
        return beyond | zeros_of(function, left, depth - 1);
    case IR_AND:
        return zeros_of(function, left, depth - 1) | zeros_of(function, right, depth - 1);
    case IR_OR:
    case IR_XOR:
        return zeros_of(function, left, depth - 1) & zeros_of(function, right, depth - 1);
    case IR_SHIFT_RIGHT:
        return count->opcode == IR_CONSTANT
                   ? ~(~zeros_of(function, left, depth - 1) >> count->constant)
                   : beyond;
    default:
        return beyond;
    }
}

uint64_t ir_known_zeros(const IrFunction *function, IrValue value)
{
    return zeros_of(function, value, 4);
}

static uint64_t evaluate(IrOpcode opcode, IrType type, uint64_t left, uint64_t right)
{
    unsigned width = ir_width(type), count = (unsigned)right % width;
    uint64_t sign = UINT64_C(1) << (width - 1);
    switch (opcode) {
    case IR_ADD:
        return left + right;
    case IR_SUBTRACT:
        return left - right;
    case IR_MULTIPLY:
        return left * right;
    case IR_AND:
        return left & right;
    case IR_OR:
        return left | right;
    case IR_XOR:
        return left ^ right;
    case IR_SHIFT_LEFT:
        return left << count;
    case IR_SHIFT_RIGHT:
        return left >> count;
    case IR_SHIFT_RIGHT_SIGNED:
        return sign_extended(left >> count, width - count);
    case IR_ROTATE_LEFT:
        return count ? left << count | left >> (width - count) : left;
    case IR_EQUAL:
        return left == right;
    case IR_LESS:
        return left < right;
    case IR_LESS_SIGNED:
        return (left ^ sign) < (right ^ sign);
    case IR_NOT:
        return ~left;
    case IR_EXTEND_BYTE:
        return sign_extended(left, 8);
    case IR_EXTEND_HALF:
        return sign_extended(left, 16);
    case IR_EXTEND_WORD:
        return sign_extended(left, 32);
    default:
        return left;
    }
}

static IrValue fold_with_constant(IrBuilder *builder, const IrOperation *operation, uint64_t right)
{
    IrValue left = operation->operands[0];
    IrOperation inner = operation_of(builder, left);
    uint64_t mask = ir_mask(inner.type);
    if (operation->opcode == IR_SUBTRACT) {
        return ir_binary_constant(builder, IR_ADD, left, -right);
    }
    if (operation->opcode == IR_AND) {
        uint64_t possible = ~ir_known_zeros(builder->function, left) & mask;
        if ((possible & right) == 0) {
            return ir_constant(builder, inner.type, 0);
        }
        return (possible & ~right) == 0 ? left : 0;
    }
    if (operation->opcode == IR_MULTIPLY || operation->opcode >= IR_EQUAL) {
        return operation->opcode == IR_MULTIPLY && right == 1 ? left : 0;
    }
    if (operation->opcode == IR_ADD && inner.opcode == IR_ADD) {
        IrOperation addend = operation_of(builder, inner.operands[1]);
        if (addend.opcode == IR_CONSTANT) {
            return ir_binary_constant(builder, IR_ADD, inner.operands[0], addend.constant + right);
        }
    }
    return right == 0 ? left : 0;
}

static IrValue fold_binary(IrBuilder *builder, IrOperation *operation)
{
    IrOpcode opcode = operation->opcode;
    IrValue *operands = operation->operands;
    IrOperation left = operation_of(builder, operands[0]),
                right = operation_of(builder, operands[1]);
    if (left.opcode == IR_CONSTANT && right.opcode == IR_CONSTANT) {
        return ir_constant(builder, operation->type,
                           evaluate(opcode, left.type, left.constant, right.constant));
    }
    if (left.opcode == IR_CONSTANT && opcode != IR_SUBTRACT &&
        (opcode <= IR_XOR || opcode == IR_EQUAL)) {
        return ir_binary(builder, opcode, operands[1], operands[0]);
    }
    if (operands[0] == operands[1]) {
        if (opcode == IR_AND || opcode == IR_OR) {
            return operands[0];
        }
        if (opcode == IR_SUBTRACT || opcode == IR_XOR || opcode >= IR_EQUAL) {
            return ir_constant(builder, operation->type, opcode == IR_EQUAL);
        }
    }
    return right.opcode == IR_CONSTANT ? fold_with_constant(builder, operation, right.constant) : 0;
}

/* The single that the operation widens, or 0. Unless `exactly`, a NaN may gain bits at its end. */
static IrValue single_in(const IrOperation *operation, bool exactly)
{
    bool widens = operation->opcode == IR_WIDEN || (!exactly && operation->opcode == IR_HELPER &&
                                                    operation->helper->flags & HELPER_WIDENS);
    return widens ? operation->operands[0] : 0;
}

static IrValue fold_unary(IrBuilder *builder, const IrOperation *operation)
{
    IrOpcode opcode = operation->opcode;
    IrOperation inner = operation_of(builder, operation->operands[0]);
    IrValue source = inner.operands[0];
    if (inner.opcode == IR_CONSTANT && opcode != IR_WIDEN && opcode != IR_NARROW) {
        return ir_constant(builder, operation->type,
                           evaluate(opcode, inner.type, inner.constant, 0));
    }
    if ((opcode == IR_NARROW && single_in(&inner, false)) ||
        (opcode == inner.opcode && (opcode == IR_NOT || opcode == IR_BITCAST))) {
        return source;
    }
    if (opcode != IR_CONVERT) {
        return 0;
    }
    if (inner.opcode == IR_EXTEND_WORD) {
        return ir_convert(builder, operation->type, source);
    }
    if (inner.opcode == IR_CONVERT) {
        bool lost_nothing =
            (ir_known_zeros(builder->function, source) | ir_mask(inner.type)) == UINT64_MAX;
        if (lost_nothing || ir_width(operation->type) <= ir_width(inner.type)) {
            return ir_convert(builder, operation->type, source);
        }
    }
    return 0;
}

/* An operation on widened singles is cheaper done on the singles. */
static IrValue fold_helper(IrBuilder *builder, IrOperation *operation)
{
    bool exactly = !ir_ignores_long_nans(operation->helper);
    if (operation->helper->flags & HELPER_TAKES_SINGLES) {
        bool takes_double = false;
        IR_FOR_EACH_OPERAND(operand, operation) {
            IrValue single = single_in(ir_operation(builder->function, *operand), exactly);
            *operand = single ? single : *operand;
            takes_double |= ir_type(builder, *operand) == IR_F64;
        }
        if (operation->helper->flags & HELPER_WIDENS && !takes_double) {
            return ir_widen(builder, operation->operands[0]);
        }
    }
    IrOperation first = operation_of(builder, operation->operands[0]);
    if (operation->helper->flags & HELPER_FROM_INTEGER && first.opcode == IR_HELPER &&
        first.helper->round_trip && operation->operands[0] >= builder->merge_start) {
        return ir_helper(builder, first.helper->round_trip, first.operands);
    }
    const IrHelper *twin = operation->helper->on_singles;
    IrValue operands[IR_MAX_OPERANDS] = {0};
    for (int i = 0; twin && i < operation->operand_count; i++) {
        IrOperation operand = operation_of(builder, operation->operands[i]);
        if (operand.type == IR_F64 && !single_in(&operand, exactly)) {
            return 0;
        }
        operands[i] = operand.type == IR_F64 ? operand.operands[0] : operation->operands[i];
    }
    IrType type = operation->type;
    return twin ? ir_resize(builder, type, ir_helper(builder, twin, operands)) : 0;
}

IrValue ir_fold(IrBuilder *builder, IrOperation *operation)
{
    if (operation->opcode == IR_HELPER) {
        return fold_helper(builder, operation);
    }
    if (operation->opcode == IR_SELECT) {
        IrOperation condition = operation_of(builder, operation->operands[0]);
        return condition.opcode == IR_CONSTANT ? operation->operands[condition.constant ? 1 : 2]
                                               : 0;
    }
    if (operation->operand_count == 0) {
        return 0;
    }
    return operation->operand_count == 2 ? fold_binary(builder, operation)
                                         : fold_unary(builder, operation);
}
