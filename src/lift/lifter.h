/* What the instruction families share. Each turns one instruction into straight-line IR that reads
 * and writes exactly the registers ppc_effects names, and reads every input before it writes. */
#pragma once
#include "config/config.h"
#include "ir/operations.h"
#include "ppc/instruction.h"

typedef struct {
    IrBuilder *ir;
    const Config *config;
    /* Code nearby reads FPSCR, so float operations must keep every status bit themselves. */
    bool tracks_float_status;
} Lifter;

/* For tables of helpers. */
#define HELPER(text, type, ...) (&(const IrHelper){.name = (text), .result = (type), __VA_ARGS__})

/* Each returns false for a row of the table that it lacks, and a test sees that there is none.
 * Branches, traps and PPC_CALLS_HOST instructions never come here. */
bool lift_integer(Lifter *lifter, PpcInstruction instruction);
bool lift_condition(Lifter *lifter, PpcInstruction instruction);
bool lift_memory(Lifter *lifter, PpcInstruction instruction);
bool lift_system(Lifter *lifter, PpcInstruction instruction);
bool lift_float(Lifter *lifter, PpcInstruction instruction);
bool lift_vector(Lifter *lifter, PpcInstruction instruction);
/* Whichever of those is for the instruction's family. */
bool lift_plain(Lifter *lifter, PpcInstruction instruction);

/* Comes before any plain instruction, and raises the exception that the console would. */
void lift_interrupt(Lifter *lifter, PpcInstruction instruction, uint32_t address);

/* The IR_BOOL that says whether tw, twi, td or tdi traps. */
IrValue lift_trap_condition(Lifter *lifter, PpcInstruction instruction);

/* The IR_I32 address of a load, store or cache instruction. */
IrValue lift_address(Lifter *lifter, PpcInstruction instruction);
/* Rounds an address down to a multiple of `size`. */
IrValue lift_align(IrBuilder *ir, IrValue address, uint32_t size);
/* For a PPC_UPDATES form, the IR_I64 that goes to register a; take it before any write. */
IrValue lift_updated_base(Lifter *lifter, PpcInstruction instruction);
