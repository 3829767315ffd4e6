#pragma once

/* In generated code: bool, uint32_t, uint64_t, float, double, XlVectorPair and XlVector. */
typedef enum { IR_VOID, IR_BOOL, IR_I32, IR_I64, IR_F32, IR_F64, IR_PAIR, IR_VECTOR } IrType;
