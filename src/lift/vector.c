/* AltiVec and VMX128 instructions that are one call of a helper on their operands. Each flag is a
 * pure helper of its own, so that it costs nothing where nothing reads it. */
#include "lift/vector.h"
#include "lift/integer.h"
#include "ppc/table.h"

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

#define PLAIN(name) {.helper = PURE_VECTOR("xl_" name)}
#define CLAMPS(name, opcode) {PURE_VECTOR("xl_" name), .modular = (opcode)}
#define SATURATES(name) {PURE_VECTOR("xl_" name), .saturates = TEST(name "_saturates")}
#define CONVERTS(name) \
    {EXAMINES(name),   \
     .saturates = IN_VECTOR_MODE(name "_saturates", IR_BOOL, .flags = HELPER_IGNORES_NAN_BITS)}

static const Operation operations[PPC_OPCODE_COUNT] = {
    [PPC_VADDUBM] = PLAIN("vaddubm"),
    [PPC_VADDUHM] = PLAIN("vadduhm"),
    [PPC_VADDUWM] = PLAIN("vadduwm"),
    [PPC_VSUBUBM] = PLAIN("vsububm"),
    [PPC_VSUBUHM] = PLAIN("vsubuhm"),
    [PPC_VSUBUWM] = PLAIN("vsubuwm"),
    [PPC_VADDCUW] = PLAIN("vaddcuw"),
    [PPC_VSUBCUW] = PLAIN("vsubcuw"),
    [PPC_VMAXUB] = PLAIN("vmaxub"),
    [PPC_VMAXUH] = PLAIN("vmaxuh"),
    [PPC_VMAXUW] = PLAIN("vmaxuw"),
    [PPC_VMAXSB] = PLAIN("vmaxsb"),
    [PPC_VMAXSH] = PLAIN("vmaxsh"),
    [PPC_VMAXSW] = PLAIN("vmaxsw"),
    [PPC_VMINUB] = PLAIN("vminub"),
    [PPC_VMINUH] = PLAIN("vminuh"),
    [PPC_VMINUW] = PLAIN("vminuw"),
    [PPC_VMINSB] = PLAIN("vminsb"),
    [PPC_VMINSH] = PLAIN("vminsh"),
    [PPC_VMINSW] = PLAIN("vminsw"),
    [PPC_VAVGUB] = PLAIN("vavgub"),
    [PPC_VAVGUH] = PLAIN("vavguh"),
    [PPC_VAVGUW] = PLAIN("vavguw"),
    [PPC_VAVGSB] = PLAIN("vavgsb"),
    [PPC_VAVGSH] = PLAIN("vavgsh"),
    [PPC_VAVGSW] = PLAIN("vavgsw"),
    [PPC_VCMPGTUB] = PLAIN("vcmpgtub"),
    [PPC_VCMPGTUH] = PLAIN("vcmpgtuh"),
    [PPC_VCMPGTUW] = PLAIN("vcmpgtuw"),
    [PPC_VCMPGTSB] = PLAIN("vcmpgtsb"),
    [PPC_VCMPGTSH] = PLAIN("vcmpgtsh"),
    [PPC_VCMPGTSW] = PLAIN("vcmpgtsw"),
    [PPC_VCMPEQUB] = PLAIN("vcmpequb"),
    [PPC_VCMPEQUH] = PLAIN("vcmpequh"),
    [PPC_VCMPEQUW] = PLAIN("vcmpequw"),
    [PPC_VMULEUB] = PLAIN("vmuleub"),
    [PPC_VMULEUH] = PLAIN("vmuleuh"),
    [PPC_VMULESB] = PLAIN("vmulesb"),
    [PPC_VMULESH] = PLAIN("vmulesh"),
    [PPC_VMULOUB] = PLAIN("vmuloub"),
    [PPC_VMULOUH] = PLAIN("vmulouh"),
    [PPC_VMULOSB] = PLAIN("vmulosb"),
    [PPC_VMULOSH] = PLAIN("vmulosh"),
    [PPC_VMLADDUHM] = PLAIN("vmladduhm"),
    [PPC_VMSUMUBM] = PLAIN("vmsumubm"),
    [PPC_VMSUMMBM] = PLAIN("vmsummbm"),
    [PPC_VMSUMUHM] = PLAIN("vmsumuhm"),
    [PPC_VMSUMSHM] = PLAIN("vmsumshm"),
    [PPC_VAND] = PLAIN("vand"),
    [PPC_VANDC] = PLAIN("vandc"),
    [PPC_VOR] = PLAIN("vor"),
    [PPC_VNOR] = PLAIN("vnor"),
    [PPC_VXOR] = PLAIN("vxor"),
    [PPC_VSEL] = PLAIN("vsel"),
    [PPC_VPERM] = PLAIN("vperm"),
    [PPC_VRLB] = PLAIN("vrlb"),
    [PPC_VRLH] = PLAIN("vrlh"),
    [PPC_VRLW] = PLAIN("vrlw"),
    [PPC_VSLB] = PLAIN("vslb"),
    [PPC_VSLH] = PLAIN("vslh"),
    [PPC_VSLW] = PLAIN("vslw"),
    [PPC_VSRB] = PLAIN("vsrb"),
    [PPC_VSRH] = PLAIN("vsrh"),
    [PPC_VSRW] = PLAIN("vsrw"),
    [PPC_VSRAB] = PLAIN("vsrab"),
    [PPC_VSRAH] = PLAIN("vsrah"),
    [PPC_VSRAW] = PLAIN("vsraw"),
    [PPC_VMRGHB] = PLAIN("vmrghb"),
    [PPC_VMRGHH] = PLAIN("vmrghh"),
    [PPC_VMRGHW] = PLAIN("vmrghw"),
    [PPC_VMRGLB] = PLAIN("vmrglb"),
    [PPC_VMRGLH] = PLAIN("vmrglh"),
    [PPC_VMRGLW] = PLAIN("vmrglw"),
    [PPC_VSL] = PLAIN("vsl"),
    [PPC_VSR] = PLAIN("vsr"),
    [PPC_VSLO] = PLAIN("vslo"),
    [PPC_VSRO] = PLAIN("vsro"),
    [PPC_VPKUHUM] = PLAIN("vpkuhum"),
    [PPC_VPKUWUM] = PLAIN("vpkuwum"),
    [PPC_VPKPX] = PLAIN("vpkpx"),
    [PPC_VUPKHSB] = PLAIN("vupkhsb"),
    [PPC_VUPKHSH] = PLAIN("vupkhsh"),
    [PPC_VUPKLSB] = PLAIN("vupklsb"),
    [PPC_VUPKLSH] = PLAIN("vupklsh"),
    [PPC_VUPKHPX] = PLAIN("vupkhpx"),
    [PPC_VUPKLPX] = PLAIN("vupklpx"),

    [PPC_VADDUBS] = CLAMPS("vaddubs", PPC_VADDUBM),
    [PPC_VADDUHS] = CLAMPS("vadduhs", PPC_VADDUHM),
    [PPC_VADDUWS] = CLAMPS("vadduws", PPC_VADDUWM),
    [PPC_VADDSBS] = CLAMPS("vaddsbs", PPC_VADDUBM),
    [PPC_VADDSHS] = CLAMPS("vaddshs", PPC_VADDUHM),
    [PPC_VADDSWS] = CLAMPS("vaddsws", PPC_VADDUWM),
    [PPC_VSUBUBS] = CLAMPS("vsububs", PPC_VSUBUBM),
    [PPC_VSUBUHS] = CLAMPS("vsubuhs", PPC_VSUBUHM),
    [PPC_VSUBUWS] = CLAMPS("vsubuws", PPC_VSUBUWM),
    [PPC_VSUBSBS] = CLAMPS("vsubsbs", PPC_VSUBUBM),
    [PPC_VSUBSHS] = CLAMPS("vsubshs", PPC_VSUBUHM),
    [PPC_VSUBSWS] = CLAMPS("vsubsws", PPC_VSUBUWM),

    [PPC_VSUM4UBS] = SATURATES("vsum4ubs"),
    [PPC_VSUM4SBS] = SATURATES("vsum4sbs"),
    [PPC_VSUM4SHS] = SATURATES("vsum4shs"),
    [PPC_VSUM2SWS] = SATURATES("vsum2sws"),
    [PPC_VSUMSWS] = SATURATES("vsumsws"),
    [PPC_VMHADDSHS] = SATURATES("vmhaddshs"),
    [PPC_VMHRADDSHS] = SATURATES("vmhraddshs"),
    [PPC_VMSUMUHS] = SATURATES("vmsumuhs"),
    [PPC_VMSUMSHS] = SATURATES("vmsumshs"),
    [PPC_VPKUHUS] = SATURATES("vpkuhus"),
    [PPC_VPKUWUS] = SATURATES("vpkuwus"),
    [PPC_VPKSHUS] = SATURATES("vpkshus"),
    [PPC_VPKSWUS] = SATURATES("vpkswus"),
    [PPC_VPKSHSS] = SATURATES("vpkshss"),
    [PPC_VPKSWSS] = SATURATES("vpkswss"),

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

/* VMX128 forms that differ from a classic instruction only in where their operands are. */
#define TWIN(classic) [PPC_##classic##128] = PPC_##classic
static const uint16_t classic_twins[PPC_OPCODE_COUNT] = {
    TWIN(VPERM),
    TWIN(VADDFP),
    TWIN(VSUBFP),
    TWIN(VMADDFP),
    TWIN(VNMSUBFP),
    TWIN(VAND),
    TWIN(VANDC),
    TWIN(VNOR),
    TWIN(VOR),
    TWIN(VXOR),
    TWIN(VSEL),
    TWIN(VSLO),
    TWIN(VSRO),
    TWIN(VPKUHUM),
    TWIN(VPKUWUM),
    TWIN(VPKSHSS),
    TWIN(VPKSHUS),
    TWIN(VPKSWSS),
    TWIN(VPKSWUS),
    TWIN(VPKUHUS),
    TWIN(VPKUWUS),
    TWIN(VCMPEQFP),
    TWIN(VCMPGEFP),
    TWIN(VCMPGTFP),
    TWIN(VCMPBFP),
    TWIN(VCMPEQUW),
    TWIN(VMAXFP),
    TWIN(VMINFP),
    TWIN(VRLW),
    TWIN(VSLW),
    TWIN(VSRAW),
    TWIN(VSRW),
    TWIN(VMRGHW),
    TWIN(VMRGLW),
    TWIN(VUPKHSB),
    TWIN(VUPKLSB),
    TWIN(VUPKHSH),
    TWIN(VUPKLSH),
    TWIN(VRFIM),
    TWIN(VRFIN),
    TWIN(VRFIP),
    TWIN(VRFIZ),
    TWIN(VREFP),
    TWIN(VRSQRTEFP),
    TWIN(VEXPTEFP),
    TWIN(VLOGEFP),
    [PPC_VCFPSXWS128] = PPC_VCTSXS,
    [PPC_VCFPUXWS128] = PPC_VCTUXS,
    [PPC_VCSXWFP128] = PPC_VCFSX,
    [PPC_VCUXWFP128] = PPC_VCFUX,
    [PPC_VMADDCFP128] = PPC_VMADDFP,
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

static void record_saturation(IrBuilder *ir, const Operation *operation, const IrValue *operands,
                              IrValue result)
{
    IrValue saturates;
    if (operation->saturates) {
        saturates = ir_helper(ir, operation->saturates, operands);
    } else if (operation->modular) {
        IrValue wrapped = ir_helper(ir, operations[operation->modular].helper, operands);
        saturates = IR_HELP(ir, vectors_differ, result, wrapped);
    } else {
        return;
    }
    lift_saturation(ir, saturates);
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
    if (!operation->helper) {
        return false;
    }
    IrBuilder *ir = lifter->ir;
    IrValue operands[IR_MAX_OPERANDS] = {0};
    read_operands(ir, instruction, operands);
    bool is_fast = operation->fast && lifter->config->vector_math.fast[operation->setting];
    IrValue result = ir_helper(ir, is_fast ? operation->fast : operation->helper, operands);
    record_saturation(ir, operation, operands, result);
    ir_set(ir, PPC_V(instruction.d), result);
    if (instruction.record) {
        record_comparison(ir, result, opcode == PPC_VCMPBFP);
    }
    return true;
}

bool lift_vector(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    PpcOpcode twin = classic_twins[instruction.opcode];
    PpcOpcode opcode = twin ? twin : instruction.opcode;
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
    } else {
        return compute(lifter, instruction, opcode) || lift_vector_memory(lifter, instruction) ||
               lift_vector_shuffle(lifter, instruction);
    }
    return true;
}
