/* As the one in the generated folder, for the port's targets that do not have that on their path.
 */
#if !defined(XL_WHOLE_CONTEXT) && !defined(XL_CONTEXT_IS_GUARDED)
#include "../../../xenolith/rexglue_context.h"
#else
#include_next <rex/ppc/context.h>
#endif
