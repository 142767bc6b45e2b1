/* Entropy coding of residuals, in independent pieces of at most PIECE values that share one model.
 *
 *   to_symbols      residuals -> a byte each, and extra bits for the large ones      from_symbols
 *   tally_symbols   adds a piece to a zeroed tally; add_tally merges two
 *   build_model     from a tally; coded_bytes is what that tally's symbols will take
 *   write_model     at most MODEL_BYTES                                               read_model
 *   encode_symbols  at most coded_limit(n) bytes                                      decode_symbols
 *
 * Huffman codes spend a bit on every zero, so a model may drop the zeros and code a bit mask of the others
 * as bytes, and treat that mask in the same way. Every buffer needs SLACK elements beyond its contents,
 * and so does the end of a stream. The symbols can be any bytes, not only those of to_symbols.
 */
#include "huffman.h"
#include "planes.h"

enum { PIECE = 1 << 16, LEVELS = 3, SLACK = 64, MODEL_BYTES = 1 + 137 * LEVELS, DIRECT = 128 };

typedef struct { uint64_t counts[LEVELS][SYMBOLS]; } tally;
typedef struct { int depth; codebook books[LEVELS]; } model;
typedef struct { int depth; code_table tables[LEVELS]; } model_reader;
typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));
typedef uint64_t two_quads __attribute__((vector_size(16)));

INLINE int64_t coded_limit(int64_t n) { return 2 * n + SLACK; }

/* Bit j is set if byte j of the block is at least `lowest`, for the first `valid` bytes. */
INLINE uint32_t bytes_from(const uint8_t *block, uint8_t lowest, int64_t valid) {
    uint32_t mask = 0;
#if VECTOR_BITS > 128
    mask = _mm256_movemask_epi8(_mm256_adds_epu8(_mm256_loadu_si256((const __m256i *)block), _mm256_set1_epi8(128 - lowest)));
#else
    UNROLLED for (int at = 0; at < BLOCK; at += 8) {
        uint64_t word = eight_bytes(block + at), ones = 0x0101010101010101;
        mask |= (uint32_t)(((((word & 127 * ones) + (128 - lowest) * ones) | word) & 128 * ones) * 0x02040810204081 >> 56) << at;
    }
#endif
    return valid < BLOCK ? mask & ((1u << valid) - 1) : mask;
}

/* A zigzag residual below DIRECT is its own symbol. A larger one's gives its width and next two bits.
 * Returns the size of `extras`, at most 4 bytes a value. */
static inline int64_t to_symbols(const int32_t *residuals, int64_t n, uint8_t *symbols, uint8_t *extras) {
    bit_writer w = {extras, 0, 0};
    for (int64_t i = 0; i < n; i += BLOCK) {
        uints zigzag[BLOCK_VECTORS];
        uint32_t large = 0;
        UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
            uints v = load(residuals + i + k * LANES);
            zigzag[k] = (v + v) ^ (uints)((ints)v >> 31);
            large |= lane_bits(-(ints)(zigzag[k] / DIRECT)) << k * LANES;
        }
        block_bytes bytes = byte_of_each(zigzag, 0);
        memcpy(symbols + i, &bytes, BLOCK);
        for (large &= n - i < BLOCK ? (1u << (n - i)) - 1 : ~0u; large; large &= large - 1) {
            int64_t at = i + __builtin_ctz(large);
            uint32_t value = 2u * residuals[at] ^ (residuals[at] >> 31), extra = 29 - __builtin_clz(value);
            symbols[at] = (uint8_t)(DIRECT + 4 * (extra - 6) + (value >> extra));
            add_bits(&w, value & ((1u << extra) - 1), extra);
            flush_bits(&w);
        }
    }
    return w.at - extras + (w.count > 0);
}

