/* Integer arithmetic and logic. Each flag is an expression of its own, so dead ones are free. */
#include "lift/integer.h"

static const IrHelper multiply_high = {.name = "xl_mulhd", .result = IR_I64};
static const IrHelper multiply_high_unsigned = {.name = "xl_mulhdu", .result = IR_I64};
static const IrHelper divide_word = {.name = "xl_divw", .result = IR_I32};
static const IrHelper divide_word_unsigned = {.name = "xl_divwu", .result = IR_I32};
static const IrHelper divide = {.name = "xl_divd", .result = IR_I64};
static const IrHelper divide_unsigned = {.name = "xl_divdu", .result = IR_I64};
static const IrHelper count_zeros_word = {.name = "xl_cntlzw", .result = IR_I32};
static const IrHelper count_zeros = {.name = "xl_cntlzd", .result = IR_I32};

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

/* What an arithmetic instruction combines with register a. */
static IrValue second_operand(IrBuilder *ir, PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_ADDIC:
    case PPC_ADDIC_RECORD:
    case PPC_SUBFIC:
    case PPC_MULLI:
        return ir_constant(ir, IR_I64, instruction.immediate);
    case PPC_ADDME:
    case PPC_SUBFME:
        return ir_constant(ir, IR_I64, -1);
    case PPC_ADDZE:
    case PPC_SUBFZE:
    case PPC_NEG:
        return ir_constant(ir, IR_I64, 0);
    default:
        return ir_get(ir, PPC_R(instruction.b));
    }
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
        IrValue high = IR_HELP(ir, &multiply_high, left, right);
        IrValue sign = ir_binary_constant(ir, IR_SHIFT_RIGHT_SIGNED, result.value, 63);
        result.overflow = lift_not(ir, ir_binary(ir, IR_EQUAL, high, sign));
    }
    return result;
}

static Result quotient(IrBuilder *ir, PpcInstruction instruction, const IrHelper *helper,
                       IrValue left, IrValue right)
{
    IrType type = helper->result;
    left = ir_convert(ir, type, left);
    right = ir_convert(ir, type, right);
    Result result = {IR_HELP(ir, helper, left, right), 0};
    if (instruction.overflow) {
        result.overflow = ir_binary_constant(ir, IR_EQUAL, right, 0);
    }
    if (instruction.overflow && (helper == &divide || helper == &divide_word)) {
        IrValue is_lowest =
            ir_binary_constant(ir, IR_EQUAL, left, type == IR_I32 ? INT32_MIN : INT64_MIN);
        IrValue too_large =
            ir_binary(ir, IR_AND, is_lowest, ir_binary_constant(ir, IR_EQUAL, right, UINT64_MAX));
        result.overflow = ir_binary(ir, IR_OR, result.overflow, too_large);
    }
    return result;
}

static Result arithmetic(IrBuilder *ir, PpcInstruction instruction)
{
    IrValue left = ir_get(ir, PPC_R(instruction.a));
    IrValue right = second_operand(ir, instruction);
    switch (instruction.opcode) {
    case PPC_ADD:
    case PPC_ADDC:
    case PPC_ADDIC:
    case PPC_ADDIC_RECORD:
        return add(ir, instruction, left, right);
    case PPC_SUBF:
    case PPC_SUBFC:
    case PPC_SUBFIC:
    case PPC_NEG:
        return subtract_from(ir, instruction, left, right);
    case PPC_ADDE:
    case PPC_ADDME:
    case PPC_ADDZE:
        return add_extended(ir, instruction, left, right);
    case PPC_SUBFE:
    case PPC_SUBFME:
    case PPC_SUBFZE:
        return add_extended(ir, instruction, ir_unary(ir, IR_NOT, left), right);
    case PPC_MULLI:
    case PPC_MULLD:
        return multiply(ir, instruction, left, right);
    case PPC_MULLW:
        return multiply_words(ir, instruction, left, right);
    case PPC_MULHW: {
        IrValue product = multiply_words(ir, instruction, left, right).value;
        return (Result){ir_binary_constant(ir, IR_SHIFT_RIGHT_SIGNED, product, 32), 0};
    }
    case PPC_MULHWU: {
        IrValue product = on_low_words(ir, IR_MULTIPLY, left, right);
        return (Result){ir_binary_constant(ir, IR_SHIFT_RIGHT, product, 32), 0};
    }
    case PPC_MULHD:
        return (Result){IR_HELP(ir, &multiply_high, left, right), 0};
    case PPC_MULHDU:
        return (Result){IR_HELP(ir, &multiply_high_unsigned, left, right), 0};
    case PPC_DIVW:
        return quotient(ir, instruction, &divide_word, left, right);
    case PPC_DIVWU:
        return quotient(ir, instruction, &divide_word_unsigned, left, right);
    case PPC_DIVD:
        return quotient(ir, instruction, &divide, left, right);
    case PPC_DIVDU:
        return quotient(ir, instruction, &divide_unsigned, left, right);
    default:
        return (Result){0};
    }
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
        return IR_HELP(ir, &count_zeros_word, lift_general(ir, IR_I32, instruction.d));
    case PPC_CNTLZD:
        return IR_HELP(ir, &count_zeros, lift_general(ir, IR_I64, instruction.d));
    default:
        return logic_of[instruction.opcode].operation
                   ? combine_bits(ir, instruction, logic_of[instruction.opcode])
                   : lift_shift(ir, instruction);
    }
}

bool lift_integer(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    Result result = {logical(ir, instruction), 0};
    unsigned target = result.value ? instruction.a : instruction.d;
    if (instruction.opcode == PPC_ADDI || instruction.opcode == PPC_ADDIS) {
        result.value = add_immediate(ir, instruction);
    } else if (!result.value) {
        result = arithmetic(ir, instruction);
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
