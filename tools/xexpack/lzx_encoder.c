#include "xexpack/lzx_encoder.h"

#include "image/lzx.h"
#include "xexpack/buffer.h"

enum { HASH_BITS = 16 };

/* Every kind of block comes early, odd sizes and blocks that span frames included. */
static const struct {
    LzxBlockType type;
    uint32_t size;
} block_plan[] = {
    {LZX_VERBATIM, 150},   {LZX_UNCOMPRESSED, 33}, {LZX_ALIGNED, 32400},  {LZX_UNCOMPRESSED, 300},
    {LZX_VERBATIM, 32800}, {LZX_ALIGNED, 100001},  {LZX_VERBATIM, 90000},
};

typedef struct {
    uint32_t counts[LZX_MAIN_SYMBOLS];
    uint16_t codes[LZX_MAIN_SYMBOLS];
    uint8_t lengths[LZX_MAIN_SYMBOLS];
    uint8_t sent[LZX_MAIN_SYMBOLS]; /* The lengths that the decoder has */
} Code;

/* A literal, or a match with what is left of its offset after the slot. */
typedef struct {
    uint32_t symbol, length, footer;
} Token;

typedef struct {
    Arena *arena;
    LzxStream stream;
    uint32_t pending, pending_count; /* Bits short of a word */
    const uint8_t *history;          /* The preset, then the data; positions count from here */
    uint32_t preset, end, window_size;
    uint32_t recent[LZX_RECENT_OFFSETS];
    uint32_t *last_seen; /* By hash of three bytes: their position plus one */
    ARRAY(Token) tokens;
    Code main, length, aligned;
} Encoder;

static void put_bits(Encoder *encoder, uint32_t value, uint32_t count)
{
    while (count-- > 0) {
        encoder->pending = encoder->pending << 1 | (value >> count & 1);
        if (++encoder->pending_count == 16) {
            buffer_little16(&encoder->stream.bytes, encoder->pending);
            encoder->pending_count = 0;
        }
    }
}

static void finish_word(Encoder *encoder)
{
    put_bits(encoder, 0, (16 - encoder->pending_count) % 16);
}

static void put_symbol(Encoder *encoder, const Code *code, uint32_t symbol)
{
    put_bits(encoder, code->codes[symbol], code->lengths[symbol]);
}

/* To be called whenever the output so far stands for the data up to `position`. */
static void reach(Encoder *encoder, uint32_t position)
{
    if ((position - encoder->preset) % LZX_FRAME_SIZE == 0 || position == encoder->end) {
        finish_word(encoder);
        ARRAY_PUSH(encoder->arena, &encoder->stream.frame_ends, encoder->stream.bytes.length);
    }
}

/* Huffman's method on the counts, flattened by a shift. Returns the longest length. */
static uint32_t find_lengths(Code *code, uint32_t symbols, uint32_t shift)
{
    struct {
        uint32_t weight, symbol, parent, depth;
    } nodes[2 * LZX_MAIN_SYMBOLS] = {0};
    uint32_t leaves = 0;
    for (uint32_t symbol = 0; symbol < symbols; symbol++) {
        if (code->counts[symbol] > 0) {
            /* The low part settles ties, so the result does not depend on the sort. */
            nodes[leaves].weight = ((code->counts[symbol] >> shift) + 1) * 1024 + symbol;
            nodes[leaves++].symbol = symbol;
        }
    }
    qsort(nodes, leaves, sizeof *nodes, array_compare_keys);
    uint32_t count = leaves, longest = 0;
    for (uint32_t leaf = 0, inner = leaves; count < 2 * leaves - 1; count++) {
        for (int child = 0; child < 2; child++) {
            bool take_leaf =
                leaf < leaves && (inner == count || nodes[leaf].weight <= nodes[inner].weight);
            uint32_t taken = take_leaf ? leaf++ : inner++;
            nodes[taken].parent = count;
            nodes[count].weight += nodes[taken].weight;
        }
    }
    memset(code->lengths, 0, sizeof code->lengths);
    for (uint32_t i = count - 1; i-- > 0;) {
        nodes[i].depth = nodes[nodes[i].parent].depth + 1;
        longest = MAXIMUM(longest, nodes[i].depth);
        if (i < leaves) {
            code->lengths[nodes[i].symbol] = nodes[i].depth;
        }
    }
    return longest;
}

