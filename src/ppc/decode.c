/* The primary opcode and the low eleven bits of a word select its row through one index. */
#include "ppc/table.h"

enum { LOW_BITS = 11, LOW_MASK = (1 << LOW_BITS) - 1 };

typedef struct {
    uint32_t mask, record_bit;
    uint32_t immediate_mask, sign_bit; /* Of an immediate that needs no shift, as most do */
    uint16_t next;     /* Another row with the same key, such as mfocrf after mfcr */
    uint8_t immediate; /* PpcOperandId of any other */
    uint8_t c_mask;
    bool wide_d, wide_a, wide_b;
} Layout;

/* Derived from the table before main starts, and constant from then on. */
static uint16_t row_by_key[64 << LOW_BITS];
static Layout layouts[PPC_OPCODE_COUNT];

static uint32_t key_of(uint32_t word)
{
    return word >> 26 << LOW_BITS | (word & LOW_MASK);
}

static Layout layout_of(const PpcRow *row)
{
    Layout layout = {
        .mask = ppc_row_mask(row), .record_bit = ppc_row_record_bit(row), .c_mask = 31};
    for (const uint8_t *id = row->operands; *id; id++) {
        const PpcOperand *operand = &ppc_operands[*id];
        bool wide = __builtin_popcount(operand->bits) == 7;
        layout.wide_d |= wide && operand->field == PPC_FIELD_D;
        layout.wide_a |= wide && operand->field == PPC_FIELD_A;
        layout.wide_b |= wide && operand->field == PPC_FIELD_B;
        if (operand->field == PPC_FIELD_C) {
            layout.c_mask = operand->bits >> 6;
        } else if (operand->field >= PPC_FIELD_UNSIGNED && operand->bits & 4) {
            bool is_signed = operand->field != PPC_FIELD_UNSIGNED;
            layout.immediate_mask = operand->bits;
            layout.sign_bit = is_signed ? 0x80000000U >> __builtin_clz(operand->bits) : 0;
        } else if (operand->field >= PPC_FIELD_UNSIGNED) {
            layout.immediate = *id;
        }
    }
    return layout;
}

__attribute__((constructor)) static void build_index(void)
{
    for (int opcode = PPC_OPCODE_COUNT - 1; opcode != PPC_INVALID; opcode--) {
        uint32_t key = key_of(ppc_rows[opcode].match);
        layouts[opcode] = layout_of(&ppc_rows[opcode]);
        layouts[opcode].next = row_by_key[key];
        uint32_t variable = ~layouts[opcode].mask & LOW_MASK;
        uint32_t subset = 0;
        do {
            row_by_key[key | subset] = opcode;
            subset = (subset - variable) & variable;
        } while (subset);
    }
}

/* The architecture's invalid forms. No compiler emits them, so they are a sign of data. */
static bool is_invalid_form(PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_BCCTR:
        return !(instruction.d & PPC_BO_KEEP_CTR);
    case PPC_LMW:
        return instruction.a >= instruction.d;
    case PPC_LSWI:
        return ((instruction.a - instruction.d) & 31U) * 4 < ppc_string_length(instruction);
    case PPC_LSWX:
        return instruction.d == instruction.a || instruction.d == instruction.b;
    case PPC_MFTB:
        return (ppc_special_register(instruction) | 1) != PPC_SPR_TIME_BASE_UPPER;
    case PPC_SYNC:
        return instruction.d == 3;
    case PPC_VPKD3D128:
    case PPC_VUPKD3D128:
        return instruction.immediate >> 2 == 7; /* There are seven formats */
    default:
        return instruction.flags & PPC_UPDATES &&
               (instruction.a == 0 ||
                (instruction.a == instruction.d && instruction.flags & PPC_LOADS &&
                 instruction.family == PPC_FAMILY_MEMORY));
    }
}

static bool is_user_register(PpcInstruction instruction)
{
    switch (ppc_special_register(instruction)) {
    case PPC_SPR_XER:
    case PPC_SPR_LR:
    case PPC_SPR_CTR:
    case PPC_SPR_VRSAVE:
        return true;
    case PPC_SPR_TIME_BASE:
    case PPC_SPR_TIME_BASE_UPPER:
        return instruction.opcode == PPC_MFSPR;
    default:
        return false;
    }
}

static uint32_t flags_from_operands(PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_CMP:
    case PPC_CMPL:
    case PPC_CMPI:
    case PPC_CMPLI:
        return instruction.d & 1 ? PPC_READS_UPPER_WORD : 0;
    case PPC_MULLD:
        return instruction.overflow ? PPC_READS_UPPER_WORD : 0;
    case PPC_MFSPR:
    case PPC_MTSPR:
        return is_user_register(instruction) ? 0 : PPC_CALLS_HOST;
    default:
        return 0;
    }
}

PpcInstruction ppc_decode(uint32_t word)
{
    const PpcInstruction invalid = {.word = word, .family = ppc_rows[PPC_INVALID].family};
    uint16_t opcode = row_by_key[key_of(word)];
    while ((word & layouts[opcode].mask) != ppc_rows[opcode].match) {
        opcode = layouts[opcode].next;
    }
    if (opcode == PPC_INVALID) {
        return invalid;
    }
    const PpcRow *row = &ppc_rows[opcode];
    const Layout *layout = &layouts[opcode];
    PpcInstruction instruction = {
        .word = word,
        .immediate =
            (int32_t)(((word & layout->immediate_mask) ^ layout->sign_bit) - layout->sign_bit),
        .flags = row->flags,
        .opcode = opcode,
        .family = row->family,
        .access_size = row->access_size,
        .d = (word >> 21 & 31) | (layout->wide_d ? word << 3 & 0x60 : 0),
        .a = (word >> 16 & 31) | (layout->wide_a ? (word >> 4 & 0x40) | (word & 0x20) : 0),
        .b = (word >> 11 & 31) | (layout->wide_b ? word << 5 & 0x60 : 0),
        .c = word >> 6 & layout->c_mask,
        .record = word & layout->record_bit || row->traits & PPC_ALWAYS_RECORDS,
        .overflow = row->traits & PPC_HAS_OVERFLOW && word & 0x400,
        .link = row->traits & PPC_HAS_LINK && word & 1,
        .absolute = row->traits & PPC_HAS_ABSOLUTE && word & 2,
    };
    if (layout->immediate) {
        instruction.immediate = ppc_operand_value(instruction, layout->immediate);
    }
    instruction.flags |= flags_from_operands(instruction);
    return is_invalid_form(instruction) ? invalid : instruction;
}
