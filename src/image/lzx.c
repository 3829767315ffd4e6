/* The whole output is in memory, so it serves as the window and nothing is copied twice. */
#include "image/lzx.h"

#include <string.h>

#include "base/memory.h"

enum {
    QUICK_BITS = 10,
    NO_SYMBOL = 0xFFFF,
    LONGEST_RUN = 51, /* Of code lengths. Encoders let the last run pass the end of a table. */
};

/* Bits come from little-endian 16-bit words, highest first. Past the end they are zero. */
typedef struct {
    Bytes input;
    size_t position;
    uint64_t buffer; /* The next bit is the top one */
    uint32_t count;
} BitReader;

/* A canonical Huffman code. Short codes take one look-up; long ones are found by length. */
typedef struct {
    uint16_t quick[1 << QUICK_BITS];      /* Symbol * 16 + length, or 0 */
    uint32_t limit[LZX_LONGEST_CODE + 1]; /* Past the last code of a length, padded to 16 bits */
    uint16_t first[LZX_LONGEST_CODE + 2]; /* Where the symbols of a length start in `sorted` */
    uint16_t sorted[LZX_MAIN_SYMBOLS];
    uint8_t lengths[LZX_MAIN_SYMBOLS + LONGEST_RUN];
} Tree;

typedef struct {
    BitReader bits;
    uint32_t main_symbols;
    uint32_t recent[LZX_RECENT_OFFSETS];
    uint32_t block_type, block_size, block_remaining;
    const uint8_t *oldest, *end; /* What a match may read, and write */
    Tree main, length, aligned, pretree;
} Decoder;

bool lzx_is_window_size(uint32_t size)
{
    return size >= LZX_SMALLEST_WINDOW && size <= LZX_LARGEST_WINDOW && (size & (size - 1)) == 0;
}

uint32_t lzx_main_symbols(uint32_t window_size)
{
    uint32_t slots = 0;
    while (lzx_slot_base(slots) < window_size) {
        slots++;
    }
    return LZX_LITERALS + 8 * slots;
}

static inline uint64_t word_at(Bytes input, size_t position)
{
    return position + 2 <= input.size ? load_little16(input.data + position) : 0;
}

/* Leaves at least 32 bits in the buffer. */
static inline void refill(BitReader *bits)
{
    if (bits->count < 32) {
        uint64_t words =
            word_at(bits->input, bits->position) << 16 | word_at(bits->input, bits->position + 2);
        bits->buffer |= words << (32 - bits->count);
        bits->position += 4;
        bits->count += 32;
    }
}

static inline uint32_t take_bits(BitReader *bits, uint32_t count)
{
    uint32_t value = (uint32_t)(bits->buffer >> 1 >> (63 - count));
    bits->buffer <<= count;
    bits->count -= count;
    return value;
}

static uint32_t read_bits(BitReader *bits, uint32_t count)
{
    refill(bits);
    return take_bits(bits, count);
}

/* Drops the rest of the current word and gives back the words read ahead. */
static void leave_bits(BitReader *bits)
{
    bits->position -= bits->count / 16 * 2;
    bits->buffer = 0;
    bits->count = 0;
}

static bool read_bytes(BitReader *bits, uint8_t *output, size_t size)
{
    if (!bytes_contain(bits->input, bits->position, size)) {
        return false;
    }
    memcpy(output, bits->input.data + bits->position, size);
    bits->position += size;
    return true;
}

/* False if the lengths ask for more codes than there are. */
static bool build_tree(Tree *tree, uint32_t symbols)
{
    uint16_t counts[LZX_LONGEST_CODE + 1] = {0}, placed[LZX_LONGEST_CODE + 1] = {0};
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        counts[tree->lengths[symbol]]++;
    }
    for (uint32_t length = 1; length <= LZX_LONGEST_CODE; length++) {
        tree->limit[length] = tree->limit[length - 1] + ((uint32_t)counts[length] << (16 - length));
        tree->first[length + 1] = tree->first[length] + counts[length];
    }
    if (tree->limit[LZX_LONGEST_CODE] > 1 << 16) {
        return false;
    }
    memset(tree->quick, 0, sizeof tree->quick);
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        uint32_t length = tree->lengths[symbol];
        if (length == 0) {
            continue;
        }
        uint32_t rank = placed[length]++;
        tree->sorted[tree->first[length] + rank] = symbol;
        uint32_t span = (1 << QUICK_BITS) >> length;
        uint32_t start = (tree->limit[length - 1] >> (16 - QUICK_BITS)) + rank * span;
        for (uint32_t i = 0; i < span; i++) {
            tree->quick[start + i] = symbol * 16 + length;
        }
    }
    return true;
}