/* Returns the end of the extra bits. */
static inline const uint8_t *from_symbols(const uint8_t *restrict symbols, int64_t n, const uint8_t *extras,
                                          int32_t *restrict residuals) {
    uint64_t bit = 0;
    for (int64_t i = 0; i < n; i += BLOCK) {
        UNROLLED for (int j = 0; j < BLOCK; j += LANES) {
            uints v = widened(symbols + i + j);
            store(residuals + i + j, v >> 1 ^ -(v & 1));
        }
        for (uint32_t large = bytes_from(symbols + i, DIRECT, n - i); large; large &= large - 1) {
            int64_t at = i + __builtin_ctz(large);
            uint32_t extra = (symbols[at] - DIRECT) / 4 + 5, top = 4 + symbols[at] % 4;
            uint32_t value = top << extra | (eight_bytes(extras + bit / 8) >> bit % 8 & ((1u << extra) - 1));
            residuals[at] = (int32_t)(value >> 1 ^ -(value & 1)), bit += extra;
        }
    }
    return extras + (bit + 7) / 8;
}

static inline void nonzero_mask(const uint8_t *symbols, int64_t n, uint8_t *mask) {
    int64_t i = 0;
    do {
        uint32_t word = bytes_from(symbols + i, 1, n - i);
        memcpy(mask + i / 8, &word, 4);
    } while ((i += BLOCK) < n);
}

/* Takes whole groups of 64, and returns how many symbols. Replicas keep equal neighbours from waiting for each other. */
static inline int64_t count_groups(const uint8_t *symbols, int64_t n, const uint8_t *mask, uint64_t *counts) {
    uint16_t replicas[8][SYMBOLS + 16] = {{0}};
    int64_t i = 0;
    for (; i + 64 <= n; i += 64) {
        if (!eight_bytes(mask + i / 8)) counts[0] += 64;
        else for (int at = 0; at < 64; at += 8) UNROLLED for (int k = 0; k < 8; k++) replicas[k][symbols[i + at + k]]++;
    }
    for (int symbol = 0; symbol < SYMBOLS; symbol++) {
        uint32_t sum = 0;
        UNROLLED for (int k = 0; k < 8; k++) sum += replicas[k][symbol];
        counts[symbol] += sum;
    }
    return i;
}

static inline void tally_symbols(tally *into, const uint8_t *symbols, int64_t n) {
    uint8_t masks[2][PIECE / 8 + SLACK];
    for (int level = 0; level < LEVELS; n = (n + 7) / 8, symbols = masks[level++ % 2]) {
        nonzero_mask(symbols, n, masks[level % 2]);
        int64_t i = n < 512 ? 0 : count_groups(symbols, n, masks[level % 2], into->counts[level]);
        for (; i < n; i++) into->counts[level][symbols[i]]++;
    }
}

static inline void add_tally(tally *into, const tally *more) {
    for (int level = 0; level < LEVELS; level++)
        for (int symbol = 0; symbol < SYMBOLS; symbol++) into->counts[level][symbol] += more->counts[level][symbol];
}

static inline int64_t level_bytes(const uint8_t *lengths, const uint64_t *counts) {
    uint64_t bits = 0;
    uint32_t nibbles = 0;
    for (int symbol = 0; symbol < SYMBOLS; symbol++) bits += counts[symbol] * (lengths[symbol] == ONLY_SYMBOL ? 0 : lengths[symbol]);
    for (int symbol = 1; symbol < SYMBOLS; symbol++) nibbles += (lengths[symbol] > 0) + 2 * (lengths[symbol] && !lengths[symbol - 1]);
    return bits / 8 + nibbles / 2;
}

/* The model's own size is only estimated, and up to 32 bytes for each piece are left out. */
static inline int64_t coded_bytes(const model *m, const tally *seen) {
    int64_t bytes = 1;
    for (int level = 0; level <= m->depth; level++) bytes += level_bytes(m->books[level].lengths, seen->counts[level]);
    return bytes;
}

