/* Decoding, disassembly and register effects, all driven by the one table in instructions.def. */
#pragma once
#include "base/text.h"
#include "ppc/registers.h"

/* PPC_ and the base mnemonic in capitals, with no record, overflow, link or absolute suffix:
 * PPC_ADD, PPC_B, PPC_BC, PPC_BCLR, PPC_BCCTR, PPC_MFSPR, PPC_ANDI, PPC_STWCX, PPC_LVX128.
 * "addic." is PPC_ADDIC_RECORD. Simplified mnemonics (li, mr, blr) exist only in disassembly. */
typedef enum {
    PPC_INVALID,
#define INSTRUCTION(id, ...) PPC_##id,
#include "ppc/instructions.def"
#undef INSTRUCTION
    PPC_OPCODE_COUNT
} PpcOpcode;

/* Each family has its file in lift/. Float and vector loads and stores are in their own. */
typedef enum {
    PPC_FAMILY_INTEGER,
    PPC_FAMILY_CONDITION, /* Compares, condition register logic and moves */
    PPC_FAMILY_MEMORY,
    PPC_FAMILY_BRANCH,
    PPC_FAMILY_TRAP,
    PPC_FAMILY_SYSTEM, /* Special registers, caches, barriers */
    PPC_FAMILY_FLOAT,
    PPC_FAMILY_VECTOR,
} PpcFamily;

typedef enum {
    PPC_LOADS = 1 << 0,
    PPC_STORES = 1 << 1,
    PPC_INDEXED = 1 << 2,          /* The address is (a|0) + b, otherwise (a|0) + immediate */
    PPC_UPDATES = 1 << 3,          /* The address is written back to a */
    PPC_SIGN_EXTENDS = 1 << 4,     /* lha, lwa */
    PPC_REVERSED = 1 << 5,         /* lhbrx and its like */
    PPC_PLAIN_ACCESS = 1 << 6,     /* Moves register d to or from exactly `access_size` bytes; not
                                      multiple, string, reserved, element, left or right forms */
    PPC_READS_UPPER_WORD = 1 << 7, /* Doubleword forms: a source's upper word can reach memory,
                                      a flag or the low word of the result */
    PPC_SCALAR_MODE = 1 << 8,      /* Computes with denormals kept, in the guest's rounding mode */
    PPC_VECTOR_MODE = 1 << 9,      /* Computes with denormals flushed, rounding to nearest */
    PPC_READS_FPSCR = 1 << 10,     /* mffs, mcrfs; float record forms are told by `record` */
    PPC_SETS_FLOAT_MODE = 1 << 11, /* May change the rounding mode or VSCR[NJ] */
    PPC_CALLS_HOST = 1 << 12,      /* sc and privileged instructions, which go to a handler */
    PPC_NOT_ON_CONSOLE = 1 << 13,  /* AltiVec's integer multiplies */
} PpcFlag;

typedef struct {
    uint32_t word;
    /* SI, D and DS sign-extended, UI zero-extended, a branch's displacement in bytes, or a vector
     * instruction's UIMM, SIMM, SH or permute control. */
    int32_t immediate;
    uint32_t flags;      /* PpcFlag */
    uint16_t opcode;     /* PpcOpcode */
    uint8_t family;      /* PpcFamily */
    uint8_t access_size; /* At most; 0 for multiple and string forms */
    /* The fields at bits 6, 11, 16 and 21 (RT, RS, BO or TO; RA or BI; RB; FRC or VRC), and for
     * VMX128 the whole scattered register numbers. vrlimi128 and vpkd3d128 have their shift in c.
     */
    uint8_t d, a, b, c;
    bool record, overflow, link, absolute;
} PpcInstruction;

/* `opcode` is PPC_INVALID for a word that the Xenon does not execute. */
PpcInstruction ppc_decode(uint32_t word);

/* `writes` holds registers that are always and wholly replaced; one that is only partly or
 * sometimes changed (rlwimi's target, SO, SAT) is in both sets. Cache hints and mtmsrd read
 * nothing, nor do crxor, creqv, vxor and vxor128 of a register with itself. */
typedef struct {
    RegisterSet reads, writes;
} PpcEffects;
PpcEffects ppc_effects(PpcInstruction instruction);
/* A bit for each of r0 to r31 in `writes`, for a fraction of the cost. */
uint32_t ppc_general_writes(PpcInstruction instruction);

/* Appends one line without its newline, with simplified mnemonics: "lwz r3,8(r31)". */
void ppc_disassemble(Text *text, PpcInstruction instruction, uint32_t address);

