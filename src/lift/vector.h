/* What the files that translate vector instructions share. */
#pragma once
#include "lift/lifter.h"
#include "ppc/table.h"

#define PURE_VECTOR(text) HELPER(text, IR_VECTOR, .flags = 0)

void lift_vector_memory(Lifter *lifter, PpcInstruction instruction);
/* The result of an instruction whose immediate says which lanes go where; 0 for any other. */
IrValue lift_vector_shuffle(IrBuilder *ir, PpcInstruction instruction);

/* A vector with `word` in every lane. */
IrValue lift_vector_splat(IrBuilder *ir, uint32_t word);
/* Sets VSCR[SAT] if the condition holds. */
void lift_saturation(IrBuilder *ir, IrValue saturates);
