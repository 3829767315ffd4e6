/* Every AltiVec and VMX128 operation. A helper is named after its instruction and takes the
 * operands in the order the assembler does. */
#pragma once
#include "../ppc_context.h"
#include "vector_direct3d.h"
#include "vector_dot.h"
#include "vector_estimate.h"
#include "vector_float.h"
#include "vector_integer.h"
#include "vector_memory.h"
#include "vector_permute.h"

XL_INLINE XlVector xl_from_register(const PPCVRegister *source)
{
    XlVector value;
    __builtin_memcpy(&value, source, sizeof value);
    return value;
}

XL_INLINE void xl_to_register(PPCVRegister *target, XlVector value)
{
    __builtin_memcpy(target, &value, sizeof value);
}

enum { XL_VSCR_SATURATED = 1, XL_VSCR_NON_JAVA = 0x10000 };

XL_INLINE XlVector xl_mfvscr(const PPCContext *context, bool saturated)
{
    uint32_t status = (xl_non_java(&context->fpscr) ? XL_VSCR_NON_JAVA : 0) | saturated;
    return xl_words(0, 0, 0, status);
}

/* The half of mtvscr that lives in the context. */
XL_INLINE void xl_mtvscr(PPCContext *context, XlVector status)
{
    xl_set_non_java(&context->fpscr, status[0] & XL_VSCR_NON_JAVA);
}

XL_INLINE bool xl_mtvscr_saturates(XlVector status)
{
    return status[0] & XL_VSCR_SATURATED;
}
