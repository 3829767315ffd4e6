/* Makes it a compile error for host code to name a register that the build does not keep.
 *
 * From here until XL_EACH_UNKEPT(XL_RESTORE_NAME), the name of each such register is a macro for
 * XL_UNKEPT(name). The includer defines that, and declares the context in between. The layout stays
 * the same, so code that defines XL_WHOLE_CONTEXT shares contexts with code that does not. */
#pragma once

#define XL_PRAGMA(words) _Pragma(#words)
#define XL_PUSH_MACRO(string) XL_PRAGMA(push_macro(string))
#define XL_POP_MACRO(string) XL_PRAGMA(pop_macro(string))
#define XL_SAVE_NAME(name) XL_PUSH_MACRO(#name)
#define XL_RESTORE_NAME(name) XL_POP_MACRO(#name)

#define XL_REFUSED(string)                                                                      \
    __attribute__((unavailable(                                                                 \
        "this build does not keep " string " in the context. Add \"" string "\" to "            \
        "hook_registers in the configuration (a range, to index from it), or write ctx." string \
        " in a hook source")))

#ifdef XL_WHOLE_CONTEXT
#define XL_EACH_UNKEPT(each)
#define XL_EMITTED
#else
/* An override that is static or inline then has a symbol, by which the build can refuse it. */
#define XL_EMITTED __attribute__((used))
#include "unkept_registers.h"
#endif
