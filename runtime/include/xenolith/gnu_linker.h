/* GNU ld for Windows resolves a weak function only if every reference to it is weak too. It does
 * honour an older kind of weak symbol, storage class 127, which other linkers ignore. So one file
 * that refers to no weak function defines each again in that way, as a jump to its default. */
#pragma once

#define XL_DEFAULT_SYMBOL(symbol, body)                            \
    __asm__(".text\n.def " symbol "\n.scl 127\n.type 32\n.endef\n" \
            ".p2align 3\n" symbol ": jmp " body);

/* A PPC_FUNC, whose name has that many letters. */
#ifdef __cplusplus
#define XL_DEFAULT(length, name, body) \
    XL_DEFAULT_SYMBOL("_Z" #length #name "R10PPCContextPh", #body)
#else
#define XL_DEFAULT(length, name, body) XL_DEFAULT_SYMBOL(#name, #body)
#endif

/* All that support/ defines with XL_REPLACEABLE. */
#define XL_DEFAULT_HANDLER(name) XL_DEFAULT_SYMBOL(#name, "xl_default_" #name)
#define XL_DEFAULT_HANDLERS()                       \
    XL_DEFAULT_HANDLER(xenolith_call_import)        \
    XL_DEFAULT_HANDLER(xenolith_enter_global_lock)  \
    XL_DEFAULT_HANDLER(xenolith_holds_global_lock)  \
    XL_DEFAULT_HANDLER(xenolith_leave_global_lock)  \
    XL_DEFAULT_HANDLER(xenolith_missing_function)   \
    XL_DEFAULT_HANDLER(xenolith_print_backtrace)    \
    XL_DEFAULT_HANDLER(xenolith_stop)               \
    XL_DEFAULT_HANDLER(xenolith_switch_fiber)       \
    XL_DEFAULT_HANDLER(xenolith_system_instruction) \
    XL_DEFAULT_HANDLER(xenolith_time_base)          \
    XL_DEFAULT_HANDLER(xenolith_trap)
