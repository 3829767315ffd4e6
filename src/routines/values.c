#include "routines/values.h"

bool linear_add(Linear *left, Linear right, uint32_t factor)
{
    Linear sum = {.constant = left->constant + factor * right.constant};
    for (int i = 0, j = 0, count = 0;;) {
        uint32_t first = i < MOST_TERMS && left->terms[i].factor ? left->terms[i].variable : ~0U;
        uint32_t second = j < MOST_TERMS && right.terms[j].factor ? right.terms[j].variable : ~0U;
        uint32_t variable = MINIMUM(first, second);
        if (variable == ~0U) {
            *left = sum;
            return true;
        }
        uint32_t total = first == variable ? left->terms[i++].factor : 0;
        total += second == variable ? factor * right.terms[j++].factor : 0;
        if (total && count == MOST_TERMS) {
            return false;
        }
        if (total) {
            sum.terms[count].variable = variable;
            sum.terms[count++].factor = total;
        }
    }
}

bool linear_is_parallel(Linear left, Linear right)
{
    return memcmp(left.terms, right.terms, sizeof left.terms) == 0;
}

int32_t linear_stride(const Loop *loop, Linear linear)
{
    uint32_t stride = 0;
    for (int i = 0; i < MOST_TERMS; i++) {
        stride += linear.terms[i].factor * (uint32_t)loop->steps[linear.terms[i].variable];
    }
    return (int32_t)stride;
}

static bool is_constant(const Shape *shape)
{
    return shape->is_whole && !shape->low_word.terms[0].factor;
}

static void follow_arithmetic(Shape *shape, const IrOperation *operation, const Shape *left,
                              const Shape *right)
{
    switch (operation->opcode) {
    case IR_ADD:
    case IR_SUBTRACT: {
        uint64_t sign = operation->opcode == IR_ADD ? 1 : UINT64_MAX;
        shape->low_word = left->low_word;
        shape->is_linear = left->is_linear && right->is_linear &&
                           linear_add(&shape->low_word, right->low_word, (uint32_t)sign);
        shape->is_whole = left->is_whole && is_constant(right);
        shape->whole_constant = left->whole_constant + sign * right->whole_constant;
        shape->minuend = operation->opcode == IR_SUBTRACT ? left->same : 0;
        shape->subtrahend = right->same;
        break;
    }
    case IR_SHIFT_LEFT:
        shape->is_linear =
            left->is_linear && is_constant(right) && right->whole_constant < 32 &&
            linear_add(&shape->low_word, left->low_word, 1U << right->whole_constant);
        break;
    case IR_EXTEND_BYTE:
        shape->is_signed_byte = true;
        break;
    default:
        break;
    }
}

/* The byte at `index` of an operation on `width` bytes. */
static ByteOrigin follow_byte(IrOpcode opcode, const Shape *left, const Shape *right,
                              unsigned index, unsigned width)
{
    const ByteOrigin zero = {BYTE_ZERO, 0, 0}, unknown = {BYTE_UNKNOWN, 0, 0};
    bool is_by_bytes = is_constant(right) && right->whole_constant % 8 == 0;
    unsigned count = (unsigned)right->whole_constant / 8;
    switch (opcode) {
    case IR_AND:
        if (left->bytes[index].kind == BYTE_ZERO || right->bytes[index].kind == BYTE_ZERO) {
            return zero;
        }
        return is_constant(right) && (right->whole_constant >> 8 * index & 0xFF) == 0xFF
                   ? left->bytes[index]
                   : unknown;
    case IR_OR:
        return left->bytes[index].kind == BYTE_ZERO    ? right->bytes[index]
               : right->bytes[index].kind == BYTE_ZERO ? left->bytes[index]
                                                       : unknown;
    case IR_SHIFT_LEFT:
        return !is_by_bytes ? unknown : index < count ? zero : left->bytes[index - count];
    case IR_ROTATE_LEFT:
        return is_by_bytes ? left->bytes[(index + width - count) % width] : unknown;
    case IR_EXTEND_BYTE:
        return index == 0 ? left->bytes[0] : unknown;
    default:
        return unknown;
    }
}

static Shape shape_of_leaf(const IrOperation *operation, IrValue value)
{
    Shape shape = {.is_linear = operation->opcode != IR_LOAD};
    shape.is_whole = shape.is_linear;
    if (operation->opcode == IR_GET) {
        shape.low_word.terms[0].variable = operation->variable;
        shape.low_word.terms[0].factor = 1;
        return shape;
    }
    if (operation->opcode == IR_CONSTANT) {
        shape.whole_constant = operation->constant;
        shape.low_word.constant = (uint32_t)operation->constant;
    }
    for (unsigned index = 0; index < 8; index++) {
        if (operation->opcode == IR_LOAD && index < operation->size) {
            shape.bytes[index] = (ByteOrigin){BYTE_LOADED, operation->size - 1 - index, value};
        } else if (!(shape.whole_constant >> 8 * index & 0xFF)) {
            shape.bytes[index].kind = BYTE_ZERO;
        }
    }
    return shape;
}

Shape shape_of(const IrFunction *function, const Shape *shapes, IrValue value)
{
    const IrOperation *operation = ir_operation(function, value);
    const Shape *left = &shapes[operation->operands[0]], *right = &shapes[operation->operands[1]];
    unsigned width = operation->type == IR_I64 ? 8 : 4;
    Shape shape = {0};
    if (operation->type != IR_I32 && operation->type != IR_I64) {
        return (Shape){.same = value};
    }
    if (operation->opcode == IR_GET || operation->opcode == IR_CONSTANT ||
        operation->opcode == IR_LOAD) {
        shape = shape_of_leaf(operation, value);
    } else if (operation->opcode == IR_CONVERT || operation->opcode == IR_EXTEND_WORD) {
        shape = *left;
        shape.is_whole = false;
        shape.is_signed_byte &= width == 4;
        for (unsigned index = 4; operation->opcode == IR_EXTEND_WORD && index < 8; index++) {
            shape.bytes[index].kind = BYTE_UNKNOWN;
        }
    } else {
        follow_arithmetic(&shape, operation, left, right);
        for (unsigned index = 0; index < width; index++) {
            shape.bytes[index] = follow_byte(operation->opcode, left, right, index, width);
        }
    }
    for (unsigned index = width; index < 8; index++) {
        shape.bytes[index] = (ByteOrigin){BYTE_ZERO, 0, 0};
    }
    shape.same = value;
    return shape;
}
