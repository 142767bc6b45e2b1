/* Canonical Huffman codes for bytes, least significant bit first. A run of symbols is cut into four
 * streams, so that a decoder has four look-ups under way. Reads and writes go up to 8 bytes too far. */
#include "simd.h"

enum { SYMBOLS = 256, LONGEST_CODE = 12, ONLY_SYMBOL = 15, UNUSED_RUN = 14, FOUR_STREAMS_FROM = 512 };

/* A length is 0 for an unused symbol, and ONLY_SYMBOL for one that takes no bits because there is no other. */
typedef struct { uint8_t lengths[SYMBOLS]; uint32_t codes[SYMBOLS]; } codebook;
typedef struct { uint64_t mask; uint16_t entries[1 << LONGEST_CODE]; } code_table;

static inline uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value > 127; value >>= 7) *out++ = (uint8_t)(value | 128);
    *out = (uint8_t)value;
    return out + 1;
}

static inline uint64_t take_varint(const uint8_t **in) {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
        value |= (uint64_t)(**in & 127) << shift;
        if (*(*in)++ < 128) return value;
    }
}

INLINE uint64_t eight_bytes(const uint8_t *from) {
    uint64_t word;
    memcpy(&word, from, 8);
    return word;
}

typedef struct { uint8_t *at; uint64_t bits; uint32_t count; } bit_writer;

/* At most 56 bits may be added between flushes. */
INLINE void add_bits(bit_writer *w, uint64_t bits, uint32_t count) { w->bits |= bits << w->count, w->count += count; }

INLINE void flush_bits(bit_writer *w) {
    memcpy(w->at, &w->bits, 8);
    w->at += w->count / 8, w->bits >>= w->count & 56, w->count &= 7;
}

/* `sorted` holds count << 8 | symbol, ascending. Counts below `floor` are raised to it. Returns the longest length. */
static inline int tree_depths(const uint64_t *sorted, int used, uint64_t floor, uint8_t *lengths) {
    uint64_t weights[2 * SYMBOLS];
    uint16_t above[2 * SYMBOLS];
    for (int k = 0; k < used; k++) weights[k] = most(sorted[k] >> 8, floor);
    for (int leaf = 0, inner = used, node = used; node < 2 * used - 1; node++) {
        weights[node] = 0;
        for (int child = 0; child < 2; child++) {
            int lightest = leaf < used && (inner == node || weights[leaf] <= weights[inner]) ? leaf++ : inner++;
            weights[node] += weights[lightest], above[lightest] = (uint16_t)node;
        }
    }
    above[2 * used - 2] = 0;
    for (int node = 2 * used - 3; node >= 0; node--) above[node] = above[above[node]] + 1;
    for (int k = 0; k < used; k++) lengths[sorted[k] & 255] = (uint8_t)above[k];
    return above[0];
}

static inline void choose_lengths(const uint64_t *counts, uint8_t *lengths) {
    uint64_t keys[SYMBOLS + 1], sorted[SYMBOLS], total = 0;
    int used = 0;
    for (int symbol = 0; symbol < SYMBOLS; total += counts[symbol++])
        keys[used] = counts[symbol] << 8 | symbol, used += counts[symbol] > 0;
    /* Sorting by counting the smaller keys is vectorized and has no branch to mispredict. */
    for (int k = used; k % 8; k++) keys[k] = INT64_MAX;
    for (int k = 0; k < used; k++) {
        int64_t rank = 0;
        for (int other = 0; other < (used + 7) / 8 * 8; other++) rank += (int64_t)keys[other] < (int64_t)keys[k];
        sorted[rank] = keys[k];
    }
    memset(lengths, 0, SYMBOLS);
    if (used < 2) lengths[used ? sorted[0] & 255 : 0] = ONLY_SYMBOL;
    else for (uint64_t floor = total >> LONGEST_CODE; tree_depths(sorted, used, floor, lengths) > LONGEST_CODE;) floor += floor / 4 + 1;
}

INLINE uint32_t reversed(uint32_t code, int length) {
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return __builtin_bswap16((uint16_t)code) >> (16 - length);
}

/* An entry of `codes` is code << 8 | bits. */
static inline void assign_codes(codebook *book) {
    uint32_t next[17] = {0};
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        if (book->lengths[symbol]) next[book->lengths[symbol] + 1] += 2;
    for (int length = 2; length <= LONGEST_CODE; length++) next[length] += 2 * next[length - 1];
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        int length = book->lengths[symbol] % ONLY_SYMBOL;
        book->codes[symbol] = length ? reversed(next[length]++, length) << 8 | length : 0;
    }
}