/* Needs 16 bits in the buffer. */
static inline uint32_t take_symbol(BitReader *bits, const Tree *tree)
{
    uint32_t entry = tree->quick[bits->buffer >> (64 - QUICK_BITS)];
    if (entry) {
        take_bits(bits, entry % 16);
        return entry / 16;
    }
    uint32_t code = (uint32_t)(bits->buffer >> 48);
    for (uint32_t length = QUICK_BITS + 1; length <= LZX_LONGEST_CODE; length++) {
        if (code < tree->limit[length]) {
            take_bits(bits, length);
            uint32_t rank = (code - tree->limit[length - 1]) >> (16 - length);
            return tree->sorted[tree->first[length] + rank];
        }
    }
    return NO_SYMBOL;
}

static bool read_plain_tree(BitReader *bits, Tree *tree, uint32_t symbols, uint32_t width)
{
    for (uint32_t i = 0; i < symbols; i++) {
        tree->lengths[i] = read_bits(bits, width);
    }
    return build_tree(tree, symbols);
}

/* Code lengths are sent as changes to those of the previous block. */
static bool read_lengths(Decoder *decoder, uint8_t *lengths, uint32_t count)
{
    BitReader *bits = &decoder->bits;
    if (!read_plain_tree(bits, &decoder->pretree, LZX_PRETREE_SYMBOLS, 4)) {
        return false;
    }
    for (uint32_t i = 0, run; i < count; i += run) {
        refill(bits);
        uint32_t symbol = take_symbol(bits, &decoder->pretree), length = 0;
        if (symbol == LZX_FEW_ZEROS) {
            run = 4 + read_bits(bits, 4);
        } else if (symbol == LZX_MANY_ZEROS) {
            run = 20 + read_bits(bits, 5);
        } else {
            run = 1;
            if (symbol == LZX_SAME_LENGTHS) {
                run = 4 + read_bits(bits, 1);
                symbol = take_symbol(bits, &decoder->pretree);
            }
            if (symbol > LZX_LONGEST_CODE) {
                return false;
            }
            length = (lengths[i] + 17 - symbol) % 17;
        }
        memset(lengths + i, (int)length, run);
    }
    return true;
}

static bool read_trees(Decoder *decoder)
{
    Tree *main = &decoder->main, *length = &decoder->length;
    return read_lengths(decoder, main->lengths, LZX_LITERALS) &&
           read_lengths(decoder, main->lengths + LZX_LITERALS,
                        decoder->main_symbols - LZX_LITERALS) &&
           build_tree(main, decoder->main_symbols) &&
           read_lengths(decoder, length->lengths, LZX_LENGTH_SYMBOLS) &&
           build_tree(length, LZX_LENGTH_SYMBOLS);
}

static bool read_recent_offsets(Decoder *decoder)
{
    /* The padding is 1 to 16 bits. */
    read_bits(&decoder->bits, 1);
    leave_bits(&decoder->bits);
    uint8_t stored[LZX_RECENT_OFFSETS][4];
    if (!read_bytes(&decoder->bits, stored[0], sizeof stored)) {
        return false;
    }
    for (int i = 0; i < LZX_RECENT_OFFSETS; i++) {
        decoder->recent[i] = load_little32(stored[i]);
    }
    return true;
}

static bool start_block(Decoder *decoder)
{
    BitReader *bits = &decoder->bits;
    if (decoder->block_type == LZX_UNCOMPRESSED) {
        bits->position += decoder->block_size % 2;
    }
    decoder->block_type = read_bits(bits, 3);
    decoder->block_size = decoder->block_remaining = read_bits(bits, 24);
    switch (decoder->block_type) {
    case LZX_VERBATIM:
        return read_trees(decoder);
    case LZX_ALIGNED:
        return read_plain_tree(bits, &decoder->aligned, LZX_ALIGNED_SYMBOLS, 3) &&
               read_trees(decoder);
    case LZX_UNCOMPRESSED:
        return read_recent_offsets(decoder);
    default:
        return false;
    }
}

