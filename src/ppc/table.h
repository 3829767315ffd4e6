/* The rows of instructions.def and operands.def as data. */
#pragma once
#include "ppc/instruction.h"

typedef enum {
#define OPERAND(name, ...) PPC_OPERAND_##name,
#include "ppc/operands.def"
#undef OPERAND
} PpcOperandId;

typedef enum {
    PPC_FIELD_D,
    PPC_FIELD_A,
    PPC_FIELD_B,
    PPC_FIELD_C,
    PPC_FIELD_NUMBER, /* Adjacent bits */
    PPC_FIELD_SHIFT,
    PPC_FIELD_MASK_EDGE,
    PPC_FIELD_LENGTH,
    PPC_FIELD_SPR,
    /* The kinds of `immediate` */
    PPC_FIELD_UNSIGNED,
    PPC_FIELD_SIGNED,
    PPC_FIELD_WORDS, /* Signed, times four */
    PPC_FIELD_PERMUTE,
} PpcField;

typedef enum {
    PPC_SYNTAX_HIDDEN,
    PPC_SYNTAX_GENERAL,
    PPC_SYNTAX_BASE, /* A general register, but 0 means zero */
    PPC_SYNTAX_FLOAT,
    PPC_SYNTAX_VECTOR,
    PPC_SYNTAX_CR_FIELD,
    PPC_SYNTAX_CR_BIT,
    PPC_SYNTAX_DECIMAL,
    PPC_SYNTAX_OPTIONAL, /* Left out when 0 */
    PPC_SYNTAX_OFFSET,   /* The next operand follows in brackets */
    PPC_SYNTAX_TARGET,
    PPC_SYNTAX_PACK, /* Two numbers: the type and the mask of vpkd3d128 */
} PpcSyntax;

enum { PPC_ACCESS_READ = 1, PPC_ACCESS_WRITE = 2 };

typedef struct {
    uint32_t bits;
    uint8_t field;  /* PpcField */
    uint8_t syntax; /* PpcSyntax */
    uint8_t access;
} PpcOperand;

typedef enum {
    PPC_HAS_RECORD = 1 << 0,        /* In bit 31 */
    PPC_HAS_VECTOR_RECORD = 1 << 1, /* In bit 21 */
    PPC_HAS_VMX128_RECORD = 1 << 2, /* In bit 25 */
    PPC_HAS_OVERFLOW = 1 << 3,
    PPC_HAS_LINK = 1 << 4,
    PPC_HAS_ABSOLUTE = 1 << 5,
    PPC_ALWAYS_RECORDS = 1 << 6,
    PPC_READS_CARRY = 1 << 7,
    PPC_WRITES_CARRY = 1 << 8,
    PPC_COMPARES = 1 << 9, /* Copies SO */
    PPC_SATURATES = 1 << 10,
    PPC_CANCELS = 1 << 11,         /* Reads nothing when a and b are the same register */
    PPC_SPECIAL_EFFECTS = 1 << 12, /* Has more effects than its operands tell */
    PPC_IRREGULAR = 1 << 13,       /* Its operands may add flags, or make it an invalid form */
} PpcTrait;

enum { PPC_MAX_OPERANDS = 5 };

typedef struct {
    const char *mnemonic;
    uint32_t match;
    uint32_t flags;  /* PpcFlag */
    uint16_t traits; /* PpcTrait */
    uint16_t like;   /* The PpcOpcode of another row that does the same, or 0 */
    uint8_t family, access_size;
    uint8_t operands[PPC_MAX_OPERANDS + 1]; /* PpcOperandId; ends at PPC_OPERAND_NONE */
} PpcRow;

extern const PpcRow ppc_rows[PPC_OPCODE_COUNT];
extern const PpcOperand ppc_operands[];

/* The opcode of the row that this one is like, or else its own. */
static inline PpcOpcode ppc_basic_opcode(PpcInstruction instruction)
{
    PpcOpcode like = ppc_rows[instruction.opcode].like;
    return like ? like : instruction.opcode;
}

/* The bit that selects the record form, or 0. */
uint32_t ppc_row_record_bit(const PpcRow *row);
/* A word belongs to the row if it agrees with `match` in these bits and is not an invalid form. */
uint32_t ppc_row_mask(const PpcRow *row);

int32_t ppc_operand_value(PpcInstruction instruction, PpcOperandId operand);
