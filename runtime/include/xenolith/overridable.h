/* The definitions of functions that host code may replace, for each kind of linker. */
#pragma once
#include "../ppc_context.h"

/* A weak name, which host code may define, for a body that stays reachable as __imp__name. */
#ifdef __APPLE__
/* Mach-O has no weak aliases. */
#define XL_OVERRIDABLE(name)                                \
    PPC_FUNC_IMPL(__imp__##name) __attribute__((noinline)); \
    PPC_FUNC(name);                                         \
    PPC_WEAK_FUNC(name)                                     \
    {                                                       \
        XL_TAIL_CALL(__imp__##name);                        \
    }                                                       \
    PPC_FUNC_IMPL(__imp__##name)
#else
#define XL_OVERRIDABLE(name) XL_ALIAS(name, "__imp__" #name)
#endif
#define XL_ALIAS(name, body_symbol)                          \
    PPC_FUNC(name);                                          \
    __attribute__((alias(body_symbol))) PPC_WEAK_FUNC(name); \
    PPC_FUNC_IMPL(__imp__##name)

/* The same for a name that the user chose. To a linker for Windows, __imp__exit would be the
 * address of the C library's _exit, so there the body has another symbol. */
#ifdef _WIN32
#define XL_DECLARE_ORIGINAL(name) PPC_FUNC_IMPL(__imp__##name) __asm__("xl_original_" #name);
#define XL_OVERRIDABLE_NAMED(name) XL_DECLARE_ORIGINAL(name) XL_ALIAS(name, "xl_original_" #name)
#else
#define XL_DECLARE_ORIGINAL(name)
#define XL_OVERRIDABLE_NAMED XL_OVERRIDABLE
#endif

/* The weak default of the import at that index. Each binary that has the import defines it. */
#if defined(__MINGW32__)
/* GNU as gets the address of a weak function wrong unless that starts a section. */
#define XL_IMPORT_HEAD(name, body)                                \
    __attribute__((alias(#body))) PPC_WEAK_FUNC(name);            \
    PPC_FUNC_IMPL(body) __attribute__((section(".text$" #body))); \
    PPC_FUNC_IMPL(body)
#elif defined(_WIN32)
/* The linker wants a weak name to have the same default everywhere. */
#define XL_IMPORT_HEAD(name, body)                                   \
    __attribute__((alias("xl_default_" #name))) PPC_WEAK_FUNC(name); \
    XL_EXTERN_C inline __attribute__((used)) PPC_FUNC(xl_default_##name)
#else
#define XL_IMPORT_HEAD(name, body) PPC_WEAK_FUNC(name)
#endif
#define XL_IMPORT(name, body, index)                          \
    XL_IMPORT_HEAD(name, body)                                \
    {                                                         \
        xenolith_call_import(&CTX, base, &xl_imports[index]); \
    }
