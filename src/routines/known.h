/* The routines of the console's library that are too tangled for the proof in loops.h. */
#pragma once
#include "ir/builder.h"

typedef struct {
    uint32_t length; /* In instructions */
    uint64_t digest;
    IrHelper run;          /* Gets r3 to r5, and says whether the host has done the work */
    IrHelper after;        /* Gives what the routine leaves in one of r4 to r10 */
    IrHelper bit_after;    /* The same for a bit of cr1, cr6 or cr7 */
    IrHelper vector_after; /* The same for one of `vectors` */
    uint64_t vectors;      /* A bit for each of v0 to v63 */
    bool takes_variable;   /* `run` also gets the address of the one that the routine reads */
} KnownRoutine;

/* Null unless the host can stand in for the function, as it is called in this build. */
const KnownRoutine *known_routine(const IrFunction *function);

/* The block at the function's entry, whose result says whether the host has done the work. */
IrValue known_build_attempt(IrBuilder *builder, const KnownRoutine *routine);
/* The block that then returns. */
void known_build_return(IrBuilder *builder, const KnownRoutine *routine);
