/* Integer arithmetic and logic. Each flag is an expression of its own, so dead ones are free. */
#include "lift/integer.h"

static const IrHelper *const helper_of[PPC_OPCODE_COUNT] = {
    [PPC_MULHD] = HELPER("xl_mulhd", IR_I64),   [PPC_MULHDU] = HELPER("xl_mulhdu", IR_I64),
    [PPC_DIVW] = HELPER("xl_divw", IR_I32),     [PPC_DIVWU] = HELPER("xl_divwu", IR_I32),
    [PPC_DIVD] = HELPER("xl_divd", IR_I64),     [PPC_DIVDU] = HELPER("xl_divdu", IR_I64),
    [PPC_CNTLZW] = HELPER("xl_cntlzw", IR_I32), [PPC_CNTLZD] = HELPER("xl_cntlzd", IR_I32),
};

typedef struct {
    IrValue value;    /* An IR_I64, or a word to zero-extend */
    IrValue overflow; /* Needed only in an overflow form */
} Result;

/* Whether the low words of `left`, `right` and any carry overflowed into `sum`. */
static IrValue addition_overflows(IrBuilder *ir, IrValue left, IrValue right, IrValue sum)
{
    IrValue word = lift_word_of(ir, sum);
    IrValue unlike_left = ir_binary(ir, IR_XOR, lift_word_of(ir, left), word);
    IrValue unlike_right = ir_binary(ir, IR_XOR, lift_word_of(ir, right), word);
    IrValue unlike_both = ir_binary(ir, IR_AND, unlike_left, unlike_right);
    return ir_binary_constant(ir, IR_LESS_SIGNED, unlike_both, 0);
}

static Result add(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    IrValue sum = ir_binary(ir, IR_ADD, left, right);
    if (instruction.opcode != PPC_ADD) {
        IrValue room = ir_unary(ir, IR_NOT, lift_word_of(ir, right));
        ir_set(ir, PPC_CA, ir_binary(ir, IR_LESS, room, lift_word_of(ir, left)));
    }
    return (Result){sum, instruction.overflow ? addition_overflows(ir, left, right, sum) : 0};
}

static Result subtract_from(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    IrValue difference = ir_binary(ir, IR_SUBTRACT, right, left);
    if (instruction.opcode == PPC_SUBFC || instruction.opcode == PPC_SUBFIC) {
        IrValue minuend = lift_word_of(ir, right);
        IrValue borrows = ir_binary(ir, IR_LESS, minuend, lift_word_of(ir, left));
        ir_set(ir, PPC_CA, lift_not(ir, borrows));
    }
    Result result = {difference, 0};
    if (instruction.overflow) {
        result.overflow = addition_overflows(ir, ir_unary(ir, IR_NOT, left), right, difference);
    }
    return result;
}

/* Combines the low words as unsigned numbers, into an IR_I64. */
static IrValue on_low_words(IrBuilder *ir, IrOpcode opcode, IrValue left, IrValue right)
{
    left = ir_convert(ir, IR_I64, lift_word_of(ir, left));
    right = ir_convert(ir, IR_I64, lift_word_of(ir, right));
    return ir_binary(ir, opcode, left, right);
}

static Result add_extended(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    IrValue carry = ir_convert(ir, IR_I64, ir_get(ir, PPC_CA));
    IrValue sum = ir_binary(ir, IR_ADD, ir_binary(ir, IR_ADD, left, right), carry);
    IrValue words = ir_binary(ir, IR_ADD, on_low_words(ir, IR_ADD, left, right), carry);
    ir_set(ir, PPC_CA, ir_binary(ir, IR_LESS, ir_constant(ir, IR_I64, UINT32_MAX), words));
    return (Result){sum, instruction.overflow ? addition_overflows(ir, left, right, sum) : 0};
}

static Result subtract_extended(IrBuilder *ir, PpcInstruction instruction, IrValue left,
                                IrValue right)
{
    return add_extended(ir, instruction, ir_unary(ir, IR_NOT, left), right);
}

static Result multiply_words(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    left = ir_extend_word(ir, lift_word_of(ir, left));
    right = ir_extend_word(ir, lift_word_of(ir, right));
    IrValue product = ir_binary(ir, IR_MULTIPLY, left, right);
    Result result = {product, 0};
    if (instruction.overflow) {
        IrValue word = ir_extend_word(ir, lift_word_of(ir, product));
        result.overflow = lift_not(ir, ir_binary(ir, IR_EQUAL, product, word));
    }
    return result;
}

