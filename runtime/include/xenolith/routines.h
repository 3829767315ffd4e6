/* The host's library doing the work of the guest's. Each function that can decline, does so
 * wherever the guest's own code might give another result, and that code then runs. */
#pragma once
#include "access.h"

#ifndef XL_MOVE_BYTES
#define XL_MOVE_BYTES(to, from, size) \
    __builtin_memmove(XL_HOST_ADDRESS(to), XL_HOST_ADDRESS(from), size)
#define XL_SET_BYTES(to, byte, size) __builtin_memset(XL_HOST_ADDRESS(to), byte, size)
#define XL_FIND_BYTE(address, byte, limit) xl_find_byte(XL_HOST_ADDRESS(address), byte, limit)
/* A load that the compiler may drop or merge. */
#define XL_PEEK_64(address) __builtin_bswap64(*(XlGuest64 *)XL_HOST_ADDRESS(address))
#endif

XL_INLINE uint32_t xl_find_byte(const uint8_t *start, uint32_t byte, uint32_t limit)
{
    const uint8_t *found = (const uint8_t *)__builtin_memchr(start, (int)byte, limit);
    return found ? (uint32_t)(found - start) : limit;
}

/* Below these, a call costs more than it saves. */
enum { XL_FEWEST_ITERATIONS = 12, XL_LEAST_COPY = 16, XL_LEAST_VECTOR_COPY = 512 };
enum { XL_SMALLEST_PAGE = 0x1000 };

/* Each handles all `size` bytes or none. Only with a `stride` may the ranges overlap, as they may
 * for a loop that moves so many bytes at a time; a negative one goes down. */
XL_EXTERN_C XL_HIDDEN bool xl_copy_bytes(uint8_t *base, uint32_t to, uint32_t from, uint32_t size,
                                         int32_t stride);
/* `pattern` has the first eight bytes, in the guest's order. */
XL_EXTERN_C XL_HIDDEN bool xl_fill_bytes(uint8_t *base, uint32_t to, uint64_t pattern,
                                         uint32_t size, int32_t stride);
/* Each counts bytes, up to `limit` and perhaps fewer: those that differ from `byte`, and those that
 * are equal in both places and, in a string, not 0. */
XL_EXTERN_C XL_HIDDEN uint32_t xl_count_others(uint8_t *base, uint32_t address, uint32_t byte,
                                               uint32_t limit);
XL_EXTERN_C XL_HIDDEN uint32_t xl_count_equal(uint8_t *base, uint32_t left, uint32_t right,
                                              uint32_t limit, bool is_string);

/* Loops. These get the addresses of the first iteration and how many iterations are sure to run,
 * and return how many of them are done. */

XL_INLINE bool xl_is_worth_skipping(uint32_t count, int32_t stride)
{
    uint32_t most = 0x10000000U / (uint32_t)(stride < 0 ? -stride : stride);
    return XL_HAS_PLAIN_MEMORY && count >= XL_FEWEST_ITERATIONS && count < most;
}

XL_INLINE uint32_t xl_skip_copying(uint8_t *base, uint32_t to, uint32_t from, uint32_t step,
                                   uint32_t count)
{
    int32_t stride = (int32_t)step;
    uint32_t back = stride < 0 ? (count - 1) * step : 0, size = count * (stride < 0 ? -step : step);
    return xl_is_worth_skipping(count, stride) &&
                   xl_copy_bytes(base, to + back, from + back, size, stride)
               ? count
               : 0;
}

XL_INLINE uint32_t xl_skip_filling(uint8_t *base, uint32_t to, uint64_t pattern, uint32_t step,
                                   uint32_t count)
{
    int32_t stride = (int32_t)step;
    uint32_t back = stride < 0 ? (count - 1) * step : 0, size = count * (stride < 0 ? -step : step);
    return xl_is_worth_skipping(count, stride) &&
                   xl_fill_bytes(base, to + back, pattern, size, stride)
               ? count
               : 0;
}

