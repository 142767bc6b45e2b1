/* Canonical Huffman codes for bytes, least significant bit first. A run of symbols is cut into four
 * streams, so that a decoder has four look-ups under way. Reads and writes go up to 8 bytes too far. */
#include "simd.h"

enum { SYMBOLS = 256, LONGEST_CODE = 12, ONLY_SYMBOL = 15, UNUSED_RUN = 14, FOUR_STREAMS_FROM = 512 };

/* A length is 0 for an unused symbol, and ONLY_SYMBOL for one that takes no bits because there is no other. */
typedef struct {
    uint8_t lengths[SYMBOLS];
    uint16_t codes[SYMBOLS]; /* code << 4 | bits */
    uint8_t split[2][32];    /* for byte shuffles: the low bytes of 16 of those, then their high bytes */
} codebook;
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
            int is_leaf = (leaf < used) & ((inner == node) | (weights[leaf] <= weights[inner]));
            int lightest = is_leaf ? leaf : inner;
            leaf += is_leaf, inner += !is_leaf;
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
    if (used < 2) {
        lengths[used ? sorted[0] & 255 : 0] = ONLY_SYMBOL;
        return;
    }
    if (tree_depths(sorted, used, total >> LONGEST_CODE, lengths) <= LONGEST_CODE) return;
    /* Cutting codes short overdraws the code space. The rarest of the others pay for it. */
    int overdraft = -(1 << LONGEST_CODE);
    for (int k = 0; k < used; k++) {
        uint8_t *length = lengths + (sorted[k] & 255);
        *length = least(*length, LONGEST_CODE);
        overdraft += 1 << (LONGEST_CODE - *length);
    }
    for (int k = 0; overdraft > 0; k = (k + 1) % used) {
        uint8_t *length = lengths + (sorted[k] & 255);
        if (*length < LONGEST_CODE) overdraft -= 1 << (LONGEST_CODE - ++*length);
    }
}

INLINE uint32_t reversed(uint32_t code, int length) {
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return __builtin_bswap16((uint16_t)code) >> (16 - length);
}

static inline void assign_codes(codebook *book) {
    uint32_t next[17] = {0};
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        if (book->lengths[symbol]) next[book->lengths[symbol] + 1] += 2;
    for (int length = 2; length <= LONGEST_CODE; length++) next[length] += 2 * next[length - 1];
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        int length = book->lengths[symbol] % ONLY_SYMBOL;
        book->codes[symbol] = length ? reversed(next[length]++, length) << 4 | length : 0;
        if (symbol >= 32) continue;
        uint8_t *low = book->split[symbol / 16] + symbol % 16;
        low[0] = (uint8_t)book->codes[symbol], low[16] = book->codes[symbol] >> 8;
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
    codebook book = {0};
    int nibble = 2, longest = 0;
    for (int symbol = 0; symbol <= in[0]; symbol++) {
        int both = eight_bytes(in + nibble / 2) >> nibble % 2 * 4 & 255;
        if (both % 16 == UNUSED_RUN) symbol += both / 16 + 2, nibble += 2;
        else book.lengths[symbol] = both % 16, nibble++, longest = most(longest, both % 16 % ONLY_SYMBOL);
    }
    assign_codes(&book);
    table->mask = (1u << longest) - 1;
    for (int symbol = 0; symbol <= in[0]; symbol++) {
        uint32_t bits = book.codes[symbol] & 15;
        if (!book.lengths[symbol]) continue;
        for (uint32_t at = book.codes[symbol] >> 4; at <= table->mask; at += 1u << bits) table->entries[at] = symbol << 8 | bits;
    }
    return in + (nibble + 1) / 2;
}

typedef uint16_t code_shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t code_quads __attribute__((vector_size(VECTOR_BYTES)));

/* The entries of a vector's worth of symbols. */
INLINE code_shorts look_up(const codebook *book, const uint8_t *symbols) {
#if VECTOR_BITS == 512
    const __m512i *table = (const __m512i *)book->codes, index = _mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)symbols));
