/* The differences between C and C++, and between Clang and GCC, that generated code must bridge. */
#pragma once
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

#define XL_INLINE static inline __attribute__((always_inline, unused))
#define XL_COLD __attribute__((cold, noinline))
#define XL_NORETURN __attribute__((noreturn))
#define XL_WEAK __attribute__((weak))
#define XL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
