/* Scalar floating point. Registers hold doubles; a single-precision result is a widened IR_F32, so
 * that the optimiser can see it and choose each helper's twin on floats. */
#include "lift/integer.h"

/* See ir/helper.h for the members that these fill in. Each names its helpers in runtime/. */
#define COMPUTES(name, type, ...)                 \
    HELPER(name, type, .mode = FLOAT_MODE_SCALAR, \
           .unchecked = HELPER(name "_unchecked", type, .mode = FLOAT_MODE_SCALAR), __VA_ARGS__)
#define ON_SINGLES(name, type)                          \
    COMPUTES(name, type, .flags = HELPER_TAKES_SINGLES, \
             .on_singles = COMPUTES(name "_singles", IR_F32, .flags = 0))
#define DOUBLE(name) COMPUTES(name, IR_F64, .flags = 0)
#define SINGLE(name) ON_SINGLES(name, IR_F32)

/* Addition and subtraction, which can take over a negation. */
#define OPPOSED(name, opposite_name, type) \
    COMPUTES(name, type,                   \
             .opposite = HELPER(opposite_name "_unchecked", type, .mode = FLOAT_MODE_SCALAR))
#define OPPOSED_SINGLE(name, opposite_name)               \
    COMPUTES(name, IR_F32, .flags = HELPER_TAKES_SINGLES, \
             .on_singles = OPPOSED(name "_singles", opposite_name "_singles", IR_F32))

#define FUSED(name, type) \
    COMPUTES(name, type,  \
             .of_negated_product = HELPER(name "_negated", type, .mode = FLOAT_MODE_SCALAR))
#define FUSED_SINGLE(name)                                \
    COMPUTES(name, IR_F32, .flags = HELPER_TAKES_SINGLES, \
             .on_singles = FUSED(name "_singles", IR_F32))

#define TWINS(name, type, type_on_singles, ...) \
    HELPER(name, type, __VA_ARGS__,             \
           .on_singles = HELPER(name "_singles", type_on_singles, __VA_ARGS__))
#define EXAMINES(name, type) \
    TWINS(name, type, type, .mode = FLOAT_MODE_SCALAR, .flags = HELPER_IGNORES_NAN_BITS)

#define TO_DOUBLEWORD(name)                                                           \
    HELPER(name, IR_I64, .mode = FLOAT_MODE_SCALAR, .flags = HELPER_IGNORES_NAN_BITS, \
           .on_singles = HELPER(name "_singles", IR_I64, .mode = FLOAT_MODE_SCALAR,   \
                                .flags = HELPER_IGNORES_NAN_BITS),                    \
           .round_trip = HELPER(name "_and_back", IR_F64, .mode = FLOAT_MODE_SCALAR,  \
                                .flags = HELPER_IGNORES_NAN_BITS))

#define USES_FPSCR(name, type, effects) \
    HELPER(name, type, .mode = FLOAT_MODE_SCALAR, .flags = HELPER_TAKES_CONTEXT | (effects))

typedef struct {
    const char *operands; /* Register fields, in the assembler's order */
    const IrHelper *helper;
} Operation;

/* These need no check of their own, but a NaN passes through them, and so may a chain. */
#define SIGN_FORM(name, type, effect, twin)                 \
    HELPER(name, type, .flags = effect, .on_singles = twin, \
           .unchecked = HELPER(name, type, .flags = effect, .mode = FLOAT_MODE_SCALAR))
#define CHANGES_SIGN(name, effect) \
    SIGN_FORM(name, IR_F64, effect, SIGN_FORM(name "_singles", IR_F32, effect, NULL))
static const IrHelper *const negate = CHANGES_SIGN("xl_fneg", HELPER_NEGATES);
static const IrHelper *const absolute = CHANGES_SIGN("xl_fabs", 0);