XL_INLINE uint32_t xl_skip_scanning(uint8_t *base, uint32_t address, uint32_t byte, uint32_t count)
{
    return XL_HAS_PLAIN_MEMORY && count >= XL_FEWEST_ITERATIONS
               ? xl_count_others(base, address, byte, count)
               : 0;
}

XL_INLINE uint32_t xl_skip_comparing(uint8_t *base, uint32_t left, uint32_t right, bool is_string,
                                     uint32_t count)
{
    return XL_HAS_PLAIN_MEMORY && count >= XL_FEWEST_ITERATIONS
               ? xl_count_equal(base, left, right, count, is_string)
               : 0;
}

/* Whole routines of the console's library, which get r3 to r5. Each xl_after_ function gives what
 * the guest's routine leaves in a register from r4 to r10, since a caller may hand that on. Others
 * give a bit of cr1, cr6 or cr7, which may end up in a buffer of setjmp. */

/* That bit of the condition register, after an unsigned comparison in its field. */
XL_INLINE bool xl_bit_of_comparison(uint32_t bit, bool so, uint32_t left, uint32_t right)
{
    const bool bits[] = {left<right, left> right, left == right, so};
    return bits[bit % 4];
}

/* In the first page, its test of how far to prefetch would wrap. */
XL_INLINE bool xl_run_memcpy(uint8_t *base, uint32_t to, uint32_t from, uint32_t size)
{
    return XL_HAS_PLAIN_MEMORY && size >= XL_LEAST_COPY && from >= XL_SMALLEST_PAGE &&
           xl_copy_bytes(base, to, from, size, 0);
}

/* Which way memcpy has gone is as good as random, so a branch would mostly be mispredicted. */
XL_INLINE uint64_t xl_pick(bool condition, uint64_t if_true, uint64_t if_false)
{
    return if_false ^ ((if_true ^ if_false) & -(uint64_t)condition);
}

/* It aligns the target to 8 bytes, and goes on in doublewords, words or bytes as the source allows:
 * up to a cache line, in whole lines, and then the rest. Later versions move a last word whole. */
XL_INLINE uint64_t xl_left_by_memcpy(uint8_t *base, uint32_t number, uint64_t before, uint32_t to,
                                     uint64_t from, uint64_t size, bool is_late)
{
    uint32_t head = -to & 7, skew = ((uint32_t)from - to) & 7;
    head = (uint32_t)xl_pick((uint32_t)size - head >= 128, -to & 127, head);
    uint32_t body = (uint32_t)size - head, rest = body & 127;
    bool has_lines = body >= 128, is_wide = skew == 0, is_bytes = skew & 3;
    uint32_t unit = is_wide ? 8 : 4, tail = rest & (unit - 1);
    uint32_t end = (uint32_t)(from + size);
    uint64_t last = XL_PEEK_64(end - 8), last_byte = last & 0xFF;
    uint64_t units = XL_PEEK_64(end - tail - 8);
    bool ends_in_word = is_late & is_wide & (tail == 4);
    uint64_t lead = 128 * (((body + 127) / 128 - 1) % 8 + 1);
    /* Unless there are lines, this is only some place in the source. */
    uint64_t line_end = XL_PEEK_64(end - (rest & -(uint32_t)has_lines) - 8);
    switch (number) {
    case 4:
        return from + (uint32_t)size -
               xl_pick(is_bytes, 1, xl_pick(ends_in_word, 12, xl_pick(tail, 1, unit)));
    case 5:
        return xl_pick(ends_in_word, (uint32_t)last, size - head);
    case 6:
        return xl_pick(is_bytes, xl_pick(rest, last_byte, 0), xl_pick(ends_in_word, 0, tail));
    case 7:
        units = xl_pick(rest >= unit, xl_pick(is_wide, units, (uint32_t)units), 0);
        units = xl_pick((tail != 0) & !ends_in_word, last_byte, units);
        /* Bytes up to the first line go through r6. */
        return xl_pick(is_bytes, xl_pick(has_lines, (uint32_t)line_end, before), units);
    case 8:
        units =
            xl_pick(is_bytes, last >> 8 & 0xFF, xl_pick(is_wide, XL_PEEK_64(end - 16), last >> 32));
        return xl_pick(has_lines, xl_pick(rest, UINT64_MAX, units), before);
    case 9:
        return xl_pick(has_lines, xl_pick(is_bytes, line_end >> 16 & 0xFF, unit + lead), before);
    default:
        return xl_pick(has_lines, xl_pick(is_bytes, line_end >> 24 & 0xFF, 8), before);
    }
}

