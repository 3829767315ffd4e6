/* A guest vector register as a value. All 16 bytes are reversed, as in PPCVRegister, so guest
 * lane 0 is the host's last lane at every width. */
#pragma once
#include <stdint.h>

typedef uint32_t XlVector __attribute__((vector_size(16)));
