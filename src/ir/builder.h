/* Building whole functions, and rebuilding them: a pass that adds operations copies the function
 * block by block, and everything it copies is simplified again on the way. */
#pragma once
#include "ir/function.h"

enum { IR_RECENT_BUCKETS = 128, IR_BUCKET_SIZE = 4 };

struct IrBuilder {
    IrFunction *function;
    bool folds;
    IrValue block_start;
    /* Both hold stale entries too: only values from `block_start` on count. */
    IrValue contents[IR_VARIABLE_LIMIT];               /* What each variable is known to hold */
    IrValue recent[IR_RECENT_BUCKETS][IR_BUCKET_SIZE]; /* Pure operations, by hash, newest first */
    IrValue merge_start; /* Float operations before this are in another mode */
    /* While rebuilding: the old function, and for each of its values the new one. */
    IrFunction old;
    IrValue *renamed;
};

/* Empties the function; what it held is then in `old`. */
void ir_start(IrBuilder *builder, IrFunction *function);
void ir_begin_block(IrBuilder *builder);
void ir_end_block(IrBuilder *builder, uint32_t index, IrValue exit_value);

/* The room behind the last operation. An operation is put together there, since copying a struct
 * whose members have just been written stalls the processor. Whatever is built overwrites it. */
static inline IrOperation *ir_next(const IrBuilder *builder)
{
    return ir_operation(builder->function, builder->function->operations.count);
}

/* Simplifies the operation at ir_next, and appends what is left of it. */
IrValue ir_add_next(IrBuilder *builder);

static inline IrValue ir_add(IrBuilder *builder, IrOperation operation)
{
    *ir_next(builder) = operation;
    return ir_add_next(builder);
}

/* The same, for an operation that takes one operand and nothing else. */
IrValue ir_add_unary(IrBuilder *builder, IrOpcode opcode, IrType type, IrValue operand);
IrValue ir_get_variable(IrBuilder *builder, uint32_t variable, IrType type);
void ir_set_variable(IrBuilder *builder, uint32_t variable, IrValue value);
/* Between IR_I32 and IR_I64, or IR_F32 and IR_F64, where no needed bit is lost. */
IrValue ir_resize(IrBuilder *builder, IrType type, IrValue value);

/* The address that a block's indirect site or switch leads to, or 0 if it has neither. */
IrValue ir_branch_target(IrBuilder *builder, const BasicBlock *block);
/* For the site of the block at `index`. Any of the operands may be 0. */
IrValue ir_call(IrBuilder *builder, uint32_t index, IrValue target, IrValue stack, IrValue link);

/* An old operation with its operands renamed. Those that it lacks are 0, and stay so. */
static inline IrOperation ir_renamed(const IrBuilder *builder, IrValue old_value)
{
    IrOperation operation = *ir_operation(&builder->old, old_value);
    const IrValue *old = ir_operation(&builder->old, old_value)->operands;
#pragma GCC unroll 6 /* So that compilers keep the operation in registers */
    for (int i = 0; i < IR_MAX_OPERANDS; i++) {
        operation.operands[i] = builder->renamed[old[i]];
    }
    return operation;
}

/* Returns the new value for an old one; ir_copy is the rewriter that changes nothing. */
typedef IrValue IrRewriter(IrBuilder *builder, IrValue old_value, void *context);
IrValue ir_copy(IrBuilder *builder, IrValue old_value, void *context);

/* Rewrites the operations of an old block into the current one, and returns its exit value. */
static inline IrValue ir_rewrite_block(IrBuilder *builder, uint32_t index, IrRewriter *rewriter,
                                       void *context)
{
    IrBlock block = builder->old.blocks[index];
    for (IrValue value = block.first; value < block.end; value++) {
        if (ir_operation(&builder->old, value)->opcode != IR_NOP) {
            builder->renamed[value] = rewriter(builder, value, context);
        }
    }
    return builder->renamed[block.exit_value];
}

/* The whole function, for a pass that adds nothing at the ends of blocks. */
void ir_rewrite(IrFunction *function, IrRewriter *rewriter, void *context);

/* Joins the blocks of copied callees to their neighbours, wherever control only runs straight on.
 */
void ir_merge_blocks(IrFunction *function);

/* A simpler value that equals the operation at ir_next. If there is none, it builds nothing and
 * returns 0, but may simplify the operands in place. */
IrValue ir_fold(IrBuilder *builder, IrOperation *operation);
/* Bits that are certainly 0 in an integer value. */
uint64_t ir_known_zeros(const IrFunction *function, IrValue value);
