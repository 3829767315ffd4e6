/* AltiVec and VMX128 instructions that are one call of a helper on their operands. Each flag is a
 * pure helper of its own, so that it costs nothing where nothing reads it. */
#include "lift/vector.h"
#include "lift/integer.h"

typedef struct {
    const IrHelper *helper;
    const IrHelper *fast;      /* Takes its place if `setting` says so */
    const IrHelper *saturates; /* Tells from the same operands whether SAT is set */
    FastInstruction setting;
    PpcOpcode modular; /* SAT is set if this instruction gives another result */
} Operation;

#define IN_VECTOR_MODE(name, type, ...) \
    HELPER("xl_" name, type, .mode = FLOAT_MODE_VECTOR, __VA_ARGS__)
#define FLOAT(name) IN_VECTOR_MODE(name, IR_VECTOR, .flags = 0)
#define EXAMINES(name) IN_VECTOR_MODE(name, IR_VECTOR, .flags = HELPER_IGNORES_NAN_BITS)
#define CHECKED(name) IN_VECTOR_MODE(name, IR_VECTOR, .unchecked = FLOAT(name "_unchecked"))
#define PRODUCT(name)                                             \
    IN_VECTOR_MODE(name, IR_VECTOR, .flags = HELPER_MAY_ROUND_UP, \
                   .unchecked = FLOAT(name "_unchecked"))
#define DOT(lanes)                                 \
    IN_VECTOR_MODE("vmsum" #lanes "fp", IR_VECTOR, \
                   .flags = HELPER_TAKES_CONTEXT | HELPER_IGNORES_NAN_BITS, .dot_lanes = lanes)
#define ESTIMATE(name) IN_VECTOR_MODE(name, IR_VECTOR, .on_splat = FLOAT(name "_of_splat"))
#define FAST(name, kind) .fast = FLOAT(name "_fast"), .setting = FAST_##kind
#define TEST(name) HELPER("xl_" name, IR_BOOL, .flags = 0)

#define CONVERTS(name) \
    {EXAMINES(name),   \
     .saturates = IN_VECTOR_MODE(name "_saturates", IR_BOOL, .flags = HELPER_IGNORES_NAN_BITS)}

/* An integer instruction needs no entry in `operations`: its helpers have its name. */
static const struct {
    IrHelper helper, saturates;
} by_name[PPC_OPCODE_COUNT] = {
#define INSTRUCTION(id, mnemonic, ...)                           \
    [PPC_##id] = {{.name = "xl_" mnemonic, .result = IR_VECTOR}, \
                  {.name = "xl_" mnemonic "_saturates", .result = IR_BOOL}},
#include "ppc/instructions.def"
#undef INSTRUCTION
};

static const Operation operations[PPC_OPCODE_COUNT] = {
    [PPC_VADDUBS] = {.modular = PPC_VADDUBM},
    [PPC_VADDUHS] = {.modular = PPC_VADDUHM},
    [PPC_VADDUWS] = {.modular = PPC_VADDUWM},
    [PPC_VADDSBS] = {.modular = PPC_VADDUBM},
    [PPC_VADDSHS] = {.modular = PPC_VADDUHM},
    [PPC_VADDSWS] = {.modular = PPC_VADDUWM},
    [PPC_VSUBUBS] = {.modular = PPC_VSUBUBM},
    [PPC_VSUBUHS] = {.modular = PPC_VSUBUHM},
    [PPC_VSUBUWS] = {.modular = PPC_VSUBUWM},
    [PPC_VSUBSBS] = {.modular = PPC_VSUBUBM},
    [PPC_VSUBSHS] = {.modular = PPC_VSUBUHM},
    [PPC_VSUBSWS] = {.modular = PPC_VSUBUWM},

    [PPC_VADDFP] = {CHECKED("vaddfp"), FAST("vaddfp", VADDFP)},
    [PPC_VSUBFP] = {CHECKED("vsubfp"), FAST("vsubfp", VSUBFP)},
    [PPC_VMULFP128] = {PRODUCT("vmulfp"), .fast = FLOAT("vmulfp_unchecked"),
                       .setting = FAST_VMADDFP},
    [PPC_VMAXFP] = {CHECKED("vmaxfp"), FAST("vmaxfp", VMAXFP)},
    [PPC_VMINFP] = {CHECKED("vminfp"), FAST("vminfp", VMINFP)},
    [PPC_VMADDFP] = {PRODUCT("vmaddfp"), FAST("vmaddfp", VMADDFP)},
    [PPC_VNMSUBFP] = {PRODUCT("vnmsubfp"), FAST("vnmsubfp", VNMSUBFP)},
    [PPC_VMSUM3FP128] = {DOT(3), FAST("vmsum3fp", VMSUM3FP)},
    [PPC_VMSUM4FP128] = {DOT(4), FAST("vmsum4fp", VMSUM4FP)},
    [PPC_VREFP] = {ESTIMATE("vrefp"), FAST("vrefp", VREFP)},
    [PPC_VRSQRTEFP] = {ESTIMATE("vrsqrtefp"), FAST("vrsqrtefp", VRSQRTEFP)},
    [PPC_VEXPTEFP] = {.helper = FLOAT("vexptefp")},
    [PPC_VLOGEFP] = {.helper = FLOAT("vlogefp")},
    [PPC_VRFIN] = {.helper = FLOAT("vrfin")},
    [PPC_VRFIZ] = {.helper = FLOAT("vrfiz")},
    [PPC_VRFIP] = {.helper = FLOAT("vrfip")},
    [PPC_VRFIM] = {.helper = FLOAT("vrfim")},
    [PPC_VCFUX] = {.helper = FLOAT("vcfux")},
    [PPC_VCFSX] = {.helper = FLOAT("vcfsx")},
    [PPC_VCMPEQFP] = {.helper = EXAMINES("vcmpeqfp")},
    [PPC_VCMPGEFP] = {.helper = EXAMINES("vcmpgefp")},
    [PPC_VCMPGTFP] = {.helper = EXAMINES("vcmpgtfp")},
    [PPC_VCMPBFP] = {.helper = EXAMINES("vcmpbfp")},
    [PPC_VCTUXS] = CONVERTS("vctuxs"),
    [PPC_VCTSXS] = CONVERTS("vctsxs"),
};

