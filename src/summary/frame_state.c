#include "summary/frame_state.h"

static Value sum_of(Value left, Value right)
{
    if (left.kind == VALUE_CONSTANT &&
        (right.kind == VALUE_CONSTANT || right.kind == VALUE_STACK)) {
        return value_of(right.kind, left.number + right.number);
    }
    if (left.kind == VALUE_STACK && right.kind == VALUE_CONSTANT) {
        return value_of(VALUE_STACK, left.number + right.number);
    }
    return (Value){0};
}

static Value negated(Value value)
{
    return value.kind == VALUE_CONSTANT ? value_of(VALUE_CONSTANT, -value.number) : (Value){0};
}

static Value base_plus(const FrameState *state, PpcInstruction instruction, Value offset)
{
    return sum_of(instruction.a ? state->values[instruction.a] : value_of(VALUE_CONSTANT, 0),
                  offset);
}

Value state_address(const FrameState *state, PpcInstruction instruction)
{
    return base_plus(state, instruction,
                     instruction.flags & PPC_INDEXED
                         ? state->values[instruction.b]
                         : value_of(VALUE_CONSTANT, instruction.immediate));
}

/* Whether r1 gets what the addi computes. GCC goes by way of r11, restoring registers between. */
static bool sets_stack_pointer(const PpcInstruction *step, const PpcInstruction *end)
{
    enum { MOVE_R11_TO_R1 = 0x7D615B78 };
    if (step->d != 11) {
        return step->d == 1;
    }
    do {
        step++;
    } while (step != end && step->family != PPC_FAMILY_BRANCH && step->word != MOVE_R11_TO_R1 &&
             !registers_have(ppc_effects(*step).writes, PPC_R(11)));
    return step != end && step->word == MOVE_R11_TO_R1;
}

static Value add_immediate(const FrameState *state, const PpcInstruction *step,
                           const PpcInstruction *end)
{
    if (step->d == 1 && step->a == 1 && state->values[1].kind == VALUE_DYNAMIC) {
        return state->values[1];
    }
    int64_t scale = step->opcode == PPC_ADDIS ? 0x10000 : 1;
    Value sum = base_plus(state, *step, value_of(VALUE_CONSTANT, step->immediate * scale));
    /* An epilogue pops its frame through r31 even after a funclet has recomputed r31, or a
     * callee has restored only its low word. */
    bool pops = sum.kind == VALUE_UNKNOWN && step->a == 31 && step->immediate > 0 &&
                sets_stack_pointer(step, end);
    return pops ? value_of(VALUE_STACK, 0) : sum;
}

void state_follow_arithmetic(const FrameState *before, FrameState *after,
                             const PpcInstruction *instruction, const PpcInstruction *end)
{
    Value source = before->values[instruction->d];
    if (instruction->opcode == PPC_ADDI || instruction->opcode == PPC_ADDIS) {
        after->values[instruction->d] = add_immediate(before, instruction, end);
    } else if (instruction->opcode == PPC_ADD) {
        after->values[instruction->d] =
            sum_of(before->values[instruction->a], before->values[instruction->b]);
    } else if (instruction->opcode == PPC_ADDIC || instruction->opcode == PPC_ADDIC_RECORD) {
        after->values[instruction->d] = sum_of(before->values[instruction->a],
                                               value_of(VALUE_CONSTANT, instruction->immediate));
    } else if (instruction->opcode == PPC_SUBF || instruction->opcode == PPC_SUBFC) {
        after->values[instruction->d] =
            sum_of(negated(before->values[instruction->a]), before->values[instruction->b]);
    } else if (instruction->opcode == PPC_ORI && source.kind == VALUE_CONSTANT) {
        after->values[instruction->a] =
            value_of(VALUE_CONSTANT, source.number | instruction->immediate);
    } else if (instruction->opcode == PPC_OR && instruction->d == instruction->b) {
        after->values[instruction->a] = source.kind == VALUE_LOST ? (Value){0} : source;
    }
}

static Value merge_values(Value left, Value right, bool is_stack_pointer)
{
    if (value_is(left, right.kind, right.number)) {
        return left;
    }
    if (value_is_carrier(left) || value_is_carrier(right)) {
        return value_of(VALUE_MAYBE_CARRIER, 0);
    }
    bool in_stack = left.kind >= VALUE_STACK && right.kind >= VALUE_STACK;
    if (!in_stack || !is_stack_pointer) {
        return (Value){0};
    }
    return value_of(MAXIMUM(MAXIMUM((ValueKind)left.kind, (ValueKind)right.kind), VALUE_DYNAMIC),
                    0);
}

bool state_merge(FrameState *target, const FrameState *source)
{
    if (!target->reached) {
        *target = *source;
        return true;
    }
    bool changed = !registers_include(source->intact, target->intact) ||
                   !registers_include(source->saved, target->saved) ||
                   source->link_is_moved > target->link_is_moved;
    target->link_is_moved |= source->link_is_moved;
    target->saved = registers_common(target->saved, source->saved);
    target->intact = registers_common(target->intact, source->intact);
    for (int number = 0; number < 32; number++) {
        Value merged = merge_values(target->values[number], source->values[number], number == 1);
        changed |= !value_is(target->values[number], merged.kind, merged.number);
        target->values[number] = merged;
    }
    return changed;
}