/* Makes the code from the counts, and clears them for the next block. */
static void build_code(Code *code, uint32_t symbols, uint32_t longest)
{
    /* Decoders insist on a complete code, which takes two symbols. */
    code->counts[0]++;
    code->counts[1]++;
    uint32_t shift = 0;
    while (find_lengths(code, symbols, shift) > longest) {
        shift++;
    }
    for (uint32_t length = 1, next = 0; length <= longest; length++, next *= 2) {
        for (uint32_t symbol = 0; symbol < symbols; symbol++) {
            if (code->lengths[symbol] == length) {
                code->codes[symbol] = next++;
            }
        }
    }
    memset(code->counts, 0, sizeof code->counts);
}

/* How the lengths from `index` on are best sent: a pretree symbol, and how many it covers. */
static Token length_step(const Code *code, uint32_t index, uint32_t end)
{
    uint32_t length = code->lengths[index], change = (code->sent[index] + 17 - length) % 17;
    uint32_t run = 1;
    while (index + run < end && run < (length ? 5 : 51) && code->lengths[index + run] == length) {
        run++;
    }
    if (run < 4) {
        return (Token){change, 1, 0};
    }
    return (Token){length     ? LZX_SAME_LENGTHS
                   : run < 20 ? LZX_FEW_ZEROS
                              : LZX_MANY_ZEROS,
                   run, change};
}

static void put_plain_code(Encoder *encoder, Code *code, uint32_t symbols, uint32_t width)
{
    build_code(code, symbols, (1 << width) - 1);
    for (uint32_t i = 0; i < symbols; i++) {
        put_bits(encoder, code->lengths[i], width);
    }
}

static void put_lengths(Encoder *encoder, Code *code, uint32_t start, uint32_t end)
{
    Code pretree = {0};
    Token step;
    for (uint32_t i = start; i < end; i += step.length) {
        step = length_step(code, i, end);
        pretree.counts[step.symbol]++;
        pretree.counts[step.footer] += step.symbol == LZX_SAME_LENGTHS;
    }
    put_plain_code(encoder, &pretree, LZX_PRETREE_SYMBOLS, 4);
    for (uint32_t i = start; i < end; i += step.length) {
        step = length_step(code, i, end);
        put_symbol(encoder, &pretree, step.symbol);
        if (step.symbol == LZX_FEW_ZEROS) {
            put_bits(encoder, step.length - 4, 4);
        } else if (step.symbol == LZX_MANY_ZEROS) {
            put_bits(encoder, step.length - 20, 5);
        } else if (step.symbol == LZX_SAME_LENGTHS) {
            put_bits(encoder, step.length - 4, 1);
            put_symbol(encoder, &pretree, step.footer);
        }
    }
    memcpy(code->sent + start, code->lengths + start, end - start);
}

/* Notes the bytes at a position, and returns how far back their like was last seen, or 0. */
static uint32_t remember(Encoder *encoder, uint32_t position)
{
    if (position + 4 > encoder->end) {
        return 0;
    }
    uint32_t hash =
        (load_big32(encoder->history + position) >> 8) * 0x9E3779B1u >> (32 - HASH_BITS);
    uint32_t last = encoder->last_seen[hash];
    encoder->last_seen[hash] = position + 1;
    return last ? position + 1 - last : 0;
}

static uint32_t match_length(const Encoder *encoder, uint32_t position, uint32_t offset,
                             uint32_t longest)
{
    if (offset == 0 || offset > position || offset > encoder->window_size - 3) {
        return 0;
    }
    const uint8_t *here = encoder->history + position, *there = here - offset;
    uint32_t length = 0;
    while (length < longest && here[length] == there[length]) {
        length++;
    }
    return length;
}

/* Takes the longest match among the recent offsets and the one that the hash suggests. */
static Token choose_token(Encoder *encoder, uint32_t position, uint32_t longest)
{
    uint32_t *recent = encoder->recent;
    uint32_t offsets[] = {recent[0], recent[1], recent[2], remember(encoder, position)};
    uint32_t slot = 0, length = 0;
    for (uint32_t i = 0; i < COUNT_OF(offsets) && length < longest; i++) {
        uint32_t found = match_length(encoder, position, offsets[i], longest);
        slot = found > length ? i : slot;
        length = MAXIMUM(length, found);
    }
    if (length < LZX_SHORTEST_MATCH) {
        return (Token){encoder->history[position], 1, 0};
    }
    uint32_t offset = offsets[slot], footer = 0;
    if (slot < LZX_RECENT_OFFSETS) {
        recent[slot] = recent[0];
    } else {
        recent[2] = recent[1];
        recent[1] = recent[0];
        while (lzx_slot_base(slot + 1) <= offset + 2) {
            slot++;
        }
        footer = offset + 2 - lzx_slot_base(slot);
    }
    recent[0] = offset;
    return (Token){LZX_LITERALS + 8 * slot + MINIMUM(length - LZX_SHORTEST_MATCH, 7), length,
                   footer};
}

