/* What host code gets from ppc_recomp_shared.h, besides the names of the guest's functions. */
#pragma once
#include "../ppc_config.h"

#include "overridable.h"

/* XenonRecomp's header brings these in, and ports rely on that. */
#ifdef __cplusplus
#include <climits>
#include <cmath>
#include <csetjmp>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#endif
