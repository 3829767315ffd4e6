/* What lets `break sub_82001000` stop wherever that function's code is. */
#pragma once
#include "compiler.h"

/* To a debugger or a profiler, the by-value form of a function is direct::NAME, even in C. A
 * breakpoint on NAME takes in every namespace. */
#define XL_QUOTED(text) #text
#define XL_EXPANDED(text) XL_QUOTED(text)
#define XL_SYMBOL(length, name) \
    __asm__(XL_EXPANDED(__USER_LABEL_PREFIX__) "_ZN6direct" #length #name "E")

/* A copy of a function starts with a call of an inline namesake. Debug information describes that
 * only if it has an instruction, so optimised builds go without unless they ask. */
#define XL_STOPPING_PLACE(name)                    \
    __attribute__((always_inline)) void name(void) \
    {                                              \
        __asm__ volatile("nop");                   \
    }
#if defined(__OPTIMIZE__) && !defined(XENOLITH_MARK_INLINED)
#define XL_INLINED(name)
#elif defined(__cplusplus)
#define XL_INLINED(name)                   \
    do {                                   \
        struct xl_inlined {                \
            static XL_STOPPING_PLACE(name) \
        };                                 \
        xl_inlined::name();                \
    } while (0)
#elif defined(__clang__)
/* GDB goes by the symbol, and overlooks the space that keeps it apart from the real one. */
#define XL_DECLARE_INLINED(name)                                                    \
    static inline __attribute__((overloadable)) void name(void) __asm__(#name " "); \
    static inline __attribute__((overloadable)) XL_STOPPING_PLACE(name)
#define XL_INLINED(name) name()
#else
#define XL_INLINED(name)                                  \
    __extension__({                                       \
        inline XL_STOPPING_PLACE(name) /* A nested one */ \
            name();                                       \
    })
#endif
#ifndef XL_DECLARE_INLINED
#define XL_DECLARE_INLINED(name)
#endif