/* Goes one level deeper for as long as that saves more than 1%, which pays for the time that it takes. */
static inline void build_model(model *m, const tally *seen) {
    choose_lengths(seen->counts[0], m->books[0].lengths);
    for (m->depth = 0; m->depth + 1 < LEVELS; m->depth++) {
        codebook *book = m->books + m->depth;
        const uint64_t *counts = seen->counts[m->depth], *mask_counts = seen->counts[m->depth + 1];
        uint64_t others[SYMBOLS], total = 0;
        for (int symbol = 0; symbol < SYMBOLS; symbol++) total += counts[symbol];
        if (3 * counts[0] <= total && 32 * 8 * mask_counts[0] <= total) break; /* few and scattered zeros */
        uint8_t lengths[SYMBOLS];
        memcpy(others, counts, sizeof others);
        others[0] = 0;
        choose_lengths(others, lengths);
        choose_lengths(mask_counts, book[1].lengths);
        int64_t masked = level_bytes(lengths, others) + level_bytes(book[1].lengths, mask_counts);
        if (masked * 1.01 >= level_bytes(book->lengths, counts)) break;
        memcpy(book->lengths, lengths, SYMBOLS);
    }
    for (int level = 0; level <= m->depth; level++) assign_codes(m->books + level);
}

static inline uint8_t *write_model(const model *m, uint8_t *out) {
    *out++ = (uint8_t)m->depth;
    for (int level = 0; level <= m->depth; level++) out = write_lengths(m->books[level].lengths, out);
    return out;
}

static inline const uint8_t *read_model(model_reader *m, const uint8_t *in) {
    m->depth = *in++;
    for (int level = 0; level <= m->depth; level++) in = read_table(in, m->tables + level);
    return in;
}

/* For each mask, the shuffles that gather the marked bytes and put them back. Index 8 finds a zero. */
static uint64_t gathers[256], scatters[256];

__attribute__((constructor)) static void prepare_shuffles(void) {
    for (int mask = 0; mask < 256; mask++)
        for (uint64_t j = 0, taken = 0; j < 8; j++) {
            scatters[mask] |= (mask >> j & 1 ? taken : 8) << 8 * j;
            if (mask >> j & 1) gathers[mask] |= j << 8 * taken++;
        }
}

INLINE void shuffle_eight(uint8_t *to, const uint8_t *from, uint64_t order) {
    sixteen_bytes bytes = (sixteen_bytes)(two_quads){eight_bytes(from), 0}, by = (sixteen_bytes)(two_quads){order, 0};
#if VECTOR_BITS > 128
    bytes = (sixteen_bytes)_mm_shuffle_epi8((__m128i)bytes, (__m128i)by);
#else
    bytes = __builtin_shuffle(bytes, by);
#endif
    memcpy(to, &bytes, 8);
}

static uint8_t *encode_level(const model *m, int level, const uint8_t *symbols, int64_t n, uint8_t *out) {
    if (level == m->depth || level == LEVELS - 1) return huffman_encode(m->books + level, symbols, n, out);
    uint8_t mask[n / 8 + SLACK], others[n + SLACK], *end = others;
    nonzero_mask(symbols, n, mask);
    for (int64_t k = 0; 8 * k < n; end += __builtin_popcount(mask[k++])) shuffle_eight(end, symbols + 8 * k, gathers[mask[k]]);
    return huffman_encode(m->books + level, others, end - others, encode_level(m, level + 1, mask, (n + 7) / 8, out));
}

static const uint8_t *decode_level(const model_reader *m, int level, const uint8_t *in, uint8_t *symbols, int64_t n) {
    if (level == m->depth || level == LEVELS - 1) return huffman_decode(m->tables + level, in, symbols, n);
    uint8_t mask[n / 8 + SLACK], others[n + SLACK], *next = others;
    int64_t bytes = (n + 7) / 8, count = 0;
    in = decode_level(m, level + 1, in, mask, bytes);
    memset(mask + bytes, 0, 8);
    for (int64_t k = 0; k < bytes; k += 8) count += __builtin_popcountll(eight_bytes(mask + k));
    in = huffman_decode(m->tables + level, in, others, count);
    for (int64_t k = 0; k < bytes; next += __builtin_popcount(mask[k++])) shuffle_eight(symbols + 8 * k, next, scatters[mask[k]]);
    return in;
}

INLINE uint8_t *encode_symbols(const model *m, const uint8_t *symbols, int64_t n, uint8_t *out) {
    return encode_level(m, 0, symbols, n, out);
}

INLINE const uint8_t *decode_symbols(const model_reader *m, const uint8_t *in, uint8_t *symbols, int64_t n) {
    return decode_level(m, 0, in, symbols, n);
}
