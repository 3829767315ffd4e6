/* The primary opcode and the low eleven bits of a word select its row through one index. */
#include "ppc/table.h"

enum { LOW_BITS = 11, LOW_MASK = (1 << LOW_BITS) - 1 };

/* Which bits of a word make up each member of a PpcInstruction; 0 where the row lacks it. */
typedef struct {
    uint32_t mask;
    uint32_t immediate_mask, sign_bit; /* Outside the vector unit, immediates need no shift */
    uint16_t next; /* Another row with the same key, such as mfocrf after mfcr */
    uint16_t record_bit, overflow_bit;
    uint8_t link_bit, absolute_bit;
    bool is_regular; /* These masks tell all, and every word of the row is valid */
} Layout;

/* Derived from the table before main starts, and constant from then on. */
static uint16_t row_by_key[64 << LOW_BITS];
static Layout layouts[PPC_OPCODE_COUNT];
/* For each primary opcode, the low bits that any row fixes. Leaving the others out of the key keeps
 * the used part of the index small enough for the processor's cache. */
static uint16_t key_bits[64];

static uint32_t key_of(uint32_t word)
{
    return word >> 26 << LOW_BITS | (word & key_bits[word >> 26]);
}

static Layout layout_of(const PpcRow *row)
{
    Layout layout = {.mask = ppc_row_mask(row),
                     .record_bit = ppc_row_record_bit(row),
                     .overflow_bit = row->traits & PPC_HAS_OVERFLOW ? 0x400 : 0,
                     .link_bit = row->traits & PPC_HAS_LINK ? 1 : 0,
                     .absolute_bit = row->traits & PPC_HAS_ABSOLUTE ? 2 : 0,
                     .is_regular = row->family != PPC_FAMILY_VECTOR &&
                                   !(row->flags & PPC_UPDATES) && !(row->traits & PPC_IRREGULAR)};
    for (const uint8_t *id = row->operands; *id; id++) {
        const PpcOperand *operand = &ppc_operands[*id];
        if (operand->field >= PPC_FIELD_UNSIGNED && row->family != PPC_FAMILY_VECTOR) {
            bool is_signed = operand->field != PPC_FIELD_UNSIGNED;
            layout.immediate_mask = operand->bits;
            layout.sign_bit = is_signed ? 0x80000000U >> __builtin_clz(operand->bits) : 0;
        }
    }
    return layout;
}

__attribute__((constructor)) static void build_index(void)
{
    for (int opcode = PPC_INVALID + 1; opcode < PPC_OPCODE_COUNT; opcode++) {
        layouts[opcode] = layout_of(&ppc_rows[opcode]);
        key_bits[ppc_rows[opcode].match >> 26] |= layouts[opcode].mask & LOW_MASK;
    }
    for (int opcode = PPC_OPCODE_COUNT - 1; opcode != PPC_INVALID; opcode--) {
        uint32_t key = key_of(ppc_rows[opcode].match);
        layouts[opcode].next = row_by_key[key];
        uint32_t variable = ~layouts[opcode].mask & key_bits[key >> LOW_BITS];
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

/* VMX128 scatters its register numbers, and vector immediates lie among the registers. */
static void add_vector_operands(PpcInstruction *instruction)
{
    uint32_t word = instruction->word;
    for (const uint8_t *id = ppc_rows[instruction->opcode].operands; *id; id++) {
        const PpcOperand *operand = &ppc_operands[*id];
        if (operand->field == PPC_FIELD_C) {
            instruction->c = (word & operand->bits) >> 6;
        } else if (operand->field >= PPC_FIELD_UNSIGNED) {
            instruction->immediate = ppc_operand_value(*instruction, *id);
        } else if (__builtin_popcount(operand->bits) == 7) {
            instruction->d |= operand->field == PPC_FIELD_D ? word << 3 & 0x60 : 0;
            instruction->a |=
                operand->field == PPC_FIELD_A ? (word >> 4 & 0x40) | (word & 0x20) : 0;
            instruction->b |= operand->field == PPC_FIELD_B ? word << 5 & 0x60 : 0;
        }
    }
}

static inline PpcInstruction read_fields(uint32_t word, PpcOpcode opcode)
{
    const PpcRow *row = &ppc_rows[opcode];
    const Layout *layout = &layouts[opcode];
    return (PpcInstruction){
        .word = word,
        .immediate =
            (int32_t)(((word & layout->immediate_mask) ^ layout->sign_bit) - layout->sign_bit),
        .flags = row->flags,
        .opcode = opcode,
        .family = row->family,
        .access_size = row->access_size,
        .d = word >> 21 & 31,
        .a = word >> 16 & 31,
        .b = word >> 11 & 31,
        .c = word >> 6 & 31,
        .record = (word & layout->record_bit) | (row->traits & PPC_ALWAYS_RECORDS),
        .overflow = word & layout->overflow_bit,
        .link = word & layout->link_bit,
        .absolute = word & layout->absolute_bit,
    };
}

/* Not inlined, so that the common rows do not pay for its registers. */
__attribute__((noinline)) static PpcInstruction decode_irregular(uint32_t word, PpcOpcode opcode)
{
    PpcInstruction instruction = read_fields(word, opcode);
    if (instruction.family == PPC_FAMILY_VECTOR) {
        add_vector_operands(&instruction);
    }
    instruction.flags |= flags_from_operands(instruction);
    return opcode == PPC_INVALID || is_invalid_form(instruction)
               ? (PpcInstruction){.word = word, .family = ppc_rows[PPC_INVALID].family}
               : instruction;
}

PpcInstruction ppc_decode(uint32_t word)
{
    uint16_t opcode = row_by_key[key_of(word)];
    while ((word & layouts[opcode].mask) != ppc_rows[opcode].match) {
        opcode = layouts[opcode].next;
    }
    return layouts[opcode].is_regular ? read_fields(word, opcode) : decode_irregular(word, opcode);
}