static const Operation operations[PPC_OPCODE_COUNT] = {
    [PPC_FADD] = {"ab", OPPOSED("xl_fadd", "xl_fsub", IR_F64)},
    [PPC_FSUB] = {"ab", OPPOSED("xl_fsub", "xl_fadd", IR_F64)},
    [PPC_FMUL] = {"ac", DOUBLE("xl_fmul")},
    [PPC_FDIV] = {"ab", DOUBLE("xl_fdiv")},
    [PPC_FSQRT] = {"b", DOUBLE("xl_fsqrt")},
    [PPC_FMADD] = {"acb", FUSED("xl_fmadd", IR_F64)},
    [PPC_FMSUB] = {"acb", FUSED("xl_fmsub", IR_F64)},
    [PPC_FNMADD] = {"acb", FUSED("xl_fnmadd", IR_F64)},
    [PPC_FNMSUB] = {"acb", FUSED("xl_fnmsub", IR_F64)},
    [PPC_FADDS] = {"ab", OPPOSED_SINGLE("xl_fadds", "xl_fsubs")},
    [PPC_FSUBS] = {"ab", OPPOSED_SINGLE("xl_fsubs", "xl_fadds")},
    [PPC_FMULS] = {"ac", SINGLE("xl_fmuls")},
    [PPC_FDIVS] = {"ab", ON_SINGLES("xl_fdivs", IR_F64)},
    [PPC_FSQRTS] = {"b", ON_SINGLES("xl_fsqrts", IR_F64)},
    [PPC_FMADDS] = {"acb", FUSED_SINGLE("xl_fmadds")},
    [PPC_FMSUBS] = {"acb", FUSED_SINGLE("xl_fmsubs")},
    [PPC_FNMADDS] = {"acb", FUSED_SINGLE("xl_fnmadds")},
    [PPC_FNMSUBS] = {"acb", FUSED_SINGLE("xl_fnmsubs")},
    [PPC_FRSP] = {"b", HELPER("xl_frsp", IR_F32, .mode = FLOAT_MODE_SCALAR,
                              .on_singles = COMPUTES("xl_frsp_singles", IR_F32, .flags = 0))},
    [PPC_FRES] = {"b", TWINS("xl_fres", IR_F32, IR_F32, .mode = FLOAT_MODE_SCALAR)},
    [PPC_FRSQRTE] = {"b", TWINS("xl_frsqrte", IR_F64, IR_F32, .mode = FLOAT_MODE_SCALAR)},
    [PPC_FCTIW] = {"b", EXAMINES("xl_fctiw", IR_I32)},
    [PPC_FCTIWZ] = {"b", EXAMINES("xl_fctiwz", IR_I32)},
    [PPC_FCTID] = {"b", TO_DOUBLEWORD("xl_fctid")},
    [PPC_FCTIDZ] = {"b", TO_DOUBLEWORD("xl_fctidz")},
    [PPC_FCFID] = {"b", HELPER("xl_fcfid", IR_F64, .mode = FLOAT_MODE_SCALAR,
                               .flags = HELPER_FROM_INTEGER)},
    [PPC_FSEL] = {"acb", TWINS("xl_fsel", IR_F64, IR_F32, .mode = FLOAT_MODE_SCALAR)},
    [PPC_FNEG] = {"b", negate},
    [PPC_FABS] = {"b", absolute},
};

static const IrHelper *const fast_reciprocal =
    TWINS("xl_fres_fast", IR_F32, IR_F32, .mode = FLOAT_MODE_SCALAR);

static const IrHelper *const widen_result =
    HELPER("xl_widen_result", IR_F64, .mode = FLOAT_MODE_SCALAR,
           .flags = HELPER_WIDENS | HELPER_TAKES_SINGLES);

static const IrHelper *const predicates[] = {
    [PPC_LT] = EXAMINES("xl_less", IR_BOOL),
    [PPC_GT] = EXAMINES("xl_greater", IR_BOOL),
    [PPC_EQ] = EXAMINES("xl_equal", IR_BOOL),
    [PPC_UN] = EXAMINES("xl_unordered", IR_BOOL),
};

static const IrHelper *const evaluate_with_status =
    USES_FPSCR("xl_evaluate_with_status", IR_F64, HELPER_WRITES_STATE);
static const IrHelper *const compare_with_status =
    USES_FPSCR("xl_compare_with_status", IR_VOID, HELPER_WRITES_STATE);
