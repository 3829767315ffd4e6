/* What the files that translate vector instructions share. */
#pragma once
#include "lift/lifter.h"

#define PURE_VECTOR(text) HELPER(text, IR_VECTOR, .flags = 0)

/* Each returns false for an instruction that is not of its kind. */
bool lift_vector_memory(Lifter *lifter, PpcInstruction instruction);
/* Instructions whose immediate says which lanes go where. */
bool lift_vector_shuffle(Lifter *lifter, PpcInstruction instruction);

/* A vector with `word` in every lane. */
IrValue lift_vector_splat(IrBuilder *ir, uint32_t word);
/* Sets VSCR[SAT] if the condition holds. */
void lift_saturation(IrBuilder *ir, IrValue saturates);