XL_INLINE uint64_t xl_after_memcpy(uint8_t *base, uint32_t number, uint64_t before, uint64_t to,
                                   uint64_t from, uint64_t size)
{
    return xl_left_by_memcpy(base, number, before, (uint32_t)to, from, size, true);
}

XL_INLINE uint64_t xl_after_early_memcpy(uint8_t *base, uint32_t number, uint64_t before,
                                         uint64_t to, uint64_t from, uint64_t size)
{
    return xl_left_by_memcpy(base, number, before, (uint32_t)to, from, size, false);
}

XL_INLINE bool xl_bit_left_by_memcpy(uint32_t bit, bool so, uint32_t to, uint32_t from,
                                     uint32_t size, bool is_late)
{
    uint32_t skew = (from - to) & 7, aligned = size - (-to & 7), unit = skew ? 4 : 8;
    uint32_t body = aligned >= 128 ? size - (-to & 127) : aligned, rest = body & 127;
    if (bit / 4 == 7) {
        return xl_bit_of_comparison(bit, so, aligned, 128);
    }
    if (skew & 3) {
        return bit / 4 == 6 ? xl_bit_of_comparison(bit, so, skew, 4)
                            : xl_bit_of_comparison(bit, so, body >= 128 ? rest : skew, 0);
    }
    return bit / 4 == 6       ? xl_bit_of_comparison(bit, so, rest & (unit - 1), 0)
           : is_late && !skew ? xl_bit_of_comparison(bit, so, rest & 7, 4)
                              : xl_bit_of_comparison(bit, so, rest & -unit, 0);
}

#define XL_BIT_AFTER_MEMCPY(bit, before, so, to, from, size) \
    ((void)(before), xl_bit_left_by_memcpy(bit, so, to, from, size, true))
#define XL_BIT_AFTER_EARLY_MEMCPY(bit, before, so, to, from, size) \
    ((void)(before), xl_bit_left_by_memcpy(bit, so, to, from, size, false))

/* It loads whole vectors, which must hold nothing of the target. */
XL_INLINE bool xl_run_xmemcpy(uint8_t *base, uint32_t to, uint32_t from, uint32_t size)
{
    return size >= XL_LEAST_VECTOR_COPY && from - to >= size + 16 &&
           xl_run_memcpy(base, to, from, size);
}

/* It moves whole cache lines by one of two loops, which hold offsets in these registers. */
XL_INLINE uint64_t xl_after_xmemcpy(uint8_t *base, uint32_t number, uint64_t before, uint64_t to,
                                    uint64_t from, uint64_t size)
{
    static const uint16_t offsets[2][7] = {{128, 16, 32, 48, 64, 80, 96},
                                           {0, 0, 16, 32, 48, 63, 1024}};
    bool is_skewed = (from - to) & 15;
    uint32_t rest = (uint32_t)(to + size) & 127;
    (void)base, (void)before;
    if (number == 10 && rest) {
        return rest & 15 ? UINT64_MAX : rest / 16;
    }
    return number == 4 && is_skewed ? from + (uint32_t)size - rest : offsets[is_skewed][number - 4];
}

