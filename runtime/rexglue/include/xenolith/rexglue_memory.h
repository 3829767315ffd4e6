/* How guest functions reach memory on the ReXGlue SDK: by a pointer and a displacement of at most
 * 32 KiB, as the guest does. The view that a pointer lies in is worked out from the pointer alone,
 * so the compiler does it once for all accesses through it. */
#pragma once
#include "access.h"
#include "rexglue_words.h"

#if XL_SHIFTED_VIEW
/* The SDK never hands out the 64 KiB below the shifted view, so a pointer in their upper half can
 * only be meant for that view. */
#define XL_FIRST_SHIFTED_POINTER 0xDFFF8000U

XL_INLINE uint32_t xl_shift_pointer(uint32_t pointer)
{
    uint32_t shifted = pointer + 0x1000;
    /* A conditional move is quicker than the arithmetic that compilers would make of this. */
    __asm__("" : "+r"(shifted));
    return __builtin_expect_with_probability(pointer < XL_FIRST_SHIFTED_POINTER, 1, 0.5) ? pointer
                                                                                         : shifted;
}
#else
#define xl_shift_pointer(pointer) (pointer)
#endif

/* The SDK's stacks lie far below the shifted view. Only the guest itself can put one there. */
#if XL_SHIFTED_VIEW && !defined(XENOLITH_SHIFTED_STACKS)
XL_EXTERN_C XL_NORETURN void xl_shifted_stack(uint32_t stack);

XL_INLINE uint32_t xl_checked_stack(uint32_t stack)
{
    if (XL_UNLIKELY(stack >= XL_FIRST_SHIFTED_POINTER)) {
        xl_shifted_stack(stack);
    }
    return stack;
}
#define XL_CHECK_STACK(stack) xl_checked_stack(stack)
#ifdef NDEBUG
#define xl_shift_stack(stack) (stack)
#else
#define xl_shift_stack(stack) xl_checked_stack(stack)
#endif
#else
#define XL_CHECK_STACK(stack) (void)(stack)
#define xl_shift_stack(stack) xl_shift_pointer(stack)
#endif

/* Each kind of access, at a host address. */
#define XL_READ_U8(host) ((uint32_t)*(volatile uint8_t *)(host))
#define XL_READ_U16(host) ((uint32_t)__builtin_bswap16(*(volatile XlGuest16 *)(host)))
#define XL_READ_U32(host) __builtin_bswap32(*(volatile XlGuest32 *)(host))
#define XL_READ_U64(host) __builtin_bswap64(*(volatile XlGuest64 *)(host))
#define XL_READ_V128(host) xl_reverse_bytes(*(volatile XlGuestVector *)(host))
#ifdef __AVX__
#define XL_READ_F32(host) xl_swap_float(*(volatile XlGuestF32 *)(host))
#define XL_READ_F64(host) xl_swap_double(*(volatile XlGuestF64 *)(host))
#else
#define XL_READ_F32(host) xl_float_from_bits(XL_READ_U32(host))
#define XL_READ_F64(host) xl_double_from_bits(XL_READ_U64(host))
#endif
#define XL_WRITE_U8(host, value) (*(volatile uint8_t *)(host) = (uint8_t)(value))
#define XL_WRITE_U16(host, value) \
    (*(volatile XlGuest16 *)(host) = __builtin_bswap16((uint16_t)(value)))
#define XL_WRITE_U32(host, value) (*(volatile XlGuest32 *)(host) = __builtin_bswap32(value))
#define XL_WRITE_U64(host, value) (*(volatile XlGuest64 *)(host) = __builtin_bswap64(value))
#define XL_WRITE_V128(host, value) (*(volatile XlGuestVector *)(host) = xl_reverse_bytes(value))

/* A pointer may lead to a device's register, so its words are reached as rexglue_words.h says. */
#define XL_FETCH_U8(pointer, offset) XL_READ_U8(base + (pointer) + (offset))
#define XL_FETCH_U16(pointer, offset) XL_READ_U16(base + (pointer) + (offset))
#define XL_FETCH_U32(pointer, offset) xl_fetch<uint32_t, offset>(base, pointer)
#define XL_FETCH_U64(pointer, offset) xl_fetch<uint64_t, offset>(base, pointer)
#define XL_FETCH_V128(pointer, offset) XL_READ_V128(base + (pointer) + (offset))
#define XL_FETCH_F32(pointer, offset) xl_float_from_bits(XL_FETCH_U32(pointer, offset))
#define XL_FETCH_F64(pointer, offset) xl_double_from_bits(XL_FETCH_U64(pointer, offset))
#define XL_PUT_U8(pointer, offset, value) XL_WRITE_U8(base + (pointer) + (offset), value)
#define XL_PUT_U16(pointer, offset, value) XL_WRITE_U16(base + (pointer) + (offset), value)
#define XL_PUT_U32(pointer, offset, value) xl_put<uint32_t, offset>(base, pointer, value)
#define XL_PUT_U64(pointer, offset, value) xl_put<uint64_t, offset>(base, pointer, value)
#define XL_PUT_V128(pointer, offset, value) XL_WRITE_V128(base + (pointer) + (offset), value)

#define XL_POINTER_LOAD(kind, pointer, offset) (XL_FETCH_##kind(xl_shift_pointer(pointer), offset))
#define XL_POINTER_STORE(kind, pointer, offset, value) \
    (XL_PUT_##kind(xl_shift_pointer(pointer), offset, value))
#define XL_STACK_LOAD(kind, stack, offset) XL_READ_##kind(base + xl_shift_stack(stack) + (offset))
#define XL_STACK_STORE(kind, stack, offset, value) \
    XL_WRITE_##kind(base + xl_shift_stack(stack) + (offset), value)
