/* Tells how an explored instruction stands to its function's prologue and epilogue, and so what
 * may enter there. */
#pragma once
#include "analysis/graph.h"

/* Whether it takes the return address, opens the frame, or saves a register before that. */
bool starts_prologue(const CodeGraph *graph, uint32_t address);

/* Whether a call of that address could come back: the code there undoes nothing that a prologue
 * before it has done. */
bool is_self_contained(CodeGraph *graph, uint32_t address);

/* Whether a jump there would skip a part of a prologue or of an epilogue. */
bool splits_frame_code(const CodeGraph *graph, uint32_t address);

/* The size of the frame that the code from there on pops, or 0 if that is not plain to see. */
uint32_t popped_frame_size(const CodeGraph *graph, uint32_t address);