XL_INLINE bool xl_bit_after_xmemcpy(uint32_t bit, bool before, bool so, uint32_t to, uint32_t from,
                                    uint32_t size)
{
    bool is_skewed = (from - to) & 15;
    return bit / 4 == 6 ? xl_bit_of_comparison(bit, so, (to + size) & 15, 0)
           : is_skewed  ? xl_bit_of_comparison(bit, so, 128, 256)
                        : before;
}

/* The address of what it leaves in a vector register, or 0 if it leaves that alone. */
XL_INLINE uint32_t xl_vector_of_xmemcpy(uint32_t number, uint32_t to, uint32_t from, uint32_t size)
{
    bool is_skewed = (from - to) & 15;
    uint32_t rest = (to + size) & 127, line = from + size - rest - 128, head = -to & 127;
    if (number <= 9) {
        return !is_skewed ? 0 : number == 9 ? (line + 127) & ~15U : line + 16 * (number - 1);
    }
    if (number <= 61) {
        return is_skewed ? 0 : line + 16 * (61 - number);
    }
    /* The last two join the pieces of the vectors after the lines, or else before them. */
    if (rest >= 16) {
        return (from + size - rest % 16 - (number == 63 ? 16 : 1)) & ~15U;
    }
    if (head >= 16) {
        return (from + head - 16) & (number == 63 ? ~15U : ~0U);
    }
    return !head ? 0 : number == 63 ? from : (from + 15) & ~15U;
}

#define XL_VECTOR_AFTER_XMEMCPY(base, number, before, to, from, size)                         \
    __extension__({                                                                           \
        XlVector xl_before = before;                                                          \
        uint32_t xl_place =                                                                   \
            xl_vector_of_xmemcpy(number, (uint32_t)(to), (uint32_t)(from), (uint32_t)(size)); \
        xl_place ? xl_load_vector(base, xl_place) : xl_before;                                \
    })

/* It takes the size of a vector from a variable. */
XL_INLINE bool xl_run_xmemset(uint8_t *base, uint32_t to, uint32_t byte, uint32_t size,
                              uint32_t variable)
{
    return XL_HAS_PLAIN_MEMORY && size >= XL_LEAST_VECTOR_COPY && PPC_LOAD_U32(variable) == 16 &&
           xl_fill_bytes(base, to, (uint8_t)byte * UINT64_C(0x0101010101010101), size, 1);
}

/* Zeros take a shorter way than other bytes. */
XL_INLINE uint64_t xl_after_xmemset(uint8_t *base, uint32_t number, uint64_t before, uint64_t to,
                                    uint64_t byte, uint64_t size)
{
    bool is_zero = (uint8_t)byte == 0;
    uint64_t body = size - (-to & 127), vectors = body % 128 / 16;
    const uint64_t values[] = {is_zero ? byte : 48,
                               is_zero ? size - (-to & 15) : 32,
                               16,
                               body,
                               is_zero ? (uint64_t)((int32_t)byte >> 4) : 112,
                               vectors   ? vectors
                               : is_zero ? 0
                                         : (uint32_t)body / 128,
                               (to + (uint32_t)size) & ~UINT64_C(15)};
    (void)base, (void)before;
    return values[number - 4];
}

XL_INLINE bool xl_bit_after_xmemset(uint32_t bit, bool before, bool so, uint32_t to, uint32_t byte,
                                    uint32_t size)
{
    (void)before, (void)byte;
    return xl_bit_of_comparison(bit, so, (to + size) & 127, 16);
}

/* It makes its filler from two series of bytes, which start at the halves of the byte. */
#define XL_VECTOR_AFTER_XMEMSET(base, number, before, to, byte, size)     \
    ((void)(before), (void)(to), (void)(size),                            \
     XL_VECTOR_OF_WORDS(0x00010203, 0x04050607, 0x08090A0B, 0x0C0D0E0F) + \
         0x01010101U * ((uint32_t)(byte) >> ((number) == 12 ? 4 : 0) & 15))