static const IrHelper *const read_fpscr =
    HELPER("xl_read_fpscr", IR_I32, .flags = HELPER_TAKES_CONTEXT | HELPER_READS_STATE);
static const IrHelper *const write_fpscr =
    USES_FPSCR("xl_write_fpscr", IR_VOID, HELPER_WRITES_STATE | HELPER_SETS_FLOAT_MODE);
static const IrHelper *const set_fpscr_bit =
    USES_FPSCR("xl_set_fpscr_bit", IR_VOID, HELPER_WRITES_STATE | HELPER_SETS_FLOAT_MODE);

static IrValue word(IrBuilder *ir, uint32_t value)
{
    return ir_constant(ir, IR_I32, value);
}

static IrValue register_bits(IrBuilder *ir, IrType type, unsigned number)
{
    return ir_convert(ir, type, ir_bitcast(ir, IR_I64, ir_get(ir, PPC_F(number))));
}

/* A helper's result as a float register holds it. */
static IrValue as_register(IrBuilder *ir, IrValue value)
{
    switch (ir_type(ir, value)) {
    case IR_F32:
        return ir_widen(ir, value);
    case IR_I32:
        return ir_bitcast(ir, IR_F64, ir_extend_word(ir, value));
    case IR_I64:
        return ir_bitcast(ir, IR_F64, value);
    default:
        return value;
    }
}

static void load_or_store(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    PpcRegister target = PPC_F(instruction.d);
    unsigned size = instruction.access_size;
    IrValue address = lift_address(lifter, instruction);
    IrValue updated = instruction.flags & PPC_UPDATES ? lift_updated_base(lifter, instruction) : 0;
    if (instruction.flags & PPC_LOADS) {
        IrValue value = ir_bitcast(ir, size == 4 ? IR_F32 : IR_F64, ir_load(ir, size, address));
        ir_set(ir, target, as_register(ir, value));
    } else if (size == 4 && instruction.opcode != PPC_STFIWX) {
        ir_store(ir, size, address, ir_bitcast(ir, IR_I32, ir_narrow(ir, ir_get(ir, target))));
    } else {
        ir_store(ir, size, address, register_bits(ir, size == 4 ? IR_I32 : IR_I64, instruction.d));
    }
    if (updated) {
        ir_set(ir, PPC_R(instruction.a), updated);
    }
}

/* What the runtime calls the operation: its extended opcode, plus 1024 in single precision. */
static uint32_t operation_code(PpcInstruction instruction)
{
    bool has_field_c = ppc_bits(instruction, 26, 26);
    bool single = ppc_bits(instruction, 0, 5) == 59;
    return ppc_bits(instruction, has_field_c ? 26 : 21, 30) + (single ? 1024 : 0);
}

/* For a helper that takes something and then three operands, the unused ones being zero. */
static IrValue help_with_three(IrBuilder *ir, const IrHelper *helper, IrValue first,
                               const IrValue *operands)
{
    IrValue zero = operands[2] ? 0 : ir_constant(ir, IR_F32, 0);
    return IR_HELP(ir, helper, first, operands[0], operands[1] ? operands[1] : zero,
                   operands[2] ? operands[2] : zero);
}

static IrValue compute(Lifter *lifter, PpcInstruction instruction, Operation operation)
{
    IrBuilder *ir = lifter->ir;
    IrValue operands[IR_MAX_OPERANDS] = {0};
    for (int i = 0; operation.operands[i]; i++) {
        const uint8_t fields[] = {instruction.a, instruction.b, instruction.c};
        operands[i] = ir_get(ir, PPC_F(fields[operation.operands[i] - 'a']));
    }
    bool only_copies = operation.helper == negate || operation.helper == absolute ||
                       instruction.opcode == PPC_FSEL;
    if (!only_copies && (instruction.record || lifter->tracks_float_status)) {
        return help_with_three(ir, evaluate_with_status, word(ir, operation_code(instruction)),
                               operands);
    }
    if (instruction.opcode == PPC_FCFID) {
        operands[0] = ir_bitcast(ir, IR_I64, operands[0]);
    }
    IrValue result = ir_helper(ir, operation.helper, operands);
    bool passes_long_nans = operation.helper->result == IR_F32 && instruction.opcode != PPC_FRSP;
    return passes_long_nans ? help_with_three(ir, widen_result, result, operands)
                            : as_register(ir, result);
}

