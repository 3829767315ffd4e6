/* Comes before the SDK's, so that host code is checked whichever header it starts with. */
#if defined(XL_WHOLE_CONTEXT) || defined(XL_CONTEXT_IS_GUARDED)
#include_next <rex/ppc/context.h>
#else
#include "../../xenolith/rexglue_context.h"
#endif