static Result multiply(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    Result result = {ir_binary(ir, IR_MULTIPLY, left, right), 0};
    if (instruction.overflow) {
        IrValue high = IR_HELP(ir, helper_of[PPC_MULHD], left, right);
        IrValue sign = ir_binary_constant(ir, IR_SHIFT_RIGHT_SIGNED, result.value, 63);
        result.overflow = lift_not(ir, ir_binary(ir, IR_EQUAL, high, sign));
    }
    return result;
}

static Result high_half(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    if (helper_of[instruction.opcode]) {
        return (Result){IR_HELP(ir, helper_of[instruction.opcode], left, right), 0};
    }
    bool is_signed = instruction.opcode == PPC_MULHW;
    IrValue product = is_signed ? multiply_words(ir, instruction, left, right).value
                                : on_low_words(ir, IR_MULTIPLY, left, right);
    IrOpcode shift = is_signed ? IR_SHIFT_RIGHT_SIGNED : IR_SHIFT_RIGHT;
    return (Result){ir_binary_constant(ir, shift, product, 32), 0};
}

static Result quotient(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right)
{
    const IrHelper *helper = helper_of[instruction.opcode];
    IrType type = helper->result;
    left = ir_convert(ir, type, left);
    right = ir_convert(ir, type, right);
    Result result = {IR_HELP(ir, helper, left, right), 0};
    if (instruction.overflow) {
        result.overflow = ir_binary_constant(ir, IR_EQUAL, right, 0);
    }
    if (instruction.overflow &&
        (instruction.opcode == PPC_DIVD || instruction.opcode == PPC_DIVW)) {
        IrValue is_lowest =
            ir_binary_constant(ir, IR_EQUAL, left, type == IR_I32 ? INT32_MIN : INT64_MIN);
        IrValue too_large =
            ir_binary(ir, IR_AND, is_lowest, ir_binary_constant(ir, IR_EQUAL, right, UINT64_MAX));
        result.overflow = ir_binary(ir, IR_OR, result.overflow, too_large);
    }
    return result;
}

/* These combine register a with a second operand, into register d. */
typedef struct {
    Result (*compute)(IrBuilder *ir, PpcInstruction instruction, IrValue left, IrValue right);
    enum { REGISTER_B, IMMEDIATE, ZERO, MINUS_ONE } second;
} Arithmetic;

static const Arithmetic arithmetic_of[PPC_OPCODE_COUNT] = {
    [PPC_ADD] = {add, REGISTER_B},
    [PPC_ADDC] = {add, REGISTER_B},
    [PPC_ADDIC] = {add, IMMEDIATE},
    [PPC_ADDIC_RECORD] = {add, IMMEDIATE},
    [PPC_SUBF] = {subtract_from, REGISTER_B},
    [PPC_SUBFC] = {subtract_from, REGISTER_B},
    [PPC_SUBFIC] = {subtract_from, IMMEDIATE},
    [PPC_NEG] = {subtract_from, ZERO},
    [PPC_ADDE] = {add_extended, REGISTER_B},
    [PPC_SUBFE] = {subtract_extended, REGISTER_B},
    [PPC_ADDME] = {add_extended, MINUS_ONE},
    [PPC_SUBFME] = {subtract_extended, MINUS_ONE},
    [PPC_ADDZE] = {add_extended, ZERO},
    [PPC_SUBFZE] = {subtract_extended, ZERO},
    [PPC_MULLI] = {multiply, IMMEDIATE},
    [PPC_MULLD] = {multiply, REGISTER_B},
    [PPC_MULLW] = {multiply_words, REGISTER_B},
    [PPC_MULHW] = {high_half, REGISTER_B},
    [PPC_MULHWU] = {high_half, REGISTER_B},
    [PPC_MULHD] = {high_half, REGISTER_B},
    [PPC_MULHDU] = {high_half, REGISTER_B},
    [PPC_DIVW] = {quotient, REGISTER_B},
    [PPC_DIVWU] = {quotient, REGISTER_B},
    [PPC_DIVD] = {quotient, REGISTER_B},
    [PPC_DIVDU] = {quotient, REGISTER_B},
};

static Result calculate(IrBuilder *ir, PpcInstruction instruction, Arithmetic arithmetic)
{
    const int32_t constants[] = {[IMMEDIATE] = instruction.immediate, [ZERO] = 0, [MINUS_ONE] = -1};
    IrValue left = ir_get(ir, PPC_R(instruction.a));
    IrValue right = arithmetic.second == REGISTER_B
                        ? ir_get(ir, PPC_R(instruction.b))
                        : ir_constant(ir, IR_I64, constants[arithmetic.second]);
    return arithmetic.compute(ir, instruction, left, right);
}

