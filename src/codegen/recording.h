/* Code that counts what it does, for a profile. */
#pragma once
#include "emit/emit.h"
#include "target/target.h"

/* Those of one source file. Starts as {unit}. */
typedef struct {
    Unit *unit;
    Uint32Array places; /* As in XlCounters */
} Counters;

/* Makes a function that has just been lifted count. */
void recording_instrument(Counters *counters, IrFunction *function);
/* After the unit's last function. */
void recording_define_counters(const Counters *counters, uint64_t executable);

/* Adds the source that writes the profile, if the binary needs one of its own. */
void recording_write_recorder(Output *output, const Title *title, const Binary *binary);
