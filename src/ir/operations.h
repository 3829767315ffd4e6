/* Appends operations to the current block, folding constants and trivial forms on the way.
 * A value is usable only in the block that made it. Integers wrap.
 * At most one argument of a call may itself build something: C leaves their order open, and the
 * output must not depend on the compiler that built the tool. */
#pragma once
#include "ir/helper.h"
#include "ppc/registers.h"

typedef struct IrBuilder IrBuilder;

/* The operation that computes it; 0 is no value. */
typedef uint32_t IrValue;

enum { IR_MAX_OPERANDS = 6 };

typedef enum {
#define OPCODE(id, name, traits) id,
#include "ir/opcodes.def"
#undef OPCODE
} IrOpcode;

IrType ir_type(const IrBuilder *builder, IrValue value);

/* An integer or boolean, or a float given by its bits. */
IrValue ir_constant(IrBuilder *builder, IrType type, uint64_t bits);

/* General registers, LR, CTR and the reservation are IR_I64, float registers IR_F64, vector
 * registers IR_VECTOR, the byte count IR_I32, and single bits IR_BOOL. */
IrValue ir_get(IrBuilder *builder, PpcRegister source);
void ir_set(IrBuilder *builder, PpcRegister target, IrValue value);

IrValue ir_unary(IrBuilder *builder, IrOpcode opcode, IrValue operand);
IrValue ir_binary(IrBuilder *builder, IrOpcode opcode, IrValue left, IrValue right);
/* With a constant of the right type on the right. */
IrValue ir_binary_constant(IrBuilder *builder, IrOpcode opcode, IrValue left, uint64_t right);
IrValue ir_select(IrBuilder *builder, IrValue condition, IrValue if_true, IrValue if_false);

/* Among IR_BOOL, IR_I32 and IR_I64: zero-extends or truncates (to IR_BOOL: the lowest bit). */
IrValue ir_convert(IrBuilder *builder, IrType type, IrValue value);
/* Sign-extends an IR_I32 to IR_I64. */
IrValue ir_extend_word(IrBuilder *builder, IrValue value);
/* Between IR_I32 and IR_F32, or IR_I64 and IR_F64. */
IrValue ir_bitcast(IrBuilder *builder, IrType type, IrValue value);
/* IR_F32 to IR_F64 as lfs does and back as stfs does: xl_widen and xl_narrow, which keep
 * signalling NaNs and denormals in any float mode. */
IrValue ir_widen(IrBuilder *builder, IrValue value);
IrValue ir_narrow(IrBuilder *builder, IrValue value);

/* Big-endian guest memory at an IR_I32 address. `size` is 1, 2 or 4 (IR_I32, zero-extended),
 * 8 (IR_I64) or 16 (IR_VECTOR, by xl_load_vector and xl_store_vector; no alignment is applied). */
IrValue ir_load(IrBuilder *builder, unsigned size, IrValue address);
void ir_store(IrBuilder *builder, unsigned size, IrValue address, IrValue value);

/* `helper` must outlive the function. `operands` ends at the first 0. */
IrValue ir_helper(IrBuilder *builder, const IrHelper *helper,
                  const IrValue operands[IR_MAX_OPERANDS]);
#define IR_HELP(builder, helper, ...) \
    ir_helper(builder, helper, (const IrValue[IR_MAX_OPERANDS]){__VA_ARGS__})
