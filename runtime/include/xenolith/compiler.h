/* The differences between C and C++, and between compilers and systems, that generated code must
 * bridge. */
#pragma once
#if !defined(__GNUC__) && !defined(__clang__)
#error "generated code needs Clang or GCC; with Visual Studio, choose clang-cl (cmake -T ClangCL)"
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define XL_EXTERN_C extern "C"
#define XL_THREAD_LOCAL thread_local
/* Host interfaces take references in C++ and pointers in C. */
#define XL_REFERENCE(Type) Type &
#define XL_PASS(object) (object)
#define XL_OBJECT(reference) (reference)
#else
#define XL_EXTERN_C extern
#define XL_THREAD_LOCAL _Thread_local
#define XL_REFERENCE(Type) Type *
#define XL_PASS(object) (&(object))
#define XL_OBJECT(reference) (*(reference))
#endif

/* Defines a function with C linkage; XL_EXTERN_C declares one. */
#ifdef __cplusplus
#define XL_C_FUNCTION extern "C"
#else
#define XL_C_FUNCTION
#endif

/* Without lines of its own, a helper counts as part of the guest's instruction. */
#ifdef __clang__
#define XL_NO_LINES __attribute__((nodebug))
#else
#define XL_NO_LINES
#endif
#if defined(XL_DEVELOPMENT) && !defined(__OPTIMIZE__)
#define XL_UNOPTIMISED /* See unoptimised.h */
#define XL_INLINE static inline XL_NO_LINES __attribute__((unused))
#else
#define XL_INLINE static inline XL_NO_LINES __attribute__((always_inline, unused))
#endif
#define XL_COLD __attribute__((cold, noinline))
#define XL_NORETURN __attribute__((noreturn))
#define XL_WEAK __attribute__((weak))
#ifdef _WIN32
#define XL_HIDDEN
#else
#define XL_HIDDEN __attribute__((visibility("hidden")))
#endif
#define XL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The head of a function with C linkage that host code may define again. gnu_linker.h must list it.
 */
#ifdef __MINGW32__
#define XL_REPLACEABLE(Result, name, parameters)                                          \
    XL_EXTERN_C Result name parameters __attribute__((weak, alias("xl_default_" #name))); \
    XL_C_FUNCTION Result xl_default_##name parameters
#else
#define XL_REPLACEABLE(Result, name, parameters) XL_C_FUNCTION XL_WEAK Result name parameters
#endif

/* For MinGW's GCC, `printf` would mean an old Microsoft library, which MinGW does not use for it.
 */
#ifdef __clang__
#define XL_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#else
#define XL_PRINTF(format_index) __attribute__((format(gnu_printf, format_index, format_index + 1)))
#endif
