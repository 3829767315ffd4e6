/* Vector instructions whose immediate says which lanes go where. The lanes are worked out here, so
 * that the host compiler sees one shuffle. Lanes are numbered in the guest's order. */
#include "lift/vector.h"

enum { LANES = 4 };

static const IrHelper *const splat = PURE_VECTOR("xl_splat");
static const IrHelper *const splat_byte = PURE_VECTOR("XL_VSPLTB");
static const IrHelper *const splat_half = PURE_VECTOR("XL_VSPLTH");
static const IrHelper *const shift_double = PURE_VECTOR("XL_VSLDOI");
static const IrHelper *const pick = PURE_VECTOR("XL_PICK_WORDS");

/* ppc_decode refuses any other. */
#define FORMAT(name)                                               \
    {PURE_VECTOR("xl_pack_" name), PURE_VECTOR("xl_unpack_" name), \
     HELPER("xl_pack_" name "_saturates", IR_BOOL, .flags = 0)}
static const struct {
    const IrHelper *pack, *unpack, *saturates;
} direct3d_formats[] = {
    FORMAT("color"),  FORMAT("short2"), FORMAT("packed32"), FORMAT("half2"),
    FORMAT("short4"), FORMAT("half4"),  FORMAT("packed64"),
};

IrValue lift_vector_splat(IrBuilder *ir, uint32_t word)
{
    return IR_HELP(ir, splat, ir_constant(ir, IR_I32, word));
}

static IrValue splat_lane(IrBuilder *ir, const IrHelper *helper, IrValue source, unsigned lane)
{
    return IR_HELP(ir, helper, source, ir_constant(ir, IR_I32, lane));
}

/* Lanes 0 to 3 are those of `first`, and 4 to 7 those of `second`. */
static IrValue pick_words(IrBuilder *ir, IrValue first, IrValue second, const unsigned lanes[LANES])
{
    IrValue operands[IR_MAX_OPERANDS] = {first, second};
    for (int i = 0; i < LANES; i++) {
        operands[2 + i] = ir_constant(ir, IR_I32, lanes[i]);
    }
    return ir_helper(ir, pick, operands);
}

/* `control` has two bits for each lane, the first lane's highest. */
static IrValue permute_words(IrBuilder *ir, IrValue source, unsigned control)
{
    const unsigned lanes[] = {control >> 6, control >> 4 & 3, control >> 2 & 3, control & 3};
    return pick_words(ir, source, source, lanes);
}

/* `source`, rotated left by field c, replaces the lanes of the target that `mask` has a
 * bit for, the first lane's highest. */
static IrValue rotate_and_insert(IrBuilder *ir, PpcInstruction instruction, IrValue source,
                                 unsigned mask)
{
    unsigned lanes[LANES];
    for (unsigned i = 0; i < LANES; i++) {
        lanes[i] = mask & 8 >> i ? LANES + (i + instruction.c) % LANES : i;
    }
    return pick_words(ir, ir_get(ir, PPC_V(instruction.d)), source, lanes);
}

/* The lanes that vpkd3d128 writes. Rotating by three splits a pair, and the mask picks a half. */
static unsigned packed_lanes(unsigned mask, unsigned rotation)
{
    if (mask == 3 && rotation == 3) {
        return 1;
    }
    return (mask < 2 ? 1U : 3U) << rotation;
}

IrValue lift_vector_shuffle(IrBuilder *ir, PpcInstruction instruction)
{
    uint32_t control = (uint32_t)instruction.immediate, format = control >> 2;
    PpcRegister b = PPC_V(instruction.b);
    switch (ppc_basic_opcode(instruction)) {
    case PPC_VSPLTISB:
        return lift_vector_splat(ir, (control & 0xFF) * 0x01010101);
    case PPC_VSPLTISH:
        return lift_vector_splat(ir, (control & 0xFFFF) * 0x00010001);
    case PPC_VSPLTISW:
        return lift_vector_splat(ir, control);
    case PPC_VSPLTB:
        return splat_lane(ir, splat_byte, ir_get(ir, b), control & 15);
    case PPC_VSPLTH:
        return splat_lane(ir, splat_half, ir_get(ir, b), control & 7);
    case PPC_VSPLTW:
        return permute_words(ir, ir_get(ir, b), (control & 3) * 0x55);
    case PPC_VPERMWI128:
        return permute_words(ir, ir_get(ir, b), control);
    case PPC_VSLDOI: {
        IrValue first = ir_get(ir, PPC_V(instruction.a)), second = ir_get(ir, b);
        return IR_HELP(ir, shift_double, first, second, ir_constant(ir, IR_I32, control));
    }
    case PPC_VRLIMI128:
        return rotate_and_insert(ir, instruction, ir_get(ir, b), control);
    case PPC_VPKD3D128:
        lift_saturation(ir, IR_HELP(ir, direct3d_formats[format].saturates, ir_get(ir, b)));
        return rotate_and_insert(ir, instruction,
                                 IR_HELP(ir, direct3d_formats[format].pack, ir_get(ir, b)),
                                 packed_lanes(control & 3, instruction.c));
    case PPC_VUPKD3D128:
        return IR_HELP(ir, direct3d_formats[format].unpack, ir_get(ir, b));
    default:
        return 0;
    }
}