static const IrHelper *const vectors_differ = TEST("vectors_differ");
static const IrHelper *const all_true = TEST("all_true");
static const IrHelper *const any_true = TEST("any_true");
static const IrHelper *const any_set = TEST("any_set");
static const IrHelper *const status_saturated = TEST("mtvscr_saturates");
static const IrHelper *const read_status =
    HELPER("xl_mfvscr", IR_VECTOR, .flags = HELPER_TAKES_CONTEXT | HELPER_READS_STATE);
static const IrHelper *const write_status =
    HELPER("xl_mtvscr", IR_VOID,
           .flags = HELPER_TAKES_CONTEXT | HELPER_WRITES_STATE | HELPER_SETS_FLOAT_MODE);

/* The source registers and the scale, in the assembler's order. */
static void read_operands(IrBuilder *ir, PpcInstruction instruction, IrValue *operands)
{
    for (const uint8_t *id = ppc_rows[instruction.opcode].operands; *id != PPC_OPERAND_NONE; id++) {
        uint32_t value = (uint32_t)ppc_operand_value(instruction, *id);
        if (ppc_operands[*id].access & PPC_ACCESS_READ) {
            *operands++ = ir_get(ir, PPC_V(value));
        } else if (*id == PPC_OPERAND_UIMM) {
            *operands++ = ir_constant(ir, IR_I32, value);
        }
    }
}

void lift_saturation(IrBuilder *ir, IrValue saturates)
{
    ir_set(ir, PPC_SATURATED, ir_binary(ir, IR_OR, ir_get(ir, PPC_SATURATED), saturates));
}

static IrValue saturates(IrBuilder *ir, PpcOpcode opcode, const IrValue *operands, IrValue result)
{
    const Operation *operation = &operations[opcode];
    if (operation->modular) {
        IrValue wrapped = ir_helper(ir, &by_name[operation->modular].helper, operands);
        return IR_HELP(ir, vectors_differ, result, wrapped);
    }
    return ir_helper(ir, operation->saturates ? operation->saturates : &by_name[opcode].saturates,
                     operands);
}

/* The bounds test gives two bits for each lane, not a mask, and never reports "all true". */
static void record_comparison(IrBuilder *ir, IrValue result, bool of_bounds)
{
    IrValue never = ir_constant(ir, IR_BOOL, false);
    ir_set(ir, PPC_CR(6, PPC_LT), of_bounds ? never : IR_HELP(ir, all_true, result));
    ir_set(ir, PPC_CR(6, PPC_GT), never);
    IrValue any = IR_HELP(ir, of_bounds ? any_set : any_true, result);
    ir_set(ir, PPC_CR(6, PPC_EQ), lift_not(ir, any));
    ir_set(ir, PPC_CR(6, PPC_UN), never);
}

static bool compute(Lifter *lifter, PpcInstruction instruction, PpcOpcode opcode)
{
    const Operation *operation = &operations[opcode];
    if (!operation->helper && instruction.flags & PPC_VECTOR_MODE) {
        return false;
    }
    const IrHelper *helper = operation->helper ? operation->helper : &by_name[opcode].helper;
    IrBuilder *ir = lifter->ir;
    IrValue operands[IR_MAX_OPERANDS] = {0};
    read_operands(ir, instruction, operands);
    bool is_fast = operation->fast && lifter->config->vector_math.fast[operation->setting];
    IrValue result = ir_helper(ir, is_fast ? operation->fast : helper, operands);
    if (ppc_rows[opcode].traits & PPC_SATURATES) {
        lift_saturation(ir, saturates(ir, opcode, operands, result));
    }
    ir_set(ir, PPC_V(instruction.d), result);
    if (instruction.record) {
        record_comparison(ir, result, opcode == PPC_VCMPBFP);
    }
    return true;
}

bool lift_vector(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    PpcOpcode opcode = ppc_basic_opcode(instruction);
    PpcRegister target = PPC_V(instruction.d), source = PPC_V(instruction.b);
    if (opcode == PPC_VOR && instruction.a == instruction.b) {
        ir_set(ir, target, ir_get(ir, source));
    } else if (opcode == PPC_VXOR && instruction.a == instruction.b) {
        ir_set(ir, target, lift_vector_splat(ir, 0));
    } else if (opcode == PPC_MFVSCR) {
        ir_set(ir, target, IR_HELP(ir, read_status, ir_get(ir, PPC_SATURATED)));
    } else if (opcode == PPC_MTVSCR) {
        IrValue status = ir_get(ir, source);
        IR_HELP(ir, write_status, status);
        ir_set(ir, PPC_SATURATED, IR_HELP(ir, status_saturated, status));
    } else if (instruction.flags & PPC_INDEXED) {
        lift_vector_memory(lifter, instruction);
    } else {
        IrValue shuffled = lift_vector_shuffle(ir, instruction);
        if (!shuffled) {
            return compute(lifter, instruction, opcode);
        }
        ir_set(ir, target, shuffled);
    }
    return true;
}
