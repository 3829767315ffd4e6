/* LZX, as cabinet files and XEX images use it. The format's figures are here so that the encoder
 * in tools/xexpack shares them. */
#pragma once
#include "base/bytes.h"

enum {
    LZX_FRAME_SIZE = 0x8000, /* Output between two points where the bit stream is realigned */
    LZX_SMALLEST_WINDOW = 1 << 15,
    LZX_LARGEST_WINDOW = 1 << 21,
    LZX_SHORTEST_MATCH = 2,
    LZX_LONGEST_MATCH = 257,
    LZX_LONGEST_CODE = 16,
    LZX_LITERALS = 256,
    LZX_MAIN_SYMBOLS = LZX_LITERALS + 50 * 8, /* With the largest window */
    LZX_LENGTH_SYMBOLS = 249,
    LZX_ALIGNED_SYMBOLS = 8,
    LZX_PRETREE_SYMBOLS = 20,
    LZX_RECENT_OFFSETS = 3,
};

typedef enum { LZX_VERBATIM = 1, LZX_ALIGNED, LZX_UNCOMPRESSED } LzxBlockType;
/* Pretree symbols below these are the change of one code length. */
enum { LZX_FEW_ZEROS = 17, LZX_MANY_ZEROS, LZX_SAME_LENGTHS };

/* A match's offset plus 2 is the base of its slot plus that many extra bits. */
static inline uint32_t lzx_slot_bits(uint32_t slot)
{
    return slot < 4 ? 0 : slot < 36 ? slot / 2 - 1 : 17;
}

static inline uint32_t lzx_slot_base(uint32_t slot)
{
    return slot < 4    ? slot
           : slot < 36 ? (2 | (slot & 1)) << lzx_slot_bits(slot)
                       : (slot - 34) << 17;
}

bool lzx_is_window_size(uint32_t size);
/* How many symbols the main tree has. */
uint32_t lzx_main_symbols(uint32_t window_size);

/* Fills `size` bytes of `output`; false if the input is damaged or ends early. Matches may reach
 * into the `preset` bytes that lie before `output`. */
bool lzx_decompress(Bytes input, uint32_t window_size, uint8_t *output, size_t size, size_t preset);
