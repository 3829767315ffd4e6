/* The SDK's context as host code sees it: see unkept.h. The declaration is the SDK's, so macros
 * have to add to it while it is read. Each binary's folder has a copy of this file. */
#ifndef XL_CONTEXT_IS_GUARDED
#define XL_CONTEXT_IS_GUARDED
#include "unkept.h"

/* XL_UNKEPT has three meanings in turn, which are stacked here last first.
 *
 * The context's own functions get the register under another name. */
#define XL_UNKEPT(name) xl_unkept_##name
#pragma push_macro("XL_UNKEPT")
#undef XL_UNKEPT
/* Where it is declared, a function takes its name: an unavailable field could not be copied. */
#define XL_UNKEPT(name) name() XL_REFUSED(#name), xl_unkept_##name
#pragma push_macro("XL_UNKEPT")
#undef XL_UNKEPT
/* In the headers that the SDK's includes first, a name such as v0 stands for itself. */
#define XL_UNKEPT(name) name

/* The alias of this type comes just before the context, and this is its first function. */
#pragma push_macro("PPCFPSCRRegister")
#define PPCFPSCRRegister PPCFPSCRRegister XL_POP_MACRO("PPCFPSCRRegister") XL_POP_MACRO("XL_UNKEPT")
#define SaveNonVolatiles XL_IF_SAVED_ARE_KEPT SaveNonVolatiles XL_POP_MACRO("XL_UNKEPT")
#define RestoreNonVolatiles XL_IF_SAVED_ARE_KEPT RestoreNonVolatiles
#ifdef XL_LACKS_SAVED_REGISTERS
#define XL_IF_SAVED_ARE_KEPT                                                               \
    __attribute__((unavailable("this build does not keep these registers in the context. " \
                               "Add \"all\" to hook_registers in the configuration")))
#else
#define XL_IF_SAVED_ARE_KEPT
#endif

#ifdef lr
#define XL_LINK_IF_KEPT(context) 0U
#else
#define XL_LINK_IF_KEPT(context) (uint32_t)(context).lr
#endif

#include <rex/ppc/context.h>

#if defined(PPCFPSCRRegister) && !defined(XL_WHOLE_CONTEXT)
#error "include the project's _init.h before the SDK's headers, or put its folder before theirs"
#endif
#undef PPCFPSCRRegister
#undef SaveNonVolatiles
#undef RestoreNonVolatiles
XL_EACH_UNKEPT(XL_RESTORE_NAME)
#endif