/* Bits `first` to `last` of the word, numbered from the top as the architecture does. */
static inline uint32_t ppc_bits(PpcInstruction instruction, int first, int last)
{
    return instruction.word >> (31 - last) & (UINT32_MAX >> (31 - (last - first)));
}

/* The SH and the MB or ME of the doubleword shifts and rotates. */
static inline uint32_t ppc_doubleword_shift(PpcInstruction instruction)
{
    return ppc_bits(instruction, 30, 30) << 5 | instruction.b;
}

static inline uint32_t ppc_doubleword_mask_edge(PpcInstruction instruction)
{
    return ppc_bits(instruction, 26, 26) << 5 | instruction.c;
}

/* The fields that mfcr, mfocrf, mtcrf or mtocrf moves, with cr0 in bit 7. Unless they name
 * just one, the console's mfocrf moves all, and its mtocrf the first. */
static inline uint32_t ppc_condition_fields(PpcInstruction instruction)
{
    uint32_t named = ppc_bits(instruction, 12, 19);
    switch (instruction.opcode) {
    case PPC_MTCRF:
        return named;
    case PPC_MTOCRF:
        return named ? 0x80000000U >> __builtin_clz(named) : 0;
    default:
        return instruction.opcode == PPC_MFOCRF && __builtin_popcount(named) == 1 ? named : 0xFF;
    }
}

/* In bytes, for lswi and stswi. */
static inline uint32_t ppc_string_length(PpcInstruction instruction)
{
    return instruction.b ? instruction.b : 32;
}

/* The register that a load or store names in field d. */
static inline PpcRegister ppc_data_register(PpcInstruction instruction)
{
    return instruction.family == PPC_FAMILY_FLOAT    ? PPC_F(instruction.d)
           : instruction.family == PPC_FAMILY_VECTOR ? PPC_V(instruction.d)
                                                     : PPC_R(instruction.d);
}

/* How many registers, from d on and wrapping to r0, a multiple or string form can move. */
unsigned ppc_transferred_registers(PpcInstruction instruction);

/* Moves to or from any other special register are PPC_CALLS_HOST. */
enum {
    PPC_SPR_XER = 1,
    PPC_SPR_LR = 8,
    PPC_SPR_CTR = 9,
    PPC_SPR_VRSAVE = 256,
    PPC_SPR_TIME_BASE = 268,
    PPC_SPR_TIME_BASE_UPPER = 269,
};

static inline uint32_t ppc_special_register(PpcInstruction instruction)
{
    return (uint32_t)instruction.b << 5 | instruction.a;
}

/* Whether it may set FPSCR[OE] or FPSCR[UE], which change the results of later instructions. */
static inline bool ppc_enables_float_exceptions(PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_MTFSB1:
        return instruction.d == 25 || instruction.d == 26;
    case PPC_MTFSFI:
        return instruction.d >> 2 == 6 && ppc_bits(instruction, 17, 18);
    default:
        return instruction.opcode == PPC_MTFSF && ppc_bits(instruction, 13, 13);
    }
}

/* Whether the code around it must heed all of FPSCR. Float record forms copy bits of it into cr1.
 */
static inline bool ppc_reads_float_status(PpcInstruction instruction)
{
    return instruction.flags & PPC_READS_FPSCR || ppc_enables_float_exceptions(instruction) ||
           (instruction.family == PPC_FAMILY_FLOAT && instruction.record);
}

/* Of the address of an access, or the console interrupts it. */
static inline uint32_t ppc_required_alignment(PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_LWARX:
    case PPC_LDARX:
    case PPC_STWCX:
    case PPC_STDCX:
        return instruction.access_size;
    default:
        return instruction.family == PPC_FAMILY_FLOAT && instruction.access_size ? 4 : 1;
    }
}

/* For b and bc. */
static inline uint32_t ppc_branch_target(PpcInstruction instruction, uint32_t address)
{
    return (instruction.absolute ? 0 : address) + (uint32_t)instruction.immediate;
}

enum { PPC_BO_IGNORE_CONDITION = 16, PPC_BO_IF_TRUE = 8, PPC_BO_KEEP_CTR = 4, PPC_BO_IF_ZERO = 2 };

static inline bool ppc_branch_is_conditional(PpcInstruction instruction)
{
    const int always = PPC_BO_IGNORE_CONDITION | PPC_BO_KEEP_CTR;
    return instruction.opcode != PPC_B && (instruction.d & always) != always;
}