#define QUARTER(k) _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 2 * k), index, _mm512_loadu_si512(table + 2 * k + 1))
#define BY_BIT(bit, a, b) _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, _mm512_set1_epi16(bit)), a, b)
    return (code_shorts)BY_BIT(128, BY_BIT(64, QUARTER(0), QUARTER(1)), BY_BIT(64, QUARTER(2), QUARTER(3)));
#else
#if VECTOR_BITS == 256
    __m128i index = _mm_loadu_si128((const __m128i *)symbols);
    if (_mm_testz_si128(index, _mm_set1_epi8(-32))) {
        __m256i both = _mm256_broadcastsi128_si256(index), upper = _mm256_slli_epi16(both, 3);
        __m256i halves = _mm256_blendv_epi8(_mm256_shuffle_epi8((__m256i)load(book->split[0]), both),
                                            _mm256_shuffle_epi8((__m256i)load(book->split[1]), both), upper);
        halves = _mm256_permute4x64_epi64(halves, 0xd8);
        return (code_shorts)_mm256_unpacklo_epi8(halves, _mm256_srli_si256(halves, 8));
    }
#endif
    code_shorts entries;
    UNROLLED for (int j = 0; j < 2 * LANES; j++) entries[j] = book->codes[symbols[j]];
    return entries;
#endif
}

/* Vectors join the codes into fours, so that the serial part runs once for four symbols. */
static inline uint8_t *encode_stream(const codebook *book, const uint8_t *symbols, int64_t n, uint8_t *out) {
    enum { BATCH_SYMBOLS = 256 };
    bit_writer w = {out, 0, 0};
    for (; n >= BATCH_SYMBOLS && VECTOR_BITS > 128; n -= BATCH_SYMBOLS, symbols += BATCH_SYMBOLS) {
        uint64_t fours[BATCH_SYMBOLS / 4], lengths[BATCH_SYMBOLS / 4];
        for (int at = 0; at < BATCH_SYMBOLS; at += 2 * LANES) {
            uints two = (uints)look_up(book, symbols + at), first_length = two & 15;
            code_quads pairs = (code_quads)((two & 0xffff) >> 4 | two >> 20 << first_length);
            code_quads pair_lengths = (code_quads)(first_length + (two >> 16 & 15)), low = pair_lengths & 0xffffffff;
            store(fours + at / 4, (uints)((pairs & 0xffffffff) | pairs >> 32 << low));
            store(lengths + at / 4, (uints)(low + (pair_lengths >> 32)));
        }
        _Pragma("GCC unroll 4") for (int k = 0; k < BATCH_SYMBOLS / 4; k++) add_bits(&w, fours[k], (uint32_t)lengths[k]), flush_bits(&w);
    }
    for (int64_t i = 0; i < n; i++) {
        add_bits(&w, book->codes[symbols[i]] >> 4, book->codes[symbols[i]] & 15);
        if (i % 4 == 3) flush_bits(&w);
    }
    flush_bits(&w);
    return w.at + (w.count > 0);
}

/* `n` is at most 65,536, so that a stream's size fits two bytes. The last stream takes what is left over. */
static inline uint8_t *huffman_encode(const codebook *book, const uint8_t *symbols, int64_t n, uint8_t *out) {
    if (n && book->lengths[symbols[0]] == ONLY_SYMBOL) return out;
    int64_t each = n < FOUR_STREAMS_FROM ? 0 : n / 16 * 4;
    uint8_t *end = out + (each ? 6 : 0);
    for (int stream = 0; stream < 3 && each; stream++) {
        uint16_t size = (uint16_t)(encode_stream(book, symbols + stream * each, each, end) - end);
        memcpy(out + 2 * stream, &size, 2);
        end += size;
    }
    return encode_stream(book, symbols + 3 * each, n - 3 * each, end);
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
