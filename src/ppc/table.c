/* Gives meaning to the short words in which the two .def files are written. */
#include "ppc/table.h"

#define BIT(number) (UINT32_C(1) << (31 - (number)))
#define BITS(first, last) ((UINT32_MAX >> (first)) & (UINT32_MAX << (31 - (last))))

const PpcOperand ppc_operands[] = {
#define READ PPC_ACCESS_READ
#define WRITE PPC_ACCESS_WRITE
#define OPERAND(name, bits, field, syntax, access) \
    {bits, PPC_FIELD_##field, PPC_SYNTAX_##syntax, access},
#include "ppc/operands.def"
};

/* A primary opcode, alone or with an extended one that ends at bit 30 or at bit 31. */
#define OP(primary) ((uint32_t)(primary) << 26)
#define X(primary, extended) (OP(primary) | (extended) << 1)
#define VX(primary, extended) (OP(primary) | (extended))

/* The last column holds PpcFlag bits, PpcTrait bits and the access size, in one number. */
#define TRAIT(traits) ((uint64_t)(traits) << 32)
#define SIZE(bytes) ((uint64_t)(bytes) << 48)
#define LOADS(bytes) (PPC_LOADS | SIZE(bytes))
#define STORES(bytes) (PPC_STORES | SIZE(bytes))
#define LOAD(bytes) (LOADS(bytes) | PPC_PLAIN_ACCESS)
#define STORE(bytes) (STORES(bytes) | PPC_PLAIN_ACCESS)
#define INDEXED PPC_INDEXED
#define UPDATES PPC_UPDATES
#define SIGNED PPC_SIGN_EXTENDS
#define REVERSED PPC_REVERSED
#define WIDE PPC_READS_UPPER_WORD
#define SCALAR PPC_SCALAR_MODE
#define FLUSHES PPC_VECTOR_MODE
#define READS_FPSCR PPC_READS_FPSCR
#define SETS_MODE PPC_SETS_FLOAT_MODE
#define HOST PPC_CALLS_HOST
#define ABSENT PPC_NOT_ON_CONSOLE
#define RC TRAIT(PPC_HAS_RECORD)
#define VRC TRAIT(PPC_HAS_VECTOR_RECORD)
#define XRC TRAIT(PPC_HAS_VMX128_RECORD)
#define OE TRAIT(PPC_HAS_OVERFLOW)
#define LK TRAIT(PPC_HAS_LINK)
#define AA TRAIT(PPC_HAS_ABSOLUTE)
#define RECORDS TRAIT(PPC_ALWAYS_RECORDS)
#define SETS_CA TRAIT(PPC_WRITES_CARRY)
#define CARRIES TRAIT(PPC_READS_CARRY | PPC_WRITES_CARRY)
#define COMPARES TRAIT(PPC_COMPARES)
#define SATURATES TRAIT(PPC_SATURATES)
#define CANCELS TRAIT(PPC_CANCELS)
#define SPECIAL TRAIT(PPC_SPECIAL_EFFECTS)
#define IRREGULAR TRAIT(PPC_IRREGULAR)
#define CONDITIONAL (INDEXED | RECORDS | SPECIAL)

#define LIKE(id) .like = PPC_##id

#define FIRST_FIVE(a, b, c, d, e, ...) \
    PPC_OPERAND_##a, PPC_OPERAND_##b, PPC_OPERAND_##c, PPC_OPERAND_##d, PPC_OPERAND_##e
#define OPERANDS(...) FIRST_FIVE(__VA_ARGS__, NONE, NONE, NONE, NONE, NONE)

const PpcRow ppc_rows[PPC_OPCODE_COUNT] = {
    {.mnemonic = ".long", .family = PPC_FAMILY_SYSTEM},
#define INSTRUCTION(id, text, encoding, kind, list, properties, ...) \
    {.mnemonic = text,                                               \
     .match = encoding,                                              \
     .flags = (uint32_t)(properties),                                \
     .traits = (uint16_t)((uint64_t)(properties) >> 32),             \
     .family = PPC_FAMILY_##kind,                                    \
     .access_size = (uint64_t)(properties) >> 48,                    \
     .operands = {OPERANDS list},                                    \
     __VA_ARGS__},
#include "ppc/instructions.def"
};

uint32_t ppc_row_record_bit(const PpcRow *row)
{
    return (row->traits & PPC_HAS_RECORD ? BIT(31) : 0) |
           (row->traits & PPC_HAS_VECTOR_RECORD ? BIT(21) : 0) |
           (row->traits & PPC_HAS_VMX128_RECORD ? BIT(25) : 0);
}

uint32_t ppc_row_mask(const PpcRow *row)
{
    uint32_t variable = ppc_row_record_bit(row) | (row->traits & PPC_HAS_OVERFLOW ? BIT(21) : 0) |
                        (row->traits & PPC_HAS_ABSOLUTE ? BIT(30) : 0) |
                        (row->traits & PPC_HAS_LINK ? BIT(31) : 0);
    for (const uint8_t *operand = row->operands; *operand; operand++) {
        variable |= ppc_operands[*operand].bits;
    }
    return ~variable;
}

int32_t ppc_operand_value(PpcInstruction instruction, PpcOperandId operand)
{
    uint32_t bits = ppc_operands[operand].bits;
    switch (ppc_operands[operand].field) {
    case PPC_FIELD_D:
        return instruction.d;
    case PPC_FIELD_A:
        return instruction.a;
    case PPC_FIELD_B:
        return instruction.b;
    case PPC_FIELD_C:
        return instruction.c;
    case PPC_FIELD_SHIFT:
        return ppc_doubleword_shift(instruction);
    case PPC_FIELD_MASK_EDGE:
        return ppc_doubleword_mask_edge(instruction);
    case PPC_FIELD_LENGTH:
        return ppc_string_length(instruction);
    case PPC_FIELD_SPR:
        return ppc_special_register(instruction);
    case PPC_FIELD_PERMUTE:
        return ppc_bits(instruction, 23, 25) << 5 | ppc_bits(instruction, 11, 15);
    case PPC_FIELD_SIGNED:
    case PPC_FIELD_WORDS: {
        int above = __builtin_clz(bits);
        int32_t value = (int32_t)(instruction.word << above) >> (above + __builtin_ctz(bits));
        return ppc_operands[operand].field == PPC_FIELD_WORDS ? value * 4 : value;
    }
    default:
        return bits ? (instruction.word & bits) >> __builtin_ctz(bits) : 0;
    }
}
