/* The state of the host's floating-point unit that an instruction needs: scalar arithmetic keeps
 * denormals and rounds as the guest has chosen; vector arithmetic flushes and rounds to nearest. */
#pragma once

typedef enum { FLOAT_MODE_ANY, FLOAT_MODE_SCALAR, FLOAT_MODE_VECTOR } FloatMode;