/* 0 if the input is damaged. */
static inline uint32_t read_offset(Decoder *decoder, BitReader *bits, uint32_t slot)
{
    uint32_t *recent = decoder->recent;
    if (slot < LZX_RECENT_OFFSETS) {
        uint32_t offset = recent[slot];
        recent[slot] = recent[0];
        return recent[0] = offset;
    }
    refill(bits);
    uint32_t extra = lzx_slot_bits(slot), offset = lzx_slot_base(slot) - 2;
    if (decoder->block_type == LZX_ALIGNED && extra >= 3) {
        offset += take_bits(bits, extra - 3) << 3;
        uint32_t low = take_symbol(bits, &decoder->aligned);
        offset = low == NO_SYMBOL ? 0 : offset + low;
    } else {
        offset += take_bits(bits, extra);
    }
    recent[2] = recent[1];
    recent[1] = recent[0];
    return recent[0] = offset;
}

/* May write up to 7 bytes too many where the output has room for them. */
static inline void copy_match(uint8_t *to, const uint8_t *end, size_t offset, size_t length)
{
    const uint8_t *from = to - offset;
    size_t copied = 0;
    if ((size_t)(end - to) >= length + 8) {
        /* A short pattern also repeats at a multiple of its period that whole words can span. */
        size_t lead = offset < 8 ? (7 / offset) * offset : 0;
        for (; copied < MINIMUM(lead, length); copied++) {
            to[copied] = from[copied];
        }
        for (; copied < length; copied += 8) {
            memcpy(to + copied, from + (copied - lead), 8);
        }
    }
    for (; copied < length; copied++) {
        to[copied] = from[copied];
    }
}

/* No match crosses the end of a block or of a frame. */
static bool read_symbols(Decoder *decoder, uint8_t *output, size_t size)
{
    BitReader bits = decoder->bits; /* A local copy stays in registers across byte stores. */
    for (const uint8_t *stop = output + size; output < stop;) {
        refill(&bits);
        uint32_t symbol = take_symbol(&bits, &decoder->main);
        if (symbol < LZX_LITERALS) {
            *output++ = (uint8_t)symbol;
            continue;
        }
        if (symbol == NO_SYMBOL) {
            return false;
        }
        size_t length = LZX_SHORTEST_MATCH + symbol % 8;
        if (symbol % 8 == 7) {
            length += take_symbol(&bits, &decoder->length); /* NO_SYMBOL outgrows any frame. */
        }
        size_t offset = read_offset(decoder, &bits, (symbol - LZX_LITERALS) / 8);
        if (offset == 0 || offset > (size_t)(output - decoder->oldest) ||
            length > (size_t)(stop - output)) {
            return false;
        }
        copy_match(output, decoder->end, offset, length);
        output += length;
    }
    decoder->bits = bits;
    return true;
}

static bool read_frame(Decoder *decoder, uint8_t *output, size_t size)
{
    for (size_t done = 0, run; done < size; done += run) {
        if (decoder->block_remaining == 0 && !start_block(decoder)) {
            return false;
        }
        run = MINIMUM(size - done, decoder->block_remaining);
        if (decoder->block_type == LZX_UNCOMPRESSED
                ? !read_bytes(&decoder->bits, output + done, run)
                : !read_symbols(decoder, output + done, run)) {
            return false;
        }
        decoder->block_remaining -= run;
    }
    leave_bits(&decoder->bits);
    return decoder->bits.position <= decoder->bits.input.size;
}

/* An encoder may have made the operands of x86 calls absolute, whatever the data was. */
static void restore_calls(uint8_t *frame, size_t size, int64_t position, int32_t file_size)
{
    for (size_t i = 0; i + 10 < size; i++) {
        if (frame[i] == 0xE8) {
            int64_t here = position + (int64_t)i, target = (int32_t)load_little32(frame + i + 1);
            if (target >= -here && target < file_size) {
                store_little32(frame + i + 1, target >= 0 ? target - here : target + file_size);
            }
            i += 4;
        }
    }
}

bool lzx_decompress(Bytes input, uint32_t window_size, uint8_t *output, size_t size, size_t preset)
{
    Decoder decoder = {.bits = {.input = input},
                       .main_symbols = lzx_main_symbols(window_size),
                       .recent = {1, 1, 1},
                       .oldest = output - preset,
                       .end = output + size};
    int32_t call_range = read_bits(&decoder.bits, 1) ? (int32_t)read_bits(&decoder.bits, 32) : 0;
    for (size_t done = 0; done < size; done += LZX_FRAME_SIZE) {
        if (!read_frame(&decoder, output + done, MINIMUM(size - done, LZX_FRAME_SIZE))) {
            return false;
        }
    }
    for (size_t done = 0; call_range && done < size; done += LZX_FRAME_SIZE) {
        restore_calls(output + done, MINIMUM(size - done, LZX_FRAME_SIZE), (int64_t)done,
                      call_range);
    }
    return true;
}
