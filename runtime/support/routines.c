/* Copies and fills go a page at a time, and touch first the byte that the guest would. So a fault
 * finds memory as the guest's own loop would have left it. */
#include "xenolith/routines.h"

enum { XL_REGION = 0x10000000, XL_DEVICE_PAGES = 0x7F000000 };

/* How many bytes from there on are memory, and lie side by side on the host too. */
XL_INLINE uint32_t xl_plain_bytes(uint32_t address)
{
    if (address / XL_REGION == XL_DEVICE_PAGES / XL_REGION) {
        return address < XL_DEVICE_PAGES ? XL_DEVICE_PAGES - address : 0;
    }
    return XL_REGION - address % XL_REGION;
}

/* The upper regions are views of each other, one of them a page further on. */
XL_INLINE bool xl_may_share_memory(uint32_t to, uint32_t from, uint32_t size)
{
    uint32_t reach = size + XL_SMALLEST_PAGE;
    return (to & from) >> 31 && (to ^ from) >= XL_REGION &&
           (to - from + reach) % XL_REGION < 2 * reach;
}

/* Of the `size` bytes at the address, those in the first page or, going down, in the last. */
XL_INLINE uint32_t xl_within_page(uint32_t address, uint32_t size, bool goes_down)
{
    uint32_t room = (goes_down ? address + size - 1 : ~address) % XL_SMALLEST_PAGE + 1;
    return size < room ? size : room;
}

XL_C_FUNCTION bool xl_copy_bytes(uint8_t *base, uint32_t to, uint32_t from, uint32_t size,
                                 int32_t stride)
{
    bool goes_down = stride < 0;
    /* How far the stores run ahead of the loads, and how far behind they have to be. */
    uint32_t lead = goes_down ? from - to : to - from;
    uint32_t lag = stride ? (uint32_t)(goes_down ? -stride : stride) : size;
    if (size > xl_plain_bytes(to) || size > xl_plain_bytes(from) || lead < size || -lead < lag ||
        xl_may_share_memory(to, from, size)) {
        return false;
    }
    while (size) {
        uint32_t piece = xl_within_page(to, size, goes_down);
        uint32_t source_piece = xl_within_page(from, size, goes_down);
        piece = source_piece < piece ? source_piece : piece;
        size -= piece;
        uint32_t start = goes_down ? size : 0, first = goes_down ? size + piece - 1 : 0;
        PPC_STORE_U8(to + first, PPC_LOAD_U8(from + first));
        XL_MOVE_BYTES(to + start, from + start, piece);
        to += goes_down ? 0 : piece;
        from += goes_down ? 0 : piece;
    }
    return true;
}

/* The pattern's first byte belongs at `origin`. */
XL_INLINE void xl_fill_piece(uint8_t *base, uint32_t to, uint32_t origin, uint64_t pattern,
                             uint32_t size)
{
    uint32_t shift = (to - origin) % 8 * 8, done = 0;
    pattern = pattern << shift | pattern >> (-shift & 63);
    if (pattern == (pattern << 8 | pattern >> 56)) {
        XL_SET_BYTES(to, (uint8_t)pattern, size);
        return;
    }
    for (; size - done >= 8; done += 8) {
        PPC_STORE_U64(to + done, pattern);
    }
    for (; done < size; done++, pattern <<= 8) {
        PPC_STORE_U8(to + done, pattern >> 56);
    }
}

XL_C_FUNCTION bool xl_fill_bytes(uint8_t *base, uint32_t to, uint64_t pattern, uint32_t size,
                                 int32_t stride)
{
    if (size > xl_plain_bytes(to)) {
        return false;
    }
    for (uint32_t left = size; left;) {
        uint32_t start = stride < 0 ? to : to + (size - left);
        uint32_t piece = xl_within_page(start, left, stride < 0);
        left -= piece;
        start += stride < 0 ? left : 0;
        uint32_t first = stride < 0 ? start + piece - 1 : start;
        PPC_STORE_U8(first, pattern >> (56 - (first - to) % 8 * 8));
        xl_fill_piece(base, start, to, pattern, piece);
    }
    return true;
}

XL_C_FUNCTION uint32_t xl_count_others(uint8_t *base, uint32_t address, uint32_t byte,
                                       uint32_t limit)
{
    limit = limit < xl_plain_bytes(address) ? limit : xl_plain_bytes(address);
    return byte > UINT8_MAX || !limit ? 0 : XL_FIND_BYTE(address, byte, limit);
}

XL_C_FUNCTION uint32_t xl_count_equal(uint8_t *base, uint32_t left, uint32_t right, uint32_t limit,
                                      bool is_string)
{
    const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F);
    /* A difference may come just before a page that is not there. */
    limit = xl_plain_bytes(left) && xl_plain_bytes(right)
                ? xl_within_page(right, xl_within_page(left, limit, false), false)
                : 0;
    /* The guest may test this before it reads the other, which then need not exist. */
    if (limit && is_string && !PPC_LOAD_U8(left)) {
        return 0;
    }
    uint32_t count = 0;
    for (; limit - count >= 8; count += 8) {
        uint64_t bytes = XL_PEEK_64(left + count);
        uint64_t zeros = ~(((bytes & low_bits) + low_bits) | bytes | low_bits);
        uint64_t stops = (bytes ^ XL_PEEK_64(right + count)) | (is_string ? zeros : 0);
        if (stops) {
            return count + (uint32_t)__builtin_clzll(stops) / 8;
        }
    }
    return count;
}
