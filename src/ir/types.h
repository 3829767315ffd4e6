#pragma once
#include <stdint.h>

/* In generated code: bool, uint32_t, uint64_t, float, double, XlVectorPair and XlVector. */
typedef enum { IR_VOID, IR_BOOL, IR_I32, IR_I64, IR_F32, IR_F64, IR_PAIR, IR_VECTOR } IrType;

/* In bits, of a constant of that type. */
static inline unsigned ir_width(IrType type)
{
    return type == IR_BOOL ? 1 : type == IR_I32 || type == IR_F32 ? 32 : 64;
}

static inline uint64_t ir_mask(IrType type)
{
    return UINT64_MAX >> (64 - ir_width(type));
}
