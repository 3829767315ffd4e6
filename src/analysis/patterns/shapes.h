/* Small questions about how code looks, which several phases ask. */
#pragma once
#include "analysis/graph.h"

/* Whether control can go on to the next word, leaving aside whether a callee returns. */
static inline bool runs_on(PpcInstruction instruction)
{
    return instruction.family != PPC_FAMILY_BRANCH || instruction.link ||
           ppc_branch_is_conditional(instruction);
}

static inline bool is_direct_branch(PpcInstruction instruction)
{
    return instruction.opcode == PPC_B || instruction.opcode == PPC_BC;
}

/* A call, a trap or a system call, after which a compiler may have put nothing. */
bool may_not_come_back(PpcInstruction instruction);

/* A move of a register to itself, which sets the thread's priority. */
static inline bool is_priority_hint(PpcInstruction instruction)
{
    return instruction.opcode == PPC_OR && !instruction.record && instruction.d == instruction.a &&
           instruction.d == instruction.b;
}

static inline bool reads_link(PpcInstruction instruction)
{
    return instruction.opcode == PPC_MFSPR && ppc_special_register(instruction) == PPC_SPR_LR;
}

/* clrldi a,d,32 */
static inline bool clears_upper_word(PpcInstruction instruction)
{
    return instruction.opcode == PPC_RLDICL && !instruction.record &&
           ppc_doubleword_shift(instruction) == 0 && ppc_doubleword_mask_edge(instruction) == 32;
}

static inline bool opens_frame(PpcInstruction instruction)
{
    return (instruction.opcode == PPC_STWU || instruction.opcode == PPC_STDU ||
            instruction.opcode == PPC_STWUX) &&
           instruction.d == 1 && instruction.a == 1;
}

static inline bool adds_immediate(PpcInstruction instruction)
{
    return instruction.opcode == PPC_ADDI || instruction.opcode == PPC_ADDIC ||
           instruction.opcode == PPC_ADDIC_RECORD;
}

/* Opens a frame with no back chain. */
static inline bool lowers_stack(PpcInstruction instruction)
{
    bool subtracts = instruction.opcode == PPC_SUBF || instruction.opcode == PPC_SUBFC;
    return instruction.d == 1 && ((adds_immediate(instruction) && instruction.immediate < 0) ||
                                  (subtracts && instruction.b == 1));
}

/* stwu r1,-N(r1) */
static inline bool opens_fixed_frame(uint32_t word)
{
    return (word & 0xFFFF8000) == 0x94218000;
}

/* Such a word also reads as a load. */
static inline bool is_image_address(const CodeGraph *graph, uint32_t word)
{
    return word >> 31 && word % 4 == 0 && image_bytes(graph->image, word, 1);
}

/* With or without the link bit, and directly or by way of stubs. */
bool branches_to_ladder(const CodeGraph *graph, PpcInstruction instruction, uint32_t address);

/* Whether the code there opens a frame and takes its return address, before it branches. */
bool starts_with_prologue(const CodeGraph *graph, uint32_t address);

/* The first word from there on that is not an alignment nop. */
uint32_t skip_padding(const CodeGraph *graph, uint32_t address);

/* Whether a function's code is over after the call or trap at that address. */
bool nothing_follows(const CodeGraph *graph, uint32_t address, bool frame_is_open);

/* Compilers aim the branches that can never be taken at the word after the function. */
bool is_past_function(const CodeGraph *graph, uint32_t source, uint32_t target);