/* A nibble for each length; UNUSED_RUN and a second nibble stand for 3 to 18 unused symbols. At most 137 bytes. */
static inline uint8_t *write_lengths(const uint8_t *lengths, uint8_t *out) {
    int last = SYMBOLS - 1;
    while (!lengths[last]) last--;
    bit_writer w = {out, last, 8};
    for (int symbol = 0, run; symbol <= last; symbol += run) {
        for (run = 0; run < 18 && !lengths[symbol + run];) run++;
        if (run < 3) add_bits(&w, lengths[symbol], 4), run = 1;
        else add_bits(&w, UNUSED_RUN | (run - 3) << 4, 8);
        flush_bits(&w);
    }
    return w.at + (w.count > 0);
}

static inline const uint8_t *read_table(const uint8_t *in, code_table *table) {
    codebook book = {{0}, {0}};
    int nibble = 2, longest = 0;
    for (int symbol = 0; symbol <= in[0]; symbol++) {
        int both = eight_bytes(in + nibble / 2) >> nibble % 2 * 4 & 255;
        if (both % 16 == UNUSED_RUN) symbol += both / 16 + 2, nibble += 2;
        else book.lengths[symbol] = both % 16, nibble++, longest = most(longest, both % 16 % ONLY_SYMBOL);
    }
    assign_codes(&book);
    table->mask = (1u << longest) - 1;
    for (int symbol = 0; symbol <= in[0]; symbol++) {
        uint32_t bits = book.codes[symbol] & 255;
        if (!book.lengths[symbol]) continue;
        for (uint32_t at = book.codes[symbol] >> 8; at <= table->mask; at += 1u << bits) table->entries[at] = symbol << 8 | bits;
    }
    return in + (nibble + 1) / 2;
}

static inline uint8_t *encode_stream(const uint32_t *codes, const uint8_t *symbols, int64_t n, uint8_t *out) {
    bit_writer w = {out, 0, 0};
    for (; n >= 4; n -= 4, symbols += 4) {
        uint32_t four[4];
        UNROLLED for (int k = 0; k < 4; k++) four[k] = codes[symbols[k]];
        UNROLLED for (int k = 0; k < 4; k++) add_bits(&w, four[k] >> 8, (uint8_t)four[k]);
        flush_bits(&w);
    }
    for (int k = 0; k < n; k++) add_bits(&w, codes[symbols[k]] >> 8, (uint8_t)codes[symbols[k]]);
    flush_bits(&w);
    return w.at + (w.count > 0);
}

/* `n` is at most 65,536, so that a stream's size fits two bytes. The last stream takes what is left over. */
static inline uint8_t *huffman_encode(const codebook *book, const uint8_t *symbols, int64_t n, uint8_t *out) {
    if (n && book->lengths[symbols[0]] == ONLY_SYMBOL) return out;
    int64_t each = n < FOUR_STREAMS_FROM ? 0 : n / 16 * 4;
    uint8_t *end = out + (each ? 6 : 0);
    for (int stream = 0; stream < 3 && each; stream++) {
        uint16_t size = (uint16_t)(encode_stream(book->codes, symbols + stream * each, each, end) - end);
        memcpy(out + 2 * stream, &size, 2);
        end += size;
    }
    return encode_stream(book->codes, symbols + 3 * each, n - 3 * each, end);
}

static inline const uint8_t *huffman_decode(const code_table *table, const uint8_t *in, uint8_t *symbols, int64_t n) {
    const uint64_t mask = table->mask;
    if (!mask) return memset(symbols, table->entries[0] >> 8, n), in;
    int64_t each = n < FOUR_STREAMS_FROM ? 0 : n / 16 * 4;
    uint64_t at[4] = {0};
    if (each) {
        uint64_t sizes = eight_bytes(in);
        at[0] = 48;
        UNROLLED for (int stream = 1; stream < 4; stream++, sizes >>= 16) at[stream] = at[stream - 1] + 8 * (sizes & 0xffff);
    }
    for (uint8_t *to = symbols; to < symbols + each; to += 4)
        UNROLLED for (int stream = 0; stream < 4; stream++) {
            /* A marker above the bits in hand tells, by how far it sinks, how many were used. */
            uint64_t bits = (eight_bytes(in + at[stream] / 8) >> at[stream] % 8) | 1ULL << 63;
            UNROLLED for (int k = 0; k < 4; k++) {
                uint32_t entry = table->entries[bits & mask];
                to[stream * each + k] = (uint8_t)(entry >> 8);
                __asm__("" ::: "memory"); /* byte stores beat the word that GCC would assemble */
                bits >>= entry & 63;
            }
            at[stream] += __builtin_clzll(bits);
        }
    uint64_t last = at[3];
    for (int64_t i = 4 * each; i < n; i++) {
        uint32_t entry = table->entries[eight_bytes(in + last / 8) >> last % 8 & mask];
        symbols[i] = (uint8_t)(entry >> 8), last += entry & 63;
    }
    return in + (last + 7) / 8;
}