static void compare(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    IrValue left = ir_get(ir, PPC_F(instruction.a));
    IrValue right = ir_get(ir, PPC_F(instruction.b));
    if (lifter->tracks_float_status) {
        IrValue ordered = ir_constant(ir, IR_BOOL, instruction.opcode == PPC_FCMPO);
        IR_HELP(ir, compare_with_status, ordered, left, right);
    }
    for (int bit = PPC_LT; bit <= PPC_UN; bit++) {
        ir_set(ir, PPC_CR(instruction.d >> 2, bit), IR_HELP(ir, predicates[bit], left, right));
    }
}

static uint32_t field_mask(unsigned field)
{
    return 0xF0000000 >> 4 * field;
}

static void copy_status_field(IrBuilder *ir, unsigned target, unsigned source)
{
    IrValue status = IR_HELP(ir, read_fpscr, 0);
    for (int bit = PPC_LT; bit <= PPC_UN; bit++) {
        lift_extract_flag(ir, status, 4 * source + bit, PPC_CR(target, bit));
    }
}

static void write_status(IrBuilder *ir, uint32_t mask, IrValue value)
{
    IR_HELP(ir, write_fpscr, word(ir, mask), value);
}

static bool move_status(IrBuilder *ir, PpcInstruction instruction)
{
    const uint32_t exception_bits = 0x9FF80700;
    uint32_t bit = 0x80000000 >> instruction.d;
    uint32_t mask = 0;
    switch (instruction.opcode) {
    case PPC_MFFS: {
        IrValue status = ir_convert(ir, IR_I64, IR_HELP(ir, read_fpscr, 0));
        status = ir_binary_constant(ir, IR_OR, status, 0xFFF8000000000000);
        ir_set(ir, PPC_F(instruction.d), as_register(ir, status));
        return true;
    }
    case PPC_MCRFS:
        copy_status_field(ir, instruction.d >> 2, instruction.a >> 2);
        write_status(ir, field_mask(instruction.a >> 2) & exception_bits, word(ir, 0));
        return true;
    case PPC_MTFSF:
        for (int field = 0; field < 8; field++) {
            mask |= ppc_bits(instruction, 7 + field, 7 + field) ? field_mask(field) : 0;
        }
        write_status(ir, mask, register_bits(ir, IR_I32, instruction.b));
        return true;
    case PPC_MTFSFI:
        write_status(ir, field_mask(instruction.d >> 2),
                     word(ir, ppc_bits(instruction, 16, 19) * 0x11111111));
        return true;
    case PPC_MTFSB0:
        write_status(ir, bit, word(ir, 0));
        return true;
    case PPC_MTFSB1:
        IR_HELP(ir, set_fpscr_bit, word(ir, bit));
        return true;
    default:
        return false;
    }
}

bool lift_float(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    PpcRegister target = PPC_F(instruction.d);
    Operation operation = operations[instruction.opcode];
    if (instruction.opcode == PPC_FRES && lifter->config->vector_math.fast[FAST_FRES]) {
        operation.helper = fast_reciprocal;
    }
    if (instruction.flags & (PPC_LOADS | PPC_STORES)) {
        load_or_store(lifter, instruction);
    } else if (operation.helper) {
        ir_set(ir, target, compute(lifter, instruction, operation));
    } else if (instruction.opcode == PPC_FMR) {
        ir_set(ir, target, ir_get(ir, PPC_F(instruction.b)));
    } else if (instruction.opcode == PPC_FNABS) {
        IrValue magnitude = IR_HELP(ir, absolute, ir_get(ir, PPC_F(instruction.b)));
        ir_set(ir, target, IR_HELP(ir, negate, magnitude));
    } else if (instruction.opcode == PPC_FCMPU || instruction.opcode == PPC_FCMPO) {
        compare(lifter, instruction);
    } else if (!move_status(ir, instruction)) {
        return false;
    }
    if (instruction.record) {
        copy_status_field(ir, 1, 0);
    }
    return true;
}
