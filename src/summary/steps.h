/* What a step reads and writes. */
#pragma once
#include "summary/body.h"

typedef struct {
    PpcEffects effects; /* In the step's role. Reads that cannot matter are left out. */
    PpcInstruction instruction;
    uint64_t key;
} DecodedStep;

/* Compiled code repeats the same words over and over. Starts zeroed, and is for one thread. */
typedef struct {
    DecodedStep recent[1 << 12];
} StepDecoder;

/* The result lasts until the next call. */
const DecodedStep *step_decode(StepDecoder *decoder, const Program *program, Step step);
