/* Accesses that may turn out to be for a device's register. They then fault, and the SDK's handler
 * serves the device if it knows the host's instruction. `pointer` counts from `base`. */
#pragma once
#include "access.h"

#ifdef __x86_64__
/* The handler knows only mov and movbe. It gets a stored constant wrong, and an index beside rbp or
 * r13 is beyond it. No way of writing C++ rules all that out, and this one costs no time.
 *
 * It would take a doubleword for one word. A prefix without effect makes it give up instead, and
 * the program stops with the advice to declare the access. */
#ifdef __MOVBE__
#define XL_MOVE_MNEMONIC "movbe"
#define XL_UNLESS_MOVE_SWAPS(value) (value)
#else
#define XL_MOVE_MNEMONIC "mov"
#define XL_UNLESS_MOVE_SWAPS(value) std::byteswap(value)
#endif
#define XL_MOVE(operands, ...)                                                                 \
    if constexpr (sizeof(Value) == 4) {                                                        \
        __asm__ volatile(XL_MOVE_MNEMONIC " " operands __VA_ARGS__ : "memory");                \
    } else {                                                                                   \
        __asm__ volatile(".byte 0x3E; " XL_MOVE_MNEMONIC " " operands __VA_ARGS__ : "memory"); \
    }

template <typename Value, int32_t offset> XL_INLINE Value xl_fetch(uint8_t *base, uint32_t pointer)
{
    Value value;
    XL_MOVE("%c3(%1,%2), %0", : "=r"(value) : "Q"(base), "r"((uint64_t)pointer), "i"(offset))
    return XL_UNLESS_MOVE_SWAPS(value);
}

template <typename Value, int32_t offset>
XL_INLINE void xl_put(uint8_t *base, uint32_t pointer, Value value)
{
    XL_MOVE("%0, %c3(%1,%2)", : : "r"(XL_UNLESS_MOVE_SWAPS(value)), "Q"(base),
            "r"((uint64_t)pointer), "i"(offset))
}
#else
template <typename Value> using XlGuestValue __attribute__((may_alias, aligned(1))) = Value;

/* The handler knows every plain load and store of a word, but no load that extends it. */
template <typename Value, int32_t offset> XL_INLINE Value xl_fetch(uint8_t *base, uint32_t pointer)
{
    Value value = *(volatile XlGuestValue<Value> *)(base + pointer + offset);
    __asm__("" : "+r"(value));
    return std::byteswap(value);
}

template <typename Value, int32_t offset>
XL_INLINE void xl_put(uint8_t *base, uint32_t pointer, Value value)
{
    *(volatile XlGuestValue<Value> *)(base + pointer + offset) = std::byteswap(value);
}
#endif
