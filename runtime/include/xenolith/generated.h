/* What the files of guest functions are written in. Host code has no need of it. */
#pragma once
#define XL_WHOLE_CONTEXT
#include "../ppc_config.h"

/* A guest may well compare a constant, or recurse without end. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wtautological-compare"
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical"
#else
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wbool-compare"
/* An override may throw where the body that its weak name stands for cannot. */
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#endif
#pragma GCC diagnostic ignored "-Winfinite-recursion"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#include "calls.h"
#include "chains.h"
#include "debugger.h"
#include "float.h"
#include "integer.h"
#include "overridable.h"
#include "routines.h"

/* Accesses that may reach a device's registers. */
#define XL_DEFINE_DEVICE_ACCESS(bits, Value)                                            \
    XL_INLINE Value xl_device_load_##bits(uint8_t *base, uint32_t address)              \
    {                                                                                   \
        return PPC_MM_LOAD_U##bits(address);                                            \
    }                                                                                   \
    XL_INLINE void xl_device_store_##bits(uint8_t *base, uint32_t address, Value value) \
    {                                                                                   \
        PPC_MM_STORE_U##bits(address, (uint##bits##_t)value);                           \
    }
XL_DEFINE_DEVICE_ACCESS(8, uint32_t)
XL_DEFINE_DEVICE_ACCESS(16, uint32_t)
XL_DEFINE_DEVICE_ACCESS(32, uint32_t)
XL_DEFINE_DEVICE_ACCESS(64, uint64_t)

#ifdef __clang__
#define XL_ROTATE_32 __builtin_rotateleft32
#define XL_ROTATE_64 __builtin_rotateleft64
#else
XL_INLINE uint32_t XL_ROTATE_32(uint32_t value, uint32_t count)
{
    return value << count | value >> (-count & 31);
}

XL_INLINE uint64_t XL_ROTATE_64(uint64_t value, uint32_t count)
{
    return value << count | value >> (-count & 63);
}
#endif

#if defined(XL_OWN_LOADS) && defined(__AVX__)
typedef float __attribute__((may_alias, aligned(1))) XlGuestF32;
typedef double __attribute__((may_alias, aligned(1))) XlGuestF64;
/* Compilers would turn a shuffle of one lane back into a swap in a general register. */
#define XL_DEFINE_SWAP(name, Type, order)                                         \
    XL_INLINE Type name(Type value)                                               \
    {                                                                             \
        static const uint64_t control[2] __attribute__((aligned(16))) = {order};  \
        Type swapped;                                                             \
        __asm__("vpshufb %2, %1, %0" : "=x"(swapped) : "x"(value), "m"(control)); \
        return swapped;                                                           \
    }
XL_DEFINE_SWAP(xl_swap_float, float, 0x00010203)
XL_DEFINE_SWAP(xl_swap_double, double, 0x0001020304050607)
#define XL_LOAD_F32(address) xl_swap_float(*(volatile XlGuestF32 *)XL_HOST_ADDRESS(address))
#define XL_LOAD_F64(address) xl_swap_double(*(volatile XlGuestF64 *)XL_HOST_ADDRESS(address))
#else
#define XL_LOAD_F32(address) xl_float_from_bits(PPC_LOAD_U32(address))
#define XL_LOAD_F64(address) xl_double_from_bits(PPC_LOAD_U64(address))
#endif

/* An address that the compiler keeps in a register, and does not fold into each access. */
XL_INLINE uint32_t xl_anchor(uint32_t address)
{
    __asm__("" : "+r"(address));
    return address;
}

/* At -O2, only Clang for x86-64 unrolls a loop whose count it does not know. */
#if defined(__clang__) && defined(__x86_64__)
#define XL_STAYS_ROLLED() __asm__ volatile("")
#else
#define XL_STAYS_ROLLED() ((void)0)
#endif

/* The number that the table has for an address, which is a multiple of 4, or 0. */
#define XL_CASE(table, first, address)                                             \
    __extension__({                                                                \
        uint32_t xl_word = ((address) - (first)) >> 2;                             \
        XL_UNLIKELY(xl_word >= sizeof table / sizeof *table) ? 0 : table[xl_word]; \
    })

#define XL_VECTOR_OF_WORDS(x, y, z, w) (__extension__(XlVector){w, z, y, x})
#define XL_WORD_OF_VECTOR(vector, lane) ((vector)[3 - (lane)])

/* Empty, but the compiler keeps them in order with the switches of the float mode. */
#ifdef __aarch64__
#define XL_FLOAT_CLASS "w"
#else
#define XL_FLOAT_CLASS "x"
#endif
#ifdef __cplusplus
#define XL_AUTO auto
#else
#define XL_AUTO __auto_type
#endif
#define XL_PIN_IN(place, value)                      \
    __extension__({                                  \
        XL_AUTO xl_pinned = value;                   \
        __asm__ volatile("" : "+" place(xl_pinned)); \
        xl_pinned;                                   \
    })
#define XL_PIN(value) XL_PIN_IN(XL_FLOAT_CLASS, value)
#define XL_PIN_INTEGER(value) XL_PIN_IN("r", value)
#define XL_KEEP(value) __asm__ volatile("" : : XL_FLOAT_CLASS(value))
#define XL_KEEP_INTEGER(value) __asm__ volatile("" : : "r"(value))
#define XL_DEPENDS_ON_MODE() __asm__ volatile("")

#ifdef XL_DEVELOPMENT
#include "in_place.h"
#endif
#ifdef XL_UNOPTIMISED
#include "unoptimised.h"
#endif