static uint32_t footer_bits(Token token)
{
    return token.symbol < LZX_LITERALS ? 0 : lzx_slot_bits((token.symbol - LZX_LITERALS) / 8);
}

enum { LONG_MATCH = LZX_SHORTEST_MATCH + 7 }; /* From here on, the length has its own symbol. */

static void choose_tokens(Encoder *encoder, uint32_t position, uint32_t stop)
{
    encoder->tokens.count = 0;
    while (position < stop) {
        uint32_t in_frame = LZX_FRAME_SIZE - (position - encoder->preset) % LZX_FRAME_SIZE;
        uint32_t room = MINIMUM(in_frame, stop - position);
        Token token = choose_token(encoder, position, MINIMUM(room, LZX_LONGEST_MATCH));
        ARRAY_PUSH(encoder->arena, &encoder->tokens, token);
        encoder->main.counts[token.symbol]++;
        encoder->aligned.counts[token.footer % 8] += footer_bits(token) >= 3;
        if (token.length >= LONG_MATCH) {
            encoder->length.counts[token.length - LONG_MATCH]++;
        }
        position += token.length;
    }
}

static void put_coded_block(Encoder *encoder, bool aligned, uint32_t position, uint32_t stop)
{
    uint32_t main_symbols = lzx_main_symbols(encoder->window_size);
    memset(encoder->aligned.counts, 0, sizeof encoder->aligned.counts);
    choose_tokens(encoder, position, stop);
    if (aligned) {
        put_plain_code(encoder, &encoder->aligned, LZX_ALIGNED_SYMBOLS, 3);
    }
    build_code(&encoder->main, main_symbols, LZX_LONGEST_CODE);
    build_code(&encoder->length, LZX_LENGTH_SYMBOLS, LZX_LONGEST_CODE);
    put_lengths(encoder, &encoder->main, 0, LZX_LITERALS);
    put_lengths(encoder, &encoder->main, LZX_LITERALS, main_symbols);
    put_lengths(encoder, &encoder->length, 0, LZX_LENGTH_SYMBOLS);
    ARRAY_FOR_EACH(token, &encoder->tokens) {
        put_symbol(encoder, &encoder->main, token->symbol);
        if (token->length >= LONG_MATCH) {
            put_symbol(encoder, &encoder->length, token->length - LONG_MATCH);
        }
        uint32_t bits = footer_bits(*token);
        if (aligned && bits >= 3) {
            put_bits(encoder, token->footer / 8, bits - 3);
            put_symbol(encoder, &encoder->aligned, token->footer % 8);
        } else {
            put_bits(encoder, token->footer, bits);
        }
        position += token->length;
        reach(encoder, position);
    }
}

static void put_uncompressed_block(Encoder *encoder, uint32_t start, uint32_t stop)
{
    Text *bytes = &encoder->stream.bytes;
    put_bits(encoder, 0, 16 - encoder->pending_count);
    for (int i = 0; i < LZX_RECENT_OFFSETS; i++) {
        buffer_little32(bytes, encoder->recent[i]);
    }
    for (uint32_t position = start; position < stop; position++) {
        text_append_bytes(bytes, encoder->history + position, 1);
        buffer_reserve(bytes, position + 1 == stop && (stop - start) % 2);
        reach(encoder, position + 1);
    }
}

LzxStream lzx_compress(Arena *arena, const uint8_t *data, uint32_t size, uint32_t preset,
                       uint32_t window_size)
{
    Arena scratch = {0};
    Encoder encoder = {.arena = arena,
                       .history = data - preset,
                       .preset = preset,
                       .end = preset + size,
                       .window_size = window_size,
                       .recent = {1, 1, 1},
                       .last_seen = ARENA_NEW(&scratch, uint32_t, 1 << HASH_BITS)};
    for (uint32_t position = 0; position < preset; position++) {
        remember(&encoder, position);
    }
    put_bits(&encoder, 0, 1); /* No translation of x86 calls */
    for (uint32_t position = preset, block = 0; position < encoder.end; block++) {
        LzxBlockType type = block_plan[block % COUNT_OF(block_plan)].type;
        uint32_t stop =
            MINIMUM(position + block_plan[block % COUNT_OF(block_plan)].size, encoder.end);
        put_bits(&encoder, type, 3);
        put_bits(&encoder, stop - position, 24);
        if (type == LZX_UNCOMPRESSED) {
            put_uncompressed_block(&encoder, position, stop);
        } else {
            put_coded_block(&encoder, type == LZX_ALIGNED, position, stop);
        }
        position = stop;
    }
    arena_free(&scratch);
    return encoder.stream;
}
