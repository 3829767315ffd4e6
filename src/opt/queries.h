/* What several passes ask about an operation or a function. */
#pragma once
#include "ir/function.h"

/* The helper that the operation calls, or else one without flags, mode or twins. */
static inline const IrHelper *helper_of(const IrOperation *operation)
{
    static const IrHelper none = {.name = ""};
    return operation->opcode == IR_HELPER ? operation->helper : &none;
}

static inline bool calls_helper(const IrOperation *operation, const char *name)
{
    return operation->opcode == IR_HELPER && strcmp(operation->helper->name, name) == 0;
}

static inline const IrOperation *operand_of(const IrFunction *function,
                                            const IrOperation *operation, int index)
{
    return ir_operation(function, operation->operands[index]);
}

/* The constant on the right of an operation with that opcode, or null. */
static inline const IrOperation *constant_operand(const IrFunction *function,
                                                  const IrOperation *operation, IrOpcode opcode)
{
    const IrOperation *operand = operand_of(function, operation, 1);
    return operation->opcode == opcode && operand->opcode == IR_CONSTANT ? operand : NULL;
}

static inline bool any_operation(const IrFunction *function, bool (*test)(const IrOperation *))
{
    ARRAY_FOR_EACH(operation, &function->operations) {
        if (test(operation)) {
            return true;
        }
    }
    return false;
}

static inline unsigned mode_reach(FloatMode mode)
{
    return mode == FLOAT_MODE_SCALAR   ? REACHES_SCALAR_MODE
           : mode == FLOAT_MODE_VECTOR ? REACHES_VECTOR_MODE
                                       : 0;
}

static inline unsigned other_modes_reach(FloatMode mode)
{
    return (REACHES_SCALAR_MODE | REACHES_VECTOR_MODE) & ~mode_reach(mode);
}

/* For each value, how many operations and exits use it. */
uint32_t *opt_count_uses(const IrFunction *function);

/* Whether the result may have some property, given which of the values before it may. */
typedef bool PropertyRule(const IrOperation *operation, const bool *may_have);
/* For each value, whether it may have the property on any path. Variables pass it on. */
const bool *opt_trace_property(const IrFunction *function, PropertyRule *rule);