static IrValue add_immediate(IrBuilder *ir, PpcInstruction instruction)
{
    int64_t scale = instruction.opcode == PPC_ADDIS ? 0x10000 : 1;
    IrValue constant = ir_constant(ir, IR_I64, instruction.immediate * scale);
    return instruction.a ? ir_binary(ir, IR_ADD, ir_get(ir, PPC_R(instruction.a)), constant)
                         : constant;
}

typedef struct {
    IrOpcode operation;
    enum { REGISTER, COMPLEMENT, LOWER_HALF, UPPER_HALF } second;
    bool complements;
} Logic;

static const Logic logic_of[PPC_OPCODE_COUNT] = {
    [PPC_AND] = {IR_AND, REGISTER, false},     [PPC_ANDC] = {IR_AND, COMPLEMENT, false},
    [PPC_ANDI] = {IR_AND, LOWER_HALF, false},  [PPC_ANDIS] = {IR_AND, UPPER_HALF, false},
    [PPC_NAND] = {IR_AND, REGISTER, true},     [PPC_OR] = {IR_OR, REGISTER, false},
    [PPC_ORC] = {IR_OR, COMPLEMENT, false},    [PPC_ORI] = {IR_OR, LOWER_HALF, false},
    [PPC_ORIS] = {IR_OR, UPPER_HALF, false},   [PPC_NOR] = {IR_OR, REGISTER, true},
    [PPC_XOR] = {IR_XOR, REGISTER, false},     [PPC_XORI] = {IR_XOR, LOWER_HALF, false},
    [PPC_XORIS] = {IR_XOR, UPPER_HALF, false}, [PPC_EQV] = {IR_XOR, REGISTER, true},
};

static IrValue combine_bits(IrBuilder *ir, PpcInstruction instruction, Logic logic)
{
    IrValue value = ir_get(ir, PPC_R(instruction.d));
    if (logic.second == LOWER_HALF || logic.second == UPPER_HALF) {
        uint32_t bits = (uint32_t)instruction.immediate << (logic.second == UPPER_HALF ? 16 : 0);
        value = logic.operation == IR_AND ? lift_word_of(ir, value) : value;
        return ir_binary_constant(ir, logic.operation, value, bits);
    }
    if (logic.second == COMPLEMENT) {
        IrValue complement = ir_unary(ir, IR_NOT, ir_get(ir, PPC_R(instruction.b)));
        value = ir_binary(ir, logic.operation, value, complement);
    } else if (logic.operation != IR_OR || instruction.b != instruction.d) {
        value = ir_binary(ir, logic.operation, value, ir_get(ir, PPC_R(instruction.b)));
    }
    return logic.complements ? ir_unary(ir, IR_NOT, value) : value;
}

/* The result of an instruction that reads register d and writes register a; 0 for the others. */
static IrValue logical(IrBuilder *ir, PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_EXTSB:
    case PPC_EXTSH: {
        IrOpcode extend = instruction.opcode == PPC_EXTSB ? IR_EXTEND_BYTE : IR_EXTEND_HALF;
        return ir_extend_word(ir, ir_unary(ir, extend, lift_general(ir, IR_I32, instruction.d)));
    }
    case PPC_EXTSW:
        return ir_extend_word(ir, lift_general(ir, IR_I32, instruction.d));
    case PPC_CNTLZW:
        return IR_HELP(ir, helper_of[PPC_CNTLZW], lift_general(ir, IR_I32, instruction.d));
    case PPC_CNTLZD:
        return IR_HELP(ir, helper_of[PPC_CNTLZD], lift_general(ir, IR_I64, instruction.d));
    default:
        return logic_of[instruction.opcode].operation
                   ? combine_bits(ir, instruction, logic_of[instruction.opcode])
                   : lift_shift(ir, instruction);
    }
}

bool lift_integer(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    Result result = {0};
    unsigned target = instruction.d;
    if (instruction.opcode == PPC_ADDI || instruction.opcode == PPC_ADDIS) {
        result.value = add_immediate(ir, instruction);
    } else if (arithmetic_of[instruction.opcode].compute) {
        result = calculate(ir, instruction, arithmetic_of[instruction.opcode]);
    } else {
        result.value = logical(ir, instruction);
        target = instruction.a;
    }
    if (!result.value) {
        return false;
    }
    IrValue summary = instruction.record || instruction.overflow ? ir_get(ir, PPC_SO) : 0;
    lift_set_general(ir, target, result.value);
    if (instruction.overflow) {
        summary = ir_binary(ir, IR_OR, summary, result.overflow);
        ir_set(ir, PPC_OV, result.overflow);
        ir_set(ir, PPC_SO, summary);
    }
    if (instruction.record) {
        IrValue zero = ir_constant(ir, IR_I32, 0);
        lift_compare(ir, 0, IR_LESS_SIGNED, lift_word_of(ir, result.value), zero, summary);
    }
    return true;
}
